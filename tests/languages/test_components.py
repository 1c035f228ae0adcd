"""Protection, priors and noise read the profile of the text's language."""

import pytest

from tests.conftest import create_engine
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.records import Pair
from textattack_nmt.core.victim import NullVictim
from textattack_nmt.engine.constraints.protected_spans import create_protection
from textattack_nmt.engine.context import SentenceContext
from textattack_nmt.engine.searches.ranking import NEGATION_PRIOR, NUMBER_PRIOR, estimate_error_priors
from textattack_nmt.text.segmentation import find_words


def create_context(text, language):
    return SentenceContext(text, find_words(text, language), "", language)


def test_word_swaps_may_edit_german_nouns():
    context = create_context("Der Bericht nennt Merkel nicht dreißig Minuten", "de")
    [constraint] = create_protection((), word_swaps=True)
    positions = constraint.filter_positions(context, range(len(context.words)))
    assert [context.words[position].text for position in positions] == ["Der", "Bericht", "nennt", "Minuten"]


def test_priors_favour_polish_negation_and_numbers():
    priors = estimate_error_priors(create_context("on nie ma trzydzieści", "pl"), "")
    assert list(priors.values())[1:] == [NEGATION_PRIOR, 1.0, NUMBER_PRIOR]


@pytest.mark.parametrize(("recipe", "options"), [("typos", {}), ("natural", {"noise": "keyboard"})])
@pytest.mark.parametrize(
    ("tag", "letter", "expected"),
    [("en", "a", "qwsz"), ("fr", "a", "zqé"), ("ru", "ф", "йцыя"), ("sr-Latn", "t", "rzfg")],
)
def test_typos_use_the_keyboard_of_the_full_tag(recipe, options, tag, letter, expected):
    engine = create_engine(NullVictim(VictimConfig(src_lang=tag)), recipe, rate=1, **options)
    [(edits, _)] = engine.perturb_pairs([Pair(" ".join([letter * 3] * 60))])
    assert set("".join(edit.new for edit in edits)) - {letter} == set(expected)
