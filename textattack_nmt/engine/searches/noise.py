"""Draws natural noise for a whole sentence, without querying the victim."""

from dataclasses import dataclass

from textattack_nmt.core.records import Edits, Word
from textattack_nmt.engine.candidates.natural import NaturalCandidateGenerator
from textattack_nmt.engine.component import Environment
from textattack_nmt.engine.scheduler import BatchedTask
from textattack_nmt.engine.state import SearchState
from textattack_nmt.text.noise.generator import NoiseGenerator
from textattack_nmt.text.segmentation import SegmentedText


@dataclass(frozen=True)
class NoiseSearch:
    """Draws from the mix of ``candidates``. Its edits can cover punctuation, several words or a whole sentence."""

    candidates: NaturalCandidateGenerator

    def load_resources(self, environment: Environment) -> None:
        self.candidates.load_resources(environment)

    def find_edits(self, state: SearchState) -> BatchedTask[Edits]:
        context = state.context
        generator = self.candidates.get_noise_generator(context.profile.tag)
        spans = [(word.start, word.end) for word in context.words]
        sentence = SegmentedText(context.text, [word.text for word in context.words], spans)
        edits = generator.generate_edits(sentence, state.edit_budget, context.random_key)
        for word in _find_excluded_words(state, generator):
            edits = tuple(edit for edit in edits if edit.end <= word.start or word.end <= edit.start)
        if (yield from state.filter_edit_sets([edits], 1)):
            return edits
        # A constraint such as the token limit rejected the set, so keep the edits that it accepts one by one.
        accepted: Edits = ()
        for edit in edits:
            [accepted] = (yield from state.filter_edit_sets([(*accepted, edit)], 1)) or [accepted]
        return accepted


def _find_excluded_words(state: SearchState, generator: NoiseGenerator) -> list[Word]:
    """Return the words that constraints exclude, except in the protected spans, which ``generator`` avoids itself."""
    words, editable_positions = state.context.words, set(state.get_editable_positions())
    if len(editable_positions) == len(words):
        return []
    spans = generator.protection.find_spans(state.context.text)
    return [
        word
        for position, word in enumerate(words)
        if position not in editable_positions
        and not any(word.start < end and start < word.end for start, end, _ in spans)
    ]
