from types import SimpleNamespace

import pytest

from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError, ModelError
from textattack_nmt.core.records import LanguagePair, Pair, Tokens, Translation
from textattack_nmt.core.victim import Capability
from textattack_nmt.wrappers.adapter import GRADIENT_METHODS
from textattack_nmt.wrappers.loading import get_languages, load_victim
from textattack_nmt.wrappers.prompt import Prompt, get_language_name

LANGUAGES = {"src_lang": "en", "tgt_lang": "de"}


class UpperCaseVictim:
    languages = LanguagePair("en", "de")

    def __init__(self):
        self.batches = []

    def translate_batch(self, sources):
        self.batches.append(sources)
        return [Translation(source.upper()) for source in sources]

    def compute_fingerprint(self):
        return "version 1"


def test_protocol_object_gets_a_cache_and_keeps_its_identity():
    delegate = UpperCaseVictim()
    victim = load_victim(delegate, VictimConfig())
    assert victim.translate_texts(["a", "a"]) + victim.translate_texts(["a", "b"]) == ["A", "A", "A", "B"]
    assert delegate.batches == [["a"], ["b"]]
    assert victim.compute_fingerprint() == "version 1"
    assert victim.describe_victim() == "UpperCaseVictim, en to de"
    assert victim.capabilities == Capability.TRANSLATION
    assert get_languages(delegate, VictimConfig(tgt_lang="de-CH")) == ("en", "de-CH")


def test_protocol_object_with_gradients_is_differentiable():
    delegate = UpperCaseVictim()
    vars(delegate).update({name: lambda *_, name=name: name for name in GRADIENT_METHODS}, max_target_tokens=2)
    delegate.tokenize_targets = lambda texts: [Tokens(list(text.encode()), []) for text in texts]
    victim = load_victim(delegate, VictimConfig())
    assert Capability.GRADIENTS in victim.capabilities
    assert victim.compute_gradients([]) == "compute_gradients"
    assert victim.get_skip_reasons([Pair("a", ("abc",))], teacher_forcing=True) == [
        "reference has 3 tokens; max_target_tokens is 2"
    ]


def test_protocol_object_replies_are_validated():
    victim = load_victim(SimpleNamespace(translate_batch=lambda sources: []), VictimConfig(**LANGUAGES))
    with pytest.raises(ModelError, match="1 sentences with 0"):
        victim.translate_texts(["a"])


def test_loaded_victim_is_returned_from_its_wrapper():
    victim = load_victim(list, VictimConfig(**LANGUAGES))
    assert load_victim(SimpleNamespace(victim=victim), VictimConfig(src_lang="en")) is victim
    with pytest.raises(InputError, match="tgt_lang is fixed"):
        load_victim(victim, VictimConfig(tgt_lang="fr"))


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (None, {}, "--model or --command or --endpoint"),
        ("m", {"command": "cat"}, "--model cannot be combined with --command"),
        (None, {"endpoint": "http://127.0.0.1/v1"}, "needs --model"),
        ("m", {"endpoint": "http://127.0.0.1/v1", "beams": 2}, "--beams cannot be combined with --endpoint"),
        (None, {"command": "cat", "prompt": "{source}"}, "--prompt cannot be combined with --command"),
        (list, {"command": "cat"}, "--command cannot be combined with a function"),
        (7, {}, "got int"),
        (UpperCaseVictim(), {"tgt_lang": "fr"}, "target language is de; got tgt_lang=fr"),
        (SimpleNamespace(translate_batch=list, compute_gradients=list), {}, "lacks score_targets, embed_words"),
    ],
)
def test_conflicting_options_are_refused(model, options, message):
    with pytest.raises(InputError, match=message):
        load_victim(model, VictimConfig(**LANGUAGES | options))


def test_prompt_substitutes_only_its_three_fields():
    prompt = Prompt.from_config(VictimConfig(prompt='{src_lang} {x} {"text": "{source}"} {tgt_lang} {', **LANGUAGES))
    assert prompt == Prompt('English {x} {"text": "', '"} German {')
    assert prompt.format_source("{tgt_lang} {source}") == 'English {x} {"text": "{tgt_lang} {source}"} German {'


@pytest.mark.parametrize("template", ["", "Translate {text}", "{source} {source}"])
def test_prompt_needs_exactly_one_source_field(template):
    with pytest.raises(InputError, match="exactly once"):
        Prompt.from_config(VictimConfig(prompt=template, **LANGUAGES))


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("eng_Latn", "English"),
        ("en_XX", "English"),
        ("zho_Hant", "Chinese (Traditional)"),
        ("pt-BR", "Portuguese (Brazil)"),
    ],
)
def test_language_name_keeps_script_and_region(code, expected):
    assert get_language_name(code) == expected


@pytest.mark.parametrize("family", ["mbart50", "llama-chat"])
def test_weights_are_reused_for_another_language_only(family_directory, family):
    def load(previous=None, **options):
        config = VictimConfig(**LANGUAGES | {"max_output_tokens": 6, "decoder": "transformers"} | options)
        return load_victim(family_directory(family), config, previous=previous)

    german = load()
    fingerprint, french, fresh = german.compute_fingerprint(), load(german, tgt_lang="fr"), load(tgt_lang="fr")
    assert french.backend.model is german.backend.model
    assert french.translate_batch(["the cat"]) == fresh.translate_batch(["the cat"])
    assert french.compute_fingerprint() == fresh.compute_fingerprint() != fingerprint == german.compute_fingerprint()
    assert load(german, dtype="bfloat16").backend.model is not german.backend.model
