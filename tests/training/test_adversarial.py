import pytest
import torch
import transformers

from tests.conftest import ROOT, RULES_ONLY, load_seq2seq
from tests.synthetic_data import FAMILIES, LANGUAGES, create_pairs
from tests.training.helpers import load_weights
from tests.wrappers.huggingface.test_families import create_documented_inputs
from textattack_nmt import AdversarialTrainer, attack_corpus, train
from textattack_nmt.core.errors import InputError
from textattack_nmt.training.attack import configure_training_attack

PAIRS, TEST_PAIRS = create_pairs(600, seed=5), create_pairs(100, seed=6)
CUSTOM_RECIPE = str(ROOT / "examples/custom_recipe.py")


def record_forward_passes(victim, family, directory, steps, **attack):
    """Train as a user's script would, and return the keyword arguments of every forward pass."""
    rows = [
        {key: value[0].tolist() for key, value in create_documented_inputs(victim, family, *pair).items()}
        for pair in PAIRS[:4]
    ]
    passes = []
    victim.model.register_forward_pre_hook(lambda _, __, inputs: passes.append(inputs), with_kwargs=True)
    AdversarialTrainer(
        victim.model,
        transformers.Seq2SeqTrainingArguments(
            directory, max_steps=steps, per_device_train_batch_size=4, report_to=[], use_cpu=True, save_strategy="no"
        ),
        data_collator=transformers.DataCollatorForSeq2Seq(victim.tokenizer, victim.model),
        train_dataset=rows,
        processing_class=victim.tokenizer,
        attack={"recipe": "attention", **attack, **LANGUAGES},
    ).train()
    return passes


@pytest.mark.slow
def test_adversarial_training_hardens_more_than_its_control(tiny_model, tmp_path):
    attack = {"recipe": "attention", "edit": "char", **LANGUAGES}

    def train_and_attack(name, **options):
        directory = train(
            tiny_model, PAIRS, out=tmp_path / name, steps=120, learning_rate=3e-3, side="source", **attack, **options
        )
        return attack_corpus(directory, TEST_PAIRS, **attack, **RULES_ONLY).summary

    control, hardened = train_and_attack("control", clean=True), train_and_attack("hardened")
    assert hardened["clean"]["bleu"] > 90
    assert hardened["adversarial"]["bleu"] > control["adversarial"]["bleu"] + 10


@pytest.mark.parametrize(("family", "layer"), [("marian", 1), ("mbart50", -2), ("m2m100", 1)])
def test_every_step_is_attacked_under_layer_drop(family_directory, family, layer, tmp_path):
    victim = load_seq2seq(family_directory(family))
    victim.model.get_encoder().layerdrop = victim.model.get_decoder().layerdrop = 0.5
    passes = record_forward_passes(victim, family, tmp_path, 16, edit="char", layer=layer)
    sources = [inputs["input_ids"].tolist() for inputs in passes if "labels" in inputs]
    assert len(sources) == 32
    assert len(passes) > 32  # Some clean passes dropped the whole decoder.
    assert all(clean != attacked for clean, attacked in zip(sources[::2], sources[1::2], strict=True))


@pytest.mark.parametrize("family", FAMILIES)
def test_the_second_pass_edits_both_inputs_and_keeps_labels_and_tags(family_directory, family, tiny_lm, tmp_path):
    victim = load_seq2seq(family_directory(family))
    clean, attacked, _, next_attacked = record_forward_passes(victim, family, tmp_path, 2, lm=tiny_lm)
    template = victim.translation_tokenizer.template
    assert torch.equal(clean["labels"], attacked["labels"])
    assert sorted(attacked["input_ids"].tolist()) != sorted(next_attacked["input_ids"].tolist())
    columns = (clean["input_ids"], attacked["input_ids"], attacked["decoder_input_ids"], clean["labels"])
    for source, attacked_source, decoder_ids, labels in zip(*(column.tolist() for column in columns), strict=True):
        assert attacked_source != source
        assert attacked_source[: len(template.source_prefix)] == template.source_prefix
        assert decoder_ids[: len(template.decoder_prefix)] == template.decoder_prefix
        assert any(token != label for token, label in zip(decoder_ids[1:], labels, strict=False) if label >= 0)


def test_the_trainer_runs_a_recipe_file(tiny_model, tmp_path):
    victim = load_seq2seq(tiny_model)
    passes = record_forward_passes(victim, "marian", tmp_path, 1, recipe=CUSTOM_RECIPE, repeat_count=5)
    _, attacked = (inputs for inputs in passes if "labels" in inputs)
    texts = victim.tokenizer.batch_decode(attacked["input_ids"], skip_special_tokens=True)
    assert any(vowel * 5 in text for text in texts for vowel in "aeiou")


def test_train_runs_a_recipe_file(tiny_model, tmp_path):
    train(tiny_model, PAIRS[:8], recipe=CUSTOM_RECIPE, steps=2, batch_size=4, out=tmp_path, measure="none", **LANGUAGES)
    assert not torch.equal(load_weights(tmp_path), load_weights(tiny_model))


@pytest.mark.parametrize("recipe", ["attention", "random", "typos", CUSTOM_RECIPE])
def test_layer_applies_to_every_recipe(family_directory, recipe, tiny_lm):
    options = {"recipe": recipe, "layer": 0, "lm": tiny_lm if recipe in ("attention", "random") else None}
    engine = configure_training_attack(options).create_engine(load_seq2seq(family_directory("marian")))
    assert engine.spec.attention_layer == 0


def test_an_invalid_layer_creates_no_directory(tiny_model, tmp_path):
    with pytest.raises(InputError, match="--layer must be between"):
        train(tiny_model, PAIRS[:8], recipe="typos", layer=9, out=tmp_path / "out", **LANGUAGES)
    assert not (tmp_path / "out").exists()


def test_lora_changes_linear_layers_only_and_saves_an_ordinary_checkpoint(tiny_model, tiny_victim, tmp_path):
    train(
        tiny_model,
        PAIRS[:8],
        recipe="attention",
        edit="char",
        lora_rank=2,
        steps=3,
        out=tmp_path,
        measure="none",
        **LANGUAGES,
    )
    before, after = tiny_victim.model.get_encoder(), load_seq2seq(tmp_path).model.get_encoder()
    assert not (tmp_path / "adapter_config.json").exists()
    assert torch.equal(after.embed_tokens.weight, before.embed_tokens.weight)
    assert not torch.equal(after.layers[0].fc1.weight, before.layers[0].fc1.weight)
