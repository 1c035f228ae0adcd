"""Units of measure and their conversions. The identifiers are those of Unicode CLDR, without the category."""

import math
from typing import NamedTuple

from textattack_nmt.languages.profile import read_toml

# A converted amount is usually rounded, but a change of metric prefix needs no rounding.
CONVERSION_TOLERANCE = 0.1
METRIC_TOLERANCE = 0.005


class Unit(NamedTuple):
    """A value in this unit is ``value * factor + offset`` in the dimension's base unit. Currencies have no factor."""

    name: str
    dimension: str
    factor: float | None = None
    offset: float = 0.0


# The hundredth of any currency.
CENT = Unit("cent", "currency", 0.01)
_FACTORS, _PREFIXES = read_toml("measures.toml")["factors"], read_toml("measures.toml")["prefixes"]
_BASE_UNITS = [
    *(Unit(name, dimension, factor) for dimension, factors in _FACTORS.items() for name, factor in factors.items()),
    Unit("celsius", "temperature", 1),
    Unit("fahrenheit", "temperature", 5 / 9, -160 / 9),
    Unit("kelvin", "temperature", 1, -273.15),
    CENT,
]
UNITS = {unit.name: unit for unit in _BASE_UNITS} | {
    prefix + unit.name: Unit(prefix + unit.name, unit.dimension, scale * (unit.factor or 1))
    for unit in _BASE_UNITS
    for prefix, scale in _PREFIXES.items()
}


def convert_value(value: float, unit: Unit, target_unit: Unit) -> float | None:
    """Return None if the dimensions differ, or if the conversion needs an exchange rate."""
    if unit.dimension != target_unit.dimension or (unit.factor is None and target_unit.factor is None):
        return None
    return (value * (unit.factor or 1) + unit.offset - target_unit.offset) / (target_unit.factor or 1)


def is_converted_value(value: float, unit: Unit, target_value: float, target_unit: Unit) -> bool:
    converted = convert_value(value, unit, target_unit)
    if converted is None:
        return False
    exponent = math.log10((unit.factor or 1) / (target_unit.factor or 1))
    # A kilobyte is also 1,024 bytes.
    if math.isclose(exponent, round(exponent), abs_tol=1e-9) and unit.dimension != "data":
        return math.isclose(converted, target_value, rel_tol=METRIC_TOLERANCE)
    is_rounded = round(converted) == target_value and (abs(converted) >= 1 or unit.dimension == "temperature")
    return is_rounded or math.isclose(converted, target_value, rel_tol=CONVERSION_TOLERANCE)
