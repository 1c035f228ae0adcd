"""Frozen configs. Command-line options, environment variables and Python keywords are all generated from them."""
