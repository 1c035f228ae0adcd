"""A noise type that hardening never trains on. ``hardening.py`` uses it to measure transfer."""

from textattack_nmt.engine.candidates.characters import insert_letter
from textattack_nmt.engine.context import SentenceContext
from textattack_nmt.text.hash_random import HashRandom
from textattack_nmt.text.noise.base import NoiseType


class InsertedLetterNoise(NoiseType):
    def perturb_text(self, old: str, random: HashRandom) -> str:
        return "".join(insert_letter(list(old), SentenceContext(old, [], ""), random)) if old.isalpha() else old
