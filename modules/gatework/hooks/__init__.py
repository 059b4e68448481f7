"""`gatework-hook`: what happens on each event of an agent's session."""
