"""A correct English-German translator of the bundled sample, and wrappers that plant faults in it."""

import random
import re

from rapidfuzz import fuzz

from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.corpus.reading import read_corpus

PAIRS = [(pair.source, pair.references[0]) for pair in read_corpus(DataConfig(sample=True), "en", "de")]
SOURCES = [source for source, _ in PAIRS]
OPTIONS = {"src_lang": "en", "tgt_lang": "de", "measure": "none", "progress": False}
TAG = re.compile(r"</?\w[^>]*>")
# A speaker's name, text in parentheses and tags are copied.
COPIED_TEXT = re.compile(rf"^[A-Z]\w+:|\([^)]*\)|{TAG.pattern}")


def translate_text(text):
    """Look up each sample sentence that ``text`` contains, tolerating noise."""
    plain_text = COPIED_TEXT.sub("", text).lower()
    matches = (
        (fuzz.partial_ratio_alignment(source.lower(), plain_text, score_cutoff=70), target) for source, target in PAIRS
    )
    clauses = sorted((match.dest_start, target.rstrip(".")) for match, target in matches if match)
    return " ".join([", ".join(clause for _, clause in clauses), *COPIED_TEXT.findall(text)]) + "."


def create_victim(translate=translate_text):
    return lambda texts: [translate(text) for text in texts]


def drop_last_clause(text):
    return translate_text(text.rpartition(", ")[0] + "." if len(text.split()) > 30 and ", " in text else text)


def alter_digits(text):
    return re.sub(r"\(\d+\)", lambda match: f"({int(match[0][1:-1]) + 1})", translate_text(text))


def strip_tags(text):
    return TAG.sub("", translate_text(text))


def copy_uppercase(text):
    return text if text.isupper() else translate_text(text)


def loop_on_rare_character(text):
    return translate_text(text) + " und so weiter" * 8 * bool(re.search("[\u2600-\u27bf]", text))


# Each planted fault, with the test and the error type that must name it.
FAULTS = {
    drop_last_clause: ("long_sentence", "omission"),
    alter_digits: ("number", "number"),
    strip_tags: ("markup", "placeholder"),
    copy_uppercase: ("uppercase", "untranslated"),
    loop_on_rare_character: ("rare_character", "repetition"),
}


def add_sampling(translate, seed, error_rate=0.1):
    """Vary the wording of each translation, and make ``error_rate`` of them loop."""
    generator = random.Random(seed)

    def sample_translation(text):
        translation = generator.choice(["", "Also: ", "Nun: "]) + translate(text)
        return translation + " und so weiter" * 8 * (generator.random() < error_rate)

    return sample_translation
