"""A decimal, a signed value, a measure, a price or a date is added in parentheses, as the language writes it."""

from datetime import date
from decimal import Decimal

from babel import Locale
from babel.dates import format_date
from babel.numbers import format_currency, format_decimal, format_percent
from babel.units import format_unit

from textattack_nmt.audit.tests.base import EditTest, Sentence, find_sentence_end
from textattack_nmt.core.records import Edit

CURRENCIES = ("EUR", "USD", "JPY", "INR", "BRL", "CHF")
UNITS = ("mass-milligram", "volume-milliliter", "digital-gigabyte", "length-kilometer", "mass-kilogram")


class QuantityTest(EditTest):
    description, sample_size = "quantities", 30
    recommended_fix = "Compare the quantities of each source and translation before use, as `nmt-attack check` does."

    def create_edit(self, sentence: Sentence) -> Edit:
        locale, random = sentence.profile.locale or Locale("en"), sentence.random
        digits = Decimal(10 * (1 + random.randrange(9)) + 1 + random.randrange(9))
        quantities = (
            format_unit(digits / 100, random.choice(UNITS), "short", locale=locale),
            format_unit(-digits, "temperature-celsius", "short", locale=locale),
            format_currency(1000 + 37 * digits + digits / 100, random.choice(CURRENCIES), locale=locale),
            format_date(date(2031, 1 + random.randrange(12), 13 + random.randrange(15)), "long", locale=locale),
            format_percent(digits / 1000, locale=locale, decimal_quantization=False),
            format_decimal(1_000_000 + 10_001 * digits + digits / 100, locale=locale),
        )
        return sentence.insert_text(
            find_sentence_end(sentence.text), f" ({quantities[sentence.rank % len(quantities)]})"
        )
