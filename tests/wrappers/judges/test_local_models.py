"""Judges in this process, as tiny models of their real classes. Their weights are random."""

import json
import logging
import shutil
from importlib.metadata import version
from importlib.util import find_spec

import pytest
import torch
import transformers

from textattack_nmt.core.config.judge import JudgeConfig
from textattack_nmt.core.errors import MissingExtraError, ModelError
from textattack_nmt.core.records import Translation
from textattack_nmt.detectors.judges.base import JudgeRequest
from textattack_nmt.detectors.judges.prompt import create_messages
from textattack_nmt.workflows.detectors import load_judge
from textattack_nmt.wrappers.judges import causal_lm
from textattack_nmt.wrappers.judges.comet import import_comet
from textattack_nmt.wrappers.judges.metricx import SCORE_TOKEN_ID

pytestmark = pytest.mark.transformers
needs_comet = pytest.mark.skipif(not find_spec("comet"), reason="needs unbabel-comet")
REQUESTS = [
    JudgeRequest("en", "de", "the cat", "das katze"),
    JudgeRequest("en", "de", "the dog sees the small cat today", "das hund sieht das klein katze heute"),
    JudgeRequest("en", "de", "the cat", "das hund wieder", "the cat", "das katze"),
]
LONG_REQUEST = JudgeRequest("en", "de", "the cat " * 1200, "das katze " * 1000)


def load_local_judge(directory):
    return load_judge(JudgeConfig(judge=str(directory)), "cpu")


def request_replies(model, requests):
    replies = {}
    model.request_replies(requests, replies.__setitem__)
    return [replies[request] for request in requests]


def request_verdicts(model, requests):
    return list(map(model.parse_reply, requests, request_replies(model, requests)))


def update_config(directory, **values):
    path = directory / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | values))


@pytest.fixture
def chat_directory(family_directory, tmp_path, monkeypatch):
    monkeypatch.setattr(causal_lm, "compute_token_limit", lambda request: 6)
    directory = shutil.copytree(family_directory("llama-chat"), tmp_path / "chat")
    update_config(directory, max_position_embeddings=3800)
    return directory


def test_a_chat_model_replies_as_it_does_without_batching(chat_directory):
    judge_model = load_local_judge(chat_directory).model
    tokenizer, model = judge_model.tokenizer, judge_model.model
    *replies, long_reply = request_replies(judge_model, [*REQUESTS[:2], LONG_REQUEST])
    assert long_reply == Translation("", is_truncated=True)
    for request, reply in zip(REQUESTS, replies, strict=False):
        text = tokenizer.apply_chat_template(create_messages(request), tokenize=False, add_generation_prompt=True)
        ids = tokenizer(text + '{"errors":', return_tensors="pt").input_ids
        output = model.generate(ids, attention_mask=torch.ones_like(ids), max_new_tokens=6, do_sample=False)
        assert reply == Translation('{"errors":' + tokenizer.decode(output[0, ids.shape[1] :]), is_truncated=True)


@pytest.mark.slow
def test_a_chat_model_that_writes_nonsense_is_refused(chat_directory, tmp_path):
    with pytest.raises(ModelError, match=r"found 0 of 8 .* 16 of its replies were unreadable"):
        load_local_judge(chat_directory).start(tmp_path, 10)


def test_a_completion_model_is_refused(family_directory):
    with pytest.raises(ModelError, match="no chat template"):
        load_local_judge(family_directory("gpt2"))


@pytest.fixture(scope="module")
def metricx(family_directory, tmp_path_factory):
    """Return the directory, the model and the tokenizer. As published, only the output layer is untied."""
    directory = tmp_path_factory.mktemp("regression")
    tokenizer = transformers.AutoTokenizer.from_pretrained(family_directory("mt5"))
    torch.manual_seed(0)
    config = transformers.MT5Config(vocab_size=250_112, d_model=8, d_kv=4, d_ff=8, num_layers=1, num_heads=2)
    model = transformers.MT5ForConditionalGeneration(config).eval()
    model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight))
    model.lm_head.weight.data[SCORE_TOKEN_ID] += model.shared.weight.data[0].sign()
    torch.save(model.state_dict(), directory / "pytorch_model.bin")
    config.save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    update_config(directory, architectures=["MT5ForRegression"], tie_word_embeddings=False)
    return directory, model, tokenizer


def test_metricx_gives_the_published_regression_output(metricx):
    directory, model, tokenizer = metricx
    *verdicts, long_verdict = request_verdicts(load_local_judge(directory).model, [*REQUESTS, LONG_REQUEST])
    for request, verdict in zip(REQUESTS, verdicts, strict=True):
        ids = tokenizer(f"source: {request.source} candidate: {request.translation}", return_tensors="pt").input_ids
        states = model.encoder(ids[:, :-1])[0]
        states = model.decoder(torch.tensor([[0]]), encoder_hidden_states=states, use_cache=False)[0]
        penalty = model.lm_head(states)[0, 0, 250_089].item()
        assert 0 < penalty < 25 and verdict.risk == pytest.approx(penalty / 25, abs=1e-5)
    assert "input limit" in long_verdict.unjudged_reason


