import transformers

from tests.conftest import load_seq2seq
from tests.synthetic_data import GLOSSARY, LANGUAGES, create_pairs
from textattack_nmt import attack_corpus, train
from textattack_nmt.corpus.reading import SAMPLE
from textattack_nmt.training.vocabulary import sample_subwords, train_vocabulary

PAIRS = create_pairs(600, seed=5) + GLOSSARY


def test_a_victim_is_an_ordinary_checkpoint_that_translates(tmp_path):
    train(None, PAIRS, preset="tiny", out=tmp_path, **LANGUAGES)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(tmp_path)
    [output] = model.generate(**tokenizer("the small cat sees the dog today .", return_tensors="pt"))
    assert tokenizer.decode(output, skip_special_tokens=True) == "das klein katze sieht das hund heute ."
    assert load_seq2seq(tmp_path).translate_texts(["the dog likes the cat again ."]) == [
        "das hund mag das katze wieder ."
    ]


def test_a_trained_lm_pair_proposes_candidates(tiny_victim, tmp_path):
    train(None, PAIRS, preset="tiny", task="lm", steps=20, out=tmp_path, **LANGUAGES)
    results = attack_corpus(tiny_victim, PAIRS[:4], lm=str(tmp_path), measure="none")
    assert [row.status for row in results] == ["attacked"] * 4


def test_subword_sampling_varies_the_segmentation_but_not_the_text(tmp_path):
    lines = SAMPLE.read_text("utf-8").replace("\t", " ").splitlines()
    tokenizer = train_vocabulary(lines, 200, tmp_path, **LANGUAGES)
    segmentations = sample_subwords(tokenizer, [lines[1]] * 200, max_tokens=500)
    assert len(set(map(tuple, segmentations))) > 5
    assert set(map(tokenizer.decode, segmentations)) == {lines[1]}
