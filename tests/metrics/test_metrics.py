import subprocess
import sys

import pytest

from textattack_nmt import score_files
from textattack_nmt.metrics.criteria import is_halved
from textattack_nmt.metrics.ngram import Bleu
from textattack_nmt.metrics.significance import adjust_p_values, compute_sign_test, compute_wilson_interval

TEXTS = {
    "de": (
        ["Das Haus ist klein.", "Es regnet heute den ganzen Tag."],
        ["Das Haus ist sehr klein.", "Heute regnet es den ganzen Tag."],
    ),
    "zh": (["我们明天在车站见面。", "今天下雨了。"], ["我们明天早上在车站见面。", "今天下了雨。"]),
    "ja": (["明日、駅の前で会いましょう。", "今日は雨です。"], ["明日の朝、駅の前で会いましょう。", "今日は雨だ。"]),
}


@pytest.mark.parametrize("language", TEXTS)
def test_corpus_scores_match_the_sacrebleu_command(tmp_path, language):
    hypotheses, references = tmp_path / "hyp", tmp_path / "ref"
    for path, lines in zip((hypotheses, references), TEXTS[language], strict=True):
        path.write_text("\n".join(lines) + "\n", "utf-8")
    files = dict.fromkeys(("source", "adversarial_source", "translation", "adversarial_translation"), hypotheses)
    summary = score_files(**files, reference=references, tgt_lang=language, measure="none")
    arguments = [references, "-i", hypotheses, "-l", f"en-{language}", "-m", "bleu", "chrf", "-w", "4", "-f", "text"]
    printed = subprocess.check_output([sys.executable, "-m", "sacrebleu", *arguments], text=True)
    for name in ("bleu", "chrf"):
        assert f"{summary['signatures'][name]} = {summary['clean'][name]:.4f}" in printed


def test_a_one_word_sentence_can_score_and_a_zero_cannot_be_halved():
    assert Bleu("de").score_text("Willkommen", ["Willkommen"]) == pytest.approx(100)
    assert [is_halved(40, 20), is_halved(40, 20.1), is_halved(0, 0)] == [True, False, False]


def test_teapots_published_figures(shared):
    names = {
        "source": "src.fr",
        "adversarial_source": "adv.charswap.fr",
        "translation": "base.en",
        "adversarial_translation": "adv.charswap.en",
        "reference": "ref.en",
    }
    summary = score_files(
        **{key: shared / "data/teapot" / name for key, name in names.items()}, tgt_lang="en", measure="none"
    )
    figures = summary["source"]["chrf"], summary["damage"]["chrf_decrease"], summary["success"]["teapot"]
    assert figures == pytest.approx((86.908, 21.085, 65.20), abs=1e-3)


@pytest.mark.parametrize(
    ("language", "reference", "translation"),
    [
        ("th", "วันนี้อากาศดีมากและเราจะไปเดินเล่นที่สวน", "วันนี้อากาศดีมากและเราจะไปเดินเล่นในสวน"),
        ("km", "ថ្ងៃនេះអាកាសធាតុល្អណាស់ហើយយើងនឹងទៅដើរលេង", "ថ្ងៃនេះអាកាសធាតុល្អហើយយើងនឹងទៅដើរលេង"),
        ("yue_Hant", "我哋聽日朝早喺火車站門口見面啦", "我哋聽日朝早喺火車站門口見面"),
    ],
)
def test_bleu_tokenizes_languages_without_spaces(tmp_path, language, reference, translation):
    (tmp_path / "hyp").write_text(translation, "utf-8")
    (tmp_path / "ref").write_text(reference, "utf-8")
    files = dict.fromkeys(("source", "adversarial_source", "translation", "adversarial_translation"), tmp_path / "hyp")
    options = {"reference": tmp_path / "ref", "tgt_lang": language, "measure": "none"}
    assert score_files(**files, **options)["clean"]["bleu"] > 70
    assert score_files(**files, **options, bleu_tokenizer="13a")["clean"]["bleu"] == 0


def test_count_statistics_match_published_values():
    assert compute_wilson_interval(81, 263) == pytest.approx([25.53, 36.62], abs=0.01)  # Newcombe (1998)
    assert compute_sign_test(9, 1) == pytest.approx(11 / 1024)
    assert compute_sign_test(0, 0) == 1
    assert adjust_p_values({"a": 0.04, "b": 0.01, "c": 0.03}) == pytest.approx({"a": 0.06, "b": 0.03, "c": 0.06})
