import langcodes
import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES as M2M_TAGS
from transformers.models.mbart.tokenization_mbart import FAIRSEQ_LANGUAGE_CODES as MBART_TAGS
from transformers.models.mbart50.tokenization_mbart50 import FAIRSEQ_LANGUAGE_CODES as MBART50_TAGS

from tests.synthetic_data import NLLB_TAGS
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.languages import find_matching_tag, get_base_language

TAGS = {"nllb": NLLB_TAGS, "mbart": MBART_TAGS, "mbart50": MBART50_TAGS, "m2m100": M2M_TAGS["m2m100"]}
# Each two-letter code whose NLLB tag is not its ISO 639-3 code.
NLLB_VARIETIES = {
    "ar": "arb_Arab", "ay": "ayr_Latn", "az": "azj_Latn", "fa": "pes_Arab", "ff": "fuv_Latn", "kr": "knc_Latn",
    "ku": "kmr_Latn", "lv": "lvs_Latn", "mg": "plt_Latn", "mn": "khk_Cyrl", "ms": "zsm_Latn", "ne": "npi_Deva",
    "no": "nob_Latn", "om": "gaz_Latn", "or": "ory_Orya", "ps": "pbt_Arab", "qu": "quy_Latn", "sq": "als_Latn",
    "sw": "swh_Latn", "uz": "uzn_Latn", "yi": "ydd_Hebr", "tl": "tgl_Latn", "ns": "nso_Latn",
}  # fmt: skip


@pytest.mark.parametrize(
    ("family", "code", "tag"),
    [
        *(("nllb", code, tag) for code, tag in NLLB_VARIETIES.items()),
        ("nllb", "ko", "kor_Hang"),
        ("nllb", "zh", "zho_Hans"),
        ("nllb", "zh-TW", "zho_Hant"),
        ("nllb", "zh-HK", "zho_Hant"),
        ("nllb", "yue", "yue_Hant"),
        ("nllb", "fa-IR", "pes_Arab"),
        ("nllb", "fa-AF", "prs_Arab"),
        ("nllb", "pt-BR", "por_Latn"),
        ("nllb", "ak", "aka_Latn"),
        ("nllb", "tw", "twi_Latn"),
        ("nllb", "sat", "sat_Beng"),
        ("nllb", "sr-Latn", None),
        ("nllb", "hi-Latn", None),
        ("mbart50", "EN", "en_XX"),
        ("mbart50", "arb_Arab", "ar_AR"),
        ("mbart50", "fil", "tl_XX"),
        ("mbart50", "lb", None),
        ("mbart50", "bs", None),
        ("mbart50", "prs", None),
        ("mbart50", "ms", None),
        ("m2m100", "nb", "no"),
        ("m2m100", "nso", "ns"),
        ("m2m100", "nn", None),
        ("m2m100", "yue", None),
    ],
)
def test_a_code_resolves_to_its_tag(family, code, tag):
    assert find_matching_tag(code, TAGS[family]) == tag


@pytest.mark.parametrize("family", TAGS)
def test_every_tag_resolves_from_its_standard_spelling(family):
    for tag in TAGS[family]:
        code = tag[:2] if family.startswith("mbart") else tag.replace("_", "-").upper()
        assert find_matching_tag(code, TAGS[family]) == tag


@pytest.mark.parametrize("family", TAGS)
def test_no_tag_substitutes_for_a_missing_language(family):
    for tag in TAGS[family]:
        other_tags = [other for other in TAGS[family] if other != tag]
        # NLLB lists Akan, the macrolanguage, beside its member Twi.
        assert find_matching_tag(tag, other_tags) == {"twi_Latn": "aka_Latn", "aka_Latn": "twi_Latn"}.get(tag)


def test_every_two_letter_code_resolves_to_its_own_nllb_language():
    for code in TAGS["m2m100"]:
        if code not in NLLB_VARIETIES:
            alpha3 = langcodes.get(code).to_alpha3()
            assert find_matching_tag(code, NLLB_TAGS) in ([tag for tag in NLLB_TAGS if tag[:3] == alpha3] or [None])


@given(st.sampled_from(TAGS["m2m100"]), st.randoms(use_true_random=False))
def test_the_result_does_not_depend_on_the_order_of_tags(code, generator):
    shuffled_tags = generator.sample(NLLB_TAGS, len(NLLB_TAGS))
    assert find_matching_tag(code, shuffled_tags) == find_matching_tag(code, NLLB_TAGS)


@pytest.mark.parametrize("code", ["zh", "ZH-TW", "cmn", "zho_Hans"])
def test_spellings_share_a_base_language(code):
    assert get_base_language(code) == "zh"


@pytest.mark.parametrize("code", ["xx", "English", "", "und"])
def test_an_unknown_language_is_refused(code):
    with pytest.raises(InputError, match="unknown language"):
        get_base_language(code)
