import math
from dataclasses import replace

import pytest
import torch

from tests.conftest import RULES_ONLY, create_engine
from tests.synthetic_data import LANGUAGES, create_pairs
from textattack_nmt import attack_corpus
from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.records import Pair
from textattack_nmt.core.teacher_forcing import TeacherForcingRequest
from textattack_nmt.corpus.reading import read_corpus
from textattack_nmt.engine.attack import Engine
from textattack_nmt.engine.candidates import WordCandidateGenerator
from textattack_nmt.engine.constraints.base import EditConstraint, Grade
from textattack_nmt.engine.matches import Match, find_matches
from textattack_nmt.engine.recipe import configure_recipe
from textattack_nmt.engine.scheduler import wrap_result
from textattack_nmt.engine.searches.soft_bleu import PREFIX_WEIGHT, SMOOTHING, SoftBleuLoss
from textattack_nmt.languages.profile import get_profile
from textattack_nmt.metrics.criteria import is_halved
from textattack_nmt.metrics.ngram import Bleu, Chrf

PAIRS = [Pair(source, (reference,)) for source, reference in create_pairs(40, seed=1)]
NOUNS = ["bird", "horse", "farmer", "child"]


def create_modified_engine(victim, recipe, options, **components):
    configured = configure_recipe(recipe, options)
    return Engine(victim, replace(configured.create_spec(victim), **components), configured.config)


def compute_scores(rows, metric, key="adversarial_translation"):
    return [metric.score_text(getattr(row, key), row.references) for row in rows]


class NounGenerator(WordCandidateGenerator):
    def get_replacements(self, context, position):
        return [noun for noun in NOUNS if noun != context.words[position].text]


@pytest.mark.parametrize("pair", PAIRS[:4])
def test_hotflip_takes_the_largest_first_order_rise_of_the_loss(tiny_victim, pair):
    [row] = create_modified_engine(tiny_victim, "hotflip", {"max_edits": 1}, candidates=NounGenerator()).attack_pairs(
        [pair]
    )
    [output] = tiny_victim.compute_gradients([TeacherForcingRequest(pair.source, pair.references[0])])
    table = tiny_victim.model.get_encoder().embed_tokens.weight.detach().numpy()
    words = pair.source.split()[:-1]
    embeddings = {word: table[tiny_victim.tokenizer.convert_tokens_to_ids(f"▁{word}")] for word in (*words, *NOUNS)}
    _, index, noun = max(
        ((embeddings[noun] - embeddings[word]) @ output.source_gradient[index], index, noun)
        for index, word in enumerate(words)
        for noun in NOUNS
        if noun != word
    )
    assert row.adversarial_source.split() == [*words[:index], noun, *words[index + 1 :], "."]


def test_matches_are_the_ngrams_that_the_reference_has():
    assert find_matches("a b x a", ["a b"], "de") == [
        Match((0, 1), 1, 0.5),
        Match((2, 3), 1, 1.0),
        Match((6, 7), 1, 0.5),
        Match((0, 3), 2, 1.0),
    ]


def test_the_soft_bleu_loss_has_its_closed_form():
    loss = SoftBleuLoss(find_matches("a b x", ["a b"], "de"), [(0, 1), (2, 3), (4, 5)])
    unigrams, bigrams = 0.5 + 0.5 ** (1 + PREFIX_WEIGHT), 0.25
    expected = -sum(math.log(count + SMOOTHING) for count in (unigrams, bigrams, 0, 0)) / 4
    margins = torch.zeros(4, requires_grad=True)
    loss(margins).backward()
    assert loss(margins).item() == pytest.approx(expected)
    assert margins.grad[0] < margins.grad[1] < 0
    assert margins.grad[2:].tolist() == [0, 0]


def test_cascade_reports_a_loose_swap_only_if_it_succeeds(tiny_victim, tiny_lm):
    class LooseConstraint(EditConstraint):
        def grade_replacements(self, context, replacements):
            return wrap_result([Grade.LOOSE] * len(replacements))

    options = {"lm": tiny_lm, "goal": "chrf", "query_budget": 40}
    rows = create_modified_engine(tiny_victim, "cascade", options, constraints=[LooseConstraint()]).attack_pairs(PAIRS)
    halved = list(map(is_halved, compute_scores(rows, Chrf(), "translation"), compute_scores(rows, Chrf())))
    assert [bool(row.edits) for row in rows] == halved
    assert set(halved) == {True, False}


def test_cascade_stops_at_success_if_asked(tiny_victim):
    early, full = (
        create_engine(tiny_victim, "cascade", edit="char", goal="bleu", rate=0.5, until=until).attack_pairs(PAIRS[:10])
        for until in ("success", "budget")
    )
    assert all(map(is_halved, compute_scores(early, Bleu("de"), "translation"), compute_scores(early, Bleu("de"))))
    assert sum(row.queries for row in early) < sum(row.queries for row in full)
    assert sum(compute_scores(full, Bleu("de"))) < sum(compute_scores(early, Bleu("de")))


def translate_with_planted_faults(sources):
    """A misspelled "costs" changes the number, and a misspelled "yellow" empties the translation."""
    template = "Der gelbe Mantel im Schaufenster kostet heute {} Euro."
    return ["" if "yellow" not in text else template.format(40 if "costs" in text else 14) for text in sources]


@pytest.mark.parametrize("recipe", ["cascade", "inflection"])
@pytest.mark.parametrize(("goal", "word"), [("number", "costs"), ("omission", "yellow")])
def test_a_search_finds_the_requested_error_type_with_the_fewest_edits(recipe, goal, word):
    source = "The yellow coat in the window costs 40 euros today."
    options = {
        "recipe": recipe,
        "edit": "typo",
        "candidates": 3,
        "rate": 0.5,
        "protect": ["yellow"] * (goal == "number"),
    }
    [row] = attack_corpus(translate_with_planted_faults, [source], goal=goal, **options, **LANGUAGES, **RULES_ONLY)
    assert [edit.old for edit in row.edits] == [word]
    assert goal in [error.type for error in row.new_errors]


@pytest.mark.slow
def test_cascade_beats_the_papers_attack_on_t5_small_within_its_constraints(t5):
    pairs = [
        *read_corpus(DataConfig(sample=True, limit=3), "en", "de"),
        Pair("Anna did not pay 40 euros for two tickets."),
    ]
    engine = create_engine(t5, "cascade", goal="bleu", query_budget=30)
    rows, baseline = engine.attack_pairs(pairs), create_engine(t5).attack_pairs(pairs[:3])
    assert sum(compute_scores(rows[:3], Bleu("de"))) < sum(compute_scores(baseline, Bleu("de")))
    cosines = engine.spec.constraints[0].encoder.compute_similarities([(r.source, r.adversarial_source) for r in rows])
    assert min(cosines) >= 0.88 - 1e-4
    for source, edit in [(row.source, edit) for row in rows for edit in row.edits]:
        profile = get_profile("en")
        assert not (profile.is_name(edit.old, source, edit.start) or profile.is_number(edit.old))
        assert not profile.is_negation(edit.old)
