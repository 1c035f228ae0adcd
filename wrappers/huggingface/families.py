"""The input template of each encoder-decoder family: task prefix, language tags and decoder start tokens."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.languages import find_matching_tag, get_base_language, get_english_name, may_include_language

# Each pattern's group is the language code.
MADLAD_TAG = re.compile(r"▁?<2([a-z]{2,3}(?:_\w+)?)>")
MARIAN_TAG = re.compile(r">>(.+)<<")
FAIRSEQ_TAG = re.compile(r"__([a-z]{2,3})__|([a-z]{2}_[A-Z]{2}|[a-z]{3}_[A-Z][a-z]{3})")


@dataclass(frozen=True)
class InputTemplate:
    """The encoder reads ``source_prefix + source + source_suffix``; the decoder starts from ``decoder_prefix``."""

    source_prefix: list[int]
    source_suffix: list[int]
    decoder_prefix: list[int]


@dataclass(frozen=True, kw_only=True)
class ModelDescription:
    """What a template depends on, whether the model runs on Transformers or on CTranslate2."""

    family: str  # A key of ``FAMILIES``.
    vocabulary: Mapping[str, int]
    encode_prefix: Callable[[str], list[int]]
    eos_token_id: int
    decoder_start_token_id: int
    forced_bos_token_id: int | None = None
    # T5's prefix for each language pair, such as ``en-de``.
    task_prefixes: Mapping[str, str] = field(default_factory=dict)
    # The languages that the tokenizer was saved with.
    source_language: str | None = None
    target_language: str | None = None

    def get_decoder_prefix(self) -> list[int]:
        return [
            token_id for token_id in (self.decoder_start_token_id, self.forced_bos_token_id) if token_id is not None
        ]

    def find_tags(self, pattern: re.Pattern[str]) -> dict[str, int]:
        """Map the language code of each token that matches ``pattern`` to the token's id."""
        matches = filter(None, map(pattern.fullmatch, self.vocabulary))
        return {match[match.lastindex or 0]: self.vocabulary[match[0]] for match in matches}


def _require_tag(code: str, tags: Mapping[str, int]) -> str:
    if tag := find_matching_tag(code, tags):
        return tag
    similar_tags = sorted(tags, key=lambda tag: (tag[:2] != code[:2], tag[:1] != code[:1], tag))[:8]
    raise InputError(
        f"the model has no tag for the language {code!r}; its {len(tags)} tags include {', '.join(similar_tags)}"
    )


def _create_t5_template(model: ModelDescription, source: str, target: str, prefix: str | None) -> InputTemplate:
    if prefix is None and (tags := model.find_tags(MADLAD_TAG)):
        prefix = f"<2{_require_tag(target, tags)}>"
    if prefix is None:
        pair = f"{get_base_language(source)}-{get_base_language(target)}"
        if model.task_prefixes and pair not in model.task_prefixes:
            raise InputError(
                f"the model translates {', '.join(model.task_prefixes)}, not {pair}; "
                f"if it was tuned for {pair}, pass its --prefix"
            )
        prefix = model.task_prefixes.get(pair) or f"translate {get_english_name(source)} to {get_english_name(target)}:"
    return InputTemplate(model.encode_prefix(prefix.strip()), [model.eos_token_id], model.get_decoder_prefix())


def _create_marian_template(model: ModelDescription, source: str, target: str, prefix: str | None) -> InputTemplate:
    tags = model.find_tags(MARIAN_TAG)
    if prefix is None:
        for name, code in ((model.source_language, source), (model.target_language, target)):
            if name and not may_include_language(name, code):
                raise InputError(
                    f"the model translates {model.source_language}-{model.target_language}, not {source}-{target}; "
                    'if it was tuned for that, pass --prefix ""'
                )
        source_prefix = [tags[_require_tag(target, tags)]] if tags else []
    elif prefix.strip() in model.vocabulary and MARIAN_TAG.fullmatch(prefix.strip()):
        source_prefix = [model.vocabulary[prefix.strip()]]
    else:
        source_prefix = model.encode_prefix(prefix.strip())
    return InputTemplate(source_prefix, [model.eos_token_id], model.get_decoder_prefix())


def _select_target_token(tags: Mapping[str, int], target: str, stored_id: int | None, *, is_tuned: bool) -> int:
    """Return the first decoder token for ``target``. ``stored_id`` is the one in the model's generation settings."""
    stored_tag = next((tag for tag, token_id in tags.items() if token_id == stored_id), None)
    if stored_id is None:
        return tags[_require_tag(target, tags)]
    if stored_tag is None or find_matching_tag(target, tags) == stored_tag:
        return stored_id
    if not is_tuned:
        raise InputError(
            f"the model is set to translate into {stored_tag}, not {target}; "
            f'if it was tuned for {target}, pass --prefix ""'
        )
    return tags.get(find_matching_tag(target, tags) or "", stored_id)


def _create_fairseq_template(model: ModelDescription, source: str, target: str, prefix: str | None) -> InputTemplate:
    """mBART, M2M-100 and NLLB. An explicit ``prefix`` marks a fine-tune, which may reuse another language's tag."""
    tags, eos, is_tuned = model.find_tags(FAIRSEQ_TAG), model.eos_token_id, prefix is not None
    if is_tuned and not find_matching_tag(source, tags) and model.source_language in tags:
        source = str(model.source_language)
    source_id = tags[_require_tag(source, tags)]
    prefix_ids = model.encode_prefix(prefix.strip()) if prefix else []
    if model.family == "mbart" and model.forced_bos_token_id is None:
        has_own_start = model.decoder_start_token_id not in (eos, model.vocabulary.get("<s>"))
        stored_id = model.decoder_start_token_id if has_own_start else None
        decoder_prefix = [_select_target_token(tags, target, stored_id, is_tuned=is_tuned)]
    else:
        decoder_prefix = [eos, _select_target_token(tags, target, model.forced_bos_token_id, is_tuned=is_tuned)]
    if model.family in ("mbart", "nllb-legacy"):
        return InputTemplate(prefix_ids, [eos, source_id], decoder_prefix)
    return InputTemplate([source_id, *prefix_ids], [eos], decoder_prefix)


FAMILIES: dict[str, Callable[[ModelDescription, str, str, str | None], InputTemplate]] = {
    "t5": _create_t5_template,  # Also mT5 and MADLAD.
    "marian": _create_marian_template,
    "mbart": _create_fairseq_template,
    "nllb-legacy": _create_fairseq_template,
    "m2m_100": _create_fairseq_template,  # Also mBART-50 and NLLB.
}


def create_template(model: ModelDescription, config: VictimConfig) -> InputTemplate:
    """Return the template for the languages of ``config``; raise ``InputError`` if the model lacks them."""
    if config.prompt is not None:
        raise InputError("--prompt is for decoder-only models and endpoints; an encoder-decoder takes --prefix")
    return FAMILIES[model.family](model, str(config.src_lang), str(config.tgt_lang), config.prefix)