@pytest.mark.parametrize(("risks", "is_new"), [([0.5, 0.1], True), ([0.21, 0.19], False), ([0.5, 0.6], False)])
def test_a_score_must_rise_clearly_to_be_a_new_error(metricx, risks, is_new):
    reply = Translation(json.dumps([[risk, None] for risk in risks]))
    [annotation] = load_local_judge(metricx[0]).model.parse_reply(REQUESTS[2], reply).annotations
    assert annotation.is_new is is_new


def test_a_score_that_overflows_is_not_judged(metricx):
    model = load_local_judge(metricx[0]).model
    model.model.lm_head.weight.data[SCORE_TOKEN_ID] = float("nan")
    assert "not a number" in request_verdicts(model, REQUESTS[:1])[0].unjudged_reason


def test_a_random_quality_estimation_model_is_refused(metricx, tmp_path):
    with pytest.raises(ModelError, match="failed its calibration"):
        load_local_judge(metricx[0]).start(tmp_path, 10)


def save_comet_model(directory, tokenizer_directory, class_name, **settings):
    comet = import_comet()
    encoder_directory = directory / "encoder"
    encoder_directory.mkdir()
    shutil.copy(tokenizer_directory / "sentencepiece.bpe.model", encoder_directory)
    tokenizer = transformers.XLMRobertaTokenizerFast.from_pretrained(encoder_directory)
    tokenizer.save_pretrained(encoder_directory)
    shape = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
    config = transformers.XLMRobertaConfig(
        vocab_size=len(tokenizer), max_position_embeddings=514, initializer_range=0.5, **shape
    )
    config.save_pretrained(encoder_directory)
    torch.manual_seed(0)
    model = getattr(comet.models, class_name)(
        encoder_model="XLM-RoBERTa", pretrained_model=str(encoder_directory), load_pretrained_weights=False,
        hidden_sizes=[8], final_activation="Sigmoid", **settings,
    )  # fmt: skip
    if class_name == "XCOMETMetric":  # A span is reported only if a token without an error follows it.
        model.hidden2tag.bias.data = torch.tensor([0.0, -99, 0, -99])
        model.hidden2tag.weight.data[0] = -model.hidden2tag.weight.data[2]
    (directory / "checkpoints").mkdir()
    hyperparameters = dict(model.hparams)
    checkpoint = {"state_dict": model.state_dict(), "hyper_parameters": hyperparameters}
    checkpoint["pytorch-lightning_version"] = version("pytorch-lightning")
    torch.save(checkpoint, directory / "checkpoints/model.ckpt")
    (directory / "hparams.yaml").write_text(json.dumps(hyperparameters))
    return model


@needs_comet
@pytest.mark.parametrize(
    ("class_name", "settings"),
    [("UnifiedMetric", {"input_segments": ["mt", "src"], "word_layer": 1}), ("XCOMETMetric", {"word_layer": 1})],
)
def test_comet_gives_the_scores_of_its_library(tmp_path, family_directory, class_name, settings):
    model = save_comet_model(tmp_path, family_directory("mbart").parent, class_name, **settings)
    log_level = logging.getLogger().level
    *verdicts, long_verdict = request_verdicts(load_local_judge(tmp_path).model, [*REQUESTS, LONG_REQUEST])
    scores = model.predict([{"src": item.source, "mt": item.translation} for item in REQUESTS], gpus=0).scores
    assert [verdict.risk for verdict in verdicts] == pytest.approx([1 - score for score in scores], abs=1e-5)
    assert len(set(scores)) == 3 and "input limit" in long_verdict.unjudged_reason
    spans = [
        item.translation[slice(*v.annotations[0].target_span or (0,))]
        for item, v in zip(REQUESTS, verdicts, strict=True)
    ]
    assert any(spans) == (class_name == "XCOMETMetric") and logging.getLogger().level == log_level


@needs_comet
def test_a_comet_model_that_needs_references_is_refused(tmp_path, family_directory):
    save_comet_model(tmp_path, family_directory("mbart").parent, "RegressionMetric")
    with pytest.raises(ModelError, match="needs references"):
        load_local_judge(tmp_path)


@pytest.mark.skipif(bool(find_spec("comet")), reason="unbabel-comet is installed")
def test_comet_names_its_missing_library():
    with pytest.raises(MissingExtraError, match="unbabel-comet"):
        load_local_judge("Unbabel/wmt22-cometkiwi-da")
