"""Character noise: HotFlip's flips (Ebrahimi et al. 2018) and typos (Belinkov & Bisk 2018)."""

from collections.abc import Callable
from dataclasses import dataclass
from string import ascii_lowercase

from textattack_nmt.core.config.attack import CandidateConfig
from textattack_nmt.engine.candidates import WordCandidateGenerator
from textattack_nmt.engine.context import SentenceContext
from textattack_nmt.text.hash_random import HashRandom
from textattack_nmt.text.noise.registry import load_noise_types
from textattack_nmt.text.segmentation import split_graphemes

Operation = Callable[[list[str], SentenceContext, HashRandom], list[str]]


def _sample_letter(letter: str, context: SentenceContext, random: HashRandom) -> str:
    """A letter of the same script and case: a to z for Latin, else one from the sentence."""
    if letter[0] < "\u0250":
        alphabet = ascii_lowercase
    else:
        alphabet = "".join(char for char in context.text if char.isalpha() and char >= "\u0250") or letter[0]
    new = random.choice(alphabet)
    return (new.upper() if letter.isupper() else new.lower())[0]


def swap_letters(letters: list[str], context: SentenceContext, random: HashRandom, margin: int = 0) -> list[str]:
    if len(letters) < 2 + 2 * margin:
        return letters
    index = margin + random.randrange(len(letters) - 1 - 2 * margin)
    return [*letters[:index], letters[index + 1], letters[index], *letters[index + 2 :]]


def insert_letter(letters: list[str], context: SentenceContext, random: HashRandom) -> list[str]:
    index = random.randrange(len(letters) + 1)
    return [*letters[:index], _sample_letter(letters[-1], context, random), *letters[index:]]


def delete_letter(letters: list[str], context: SentenceContext, random: HashRandom) -> list[str]:
    index = random.randrange(len(letters))
    return letters[:index] + letters[index + 1 :] or letters


def substitute_letter(letters: list[str], context: SentenceContext, random: HashRandom) -> list[str]:
    index = random.randrange(len(letters))
    return [*letters[:index], _sample_letter(letters[index], context, random), *letters[index + 1 :]]


def swap_inner_letters(letters: list[str], context: SentenceContext, random: HashRandom) -> list[str]:
    """Keeps the first and last letter, except in scripts whose words are too short for that."""
    return swap_letters(letters, context, random, margin=1 if letters[0] < "\u2e80" else 0)


def scramble_letters(letters: list[str], context: SentenceContext, random: HashRandom) -> list[str]:
    if len(letters) < 4:
        return letters
    middle = letters[1:-1]
    return [
        letters[0],
        *[middle.pop(random.randrange(remaining)) for remaining in range(len(middle), 0, -1)],
        letters[-1],
    ]


def substitute_adjacent_key(letters: list[str], context: SentenceContext, random: HashRandom) -> list[str]:
    index = random.randrange(len(letters))
    neighbours = context.profile.key_neighbours.get(letters[index]) or [letters[index]]
    return [*letters[:index], random.choice(neighbours), *letters[index + 1 :]]


FLIPS: tuple[Operation, ...] = (swap_letters, insert_letter, delete_letter, substitute_letter)
TYPOS: tuple[Operation, ...] = (swap_inner_letters, scramble_letters, substitute_adjacent_key)


@dataclass(frozen=True)
class CharacterNoiseGenerator(WordCandidateGenerator):
    """Up to ``candidate_count`` random variants of a word without digits, each by one of ``operations``."""

    operations: tuple[Operation, ...]
    candidate_count: int

    def get_replacements(self, context: SentenceContext, position: int) -> list[str]:
        word = context.words[position].text
        if not word.isalpha() and any(map(str.isdigit, word)):
            return []
        key = f"{context.is_target}{context.random_key}".encode(errors="surrogatepass")
        letters = split_graphemes(word)
        variants: dict[str, None] = {}
        for attempt in range(2 * self.candidate_count + 6):
            random = HashRandom(key, position << 32 | attempt)
            variant = "".join(random.choice(self.operations)(letters, context, random))
            if variant != word:
                variants[variant] = None
                if len(variants) == self.candidate_count:
                    break
        # The draws rarely all fail on an ASCII word, and the search then edits another word if there is one.
        if not variants and (not word.isascii() or len(context.words) == 1):
            return [_create_short_word_typo(word, context, HashRandom(key, position))]
        return list(variants)


def _create_short_word_typo(word: str, context: SentenceContext, random: HashRandom) -> str:
    """Substitute an adjacent key on the keyboard of the language, or else swap two letters or repeat one.

    The paper's operations need four letters or a letter that is one key.
    """
    typo = load_noise_types(context.profile.tag)["keyboard"].perturb_text(word, random)
    if typo != word:
        return typo
    letters = split_graphemes(word)
    swapped = "".join(swap_letters(letters, context, random))
    return swapped if swapped != word else word + letters[-1]


def create_flip_generator(config: CandidateConfig) -> CharacterNoiseGenerator:
    return CharacterNoiseGenerator(FLIPS, config.candidate_count)


def create_typo_generator(config: CandidateConfig) -> CharacterNoiseGenerator:
    return CharacterNoiseGenerator(TYPOS, config.candidate_count)
