"""What every language with a file in ``languages/data`` provides. A language with negation cues also needs a row."""

import re

import pytest
from babel.numbers import is_currency

from textattack_nmt.core.config.noise import NaturalNoiseConfig
from textattack_nmt.core.records import apply_edits
from textattack_nmt.languages.measures import UNITS
from textattack_nmt.languages.profile import get_profile, list_profile_tags
from textattack_nmt.text.noise.loading import create_noise_generator
from textattack_nmt.text.segmentation import segment_text

# An affirmative sentence, its negation, the word that negates it, and a number word.
ROWS = {
    "ar": ("هو يعمل اليوم.", "هو لا يعمل اليوم.", "لا", "ثلاثون"),
    "bg": ("Той работи днес.", "Той не работи днес.", "не", "тридесет"),
    "cs": ("Dnes pracuje.", "Dnes nepracuje.", "nepracuje", "třicet"),
    "da": ("Han arbejder i dag.", "Han arbejder ikke i dag.", "ikke", "tredive"),
    "de": ("Er arbeitet heute.", "Er arbeitet heute nicht.", "nicht", "dreißig"),
    "el": ("Δουλεύει σήμερα.", "Δεν δουλεύει σήμερα.", "Δεν", "τριάντα"),
    "en": ("He works today.", "He doesn't work today.", "doesn't", "thirty"),
    "es": ("Hoy trabaja.", "Hoy no trabaja.", "no", "treinta"),
    "fi": ("Hän tulee tänään.", "Hän ei tule tänään.", "ei", "kolmekymmentä"),
    "fr": ("Il travaille ici.", "Il ne travaille pas ici.", "pas", "trente"),
    "he": ("הוא עובד היום.", "הוא לא עובד היום.", "לא", "שלושים"),
    "hi": ("वह आज आएगा।", "वह आज नहीं आएगा।", "नहीं", "तीस"),
    "hu": ("Ma dolgozik.", "Ma nem dolgozik.", "nem", "harminc"),
    "id": ("Dia bekerja hari ini.", "Dia tidak bekerja hari ini.", "tidak", "tiga"),
    "it": ("Oggi lavora.", "Oggi non lavora.", "non", "trenta"),
    "ja": ("今日は働く。", "今日は働かない。", "ない", "三十"),
    "ko": ("그는 오늘 일합니다.", "그는 오늘 일하지 않습니다.", "않습니다", "서른"),
    "nl": ("Hij werkt vandaag.", "Hij werkt vandaag niet.", "niet", "dertig"),
    "pl": ("Dziś pracuje.", "Dziś nie pracuje.", "nie", "trzydzieści"),
    "pt": ("Ele trabalha hoje.", "Ele não trabalha hoje.", "não", "trinta"),
    "ro": ("El lucrează azi.", "El nu lucrează azi.", "nu", "treizeci"),
    "ru": ("Он работает сегодня.", "Он не работает сегодня.", "не", "тридцать"),
    "sv": ("Han arbetar idag.", "Han arbetar inte idag.", "inte", "trettio"),
    "tr": ("Bugün çalışıyor.", "Bugün çalışmıyor.", "çalışmıyor", "otuz"),
    "uk": ("Він працює сьогодні.", "Він не працює сьогодні.", "не", "тридцять"),
    "vi": ("Anh ấy làm việc.", "Anh ấy không làm việc.", "không", "mười"),
    "zh": ("他今天工作。", "他今天不工作。", "不", "三十"),
    "zh-Hant": ("他有時間。", "他沒有時間。", "沒", "兩萬"),
}


@pytest.mark.parametrize("tag", list_profile_tags())
def test_profile_contract(tag):
    profile = get_profile(tag)
    assert profile.language == tag.partition("-")[0] and 0.5 < profile.length_ratio < 2
    assert len(profile.keyboard) in (0, 4)
    assert all(profile.key_neighbours[key] for row in profile.keyboard[1:3] for key in row if key.islower())
    for word, variants in (*profile.abbreviations.items(), *profile.misspellings.items()):
        assert word == word.lower() and isinstance(variants, list) and word not in variants
    for pattern in profile.get_section("spelling_rules"):
        re.compile(pattern)
    assert {key for table in ("units", "unit_symbols") for key in profile.get_section(table)} <= UNITS.keys()
    assert all(is_currency(code) for codes in profile.get_section("currencies") for code in codes.split())
    assert profile.find_negation_cues("12 ... 34") == ([], [], [])
    assert profile.has_negation_cues == (tag in ROWS)
    if tag in ROWS:
        assert_row_is_recognized(profile, *ROWS[tag])


def assert_row_is_recognized(profile, affirmative, negative, negation, number_word):
    text = affirmative + profile.sentence_separator + negative
    assert [text[start:end] for start, end in profile.find_sentences(text)] == [affirmative, negative]
    assert [text[start:end] for start, end in profile.find_negation_cues(text).explicit] == [negation]
    assert profile.is_negation(negation)
    assert profile.is_number(number_word) and not profile.is_negation(number_word)
    if profile.segmenter == "mecab":
        pytest.importorskip("MeCab")
    sentence = segment_text(affirmative, profile.tag)
    edits = create_noise_generator(NaturalNoiseConfig(), profile.tag).generate_edits(sentence, 2, "0")
    assert len(sentence.words) > 1 and apply_edits(affirmative, edits) != affirmative
