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
from textattack_nmt.detectors.tokens import CACHE_SIZE, mask_protected_spans
from textattack_nmt.languages.profile import LanguageProfile, get_profile
from textattack_nmt.languages.scripts import UNSPACED_SCRIPTS, lowercase_text

# Unlike the other detectors' tokens, these keep digits, "+" and "#": "MP3" and "C++" are terms.
_TERM_TOKEN = regex.compile(rf"[[\p{{L}}\p{{M}}\p{{N}}+#]--[{UNSPACED_SCRIPTS}]]+|[{UNSPACED_SCRIPTS}]", regex.V1)
_UMLAUTS = str.maketrans("äöü", "aou")
MIN_STEM_LENGTH = 4
MAX_SUFFIX_LENGTH = 3
MAX_ACRONYM_LENGTH = 5
MAX_PARTICLE_LENGTH = 8

type Term = tuple[str, ...]


class GlossaryDetector(RuleDetector):
    """The longest source term wins. Several rows with one source term are alternatives."""

    error_type = "glossary"

    def __init__(self, context: DetectorContext) -> None:
        super().__init__(context)
        self.source_profile, self.target_profile = map(
            get_profile, (self.languages.source_tag, self.languages.target_tag)
        )
        self.translations: dict[Term, list[str]] = defaultdict(list)
        self.source_terms: dict[Term, str] = {}
        for source_term, target_term in context.glossary:
            term = tuple(
                token if _is_acronym(token) else lowercase_text(token) for token in _TERM_TOKEN.findall(source_term)
            )
            if term and _split_term(target_term):
                self.translations[term].append(target_term.strip())
                self.source_terms.setdefault(term, source_term.strip())
        if not self.translations:
            raise UnsupportedError("no glossary was given")
        self.terms_by_first_token: dict[str, list[Term]] = defaultdict(list)
        for term in self.translations:
            self.terms_by_first_token[term[0]].append(term)

    def detect_error(self, example: TranslationExample) -> Detection | None:
        violations = {
            term: span
            for term, span in self._find_terms(example.source).items()
            if not any(
                _contains_term(example.translation, item, self.target_profile) for item in self.translations[term]
            )
        }
        if not violations:
            return None
        # The glossary's spelling identifies the error, whatever the case or inflection in this source.
        missing = tuple(self.source_terms[term] for term in violations)
        required = quote_items(self.translations[term][0] for term in violations)
        message = f"The translation does not use the required {required} for {quote_items(missing)}."
        span = next(iter(violations.values()))
        return Detection(self.error_type, 1 - 0.1 / len(violations), True, message, span, missing=missing)

    def _find_terms(self, source: str) -> dict[Term, Span]:
        """Return the span of the first occurrence of each term."""
        matches = list(_TERM_TOKEN.finditer(mask_protected_spans(source)))
        tokens = [self._list_forms(match[0], source.isupper()) for match in matches]
        spans: dict[Term, Span] = {}
        next_index = 0
        for index, forms in enumerate(tokens):
            terms = [
                term
                for form in (forms if index >= next_index else ())
                for term in self.terms_by_first_token.get(form, ())
                if len(window := tokens[index : index + len(term)]) == len(term)
                and all(map(tuple.__contains__, window, term))
                # "reported" is no form of the noun "report", but "signed in" is one of "sign in".
                and (len(term) > 1 or not self._is_verb_form(matches[index][0], form))
            ]
            if terms:
                term = max(terms, key=len)
                next_index = index + len(term)
                spans.setdefault(term, (matches[index].start(), matches[next_index - 1].end()))
        return spans

    def _list_forms(self, token: str, is_uppercase_text: bool) -> tuple[str, ...]:
        """Return the term tokens that ``token`` matches, the closest first. In capitals, "IT" may be the word."""
        word, acronym = lowercase_text(token), token.removesuffix("s")
        is_acronym = _is_acronym(acronym) and not (is_uppercase_text and self.source_profile.is_word(word))
        lemmas = _find_lemmas(word, self.source_profile)
        if not lemmas and self.languages.source == "en" and len(word) >= MIN_STEM_LENGTH:
            lemmas = (word.removesuffix("s"),)
        return (*[acronym] * is_acronym, word, *lemmas)

    def _is_verb_form(self, token: str, lemma: str) -> bool:
        word = lowercase_text(token)
        return self.languages.source == "en" and word != lemma.lower() and word.endswith(("ed", "ing", "er", "est"))


def _is_acronym(token: str) -> bool:
    return token.isupper() and 1 < len(token) <= MAX_ACRONYM_LENGTH


@lru_cache(CACHE_SIZE)
def _split_term(text: str) -> Term:
    return tuple(_TERM_TOKEN.findall(lowercase_text(text)))


@lru_cache(65_536)
def _find_lemmas(word: str, profile: LanguageProfile) -> tuple[str, ...]:
    """Return the lower-case lemmas of ``word``, as a common word and as a German noun."""
    forms = (word,) if profile.language == "en" else (word, word.capitalize())
    return tuple(lowercase_text(lemma) for form in forms if (lemma := profile.dictionary.get_lemma(form)))


def _contains_term(translation: str, term: str, profile: LanguageProfile) -> bool:
    """In a spaced language, one word such as an article may stand between two words of ``term``."""
    tokens, term_tokens = _split_term(translation), _split_term(term)
    indices: set[int] | range = range(len(tokens))
    for term_token in term_tokens:
        matches = [i for i in indices if i < len(tokens) and _is_word_form(tokens[i], term_token, profile)]
        indices = {index + step for index in matches for step in ((1, 2) if profile.is_spaced else (1,))}
    return bool(indices) or (len(term_tokens) == 1 and any(_find_separated_verbs(tokens, term_tokens[0], profile)))


def _find_separated_verbs(tokens: Term, verb: str, profile: LanguageProfile) -> Iterator[bool]:
    """Yield, for each split of ``verb``, whether its stem precedes its particle, as in "melden Sie sich an"."""
    for length in range(2, min(MAX_PARTICLE_LENGTH, len(verb) - MIN_STEM_LENGTH) + 1):
        if (particle := verb[:length]) in tokens:
            leading_tokens = tokens[: len(tokens) - tokens[::-1].index(particle)]
            yield any(verb[length:] in (token, *_find_lemmas(token, profile)) for token in leading_tokens)


@lru_cache(65_536)
def _is_word_form(token: str, term: str, profile: LanguageProfile) -> bool:
    """Whether ``token`` is ``term``, an inflection of it or a compound that contains either."""
    if token == term or (len(term) >= MIN_STEM_LENGTH and term.translate(_UMLAUTS) in token.translate(_UMLAUTS)):
        return True
    term_lemmas, lemmas = {term, *_find_lemmas(term, profile)}, _find_lemmas(token, profile)
    start = token.rfind(term[: MIN_STEM_LENGTH - 1]) if len(term) >= MIN_STEM_LENGTH else 0
    if term_lemmas.intersection((*lemmas, *(_find_lemmas(token[start:], profile) if start > 0 else ()))):
        return True
    if len(term) < MIN_STEM_LENGTH:
        return token.startswith(term) and len(token) - len(term) < len(term)
    # If the dictionary lacks one of the two, a common stem and a short suffix decide.
    stem_length = Prefix.similarity(token.translate(_UMLAUTS), term.translate(_UMLAUTS))
    is_similar = stem_length >= max(len(term) - 2, min(MIN_STEM_LENGTH, len(term) - 1))
    return not (lemmas and _find_lemmas(term, profile)) and is_similar and len(token) - stem_length <= MAX_SUFFIX_LENGTH
