"""Decoder-only models against direct calls to Transformers."""

import copy
from functools import cache

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from tests.synthetic_data import CAUSAL_FAMILIES, COMPLETION_PROMPT, LANGUAGES, create_pairs
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError, ModelError
from textattack_nmt.core.records import Edit
from textattack_nmt.core.teacher_forcing import TeacherForcingRequest
from textattack_nmt.runtime.kernels import use_eager_attention
from textattack_nmt.wrappers.huggingface.loading import load_model_victim, wrap_loaded_model
from textattack_nmt.wrappers.prompt import Prompt

PAIRS = [*create_pairs(3), ("the cat", "das klein katze sieht das hund heute wieder")]
SOURCES = [source for source, _ in PAIRS]
every_family = pytest.mark.parametrize("family", CAUSAL_FAMILIES)


def load_victim(directory, **options):
    defaults = {
        "prompt": COMPLETION_PROMPT if "gpt2" in str(directory) else None,
        "max_output_tokens": 10,
        "device": "cpu",
    }
    return load_model_victim(VictimConfig(model=directory, **LANGUAGES | defaults | options))


load_shared = cache(load_victim)


@pytest.fixture
def victim(family_directory, family):
    return load_shared(family_directory(family))


def format_prompt(victim, source):
    text = Prompt.from_config(victim.config).format_source(source)
    if not victim.tokenizer.chat_template:
        return text
    return victim.tokenizer.apply_chat_template(
        [{"role": "user", "content": text}], tokenize=False, add_generation_prompt=True
    )


def generate_directly(victim, source, **options):
    input_ids = torch.tensor([victim.tokenizer.encode(format_prompt(victim, source))])
    stop_ids = [0, *victim.tokenizer.encode("<|end|>" if victim.tokenizer.chat_template else "\n")]
    output = victim.model.generate(
        input_ids, attention_mask=torch.ones_like(input_ids), max_new_tokens=10, eos_token_id=stop_ids, **options
    )
    return victim.tokenizer.decode(output[0, input_ids.shape[1] :], skip_special_tokens=True).strip()


@every_family
@pytest.mark.parametrize("beams", [1, 3])
def test_batched_translations_equal_those_of_generate(family_directory, family, beams):
    victim = load_victim(family_directory(family), beams=beams)
    expected = [generate_directly(victim, source, num_beams=beams) for source in SOURCES]
    assert victim.translate_texts(SOURCES) == expected
    assert len(set(expected)) > 1


def test_padding_does_not_enter_the_repetition_penalty(family_directory):
    original = load_shared(family_directory("llama-chat"))
    model = copy.deepcopy(original.model)
    model.generation_config.repetition_penalty = 3.0
    victim = wrap_loaded_model(model, original.tokenizer, original.config)
    assert victim.translate_texts(SOURCES) == [generate_directly(victim, source) for source in SOURCES]


@every_family
def test_loss_attention_and_gradients_match_a_direct_call(victim):
    outputs = victim.compute_gradients([TeacherForcingRequest(*pair) for pair in PAIRS], layer=1, include_top_k=True)
    for (source, target), output in zip(PAIRS, outputs, strict=True):
        prompt, ending = (
            format_prompt(victim, source),
            f"{target}<|end|>" if victim.tokenizer.chat_template else f" {target}\n",
        )
        ids, prompt_length = (
            torch.tensor(victim.tokenizer.encode(prompt + ending)),
            len(victim.tokenizer.encode(prompt)),
        )
        embeddings = victim.model.get_input_embeddings()(ids).detach().requires_grad_()
        with use_eager_attention(victim.model):
            expected = victim.model(inputs_embeds=embeddings.unsqueeze(0), output_attentions=True)
        logits, labels = expected.logits[0, prompt_length - 1 : -1], ids[prompt_length:]
        loss = torch.nn.functional.cross_entropy(logits, labels, reduction="sum")
        [gradient] = torch.autograd.grad(loss, embeddings)
        columns = [index for index, span in enumerate(output.source.spans) if span != (0, 0)]
        attention = expected.attentions[1][0].mean(0)[prompt_length - 1, columns].detach()
        assert output.source.ids + output.target.ids == ids[:-1].tolist()
        assert victim.tokenizer.decode(ids[columns]).strip() == source
        assert output.loss == pytest.approx(loss.item(), rel=1e-4)
        assert output.top_k_logits[0][:, 0].tolist() == logits.argmax(-1).tolist()
        np.testing.assert_allclose(output.attention[0, columns], attention / attention.sum(), atol=1e-4)
        np.testing.assert_allclose(output.source_gradient[columns], gradient[columns], rtol=1e-2, atol=1e-2)
        np.testing.assert_allclose(output.target_gradient, gradient[prompt_length:-1], rtol=1e-2, atol=1e-2)


