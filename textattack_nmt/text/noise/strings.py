"""String operations that several noise types use."""


def split_difference(old: str, new: str) -> tuple[str, str, str, str]:
    """Return the common prefix, the differing parts of ``old`` and ``new``, and the common suffix."""
    start = _count_common_prefix(old, new)
    suffix_length = _count_common_prefix(old[start:][::-1], new[start:][::-1])
    old_end, new_end = len(old) - suffix_length, len(new) - suffix_length
    return old[:start], old[start:old_end], new[start:new_end], old[old_end:]


def _count_common_prefix(left: str, right: str) -> int:
    length = min(len(left), len(right))
    return next((index for index in range(length) if left[index] != right[index]), length)


def copy_case(template: str, text: str) -> str:
    """Return ``text`` in upper case or with an initial capital if ``template`` is."""
    if len(template) > 1 and template.isupper():
        return text.upper()
    return text[:1].upper() + text[1:] if template[:1].isupper() else text
