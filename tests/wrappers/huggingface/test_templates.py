"""The language tags and prefixes that each family selects."""

import copy
from dataclasses import replace
from functools import cache

import pytest
from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES as M2M_TAGS
from transformers.models.mbart.tokenization_mbart import FAIRSEQ_LANGUAGE_CODES as MBART_TAGS
from transformers.models.mbart50.tokenization_mbart50 import FAIRSEQ_LANGUAGE_CODES as MBART50_TAGS

from tests.conftest import load_seq2seq
from tests.synthetic_data import NLLB_TAGS
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.wrappers.huggingface.families import create_template
from textattack_nmt.wrappers.huggingface.seq2seq import Seq2SeqVictim
from textattack_nmt.wrappers.huggingface.tokenizer import describe_model

load_shared = cache(load_seq2seq)


@pytest.fixture
def get_tokens(family_directory):
    """Return the encoder's and the decoder's template tokens, for a family with ``changes`` to its description."""

    def get_tokens(family, source, target, prefix=None, **changes):
        victim = load_shared(family_directory(family))
        model = describe_model(victim.model, victim.tokenizer)
        token_by_id = {token_id: token for token, token_id in model.vocabulary.items()}
        changes = {key: model.vocabulary[value] if key.endswith("_id") else value for key, value in changes.items()}
        template = create_template(
            replace(model, **changes), VictimConfig(src_lang=source, tgt_lang=target, prefix=prefix)
        )
        encoder_ids = template.source_prefix + template.source_suffix
        return [[token_by_id[token_id] for token_id in ids] for ids in (encoder_ids, template.decoder_prefix)]

    return get_tokens


@pytest.mark.parametrize(
    ("family", "tags", "token_format"),
    [
        ("nllb", NLLB_TAGS, "{}"),
        ("mbart", MBART_TAGS, "{}"),
        ("mbart50", MBART50_TAGS, "{}"),
        ("m2m100", M2M_TAGS["m2m100"], "__{}__"),
    ],
    ids=["nllb", "mbart", "mbart50", "m2m100"],
)
def test_every_tag_selects_its_own_token(get_tokens, family, tags, token_format):
    for tag in tags:
        encoder_tokens, decoder_tokens = get_tokens(family, tag, tag)
        assert set(encoder_tokens) == {token_format.format(tag), "</s>"}
        assert decoder_tokens[-1] == token_format.format(tag)


@pytest.mark.parametrize(
    ("target", "tag"),
    [("de", "<2de>"), ("fr", "<2fr>"), ("fr-CA", "<2fr_CA>"), ("zh", "<2zh>"), ("zh-TW", "<2zh_Hant>")],
)
def test_madlad_gets_its_target_tag(get_tokens, target, tag):
    assert [token for token in get_tokens("madlad", "en", target)[0] if token != "▁"] == [tag, "</s>"]


@pytest.mark.parametrize("family", ["madlad", "marian", "mbart", "mbart50"])
def test_a_language_without_a_tag_is_refused(get_tokens, family):
    with pytest.raises(InputError, match="no tag for the language 'lb'"):
        get_tokens(family, "en", "lb")


@pytest.mark.parametrize(
    "languages", [("de", "en"), ("deu", "eng"), ("deu", "mul"), ("ROMANCE", "eng"), ("en", "fra+spa")]
)
def test_marian_refuses_another_direction(get_tokens, languages):
    with pytest.raises(InputError, match="not en-de"):
        get_tokens("marian", "en", "de", source_language=languages[0], target_language=languages[1])


@pytest.mark.parametrize(
    "languages", [("en", "de"), ("eng", "deu"), ("eng", "gem"), ("mul", "NORTH_EU"), ("en", "fra+deu")]
)
def test_marian_accepts_its_direction_and_language_groups(get_tokens, languages):
    tokens = get_tokens("marian", "en", "de", source_language=languages[0], target_language=languages[1])
    assert tokens[0] == [">>deu<<", "</s>"]


@pytest.mark.parametrize(
    ("family", "setting"), [("mbart", "decoder_start_token_id"), ("mbart50", "forced_bos_token_id")]
)
class TestFineTunedTargetToken:
    def test_a_token_that_is_no_language_tag_is_kept(self, get_tokens, family, setting):
        assert get_tokens(family, "en", "de", **{setting: "<mask>"})[1][-1] == "<mask>"

    def test_the_tag_of_another_language_is_refused(self, get_tokens, family, setting):
        with pytest.raises(InputError, match="set to translate into ro_RO, not de"):
            get_tokens(family, "en", "de", **{setting: "ro_RO"})

    def test_a_reused_tag_is_kept_with_an_explicit_prefix(self, get_tokens, family, setting):
        assert get_tokens(family, "en", "lb", prefix="", **{setting: "de_DE"})[1][-1] == "de_DE"

    def test_the_victim_decodes_from_the_stored_token(self, family_directory, family, setting):
        original = load_shared(family_directory(family))
        model = copy.deepcopy(original.model)
        setattr(model.generation_config, setting, original.tokenizer.mask_token_id)
        victim = Seq2SeqVictim(model, original.tokenizer, original.config)
        assert getattr(victim.settings, setting) == original.tokenizer.mask_token_id


def test_t5_refuses_a_pair_that_it_does_not_list(get_tokens):
    with pytest.raises(InputError, match="translates en-fr, not en-de"):
        get_tokens("t5", "en", "de", task_prefixes={"en-fr": "translate English to French: "})
