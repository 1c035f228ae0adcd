"""Judges that the user names: an LLM or a quality-estimation model."""
