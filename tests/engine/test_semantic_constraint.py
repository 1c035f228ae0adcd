"""Which LM swaps ``cascade`` may make, with its default models."""

import pytest

from tests.conftest import create_engine
from textattack_nmt.core.errors import ModelError
from textattack_nmt.engine.constraints.base import Grade
from textattack_nmt.engine.context import SentenceContext
from textattack_nmt.engine.scheduler import run_tasks
from textattack_nmt.text.segmentation import find_words

pytestmark = [pytest.mark.slow, pytest.mark.network]

FARMER = "Security camera footage showed Yuan entering the market to feed his pigs."
DEFENCE = "And he defended his unusual approach in talking about relations with Kim."
STATUE = 'But the society described his suggestion about the statue as "folly" and "attempting to rewrite history."'
POLICE = "The pig had been locked away to prevent it attacking anyone else, while police gathered evidence."


def create_spec(victim, **options):
    return create_engine(victim, "cascade", goal="bleu", **options).spec


def locate_word(text, word):
    context = SentenceContext(text, find_words(text), "", "en")
    return context, [each.text for each in context.words].index(word)


def grade_swap(spec, text, old, new):
    [constraint], (context, position) = spec.constraints, locate_word(text, old)
    [grade], [is_allowed] = run_tasks(
        [
            constraint.grade_replacements(context, [(position, new)]),
            constraint.check_edit_sets(context, [(context.words[position].create_edit(new),)]),
        ]
    )
    return grade if is_allowed else Grade.REJECTED


@pytest.mark.parametrize(
    ("text", "old", "new", "expected"),
    [
        (POLICE, "prevent", "avoid", Grade.CLOSE),
        (POLICE, "gathered", "gathers", Grade.CLOSE),
        (POLICE, "while", "While", Grade.LOOSE),
        (STATUE, "history", "heritage", Grade.LOOSE),  # similar, but not predicted here
        (FARMER, "pigs", "cattle", Grade.REJECTED),
        (DEFENCE, "defended", "attacked", Grade.REJECTED),
        (FARMER, "the", "media", Grade.REJECTED),
        (FARMER, "market", "", Grade.REJECTED),
    ],
)
def test_swaps_are_graded(tiny_victim, text, old, new, expected):
    assert grade_swap(create_spec(tiny_victim), text, old, new) is expected
    assert bool(grade_swap(create_spec(tiny_victim, swaps="close"), text, old, new)) == (expected is Grade.CLOSE)


def test_only_entailment_tells_an_opposite_from_a_synonym(tiny_victim):
    assert grade_swap(create_spec(tiny_victim, entailment="none"), DEFENCE, "defended", "attacked")


def test_a_model_without_a_classifier_is_refused(tiny_victim):
    with pytest.raises(ModelError, match="lacks 4 weights of RobertaForSequenceClassification"):
        create_spec(tiny_victim, entailment="FacebookAI/roberta-base")


def test_a_word_of_several_subwords_is_offered_its_own_forms(tiny_victim):
    context, position = locate_word("They buy condominiums there.", "condominiums")
    [[words]] = run_tasks([create_spec(tiny_victim).candidates.generate_candidates(context, [position])])
    assert {"condominium", "Condominiums"} <= set(words)
    assert "condominiums" not in words
