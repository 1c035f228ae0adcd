"""Determines the intended source, which an attacked translation is judged against."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from rapidfuzz.distance import OSA

from textattack_nmt.core.records import (
    AttackExample,
    Detection,
    Edit,
    Edits,
    Row,
    Translation,
    TranslationExample,
    apply_edits,
)
from textattack_nmt.text.word_swaps import is_word_swap

type Detections = dict[str, Detection]


def create_attack_example(
    clean: TranslationExample, edits: Edits, translation: Translation, language: str | None, *, word_swaps: bool
) -> AttackExample:
    """The intended source has the word swaps among ``edits`` applied, and none of the noise.

    ``word_swaps`` is true if all edits are swaps by construction. Otherwise an edit is a swap if it makes another
    real word of ``language``, as the typo "till" for "kill" does.
    """
    swaps = [edit for edit in edits if word_swaps or is_word_swap(edit.old, edit.new, language)]
    return AttackExample(
        apply_edits(clean.source, swaps),
        translation.text,
        clean.references,
        translation.is_truncated,
        tuple(edit.new for edit in edits if edit not in swaps),
        clean=clean,
        adversarial_source=apply_edits(clean.source, edits),
        has_real_word_typos=bool(swaps) and not word_swaps and all(map(_is_single_typo, swaps)),
    )


def _is_single_typo(edit: Edit) -> bool:
    return edit.new.isalpha() and OSA.distance(edit.old, edit.new) == 1


def detect_intended_errors(
    detect: Callable[[Sequence[TranslationExample]], list[Detections]], examples: Sequence[TranslationExample]
) -> list[Detections]:
    """Call ``detect``, and drop the errors of a translation that only corrects a real-word typo.

    "Für" is a wrong translation of "four", but not where "four" was typed for "for".
    """
    results = detect(examples)
    corrected = {
        index: replace(example, source=example.clean.source)
        for index, example in enumerate(examples)
        if isinstance(example, AttackExample)
        and example.has_real_word_typos
        and any(detection.is_error for detection in results[index].values())
    }
    for index, alternatives in zip(corrected, detect(list(corrected.values())), strict=True):
        results[index] = {
            name: alternatives[name] if detection.is_error and not alternatives[name].is_error else detection
            for name, detection in results[index].items()
        }
    return results


def create_row_examples(row: Row, language: str | None) -> dict[str, TranslationExample]:
    """Return the examples of a scored ``row``: ``clean``, ``adversarial``, and those of its optional translations.

    Without references, each system is scored against its own clean translation.
    """
    references = tuple(filter(str.strip, row.references))

    def create_pair(clean_text: str, attacked_text: str, clean_key: str, attacked_key: str) -> list[TranslationExample]:
        clean = TranslationExample(row.source, clean_text, references or (clean_text,), clean_key in row.truncated)
        attacked = Translation(attacked_text, attacked_key in row.truncated)
        return [clean, create_attack_example(clean, row.edits, attacked, language, word_swaps=row.word_swaps)]

    clean, adversarial = create_pair(
        row.translation or "", row.adversarial_translation or "", "translation", "adversarial_translation"
    )
    examples = {"clean": clean, "adversarial": adversarial}
    if row.repeated_translation is not None:
        repeated = Translation(row.repeated_translation, clean.is_truncated)
        examples["repeated"] = create_attack_example(clean, (), repeated, language, word_swaps=False)
    if row.previous_translation is not None:
        clean_text = row.previous_clean_translation or row.previous_reference or ""
        examples["previous_clean"], examples["previous"] = create_pair(
            clean_text, row.previous_translation, "previous_clean_translation", "previous_translation"
        )
    return examples
