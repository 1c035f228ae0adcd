"""Finding numbers, dates and amounts in any language, and comparing them across languages."""
