import numpy as np
import pytest
import torch
import transformers

from textattack_nmt.models.encoders import load_encoder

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
        max_position_embeddings=16, initializer_range=0.5,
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


@pytest.mark.parametrize("word_count", [0, 3, 40])
def test_every_token_has_a_unit_vector_at_any_length(bert_directory, word_count):
    [encoding] = load_encoder(bert_directory, CPU).encode_texts([" ".join(["cat"] * word_count)], layer=1)
    assert encoding.token_spans == [(4 * index, 4 * index + 3) for index in range(word_count)]
    assert np.linalg.norm(encoding.token_states, axis=1) == pytest.approx(np.ones(word_count), abs=1e-5)
