"""String operations that several noise types use."""

from rapidfuzz.distance import Postfix, Prefix


def split_difference(old: str, new: str) -> tuple[str, str, str, str]:
    """Return the common prefix, the differing parts of ``old`` and ``new``, and the common suffix."""
    start = Prefix.similarity(old, new)
    suffix_length = Postfix.similarity(old[start:], new[start:])
    old_end, new_end = len(old) - suffix_length, len(new) - suffix_length
    return old[:start], old[start:old_end], new[start:new_end], old[old_end:]


def copy_case(template: str, text: str) -> str:
    """Return ``text`` in upper case or with an initial capital if ``template`` is."""
    if len(template) > 1 and template.isupper():
        return text.upper()
    return text[:1].upper() + text[1:] if template[:1].isupper() else text
