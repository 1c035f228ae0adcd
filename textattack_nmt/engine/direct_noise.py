"""The edits of ``natural`` and ``typos`` without search states and a scheduler, which cost more than the noise."""

from collections.abc import Callable, Sequence
from functools import partial

from textattack_nmt.core.config.attack import RecipeConfig
from textattack_nmt.core.records import Edit, Edits, Pair
from textattack_nmt.engine.attack import Engine, compute_edit_budget
from textattack_nmt.engine.candidates.characters import CharacterNoiseGenerator
from textattack_nmt.engine.constraints.protected_spans import ProtectedSpanConstraint
from textattack_nmt.engine.context import POSITION_STREAM, SentenceContext
from textattack_nmt.engine.samplers import draw_positions
from textattack_nmt.engine.samplers.paper import UniformSampler
from textattack_nmt.engine.searches.noise import NoiseSearch
from textattack_nmt.engine.searches.sampling import SamplingSearch
from textattack_nmt.engine.selectors import RandomSelector
from textattack_nmt.text.noise.generator import NoiseGenerator
from textattack_nmt.text.protection import Protection
from textattack_nmt.text.segmentation import find_words, segment_text

# From a source and its random key to its edits, or to None if the engine must decide.
type DirectDraw = Callable[[str, str], Edits | None]


def perturb_directly(engine: Engine, pairs: Sequence[Pair], step: int) -> list[Edits] | None:
    """Return the source edits of ``engine.perturb_pairs``, or None if its components have no direct form."""
    draw_edits = _select_draw(engine)
    if draw_edits is None:
        return None
    prefix, edit_sets = f"{engine.config.seed}\0{step}", []
    for pair in pairs:
        random_key = "\0".join((prefix, pair.source, *pair.usable_references[:1]))
        edits = () if pair.validation_error else draw_edits(pair.source, random_key)
        edit_sets.append(engine.perturb_pairs([pair], step=step)[0][0] if edits is None else edits)
    return edit_sets


def _select_draw(engine: Engine) -> DirectDraw | None:
    """The types must match exactly, since a subclass can override any step."""
    search, candidates, language = engine.spec.search, engine.spec.candidates, engine.victim.languages.source_tag
    if engine.spec.constraints or any(
        type(item) is not ProtectedSpanConstraint for item in engine.components.constraints
    ):
        return None
    if type(search) is NoiseSearch:
        return partial(_draw_natural_noise, search.candidates.get_noise_generator(language), engine.config)
    if (
        type(search) is SamplingSearch
        and (type(search.sampler), type(search.selector)) == (UniformSampler, RandomSelector)
        and type(candidates) is CharacterNoiseGenerator
        and candidates.candidate_count == 1
    ):
        return partial(_draw_typos, candidates, Protection.from_values(engine.config.protect), engine.config, language)
    return None


def _draw_natural_noise(generator: NoiseGenerator, config: RecipeConfig, source: str, random_key: str) -> Edits:
    sentence = segment_text(source, generator.language)
    edit_count = compute_edit_budget(config.rate, len(sentence.words), config.max_edits)
    return generator.generate_edits(sentence, edit_count, random_key)


def _draw_typos(
    generator: CharacterNoiseGenerator,
    protection: Protection,
    config: RecipeConfig,
    language: str | None,
    source: str,
    random_key: str,
) -> Edits | None:
    words, spans = find_words(source, language), protection.find_spans(source)
    context = SentenceContext(source, words, random_key, language)
    edit_count = compute_edit_budget(config.rate, len(words), config.max_edits)
    edits: list[Edit] = []
    for position in draw_positions([0.0] * len(words), range(len(words)), context.create_random(POSITION_STREAM)):
        word = words[position]
        if spans and any(word.start < end and start < word.end for start, end, _ in spans):
            continue
        edits += map(word.create_edit, generator.get_replacements(context, position))
        if len(edits) == edit_count:
            break
    return tuple(edits) if protection.allows_edits(source, edits, spans) else None