@every_family
def test_a_target_edit_changes_only_later_predictions(victim):
    edit = Edit(10, 13, "mag", "xyz")
    requests = [TeacherForcingRequest("the cat", "das katze mag das hund", edits) for edits in ((), (edit,))]
    clean, edited = victim.compute_gradients(requests, include_top_k=True)
    edit_index = next(index for index, (_, end) in enumerate(clean.target.spans) if end > edit.start)
    is_equal = np.isclose(clean.top_k_logits[1], edited.top_k_logits[1], atol=1e-4).all(1)
    assert edited.target == clean.target
    assert is_equal[: edit_index + 1].all()
    assert not is_equal[edit_index + 1 :].any()


@pytest.mark.parametrize("family", ["llama-chat", "gpt2"])
def test_the_start_of_the_prompt_is_computed_once(family_directory, family):
    victim, widths, logit_counts = load_victim(family_directory(family)), [], []
    victim.model.get_input_embeddings().register_forward_hook(lambda _, ids, __: widths.append(ids[0].shape[1]))
    victim.model.lm_head.register_forward_hook(lambda _, __, logits: logit_counts.append(logits.shape[1]))
    [output] = victim.score_targets([TeacherForcingRequest(*PAIRS[0])])
    victim.translate_texts(SOURCES[:1])
    cached_length, *batch_widths = widths
    assert cached_length == len(victim.translation_tokenizer.shared_prefix) > 0
    assert batch_widths[0] == len(output.source.ids) + len(output.target.ids) - cached_length
    assert batch_widths[1] == len(output.source.ids) - cached_length
    assert logit_counts[1] == len(output.target.ids) + 1


@every_family
@given(
    parts=st.lists(
        st.sampled_from(["<|end|>", "<|start|>", "<|endoftext|>", "{source}", " ", "\n", "cat", "明日"]), max_size=6
    )
)
def test_a_source_never_adds_a_control_token_or_changes_the_prompt(family_directory, family, parts):
    victim, source = load_shared(family_directory(family)), "".join(parts)
    [tokens], [plain] = (victim.translation_tokenizer.encode_sources([text]) for text in (source, "a"))
    covered = {index for start, end in tokens.spans for index in range(start, end)}
    assert [token_id for token_id in tokens.ids if token_id < 3] == [token_id for token_id in plain.ids if token_id < 3]
    assert victim.tokenizer.decode(tokens.ids) == format_prompt(victim, source) or not source.strip()
    assert covered >= {index for index, character in enumerate(source) if not character.isspace()}
    assert covered <= set(range(len(source)))


@pytest.mark.parametrize(
    ("family", "options", "message"),
    [
        ("gpt2", {"prompt": None}, "no chat template; pass its --prompt"),
        ("llama-chat", {"prompt": "Translate."}, "must contain {source}"),
        ("llama-chat", {"prompt": "xyz " * 200 + "{source}"}, "the model has 256 positions"),
        ("llama-chat", {"prefix": "translate:"}, "takes --prompt"),
        ("t5", {"prompt": "{source}"}, "takes --prefix"),
    ],
)
def test_an_unusable_prompt_is_refused(family_directory, family, options, message):
    with pytest.raises(InputError, match=message):
        load_victim(family_directory(family), **options)


@pytest.mark.network
@pytest.mark.slow
def test_a_real_chat_model_translates_as_generate_does():
    try:
        victim = load_victim("HuggingFaceTB/SmolLM2-135M-Instruct", tgt_lang="fr")
    except ModelError as error:
        if "is not a directory" not in str(error):
            raise
        pytest.skip("the model is not available")
    sources, expected = ["Good morning.", "The house is very small."], []
    for source in sources:
        inputs = victim.tokenizer(format_prompt(victim, source), return_tensors="pt")
        output = victim.model.generate(**inputs, max_new_tokens=10)[0, inputs["input_ids"].shape[1] :]
        expected.append(victim.tokenizer.decode(output, skip_special_tokens=True).strip())
    assert victim.translate_texts(sources) == expected


