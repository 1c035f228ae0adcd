"""Parsers of the message syntaxes that localisation files use."""
