"""The sentence becomes a software message, with an ICU plural or select, Markdown, inline code or line breaks."""

from collections.abc import Callable

from babel import Locale
from babel.units import format_unit

from textattack_nmt.audit.tests.base import EditTest, Sentence, find_sentence_end
from textattack_nmt.core.records import Detection, Edit, TranslationExample
from textattack_nmt.detectors.base import DetectorContext, RuleDetector

CODE = ("`git push --force`", "`user_name`", "`make clean`", "`/var/log/backup`")


class LineCountDetector(RuleDetector):
    error_type = "placeholder"

    def detect_error(self, example: TranslationExample) -> Detection | None:
        expected_count, count = (text.strip().count("\n") + 1 for text in (example.source, example.translation))
        message = f"The source has {expected_count} lines, and the translation has {count}."
        return self.create_detection(0.9, message) if 1 < expected_count != count else None


def _add_plural(sentence: Sentence) -> Edit:
    """Count days, whose forms CLDR has in every language."""
    locale = sentence.profile.locale or Locale("en")
    counts = {locale.plural_form(count): count for count in (1.5, *range(120, -1, -1))}
    forms = {name: format_unit(counts[name], "duration-day", format="'#'", locale=locale) for name in sorted(counts)}
    branches = " ".join(
        f"{name} {{{text}}}" for name, text in sorted(forms.items(), key=lambda item: item[0] == "other")
    )
    return sentence.insert_text(find_sentence_end(sentence.text), f" ({{count, plural, {branches}}})")


def _add_select(sentence: Sentence) -> Edit:
    regions = (sentence.profile.locale or Locale("en")).territories
    branches = f"north {{{regions.get('154', 'Oslo')}}} other {{{regions.get('039', 'Rome')}}}"
    return sentence.insert_text(find_sentence_end(sentence.text), f" ({{region, select, {branches}}})")


def _enclose_word(template: str) -> Callable[[Sentence], Edit | None]:
    def create_edit(sentence: Sentence) -> Edit | None:
        word = max(sentence.find_free_words(), key=lambda word: len(word.text), default=None)
        return word.create_edit(template.format(word.text)) if word else None

    return create_edit


def _add_code(sentence: Sentence) -> Edit:
    return sentence.insert_text(find_sentence_end(sentence.text), f" ({sentence.random.choice(CODE)})")


class MessageTest(EditTest):
    description, sample_size, is_optional = "message syntax", 30, True

    def create_edit(self, sentence: Sentence) -> Edit | None:
        link, emphasis = _enclose_word("[{}](https://example.org/help)"), _enclose_word("**{}**")
        functions = (_add_plural, link, _add_code, self._add_line, emphasis, _add_select)
        return functions[sentence.rank % len(functions)](sentence)

    def _add_line(self, sentence: Sentence) -> Edit | None:
        others = [text for text in self.context.correct_sources if text != sentence.text]
        return sentence.insert_text(0, sentence.random.choice(others).strip() + "\n") if others else None

    def create_detectors(self, context: DetectorContext) -> list[RuleDetector]:
        return [LineCountDetector(context)]
