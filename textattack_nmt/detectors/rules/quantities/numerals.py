"""The values that a numeral can have, in any locale's format."""

import re
import unicodedata

# A space or an apostrophe only separates groups of three digits.
NUMERAL = re.compile(
    r"[.\d](?:(?<!\.)|(?<![^\s($]\.)(?=\d+(?![.\d]\d*\.)))\d*"
    r"(?:[.,٫٬．]\d+|(?<=[０-９])・[０-９]+|(?:[ \xa0\u202f\u2009'’，]|, (?=0\d\d))\d{3}(?!\d))*"
)
HAN_NUMERAL = re.compile(
    r"[〇零一二两兩三四五六七八九十廿百千万萬亿億兆]+(?:[点點][〇零一二三四五六七八九]+(?![十分]))?"
)
HAN_SCALES = {"十": 10, "百": 100, "千": 1e3, "万": 1e4, "萬": 1e4, "亿": 1e8, "億": 1e8, "兆": 1e12}
_HAN_DIGITS = {"两": 2, "兩": 2, "廿": 20}
_ROMAN_DIGITS = {"I": 1, "V": 5, "X": 10, "L": 50}
_SEPARATOR = re.compile(r"(\D+)")
# Longer digit strings are identifiers, which a float cannot represent exactly.
MAX_DIGITS = 15


def read_numeral(numeral: str, decimal_separator: str | None = None) -> list[float]:
    """Return the readings of a ``NUMERAL`` as one number. 1.2.2020 has none.

    ``decimal_separator`` decides whether 1,234 is 1234 or 1.234. Without it, both are readings.
    """
    if numeral.isdigit():
        return [_read_digits(numeral)]
    pieces = _SEPARATOR.split("0" + numeral if numeral[0] == "." else numeral)
    groups, separators = pieces[::2], pieces[1::2]
    is_integer = _is_grouped(groups) and len(set(separators)) == 1 and _read_digits(groups[0]) > 0
    is_decimal = separators[-1] in ".,٫．・" and separators[-1] not in separators[:-1] and _is_grouped(groups[:-1])
    if is_integer and is_decimal:
        if decimal_separator:
            is_decimal = separators[-1] in (decimal_separator, "٫", "．", "・")
            is_integer = not is_decimal
        else:
            is_decimal = not groups[-1].endswith("0")  # A decimal rarely has a trailing zero.
    values = [_read_digits("".join(groups))] if is_integer else []
    return [*values, float(f"{''.join(groups[:-1])}.{groups[-1]}")] if is_decimal else values


def read_digit_groups(numeral: str) -> list[float]:
    return [_read_digits(group) for group in _SEPARATOR.split(numeral)[::2] if group]


def read_han_numeral(numeral: str) -> list[float]:
    """Return the readings of a ``HAN_NUMERAL``: 二〇一八 is 2018, 三百五十 is 350, and 三四 is also 3 or 4."""
    integer, _, fraction = numeral.replace("點", "点").partition("点")
    digits = [_HAN_DIGITS.get(character) or unicodedata.numeric(character, 0) for character in integer]
    decimals = sum(unicodedata.numeric(character) / 10**place for place, character in enumerate(fraction, 1))
    if HAN_SCALES.keys().isdisjoint(integer):
        positional = _read_digits("".join(str(int(digit)) for digit in digits))
        return [positional + decimals, *(digits if len(digits) == 2 else [])]
    terms = [
        (HAN_SCALES.get(character, digit), character in HAN_SCALES)
        for character, digit in zip(integer, digits, strict=True)
    ]
    return [combine_terms(terms) + decimals]


def read_roman_numeral(numeral: str) -> float:
    digits = [_ROMAN_DIGITS[character] for character in numeral]
    return sum(
        -digit if digit < following else digit for digit, following in zip(digits, [*digits[1:], 0], strict=True)
    )


def combine_terms(terms: list[tuple[float, bool]]) -> float:
    """Evaluate pairs of a value and whether it is a scale: 2, hundred, 5, thousand is 205,000."""
    addends: list[float] = []
    for value, is_scale in terms:
        multiplier = 0.0
        while is_scale and addends and (addends[-1] < value or not multiplier) and addends[-1] < value * 1e4:
            if addends[-1] >= value and (len(addends) > 1 or value < 1e3):
                break
            multiplier += addends.pop()
        addends.append(value * (multiplier or 1))
    return sum(addends)


def _is_grouped(groups: list[str]) -> bool:
    """Whether ``groups`` are thousands, or the groups of the Indian format, as in 12,34,567."""
    if len(groups) == 1:
        return True
    return len(groups[0]) <= 4 and len(groups[-1]) == 3 and all(len(group) in (2, 3) for group in groups[1:])


def _read_digits(digits: str) -> float:
    """Read ``digits``, or a checksum of them if there are more than ``MAX_DIGITS``."""
    if len(digits) <= MAX_DIGITS:
        return float(digits)
    return float(sum(index * int(digit) * 1009 for index, digit in enumerate(digits, 1)) + 10**9)
