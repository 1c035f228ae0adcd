import numpy as np
import pytest
import torch
import transformers

from textattack_nmt.models.encoders import load_encoder
from textattack_nmt.models.token_encoder import TokenEncoder, load_token_encoder

CPU = torch.device("cpu")
WORDS = "the cat dog sees a bird".split()
PAIR = ("the cat sees a bird", "a dog")


@pytest.fixture(scope="module")
def bert_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("bert")
    (directory / "vocab.txt").write_text("\n".join(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]))
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=11, hidden_size=16, num_hidden_layers=2, num_attention_heads=2, intermediate_size=16,
        max_position_embeddings=256, initializer_range=0.2,
    )  # fmt: skip
    transformers.BertModel(config).save_pretrained(directory)
    transformers.AutoTokenizer.from_pretrained(directory).save_pretrained(directory)
    return str(directory)


@pytest.mark.slow
@pytest.mark.parametrize(("pooling_mode", "has_dense_layer"), [("mean", False), ("cls", True)])
def test_similarity_uses_the_modules_of_the_model(bert_directory, tmp_path, pooling_mode, has_dense_layer):
    from sentence_transformers import SentenceTransformer, models

    modules = [models.Transformer(bert_directory), models.Pooling(16, pooling_mode=pooling_mode)]
    model = SentenceTransformer(modules=[*modules, *[models.Dense(16, 8)] * has_dense_layer], device="cpu")
    model.save(str(tmp_path), create_model_card=False)
    first, second = model.encode(list(PAIR), normalize_embeddings=True)
    assert load_encoder(str(tmp_path), CPU).compute_similarities([PAIR]) == pytest.approx([first @ second], abs=1e-5)


@pytest.mark.parametrize("word_count", [0, 3, 600])
def test_every_token_has_a_unit_vector_at_any_length(bert_directory, word_count):
    [encoding] = load_token_encoder(bert_directory, 1, "cpu").encode_texts([" ".join(["cat"] * word_count)])
    assert encoding.token_spans == [(4 * index, 4 * index + 3) for index in range(word_count)]
    assert np.linalg.norm(encoding.token_states, axis=1) == pytest.approx(np.ones(word_count), abs=1e-5)


def test_int8_states_match_those_of_torch(bert_directory):
    # Any device name but "cpu" selects torch, as on a GPU.
    int8, exact = (TokenEncoder(bert_directory, 1, device).encode_texts(PAIR) for device in ("cpu", "cpu:0"))
    for first, second in zip(int8, exact, strict=True):
        assert 0.98 < (first.token_states * second.token_states).sum(1).min() < 1


def test_int8_states_do_not_depend_on_the_batch(bert_directory):
    encoder, generator = load_token_encoder(bert_directory, 1, "cpu"), np.random.default_rng(0)
    texts = [" ".join(generator.choice(WORDS, length)) for length in generator.integers(1, 20, 30)]
    for text, encoding in zip(texts, encoder.encode_texts(texts), strict=True):
        assert np.array_equal(encoding.token_states, encoder.encode_texts([text])[0].token_states)
