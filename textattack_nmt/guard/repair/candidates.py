"""A word that the writer may have intended, and the prior probability of a word."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from textattack_nmt.guard.repair.draft import RepairContext
from textattack_nmt.guard.repair.lexicon import Lexicon

# In log units. The frequency list counts typos too, so a lower-case entry that is in no dictionary is discounted.
NONWORD_PENALTY = 3.0
# Most short strings are obscure words, acronyms or names.
MAX_SHORT_WORD_LENGTH = 4
# In log units. Adjacent words occur together more often than their frequencies imply.
COLLOCATION_BONUS = 1.5


class Candidate(NamedTuple):
    """``log_likelihood`` is the log probability that noise in ``form`` gives the typed word."""

    step: str
    form: str
    log_likelihood: float


type Proposer = Callable[[str, RepairContext], Iterable[Candidate]]


@lru_cache(maxsize=65_536)
def estimate_word_log_prior(form: str, lexicon: Lexicon) -> float:
    """Return the log probability, without context, that a writer intends the word or phrase ``form``."""
    if " " in form:
        return sum(estimate_word_log_prior(word, lexicon) for word in form.split()) + COLLOCATION_BONUS
    log_frequency = lexicon.get_log_frequency(form)
    if lexicon.is_word(form):
        return log_frequency
    is_rare_word = len(form) > MAX_SHORT_WORD_LENGTH and lexicon.profile.dictionary.get_lemma(form)
    penalty = NONWORD_PENALTY if form.islower() and not is_rare_word else 0.0
    return max(log_frequency - penalty, lexicon.estimate_novel_log_probability(form))
