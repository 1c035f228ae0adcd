"""The behaviour that the engine relies on, for every victim backend. A new backend is one row of ``BACKENDS``."""

import sys
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import peft
import pytest
import torch

from tests.synthetic_data import (
    COMPLETION_PROMPT,
    LANGUAGES,
    create_pairs,
    save_ctranslate2_model,
    translate_word_by_word,
)
from tests.wrappers.endpoint_server import EndpointServer
from tests.wrappers.rest_server import RestServer
from textattack_nmt.core import registry
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import LanguagePair, Translation
from textattack_nmt.core.teacher_forcing import TeacherForcingRequest
from textattack_nmt.core.victim import Capability
from textattack_nmt.wrappers.loading import load_victim

PAIRS = [*create_pairs(4), ("the cat", "das katze")]
SOURCES = [source for source, _ in PAIRS]
REQUESTS = [TeacherForcingRequest(*pair) for pair in PAIRS]
UPPERCASE_COMMAND = f'"{sys.executable}" -S -X utf8 -c "import sys; sys.stdout.write(sys.stdin.read().upper())"'


class CustomVictim:
    languages = LanguagePair("en", "de")

    def translate_batch(self, sources):
        return list(map(Translation, translate_word_by_word(sources)))

    def compute_fingerprint(self):
        return "version 1"


def save_adapter(context):
    model = load_victim(context.tiny_model, VictimConfig(**LANGUAGES, device="cpu")).backend.model
    torch.manual_seed(0)
    model = peft.get_peft_model(model, peft.LoraConfig(r=2, target_modules=["q_proj"], init_lora_weights=False))
    model.save_pretrained(context.directory, save_embedding_layers=False)
    return context.directory


def start_rest_server(context):
    return context.stack.enter_context(RestServer()).write_service_file(context.directory / "service.toml")


CPU, SHORT_OUTPUT = {"device": "cpu"}, {"max_output_tokens": 8}
# Name: (has gradients, a function from the test context to the model argument and the options).
BACKENDS = {
    "seq2seq": (True, lambda context: (context.tiny_model, CPU)),
    "seq2seq-transformers": (True, lambda context: (context.tiny_model, CPU | {"decoder": "transformers"})),
    "seq2seq-beams": (True, lambda context: (context.tiny_model, CPU | {"beams": 3})),
    "seq2seq-gpu": (True, lambda context: (context.tiny_model, {"device": "cuda"})),
    "chat": (True, lambda context: (context.family("llama-chat"), CPU | SHORT_OUTPUT)),
    "chat-gpu": (True, lambda context: (context.family("llama-chat"), SHORT_OUTPUT | {"device": "cuda"})),
    "completion": (True, lambda context: (context.family("gpt2"), CPU | SHORT_OUTPUT | {"prompt": COMPLETION_PROMPT})),
    "adapter": (True, lambda context: (save_adapter(context), CPU)),
    "ctranslate2": (
        False,
        lambda context: (save_ctranslate2_model(context.family("t5"), context.directory / "t5"), CPU | SHORT_OUTPUT),
    ),
    "command": (False, lambda context: (None, {"command": UPPERCASE_COMMAND})),
    "function": (False, lambda context: (translate_word_by_word, {})),
    "endpoint": (False, lambda context: ("test", {"endpoint": context.stack.enter_context(EndpointServer()).url})),
    "http": (False, lambda context: (None, {"http": start_rest_server(context)})),
    "custom": (False, lambda context: (CustomVictim(), {})),
}
GPU_MARKS = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")]


def parametrize_backends(*, needs_gradients=False):
    names = [name for name, (has_gradients, _) in BACKENDS.items() if has_gradients or not needs_gradients]
    return pytest.mark.parametrize(
        "name", [pytest.param(name, marks=GPU_MARKS * name.endswith("-gpu")) for name in names]
    )


@pytest.fixture(scope="module")
def create_victim(tiny_model, family_directory, tmp_path_factory):
    arguments = {}
    with ExitStack() as stack:

        def create_victim(name):
            if name not in arguments:
                directory = tmp_path_factory.mktemp(name)
                context = SimpleNamespace(
                    tiny_model=tiny_model, family=family_directory, directory=directory, stack=stack
                )
                arguments[name] = BACKENDS[name][1](context)
            model, options = arguments[name]
            return load_victim(model, VictimConfig(**LANGUAGES, **options))

        yield create_victim


@pytest.fixture
def victim(create_victim, name):
    return create_victim(name)


def test_every_registered_backend_has_a_row():
    assert registry.BACKENDS.keys() - {"model"} <= BACKENDS.keys()


