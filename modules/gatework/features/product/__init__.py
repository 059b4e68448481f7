"""From an idea to stories: capabilities, decisions, entities, and the labels that trace them."""
