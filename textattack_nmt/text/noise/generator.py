"""Draws noise from a weighted mix of types."""

from bisect import bisect
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import accumulate

from textattack_nmt.core.records import Edit, Edits, Span
from textattack_nmt.text.hash_random import HashRandom
from textattack_nmt.text.noise.base import NoiseType
from textattack_nmt.text.protected_spans import ProtectedSpan
from textattack_nmt.text.protection import Protection
from textattack_nmt.text.segmentation import SegmentedText

# Draws of one type without a new variant of a word, after which the type is skipped.
_VARIANT_ATTEMPTS = 4
_create_edit = partial(tuple.__new__, Edit)  # Edit._make, without a Python call for each edit.


class NoiseGenerator:
    """Noise from the ``noise_types`` that ``weights`` names, outside the spans of ``protection``.

    Each edit draws a type in proportion to its weight, then one of that type's sites. A type without a site left is
    not drawn again. Only a sentence's first draw can select a sentence-level type.
    """

    def __init__(
        self,
        language: str | None,
        noise_types: Mapping[str, NoiseType],
        weights: Mapping[str, float],
        protection: Protection | None = None,
    ) -> None:
        self.language, self.protection = language, protection or Protection()
        self.weights = {name: weight for name, weight in weights.items() if weight > 0}
        self.noise_types = [noise_types[name] for name in self.weights]
        # A set of types is a bit mask over ``noise_types``.
        self._sentence_level_mask = sum(item.is_sentence_level << index for index, item in enumerate(self.noise_types))
        self._all_types_mask = (1 << len(self.noise_types)) - 1
        self._cumulative_weights: dict[int, list[float]] = {}

    def generate_edits(self, sentence: SegmentedText, edit_count: int, key: str) -> Edits:
        """Return ``edit_count`` changes to ``sentence`` if it has enough sites, determined by ``key`` and its text.

        A sentence-level change counts as one, although it is an edit for each segment between protected spans and
        other edits.
        """
        if not sentence.words:
            return ()
        text = sentence.text
        spans, random_key = self.protection.find_spans(text), f"{key}\0{text}".encode(errors="surrogatepass")
        edits = self._draw_edits(sentence, spans, edit_count, random_key, verify=False)
        if self.protection.allows_edits(text, edits, spans):
            return edits
        return self._draw_edits(sentence, spans, edit_count, random_key, verify=True)

    def generate_variants(self, word: str, count: int, key: str) -> list[str]:
        """Return up to ``count`` different noisy forms of ``word``, determined by ``key`` and ``word``."""
        random_key = f"{key}\0{word}".encode(errors="surrogatepass")
        sentence = SegmentedText(word, [word], [(0, len(word))])
        variants, failure_counts = {word: None}, [0] * len(self.noise_types)
        excluded_mask, counter = 0, 0
        while len(variants) <= count and excluded_mask != self._all_types_mask:
            random = HashRandom(random_key, counter := counter + 1)
            index = self._draw_type(excluded_mask, random)
            noise_type, variant = self.noise_types[index], word
            if sites := noise_type.find_sites(sentence):
                start, end = random.choice(sites)
                variant = word[:start] + noise_type.perturb_text(word[start:end], random) + word[end:] or word
            failure_counts[index] = failure_counts[index] + 1 if variant in variants else 0
            excluded_mask |= (not sites or failure_counts[index] == _VARIANT_ATTEMPTS) << index
            variants[variant] = None
        return list(variants)[1:]

    def _draw_type(self, excluded_mask: int, random: HashRandom) -> int:
        cumulative_weights = self._cumulative_weights.get(excluded_mask)
        if cumulative_weights is None:
            weights = (
                0 if excluded_mask >> index & 1 else weight for index, weight in enumerate(self.weights.values())
            )
            cumulative_weights = self._cumulative_weights[excluded_mask] = list(accumulate(weights))
        return bisect(cumulative_weights, random.random() * cumulative_weights[-1])

    def _draw_edits(
        self,
        sentence: SegmentedText,
        spans: Sequence[ProtectedSpan],
        edit_count: int,
        random_key: bytes,
        *,
        verify: bool,
    ) -> Edits:
        """``verify`` checks the protected spans after each edit, which is rarely necessary."""
        text, is_occupied = sentence.text, bytearray(len(sentence.text))
        for start, end, _ in spans:
            is_occupied[start:end] = b"\1" * (end - start)
        edits: list[Edit] = []
        sites_by_type: dict[int, list[Span]] = {}
        excluded_mask, counter, sentence_type = 0, 0, None
        while len(edits) < edit_count and excluded_mask != self._all_types_mask:
            random = HashRandom(random_key, counter := counter + 1)
            index = self._draw_type(excluded_mask, random)
            noise_type = self.noise_types[index]
            excluded_mask |= self._sentence_level_mask
            if noise_type.is_sentence_level:
                if noise_type.perturb_text(text, random) != text:
                    sentence_type, edit_count = noise_type, edit_count - 1
                continue
            if (sites := sites_by_type.get(index)) is None:
                sites = sites_by_type[index] = list(noise_type.find_sites(sentence))
            while sites:
                start, end = sites.pop(random.randrange(len(sites)))
                if start < end and is_occupied.find(1, start, end) < 0:
                    old = text[start:end]
                    new = noise_type.perturb_text(old, random)
                    edit = _create_edit((start, end, old, new))
                    if new != old and (not verify or self.protection.allows_edits(text, [*edits, edit], spans)):
                        edits.append(edit)
                        is_occupied[start:end] = b"\1" * (end - start)
                        break
                random = HashRandom(random_key, counter := counter + 1)
            else:
                excluded_mask |= 1 << index
        if sentence_type:
            edits = self._apply_sentence_type(sentence_type, text, spans, edits, random_key, verify=verify)
        return tuple(sorted(edits))

    def _apply_sentence_type(
        self,
        noise_type: NoiseType,
        text: str,
        spans: Sequence[ProtectedSpan],
        edits: list[Edit],
        random_key: bytes,
        *,
        verify: bool,
    ) -> list[Edit]:
        """Apply ``noise_type`` to the results of ``edits``, and to the segments between ``edits`` and ``spans``."""
        items: list[ProtectedSpan | Edit] = [*spans, *edits]
        offsets = [0, *sorted(offset for item in items for offset in (item.start, item.end)), len(text)]
        segments = [(start, end) for start, end in zip(offsets[::2], offsets[1::2], strict=True) if start < end]
        pending = [*edits, *(Edit(start, end, text[start:end], text[start:end]) for start, end in segments)]
        for index, edit in enumerate(pending):
            random = HashRandom(random_key, 1 << 32 | index)
            pending[index] = _create_edit((*edit[:3], noise_type.perturb_text(edit.new, random)))
            if verify and not self.protection.allows_edits(text, pending, spans):
                pending[index] = edit
        return [edit for edit in pending if edit.new != edit.old]