def wrap_with_template(victim, template, **options):
    tokenizer = copy.deepcopy(victim.tokenizer)
    tokenizer.chat_template = template
    return wrap_loaded_model(victim.model, tokenizer, VictimConfig(**LANGUAGES | options))


@pytest.mark.parametrize("is_special", [False, True])
def test_reasoning_block_that_the_template_opens_is_closed(family_directory, is_special):
    original = copy.deepcopy(load_shared(family_directory("llama-chat")))
    if is_special:
        original.tokenizer.add_special_tokens({"additional_special_tokens": ["</think>"]})
    template = original.tokenizer.chat_template.replace("assistant\n", "assistant\n<think>\n")
    tokenizer = wrap_with_template(original, template).translation_tokenizer
    assert tokenizer.prompt.suffix.endswith("assistant\n<think>\n\n</think>\n\n")
    assert tokenizer.decode_output(tokenizer.tokenizer.encode("the cat</think> die katze"), "a") == "die katze"


# As in TranslateGemma, the user's content is a list of one item with language codes.
STRUCTURED_TEMPLATE = (
    '{% set names = {"en": "English", "de": "German", "zh": "Chinese", "zh-Hant": "Chinese", "pt-BR": "Portuguese"} %}'
    "{% for message in messages %}<|start|>{% if message.role == 'user' %}"
    "{% if message.content | length != 1 %}{{ raise_exception('expected one item') }}{% endif %}"
    "{% set item = message.content[0] %}{{ names[item.source_lang_code] + '>' + item.target_lang_code + ':\n' }}"
    "{{ item.text | trim }}{% else %}{{ message.content }}{% endif %}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<|start|>model{% endif %}"
)


@pytest.mark.parametrize(
    ("code", "expected"), [("deu_Latn", "de"), ("de-AT", "de"), ("pt_BR", "pt-BR"), ("zh-HK", "zh-Hant"), ("zh", "zh")]
)
def test_structured_template_gets_its_closest_language_code(family_directory, code, expected):
    victim = wrap_with_template(load_shared(family_directory("llama-chat")), STRUCTURED_TEMPLATE, tgt_lang=code)
    assert victim.translation_tokenizer.prompt.prefix == f"<|start|>English>{expected}:\n"


@pytest.mark.parametrize(("options", "message"), [({"tgt_lang": "fr"}, "'fr'"), ({"prompt": "{source}"}, "--prompt")])
def test_structured_template_refuses_other_languages_and_prompts(family_directory, options, message):
    with pytest.raises(InputError, match=message):
        wrap_with_template(load_shared(family_directory("llama-chat")), STRUCTURED_TEMPLATE, **options)


def test_translategemma_architecture_translates_and_has_gradients(family_directory, tmp_path):
    tokenizer = wrap_with_template(load_shared(family_directory("llama-chat")), STRUCTURED_TEMPLATE).tokenizer
    shape = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 4}
    text_settings = {"vocab_size": len(tokenizer), "num_key_value_heads": 2, "head_dim": 8, "sliding_window": 16}
    text_settings |= {"layer_types": ["sliding_attention", "full_attention"], "initializer_range": 0.3}
    config = transformers.Gemma3Config(
        text_config=shape | text_settings,
        vision_config=shape | {"image_size": 16, "patch_size": 8},
        mm_tokens_per_image=4,
        initializer_range=0.3,
    )
    torch.manual_seed(0)
    model = transformers.Gemma3ForConditionalGeneration(config)
    model.get_input_embeddings().weight.data /= 100  # Otherwise, tied embeddings repeat the prompt's last token.
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    victim = load_victim(tmp_path)
    expected = []
    for source in SOURCES:
        content = [{"type": "text", "source_lang_code": "en", "target_lang_code": "de", "text": source}]
        messages = [{"role": "user", "content": content}]
        prompt = tokenizer.encode(tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True))
        stop_ids = sorted(victim.translation_tokenizer.stop_token_ids)
        options = {"max_new_tokens": 10, "do_sample": False, "eos_token_id": stop_ids}
        output = victim.model.generate(torch.tensor([prompt]), attention_mask=torch.ones(1, len(prompt)), **options)
        expected.append(tokenizer.decode(output[0, len(prompt) :], skip_special_tokens=True).strip())
    assert victim.translate_texts(SOURCES) == expected
    assert len(set(expected)) > 1
    outputs = victim.compute_gradients([TeacherForcingRequest(*pair) for pair in PAIRS])
    assert all(np.isfinite(output.loss) for output in outputs)
