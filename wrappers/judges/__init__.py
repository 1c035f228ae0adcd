"""The models that can serve as a judge, and the session that pays for their verdicts."""
