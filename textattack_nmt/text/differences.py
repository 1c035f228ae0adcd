"""Word-level edits between two texts."""

from difflib import SequenceMatcher
from itertools import accumulate, pairwise, zip_longest

from textattack_nmt.core.records import Edit, Edits
from textattack_nmt.text.segmentation import find_words, is_word


def _split_before_words(text: str, language: str | None) -> list[str]:
    """Split ``text`` so that each word includes the punctuation and whitespace after it."""
    offsets = sorted({0, len(text), *(word.start for word in find_words(text, language))})
    return [text[start:end] for start, end in pairwise(offsets)]


def _create_trimmed_edit(start: int, old: str, new: str) -> Edit:
    """Create an edit without the common trailing punctuation and whitespace of ``old`` and ``new``."""
    while old and old[-1] == new[-1:] and not is_word(f"a{old[-1]}"):
        old, new = old[:-1], new[:-1]
    return Edit(start, start + len(old), old, new)


def compute_edits(text: str, changed: str, language: str | None = None) -> Edits:
    """Return one edit for each word that differs; applied to ``text``, they give ``changed``."""
    if text == changed:
        return ()
    old, new = _split_before_words(text, language), _split_before_words(changed, language)
    starts = [0, *accumulate(map(len, old))]
    opcodes = SequenceMatcher(None, old, new, autojunk=len(old) > 500).get_opcodes()
    edits = []
    for tag, old_start, old_end, new_start, new_end in opcodes:
        if tag != "equal":
            last = new_start + max(old_end - old_start, 1) - 1
            pieces = [*new[new_start:last], "".join(new[last:new_end])] if last < new_end else new[new_start:new_end]
            for i, (before, after) in enumerate(zip_longest(old[old_start:old_end], pieces, fillvalue=""), old_start):
                if before != after:
                    edits.append(_create_trimmed_edit(starts[i], before, after))
    return tuple(edits)
