import pickle
from itertools import pairwise
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textattack_nmt.languages.profile import get_profile
from textattack_nmt.text.segmentation import find_words


@pytest.mark.parametrize(
    ("tag", "language", "script", "locale", "first_key"),
    [
        ("zh-TW", "zh", "Hant", "zh_Hant", None),
        ("zho_Hans", "zh", "Hans", "zh_Hans", None),
        ("sr", "sr", "Cyrl", "sr_Cyrl", "љ"),
        ("sr-Latn", "sr", "Latn", "sr_Latn", "q"),
        ("kk-Latn", "kk", "Latn", "kk", "q"),
        ("fr-CA", "fr", "Latn", "fr", "a"),
        ("kor_Hang", "ko", "Kore", "ko", None),
        ("ibo_Latn", "ig", "Latn", "ig", "q"),
        (None, None, "Latn", "None", "q"),
    ],
)
def test_full_tag_selects_script_locale_and_keyboard(tag, language, script, locale, first_key):
    profile = get_profile(tag)
    assert (profile.tag, profile.language, profile.script) == (tag, language, script)
    assert str(profile.locale).startswith(locale)
    assert (profile.keyboard[1][0] if profile.keyboard else None) == first_key
    assert pickle.loads(pickle.dumps(profile)) is profile


def test_bokmal_reads_the_norwegian_file():
    profile = get_profile("nb")
    assert profile.keyboard[2].endswith("øæ") and profile.identifier_label == "no" and "da" in profile.similar_languages


@pytest.mark.parametrize(
    ("tag", "numbers", "other_words"),
    [
        ("en", "29th twenty-one 三 One dozen third", "house no again often"),
        ("de", "dreißig eins zweitausend einhundertzwölf Millionen", "ein eine Haus Achtung"),
        ("sr-Latn", "trideset", "kuća"),
        ("fr", "trente quatre-vingts", "un une centre"),
    ],
)
def test_number_words(tag, numbers, other_words):
    assert list(filter(get_profile(tag).is_number, f"{numbers} {other_words}".split())) == numbers.split()


@pytest.mark.parametrize(
    ("tag", "negations", "other_words"),
    [
        ("en", "Never didn’t without don", "note only under"),
        ("pl", "nie Nigdy bez", "niebo tylko"),
        ("fr", "ne n'est pas sans", "n'importe passe"),
        ("zh", "没有 无法 非常规", "未来 少"),
    ],
)
def test_negation_words(tag, negations, other_words):
    assert list(filter(get_profile(tag).is_negation, f"{negations} {other_words}".split())) == negations.split()


@pytest.mark.parametrize(
    ("tag", "text", "expected"),
    [
        ("en", "Yesterday I met Mr. Brown and the BBC in Paris. It's over.", "Brown BBC Paris"),
        ("en", "Trump left. Zelenko stayed with Bill.", "Trump Zelenko Bill"),
        ("en", "THE REPORT FROM LONDON", "LONDON"),
        ("en", "Welcome", ""),
        ("de", "Der Bericht der Regierung nennt Merkel und Berlin.", "Merkel Berlin"),
        ("de", "Gestern sah Herr Fischer die Kinder mit Peter Koch.", "Fischer Peter Koch"),
        ("fr", "Hier, l'Europe a entendu Macron.", "l'Europe Macron"),
        ("zh", "我去北京", "北京"),
        ("ja", "東京に行く", "東京"),
    ],
)
def test_names(tag, text, expected):
    if tag == "ja":
        pytest.importorskip("MeCab")
    words = [word.text for word in find_words(text, tag) if get_profile(tag).is_name(word.text, text, word.start)]
    assert words == expected.split()


@pytest.mark.parametrize(
    ("tag", "text"),
    [
        (
            "en",
            "Mr. Smith met Dr. Who, e.g. at 3.30 p.m. today. |J. K. Rowling said “Go. Now.” to him!  |It cost $3.50.",
        ),
        ("en", "<b>Done.</b> See example.org/a.B now. |Bye 🙂"),
        ("de", "Am 3. Oktober kam z. B. Hr. Maier. |Er blieb."),
        ("fr", "M. Dupont est là. |Mme. Roy aussi !"),
        ("ja", "明日行く。|「はい。そう」と言った。"),
        ("hi", "यह है। |वह है।"),
        (None, "One. |Two."),
    ],
)
def test_sentence_boundaries(tag, text):
    expected, text = [sentence.strip() for sentence in text.split("|")], text.replace("|", "")
    assert [text[start:end] for start, end in get_profile(tag).find_sentences(text)] == expected


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["Mr", "A", "b", "3", ".", "!", " ", "\n", "\r\n", "。", "日", '"', "🙂", "\ud800"])).map(
        "".join
    ),
    st.sampled_from(["en", "de", "ja", "th"]),
)
def test_sentences_cover_all_text_except_whitespace(text, tag):
    offsets = [0, *(offset for span in get_profile(tag).find_sentences(text) for offset in span), len(text)]
    pieces = [text[start:end] for start, end in pairwise(offsets)]
    assert offsets == sorted(offsets) and not "".join(pieces[::2]).strip()
    assert all(piece and piece == piece.strip() for piece in pieces[1::2])


def test_german_names_are_protected_and_most_nouns_are_not(shared):
    """A capitalized word counts as a name if the English source has it too."""
    sources, texts = (
        (shared / f"data/ntrex/{code}.txt").read_text("utf-8").splitlines()[700:] for code in ("en", "de")
    )
    verdicts = {True: [], False: []}
    for source, text in zip(sources, texts, strict=True):
        source_words = {word.text for word in find_words(source)}
        for start, _, word in find_words(text):
            if word.istitle():
                verdicts[word in source_words].append(get_profile("de").is_name(word, text, start))
    assert fmean(verdicts[True]) > 0.9 and fmean(verdicts[False]) < 0.2
