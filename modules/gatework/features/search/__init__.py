"""Finding records, memories and items by their words, or by their meaning."""
