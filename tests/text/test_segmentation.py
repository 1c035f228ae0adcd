from importlib.util import find_spec

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textattack_nmt.core.errors import InputError
from textattack_nmt.text.segmentation import check_segmentable, find_words, segment_text

HAS_MECAB = find_spec("MeCab") is not None
TEXTS = st.text(
    st.characters(exclude_categories=["Cs"]) | st.sampled_from("ab  日本語のテストวันนี้\u0301'-.1"), max_size=40
)


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ('It\'s 1,200.5 km/h, "well-known"! 🙂', "en", ["It's", "1,200.5", "km", "h", "well-known"]),
        ("cafe\u0301 cre\u0300me", "fr", ["cafe\u0301", "cre\u0300me"]),
        ("我们明天在车站见面。", "zh", ["我们", "明天", "在", "车站", "见面"]),
        ("明日の朝、駅で会う。", "en", ["明日", "の", "朝", "駅", "で", "会う"]),
        ("The word すし, ¯\\_(ツ)_/¯", None, ["The", "word", "すし", "ツ"]),
        ("हिन्दी भाषा", "hi", ["हिन्दी", "भाषा"]),
        ("🙂ร้านปิดเร็วOK", "th", ["ร้าน", "ปิด", "เร็ว", "OK"]),
        ("ຮ້ານປິດໄວ", "lo", ["ຮ້ານ", "ປິດ", "ໄວ"]),
        ("ខ្ញុំស្រឡាញ់អ្នក។", "km", ["ខ្ញុំ", "ស្រឡាញ់", "អ្នក"]),
        ("ကျွန်တော်ကျောင်းသွားမယ်။", "my", ["ကျွန်တော်", "ကျောင်း", "သွား", "မယ်"]),
    ],
)  # fmt: skip
def test_text_is_split_into_words_without_punctuation(text, language, expected):
    assert [word.text for word in find_words(text, language)] == expected


@settings(deadline=None)
@given(TEXTS, st.sampled_from(["en", "zh", "ja"] if HAS_MECAB else ["en", "zh"]))
def test_word_spans_are_ordered_and_match_the_text(text, language):
    previous_end = 0
    for word in find_words(text, language):
        assert previous_end <= word.start < word.end
        assert text[word.start : word.end] == word.text
        previous_end = word.end


@given(st.text("abéɏ1 .,'’-_×€", max_size=12))
def test_latin_fast_path_agrees_with_the_general_pattern(text):
    expected = find_words(text + " ★")
    sentence = segment_text(text)
    assert find_words(text) == expected
    assert [(*span, word) for span, word in zip(sentence.spans, sentence.words, strict=True)] == expected


def test_only_languages_without_a_segmenter_are_refused():
    check_segmentable("th")
    with pytest.raises(InputError, match="Tibetan"):
        check_segmentable("bo")
