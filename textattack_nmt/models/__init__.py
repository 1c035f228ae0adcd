"""Victims, language models and sentence encoders. None of them imports TextAttack."""