@parametrize_backends()
class TestEveryVictim:
    def test_translations_are_in_order_and_independent_of_the_batch(self, victim):
        translations = victim.translate_batch(SOURCES)
        victim.clear_cache()
        assert translations == [victim.translate_batch([source])[0] for source in SOURCES]
        assert len(set(translations)) > 1

    def test_unusual_sources_get_one_translation_each(self, victim):
        sources = ["", " ", "the\ncat", "</s> <|end|> {source}", "明日 🙂", "the\tcat\u2028sees"]
        assert [type(translation.text) for translation in victim.translate_batch(sources)] == [str] * len(sources)
        assert victim.translate_batch([]) == []

    def test_no_source_is_translated_twice(self, victim, monkeypatch):
        queries, translate = [], victim.backend.translate_uncached
        monkeypatch.setattr(
            victim.backend, "translate_uncached", lambda sources: queries.extend(sources) or translate(sources)
        )
        victim.translate_batch(SOURCES[:2] * 2)
        victim.translate_batch(SOURCES[:3])
        assert queries == SOURCES[:3]

    def test_alternatives_are_the_hypotheses_of_a_local_model(self, victim, name):
        alternatives = victim.list_alternatives(SOURCES, 3)
        is_local_model = victim.config.get_backend_name() == "model"
        assert list(map(len, alternatives)) == [3 * is_local_model] * len(SOURCES)
        assert alternatives[-1:] == victim.list_alternatives(SOURCES[-1:], 3)
        assert victim.list_alternatives([], 3) == []
        if is_local_model:
            assert any(len(set(hypotheses)) > 1 for hypotheses in alternatives)
        if name == "seq2seq-beams":
            assert [hypotheses[0] for hypotheses in alternatives] == victim.translate_batch(SOURCES)

    def test_the_description_is_complete_and_stable(self, victim, create_victim, name):
        victim.translate_batch(SOURCES[:1])
        assert victim.languages == LanguagePair("en", "de")
        assert (Capability.GRADIENTS in victim.capabilities) == BACKENDS[name][0]
        assert victim.compute_fingerprint() == create_victim(name).compute_fingerprint()
        assert all(isinstance(value, str) for value in victim.get_runtime_info().values())
        assert victim.get_name()
        assert len(victim.count_tokens(SOURCES)) == len(SOURCES)


@parametrize_backends(needs_gradients=True)
class TestDifferentiableVictim:
    def test_outputs_have_the_documented_shapes(self, victim):
        width = victim.embed_words([("cat", True)]).shape[1]
        for (_, target), output in zip(PAIRS, victim.compute_gradients(REQUESTS, include_top_k=True), strict=True):
            source_length, target_length = len(output.source.spans), len(output.target.spans)
            assert output.target == victim.tokenize_targets([target])[0]
            assert output.attention.shape == (target_length + 1, source_length)
            assert output.attention.sum(1) == pytest.approx(1, abs=1e-4)
            assert output.source_gradient.shape == (source_length, width)
            assert output.target_gradient.shape == (target_length, width)
            assert len(output.top_k_logits[0]) == target_length + 1

    def test_outputs_are_independent_of_the_batch(self, victim):
        batched, [single] = victim.compute_gradients(REQUESTS)[-1], victim.compute_gradients(REQUESTS[-1:])
        assert batched.loss == pytest.approx(single.loss, rel=1e-3)
        assert batched.loss == pytest.approx(victim.score_targets(REQUESTS)[-1].loss, rel=1e-3)
        np.testing.assert_allclose(batched.source_gradient, single.source_gradient, rtol=1e-2, atol=1e-2)

    def test_an_objective_is_differentiated_like_the_logits(self, victim):
        """A mixed batch takes the dense backward pass, which is the reference for a batch of objectives only."""
        request = TeacherForcingRequest(*PAIRS[0], objective=lambda margins: margins.sum())
        [single], [mixed, _] = victim.compute_gradients([request]), victim.compute_gradients([request, REQUESTS[1]])
        assert single.loss == pytest.approx(mixed.loss, rel=1e-3)
        assert np.abs(single.source_gradient).max() > 0.1
        np.testing.assert_allclose(single.source_gradient, mixed.source_gradient, rtol=1e-2, atol=1e-2)

    def test_the_model_is_left_as_it_was(self, victim):
        def get_state(model):
            weight_states = [(weight.requires_grad, weight.grad) for weight in model.parameters()]
            return model.training, model.config._attn_implementation, weight_states

        expected_loss, state = victim.score_targets(REQUESTS)[0].loss, get_state(victim.backend.model.train())
        assert victim.compute_gradients(REQUESTS)[0].loss == pytest.approx(expected_loss, rel=1e-3)
        assert get_state(victim.backend.model) == state

    def test_a_missing_layer_is_refused(self, victim):
        with pytest.raises(InputError, match="--layer must be between"):
            victim.resolve_attention_layer(99)
