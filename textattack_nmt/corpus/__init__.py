"""Readers of users' files, datasets and in-memory rows."""
