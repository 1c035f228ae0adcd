"""A chat abbreviation, such as "u" for "you"."""

from textattack_nmt.text.noise.word_lists import WordListNoise


class AbbreviationNoise(WordListNoise):
    section_name = "abbreviations"
    preserves_meaning = True
