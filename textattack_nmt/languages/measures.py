"""Units of measure and their conversions. The identifiers are those of Unicode CLDR, without the category."""

import math
from typing import NamedTuple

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
_PREFIXES = {
    "nano": 1e-9, "micro": 1e-6, "milli": 1e-3, "centi": 1e-2, "deci": 0.1, "hecto": 100, "kilo": 1e3, "mega": 1e6,
    "giga": 1e9, "tera": 1e12, "peta": 1e15,
}  # fmt: skip
_FACTORS: dict[str, dict[str, float]] = {
    "length": {"meter": 1, "inch": 0.0254, "foot": 0.3048, "yard": 0.9144, "mile": 1609.344, "nautical-mile": 1852},
    "mass": {"gram": 1, "tonne": 1e6, "ton": 907_185, "ounce": 28.3495, "pound": 453.592, "stone": 6350.29},
    "volume": {
        "liter": 1, "cubic-meter": 1000, "cubic-centimeter": 0.001, "cubic-foot": 28.3168, "gallon": 3.78541,
        "gallon-imperial": 4.54609, "quart": 0.946353, "pint": 0.473176, "cup": 0.236588, "fluid-ounce": 0.0295735,
        "tablespoon": 0.0147868, "teaspoon": 0.00492892, "barrel": 158.987,
    },
    "area": {
        "square-meter": 1, "square-centimeter": 1e-4, "square-kilometer": 1e6, "hectare": 1e4, "acre": 4046.86,
        "square-foot": 0.092903, "square-mile": 2_589_988,
    },
    "duration": {
        "second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800, "month": 2_629_800,
        "year": 31_557_600, "decade": 315_576_000, "century": 3_155_760_000,
    },
    "speed": {"meter-per-second": 1, "kilometer-per-hour": 1 / 3.6, "mile-per-hour": 0.44704, "knot": 0.514444},
    "data": {"byte": 1, "bit": 0.125},
    "power": {"watt": 1, "horsepower": 745.7},
    "energy": {"joule": 1, "calorie": 4.184, "watt-hour": 3600},
    "pressure": {"pascal": 1, "bar": 1e5, "pound-force-per-square-inch": 6894.76, "millimeter-ofhg": 133.322},
    "frequency": {"hertz": 1},
    "voltage": {"volt": 1},
    "current": {"ampere": 1},
    "resistance": {"ohm": 1},
    "ratio": {"percent": 0.01, "permille": 0.001},
}  # fmt: skip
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
