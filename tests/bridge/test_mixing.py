"""Our components with TextAttack's own."""

import pytest

from tests.engine.test_searches import translate_with_planted_faults
from tests.synthetic_data import LANGUAGES, translate_word_by_word
from textattack_nmt.augmentation import TranslationAugmenter
from textattack_nmt.bridge.results import TranslationAttack
from textattack_nmt.constraints import EditBudget, KeepMeaning
from textattack_nmt.core.config.detection import DetectorConfig
from textattack_nmt.detectors.suite import create_detector_suite
from textattack_nmt.goal_functions import FindNewError, HalveBleu, HalveChrf, HalveWordAccuracy
from textattack_nmt.metrics.ngram import Bleu
from textattack_nmt.recipes import AttentionZengXiong2021
from textattack_nmt.search_methods import AnchoredSearch, AttentionWeightedSearch, CascadeSearch, GreedyDecodedSearch
from textattack_nmt.transformations import CharacterFlip, WordSwapLM
from textattack_nmt.wrappers import BlackBoxWrapper, TranslatorWrapper

from textattack import Attack
from textattack.constraints.overlap import MaxWordsPerturbed
from textattack.constraints.pre_transformation import RepeatModification, StopwordModification
from textattack.goal_functions import TextToTextGoalFunction
from textattack.models.wrappers import HuggingFaceModelWrapper
from textattack.search_methods import GreedySearch, GreedyWordSwapWIR
from textattack.shared import AttackedText
from textattack.transformations import WordSwapRandomCharacterDeletion

pytestmark = pytest.mark.textattack
SOURCE = "the small cat sees the tired dog today ."
[REFERENCE] = translate_word_by_word([SOURCE])


@pytest.fixture
def wrapper(tiny_victim):
    return TranslatorWrapper(tiny_victim)


@pytest.mark.parametrize("search", [GreedySearch, GreedyWordSwapWIR])
@pytest.mark.parametrize("goal", [HalveBleu, HalveChrf, HalveWordAccuracy])
def test_our_transformation_under_a_stock_search(wrapper, tiny_lm, search, goal):
    swap = WordSwapLM(wrapper, lm=tiny_lm, top=2)
    result = Attack(goal(wrapper), [RepeatModification(), EditBudget(0.25)], swap, search()).attack(SOURCE, REFERENCE)
    changed = result.perturbed_result.attacked_text.all_words_diff(AttackedText(SOURCE))
    assert 1 <= len(changed) <= 2 and result.perturbed_result.score > 0
    assert len(swap(AttackedText(SOURCE), indices_to_modify=[2])) == 2


@pytest.mark.parametrize("search", [AttentionWeightedSearch, CascadeSearch])
def test_a_stock_transformation_and_constraints_under_our_search(t5, search):
    source = "The children walked along the river and counted the yellow boats."
    [reference] = t5.translate_texts([source])
    stopwords = StopwordModification({"The", "the", "and", "children", "river", "yellow"})

    def find_edits(*constraints):
        swap = WordSwapRandomCharacterDeletion(random_one=False)
        goal = HalveChrf(TranslatorWrapper(t5), query_budget=60)
        return TranslationAttack(goal, [stopwords, *constraints], swap, search(rate=1)).attack(source, reference).edits

    free, limited = find_edits(), find_edits(MaxWordsPerturbed(max_num_words=2))
    assert len(free) > len(limited) == 2
    for edit in free + limited:
        assert edit.old in ("walked", "along", "counted", "boats") and len(edit.new) == len(edit.old) - 1


def test_anchors_position_the_edit(wrapper):
    def find_edit_offsets(anchor):
        attacks = (
            TranslationAttack(HalveBleu(wrapper), [], CharacterFlip(wrapper), AnchoredSearch(anchor, seed=seed))
            for seed in range(5)
        )
        return [attack.attack(SOURCE, REFERENCE).edits[0].start for attack in attacks]

    assert max(find_edit_offsets(0)) < min(find_edit_offsets(9))


def test_a_goal_scores_each_example_against_its_own_reference():
    goal = HalveBleu(BlackBoxWrapper(translate_word_by_word, **LANGUAGES))
    clean_scores = []
    for reference in (REFERENCE, "", "das klein katze schlaeft"):
        goal.init_attack_example(AttackedText(SOURCE), reference)
        clean_scores.append(
            goal.skip_reason or round(Bleu("de").score_text(goal.clean.translation, goal.clean.references))
        )
    assert clean_scores == [100, "empty reference", 18]  # (3/9 * 2/8 * 1/7 * 1/12) ** 0.25


