"""``glossary``: a source term is not translated with the term that the user requires."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

import regex
from rapidfuzz.distance import Prefix

from textattack_nmt.core.errors import UnsupportedError
from textattack_nmt.core.records import Detection, Span, TranslationExample
from textattack_nmt.detectors.base import DetectorContext, RuleDetector
from textattack_nmt.detectors.messages import quote_items
from textattack_nmt.detectors.tokens import CACHE_SIZE, UNSPACED_SCRIPTS, lowercase_text, mask_protected_spans

# Unlike the other detectors' tokens, these keep digits, "+" and "#": "MP3" and "C++" are terms.
_TERM_TOKEN = regex.compile(rf"[[\p{{L}}\p{{M}}\p{{N}}+#]--[{UNSPACED_SCRIPTS}]]+|[{UNSPACED_SCRIPTS}]", regex.V1)
_UMLAUTS = str.maketrans("äöü", "aou")
MIN_STEM_LENGTH = 4
MAX_SUFFIX_LENGTH = 3

type Term = tuple[str, ...]


class GlossaryDetector(RuleDetector):
    """The longest source term wins. Several rows with one source term are alternatives."""

    error_type = "glossary"

    def __init__(self, context: DetectorContext) -> None:
        super().__init__(context)
        self.translations: dict[Term, list[str]] = defaultdict(list)
        for source_term, target_term in context.glossary:
            if _split_term(source_term) and _split_term(target_term):
                self.translations[_split_term(source_term)].append(target_term.strip())
        if not self.translations:
            raise UnsupportedError("no glossary was given")
        self.terms_by_first_token: dict[str, list[Term]] = defaultdict(list)
        for term in sorted(self.translations, key=len, reverse=True):
            self.terms_by_first_token[term[0]].append(term)

    def detect_error(self, example: TranslationExample) -> Detection | None:
        violations = [
            (span, self.translations[term][0])
            for term, span in self._find_terms(example.source)
            if not any(_contains_term(example.translation, required) for required in self.translations[term])
        ]
        if not violations:
            return None
        missing = tuple(example.source[slice(*span)] for span, _ in violations)
        required = quote_items(term for _, term in violations)
        message = f"The translation does not use the required {required} for {quote_items(missing)}."
        return Detection(self.error_type, 1 - 0.1 / len(violations), True, message, violations[0][0], missing=missing)

    def _find_terms(self, source: str) -> Iterator[tuple[Term, Span]]:
        matches = list(_TERM_TOKEN.finditer(lowercase_text(mask_protected_spans(source))))
        tokens = [self._remove_plural(match[0]) for match in matches]
        next_index = 0
        for index, forms in enumerate(tokens):
            if index < next_index:
                continue
            for term in (term for form in forms for term in self.terms_by_first_token.get(form, ())):
                window = tokens[index : index + len(term)]
                if len(window) == len(term) and all(map(tuple.__contains__, window, term)):
                    next_index = index + len(term)
                    yield term, (matches[index].start(), matches[next_index - 1].end())
                    break

    def _remove_plural(self, token: str) -> tuple[str, ...]:
        """Return ``token``, and its singular if it may be a regular English plural."""
        is_plural = self.languages.source == "en" and len(token) > MIN_STEM_LENGTH and token.endswith("s")
        return (token, token[:-1]) if is_plural else (token,)


@lru_cache(CACHE_SIZE)
def _split_term(text: str) -> Term:
    return tuple(_TERM_TOKEN.findall(lowercase_text(text)))


def _contains_term(translation: str, term: str) -> bool:
    tokens, term_tokens = _split_term(translation), _split_term(term)
    return any(
        all(map(_is_word_form, tokens[start : start + len(term_tokens)], term_tokens))
        for start in range(len(tokens) - len(term_tokens) + 1)
    )


def _is_word_form(token: str, lemma: str) -> bool:
    """Whether ``token`` is ``lemma``, an inflection of it or a compound that contains it."""
    token, lemma = token.translate(_UMLAUTS), lemma.translate(_UMLAUTS)
    if len(lemma) < MIN_STEM_LENGTH:
        return token.startswith(lemma) and len(token) - len(lemma) < len(lemma)
    stem_length = Prefix.similarity(token, lemma)
    min_length = max(len(lemma) - 2, min(MIN_STEM_LENGTH, len(lemma) - 1))
    return lemma in token or (stem_length >= min_length and len(token) - stem_length <= MAX_SUFFIX_LENGTH)
