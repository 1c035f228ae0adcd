import pytest
import torch

from tests.synthetic_data import VERBS
from textattack_nmt.core.errors import ModelError
from textattack_nmt.models.encoders import load_encoder
from textattack_nmt.models.language_models import EncodedInput, FillMaskRequest, load_language_model
from textattack_nmt.text.segmentation import find_words, is_cjk

CPU = torch.device("cpu")


def find_replacements(language_model, text, old, language="en"):
    [word] = [word for word in find_words(text, language) if word.text == old]
    return language_model([FillMaskRequest(text, (word,))])[0][0]


@pytest.mark.network
def test_the_masked_lm_agrees_with_a_direct_call():
    language_model = load_language_model(None, "en", CPU)
    tokenizer = language_model.tokenizer
    inputs = tokenizer("The doctor gave him a <mask> for the pain.", return_tensors="pt")
    logits = language_model.model(**inputs).logits[inputs["input_ids"] == tokenizer.mask_token_id][0]
    top_words = [tokenizer.decode(token_id).strip() for token_id in logits.topk(6).indices]
    replacements = find_replacements(language_model, "The doctor gave him a pill for the pain.", "pill")
    assert list(replacements)[:4] == [word for word in top_words if word != "pill"][:4]


def test_a_word_beyond_the_first_window_gets_replacements(tiny_lm):
    text = "the cat sees the dog . " * 120 + "the bird hears the child ."
    assert find_replacements(load_language_model(tiny_lm, "en", CPU), text, "hears").keys() & VERBS.keys()


def test_windows_keep_each_word_once():
    windows = EncodedInput(list(range(12)), [1, 3, 9], [1, 2, 1]).split_windows(4)
    assert windows == [EncodedInput([0, 1, 2, 3], [1, 3], [1, 1]), EncodedInput([8, 9, 10, 11], [1], [1])]


@pytest.mark.network
@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "old", "language"),
    [("我们明天早上在车站见面。", "车站", "zh"), ("明日の朝、駅で会いましょう。", "駅", "ja")],
)
def test_chinese_and_japanese_words_get_replacements_of_their_script(text, old, language):
    replacements = list(find_replacements(load_language_model(None, language, CPU), text, old, language))[:10]
    assert len(replacements) == 10
    assert all(is_cjk(word) and " " not in word for word in replacements)
    assert old not in replacements


def test_the_lm_pair_multiplies_both_directions(tiny_lm):
    pair = load_language_model(tiny_lm, "en", CPU)
    encode, start_id = pair.tokenizer.spm_source.encode, pair.tokenizer.eos_token_id
    forward = pair.forward(torch.tensor([[start_id, *encode("the cat")]])).logits[0, -1].softmax(-1)
    backward = pair.backward(torch.tensor([[start_id, *encode("the dog today .")[::-1]]])).logits[0, -1].softmax(-1)
    [likes_id], [finds_id] = encode("likes"), encode("finds")
    expected_ratio = float((forward * backward)[likes_id] / (forward * backward)[finds_id])
    replacements = find_replacements(pair, "the cat sees the dog today .", "sees")
    assert replacements["likes"] / replacements["finds"] == pytest.approx(expected_ratio, rel=1e-3)
    assert set(list(replacements)[:4]) == VERBS.keys() - {"sees"}


def test_a_translator_is_refused_as_a_masked_lm(tiny_model):
    with pytest.raises(ModelError, match="not a masked LM"):
        load_language_model(str(tiny_model), "en", CPU)


@pytest.mark.network
def test_bertscore_agrees_with_its_authors_package():
    bert_score = pytest.importorskip("bert_score")
    name = "sentence-transformers/all-MiniLM-L6-v2"
    pairs = [("The home is tiny.", "The house is very small."), ("Rain fell.", "It snows")]
    _, _, expected = bert_score.BERTScorer(model_type=name, num_layers=5).score(*map(list, zip(*pairs, strict=True)))
    scores = load_encoder(name, CPU).compute_bertscores([*pairs, ("", "text")])
    assert scores == pytest.approx([*expected.tolist(), 0], abs=1e-4)
