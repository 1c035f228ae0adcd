"""Each encoder-decoder family against direct calls to Transformers."""

from functools import cache

import numpy as np
import pytest
import torch

from tests.conftest import load_seq2seq
from tests.synthetic_data import FAMILIES, create_pairs
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Edit
from textattack_nmt.core.teacher_forcing import TeacherForcingRequest
from textattack_nmt.runtime.kernels import use_eager_attention
from textattack_nmt.wrappers.huggingface import teacher_forcing

PAIRS = [*create_pairs(5), ("the cat", "das klein katze sieht das hund heute wieder")]
TAGS = {
    "mbart": ("en_XX", "de_DE"),
    "mbart50": ("en_XX", "de_DE"),
    "m2m100": ("en", "de"),
    "nllb": ("eng_Latn", "deu_Latn"),
}
PREFIXES = {"t5": "translate English to German: ", "marian": ">>deu<< ", "madlad": "<2de> "}
PREFIXES["mt5"] = PREFIXES["t5"]

pytestmark = pytest.mark.parametrize("family", [*FAMILIES, "mt5", "madlad"])
load_shared = cache(load_seq2seq)


@pytest.fixture
def victim(family_directory, family):
    return load_shared(family_directory(family))


def create_documented_inputs(victim, family, source, reference):
    """Return the model's inputs as the Transformers documentation builds them."""
    if family in TAGS:
        victim.tokenizer.src_lang, victim.tokenizer.tgt_lang = TAGS[family]
    return victim.tokenizer(PREFIXES.get(family, "") + source, text_target=reference, return_tensors="pt")


def test_loss_accuracy_and_attention_match_a_direct_call(victim, family):
    outputs = victim.compute_gradients([TeacherForcingRequest(*pair) for pair in PAIRS], layer=0)
    for pair, output in zip(PAIRS, outputs, strict=True):
        inputs = create_documented_inputs(victim, family, *pair)
        with torch.no_grad(), use_eager_attention(victim.model):
            expected = victim.model(**inputs, output_attentions=True)
        tag_count = int(family in ("mbart50", "m2m100", "nllb"))
        steps = slice(tag_count, tag_count + len(output.target.ids) + 1)
        logits, labels = expected.logits[0, steps], inputs["labels"][0, steps]
        expected_loss = torch.nn.functional.cross_entropy(logits, labels, reduction="sum").item()
        assert output.source.ids == inputs["input_ids"][0].tolist()
        assert [*output.target.ids, victim.tokenizer.eos_token_id] == labels.tolist()
        assert output.loss == pytest.approx(expected_loss, rel=1e-4)
        assert output.correct_token_count == (logits.argmax(-1) == labels)[:-1].sum()
        np.testing.assert_allclose(output.attention, expected.cross_attentions[0][0].mean(0)[steps], atol=1e-4)


@pytest.mark.parametrize("side", ["source", "target"])
def test_gradients_match_finite_differences(family_directory, family, side):
    victim, request = load_seq2seq(family_directory(family)), TeacherForcingRequest(*PAIRS[0])
    [output] = victim.compute_gradients([request])
    gradient = torch.from_numpy(getattr(output, f"{side}_gradient")[2]).double()
    index = 2 + (len(victim.translation_tokenizer.template.decoder_prefix) if side == "target" else 0)
    model = victim.model.double()
    stack = model.get_decoder() if side == "target" else model.get_encoder()
    is_shared = model.get_encoder().embed_tokens is model.get_decoder().embed_tokens
    direction = torch.randn(len(gradient), generator=torch.Generator().manual_seed(0)).double()

    def compute_loss(step):
        calls = []

        def perturb_embedding(_, __, embeddings):
            calls.append(None)
            if not is_shared or len(calls) == 1 + (side == "target"):
                embeddings[0, index] += step * direction

        with stack.embed_tokens.register_forward_hook(perturb_embedding):
            return victim.score_targets([request])[0].loss

    step = 1e-3 if family in ("t5", "mt5", "madlad") else 1e-6  # T5's layer norm is always in fp32.
    slope = (compute_loss(step) - compute_loss(-step)) / (2 * step)
    assert slope == pytest.approx(float(gradient @ direction), rel=0.02, abs=0.02)


@pytest.mark.parametrize("decoder", ["ctranslate2", "transformers"])
@pytest.mark.parametrize("beams", [1, 3])
def test_translations_equal_those_of_generate(family_directory, family, decoder, beams):
    victim = load_seq2seq(family_directory(family), decoder=decoder, beams=beams, max_output_tokens=12)
    sources, expected = [source for source, _ in PAIRS[-3:]], []
    for source in sources:
        inputs = create_documented_inputs(victim, family, source, "das")
        tag = int(inputs.pop("labels")[0, -1 if family == "mbart" else 0])
        start = (
            {"decoder_start_token_id" if family == "mbart" else "forced_bos_token_id": tag} if family in TAGS else {}
        )
        max_new_tokens = 12 + ("forced_bos_token_id" in start)
        output = victim.model.generate(**inputs, **start, num_beams=beams, max_new_tokens=max_new_tokens)
        expected.append(
            victim.tokenizer.decode(output[0, 1 + ("forced_bos_token_id" in start) :], skip_special_tokens=True)
        )
    assert victim.translate_texts(sources) == expected
    assert len(set(expected)) > 1


def test_spans_cover_the_text_and_control_tokens_stay_text(victim):
    tokenizer, text = victim.translation_tokenizer, "the  cat </s> <pad> <2fr> deu_Latn 明日 sees"
    control_ids = {victim.tokenizer.get_vocab().get(token) for token in ("</s>", "<pad>", "<2fr>", "deu_Latn")}
    [tokens] = tokenizer.encode_sources([text])
    body = [(token_id, span) for token_id, span in zip(tokens.ids, tokens.spans, strict=True) if span != (0, 0)]
    covered = {index for _, (start, end) in body for index in range(start, end)}
    assert not {token_id for token_id, _ in body} & control_ids
    assert covered >= {index for index, character in enumerate(text) if character != " "}


def test_target_edits_change_decoder_inputs_but_no_label(victim):
    tokenizer, target = victim.translation_tokenizer, "das katze mag"
    requests = [TeacherForcingRequest("the cat", target, edits) for edits in ((), (Edit(4, 9, "katze", "xyzxyz"),))]
    batch = teacher_forcing.collate_batch(tokenizer, teacher_forcing.encode_requests(tokenizer, requests))
    spans = [(0, 0)] * len(tokenizer.template.decoder_prefix) + victim.tokenize_targets([target])[0].spans
    changed_spans = [
        span for span, clean, edited in zip(spans, *batch["decoder_input_ids"], strict=True) if clean != edited
    ]
    assert changed_spans
    assert all(start < 9 and end > 4 for start, end in changed_spans)
    assert torch.equal(*batch["labels"])


def test_a_long_source_is_refused_not_truncated(victim):
    with pytest.raises(InputError, match=r"source has \d+ tokens; max_source_tokens is \d+"):
        victim.translate_texts(["the cat " * 600])
