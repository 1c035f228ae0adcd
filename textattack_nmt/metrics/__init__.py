"""Scores of sentences and corpora, and their intervals."""