def test_maximising_without_damage_is_a_failure():
    wrapper = BlackBoxWrapper(lambda texts: [REFERENCE] * len(texts), **LANGUAGES)
    attack = Attack(HalveBleu(wrapper, maximizable=True), [], CharacterFlip(wrapper, candidates=1), GreedyWordSwapWIR())
    assert type(attack.attack(SOURCE, REFERENCE)).__name__ == "FailedAttackResult"


def test_a_stock_wrapper_is_translated_in_full(tiny_victim):
    attack = AttentionZengXiong2021.build(
        HuggingFaceModelWrapper(tiny_victim.model, tiny_victim.tokenizer), edit="char", **LANGUAGES
    )
    assert attack.attack(SOURCE, REFERENCE).original_result.output == REFERENCE


def test_results_escape_markup_in_html(wrapper):
    result = AttentionZengXiong2021.build(wrapper, edit="char").attack("<script>the cat</script>", REFERENCE)
    assert "<script" not in "".join(result.diff_color("html")) + result.original_text("html")


@pytest.mark.slow
@pytest.mark.network
def test_meaning_as_a_stock_constraint(wrapper):
    original = AttackedText("Anna was not worried about the two big exams.")
    swaps = {
        (0, "Maria"): False,
        (2, "never"): False,
        (3, "concerned"): True,
        (6, "three"): False,
        (7, "large"): True,
        (8, "dogs"): False,
    }
    constraint = KeepMeaning(wrapper)
    assert {
        swap: constraint._check_constraint(original.replace_word_at_index(*swap), original) for swap in swaps
    } == swaps


def test_the_augmenter_is_textattacks_and_reads_the_model(tiny_victim):
    variants = TranslationAugmenter(
        tiny_victim, recipe="attention", edit="char", transformations_per_example=3
    ).augment(SOURCE)
    assert len(variants) == 3 and SOURCE not in variants


class RemoveDogMixin:
    def _get_score(self, model_output, _):
        return float("hund" not in model_output.split())

    def _is_goal_complete(self, model_output, _):
        return "hund" not in model_output.split()


@pytest.mark.parametrize("search", [CascadeSearch, GreedyDecodedSearch])
@pytest.mark.parametrize("base", [TextToTextGoalFunction, HalveBleu])
def test_a_users_goal_is_the_one_optimised(base, search):
    wrapper = BlackBoxWrapper(translate_word_by_word, **LANGUAGES)
    goal = type("RemoveDog", (RemoveDogMixin, base), {})(wrapper)
    result = TranslationAttack(goal, [], CharacterFlip(wrapper, candidates=2), search()).attack(SOURCE, REFERENCE)
    bleu_result = TranslationAttack(HalveBleu(wrapper), [], CharacterFlip(wrapper, candidates=2), search()).attack(
        SOURCE, REFERENCE
    )
    assert [edit.old for edit in result.edits] == ["dog"]
    assert [edit.old for edit in bleu_result.edits] != ["dog"]


class UpperCaseWords(CharacterFlip):
    def _get_replacement_words(self, word):
        return [replacement.upper() for replacement in super()._get_replacement_words(word)]


class UpperCaseTexts(CharacterFlip):
    def _get_transformations(self, current_text, indices_to_modify):
        return [current_text.replace_word_at_index(i, current_text.words[i].upper()) for i in indices_to_modify]


@pytest.mark.parametrize("search", [AttentionWeightedSearch, GreedySearch])
@pytest.mark.parametrize("transformation", [UpperCaseWords, UpperCaseTexts])
def test_an_override_in_a_transformation_subclass_is_called(wrapper, transformation, search):
    attack = TranslationAttack(
        HalveBleu(wrapper), [RepeatModification()], transformation(wrapper, candidates=1), search()
    )
    edits = attack.attack(SOURCE, REFERENCE).edits
    assert edits
    assert all(edit.new.isupper() for edit in edits)


def test_a_stock_search_finds_a_new_error():
    wrapper = BlackBoxWrapper(translate_with_planted_faults, **LANGUAGES)
    detectors = create_detector_suite(wrapper.victim.languages, DetectorConfig(), use_models=False)
    goal = FindNewError(wrapper, ["number"], detectors=detectors)
    attack = TranslationAttack(goal, [], CharacterFlip(wrapper, candidates=2, protect="yellow"), GreedySearch())
    result = attack.attack("The yellow coat in the window costs 40 euros today.", "Der gelbe Mantel kostet 40 Euro.")
    assert type(result).__name__ == "SuccessfulAttackResult"
    assert [edit.old for edit in result.edits] == ["costs"]
