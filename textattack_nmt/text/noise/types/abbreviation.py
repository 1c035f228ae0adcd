"""A chat abbreviation, such as "u" for "you"."""

from textattack_nmt.text.noise.word_lists import WordListNoise


class AbbreviationNoise(WordListNoise):
    table_name = "abbreviations.tsv"
    preserves_meaning = True
