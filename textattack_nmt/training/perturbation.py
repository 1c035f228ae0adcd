"""Draws the student's input for each example: clean, with natural noise and typos, or attacked by a search."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from textattack_nmt.core.records import Edits, Pair, apply_edits
from textattack_nmt.engine.attack import Engine
from textattack_nmt.text.noise.generator import NoiseGenerator
from textattack_nmt.text.segmentation import segment_text


class DistillationExample(NamedTuple):
    """``target`` is the teacher's translation. Only ``direction`` 0 is searched; the others get random noise."""

    source: str
    target: str
    direction: int = 0


def merge_edits(edits: Edits, additions: Edits) -> Edits:
    """Return ``edits`` with those of ``additions`` that neither overlap nor adjoin any of them."""
    disjoint = (new for new in additions if all(new.end < old.start or old.end < new.start for old in edits))
    return tuple(sorted((*edits, *disjoint)))


@dataclass(frozen=True, kw_only=True)
class SourcePerturber:
    """``engine`` attacks the student's current weights, and its config has the seed and the edit budgets.

    ``typo_engine`` runs the ``typos`` recipe on ``typo_share`` of the sources that get natural noise.
    """

    engine: Engine
    typo_engine: Engine
    noise: NoiseGenerator
    clean_share: float
    search_share: float
    typo_share: float

    def draw_edits(self, examples: Sequence[DistillationExample], step: int) -> list[Edits]:
        edit_sets: list[Edits] = [()] * len(examples)
        searched_pairs, typo_pairs = {}, {}
        for index, (source, target, direction) in enumerate(examples):
            key = f"{self.engine.config.seed}\0{step}"
            random = Random(f"{key}\0{source}")
            if (draw := random.random()) < self.clean_share:
                continue
            if not direction and draw < self.clean_share + self.search_share:
                searched_pairs[index] = Pair(source, (target,))
            else:
                edit_sets[index] = self._draw_noise(source, key, random)
                if random.random() < self.typo_share:
                    typo_pairs[index] = Pair(source, (target,))
        for engine, pairs in ((self.engine, searched_pairs), (self.typo_engine, typo_pairs)):
            for index, (edits, _) in zip(pairs, engine.perturb_pairs(list(pairs.values()), step=step), strict=True):
                edit_sets[index] = merge_edits(edit_sets[index], edits)
        texts = [apply_edits(example.source, edits) for example, edits in zip(examples, edit_sets, strict=True)]
        ratios = self.engine.victim.compute_length_ratios(texts)
        return [edits if ratio <= 1 else () for edits, ratio in zip(edit_sets, ratios, strict=True)]

    def _draw_noise(self, source: str, key: str, random: Random) -> Edits:
        config, sentence = self.engine.config, segment_text(source, self.engine.victim.languages.source)
        # The factor has mean 1, so most sentences get a few edits and some get three times the rate.
        edit_count = 1 + int(3 * random.random() ** 2 * config.rate * len(sentence.words))
        return self.noise.generate_edits(sentence, min(edit_count, config.max_edits or edit_count), key)
