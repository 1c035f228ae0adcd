import pytest

from tests.guard.helpers import create_guard
from textattack_nmt.core.config.guard import REPAIR_STEPS

pytestmark = pytest.mark.network

REPAIRS = [
    ("characters", "The pаss\u200bword was chan\u00adged.", "The password was changed."),
    (
        "spacing",
        "The gover nment said ,as before,that most ofthe work is done.",
        "The government said, as before, that most of the work is done.",
    ),
    ("apostrophes", "We dont know why theyre late.", "We don't know why they're late."),
    ("apostrophes", "Its not clear why the dog lost its collar.", "It's not clear why the dog lost its collar."),
    ("abbreviations", "Many ppl left b4 the end, and u stayed.", "Many people left before the end, and you stayed."),
    ("spelling", "She put the lettter in the maliobx.", "She put the letter in the mailbox."),
    ("spelling", "The Goverment will definately be sooo late.", "The Government will definitely be so late."),
    ("case", "we flew from london to paris on monday.", "We flew from London to Paris on Monday."),
    ("case", "That was a VERY long day at NASA.", "That was a very long day at NASA."),
    ("punctuation", "Why is the train late again??", "Why is the train late again?"),
]
CLEAN_TEXTS = [
    "Professor Reeher met Olexandra Kovalenko in Kanra.",
    "Reeher said that Jony Ive and Ty Cobb were not there.",
    "Save changes",
    "open",
    "Install the app from the App Store, and set the flag to TRUE.",
    "Run `teh_script --hlep` on {usr_nmae}, or see https://example.com/teh/pgae.",
    "The family 👨‍👩‍👧 measured TNFα at 5 μg, i.e. more than plan B allows.",
    "NASA, ESA, JAXA",
    "Johnson & Johnson sells GORE-TEX boots for 5 k.",
]


@pytest.fixture(scope="module")
def repairer():
    return create_guard(str, "repair", tgt_lang="en")


@pytest.mark.parametrize(("step", "noisy", "expected"), REPAIRS)
def test_each_step_repairs_its_noise_and_can_be_turned_off(repairer, step, noisy, expected):
    [result] = repairer.translate_with_reports([noisy])
    assert (result.text, {repair.step for repair in result.repairs}) == (expected, {step})
    [other_result] = create_guard(str, *set(REPAIR_STEPS) - {step}).translate_with_reports([noisy])
    assert step not in {repair.step for repair in other_result.repairs}


def test_context_selects_the_word(repairer):
    sources = ["He ate a piece of bresd with butter.", "It was a rare bresd of dog."]
    assert repairer(sources) == ["He ate a piece of bread with butter.", "It was a rare breed of dog."]


def test_a_chat_message_gets_capitals_and_a_final_mark(repairer):
    assert repairer(["idk why i cant log in", "can you send me the file"]) == [
        "I don't know why I can't log in.",
        "Can you send me the file?",
    ]


@pytest.mark.parametrize("text", CLEAN_TEXTS)
def test_clean_text_and_names_are_unchanged(repairer, text):
    assert repairer([text]) == [text]


def test_names_are_kept_in_noisy_and_uncased_text(repairer):
    noisy, lowercase = repairer(["Teh studnets aksed Reeher abuot it.", "the students asked reeher about it."])
    assert noisy == "The students asked Reeher about it."
    assert lowercase.lower() == "the students asked reeher about it."


def test_a_repair_does_not_depend_on_the_batch(repairer):
    sources = [noisy for _, noisy, _ in REPAIRS]
    assert repairer(sources) == [repairer([source])[0] for source in sources]


def test_uppercase_input_reaches_the_victim_in_normal_case_and_returns_in_capitals():
    guarded = create_guard(lambda text: text.replace("street", "Straße"), "repair")
    assert guarded(["WE CLOSED THE STREET IN LONDON FOR {user}."]) == ["WE CLOSED THE STRASSE IN LONDON FOR {user}."]
    assert guarded.queries == ["We closed the street in London for {user}."]


def test_glossary_terms_and_protected_patterns_are_not_repaired(repairer, tmp_path):
    (glossary := tmp_path / "terms.tsv").write_text("flickr\tFlickr-Dienst\nacount\tKonto\n")
    source = "Open the acount of the lettter writer."
    assert repairer([source]) == ["Open the account of the letter writer."]
    assert create_guard(str, "repair", glossary=glossary, protect="lett+er")([source]) == [source]


def test_a_language_says_which_steps_it_lacks():
    guarded = create_guard(str, "repair", src_lang="zh")
    assert guarded.step_names == ["characters"]
    assert "spelling" in guarded.describe_unsupported_steps()[0]
    assert guarded(["你\u200b好"]) == ["你好"]


def test_joiners_that_a_script_needs_are_kept():
    text = "می\u200cخواهم بروم"
    assert create_guard(str, "characters", src_lang="fa")([text]) == [text]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "noisy", "expected"),
    [
        ("de", "Die Regeirung hat das Gesetz nciht geandert.", "Die Regierung hat das Gesetz nicht geändert."),
        (
            "fr",
            "Je pense que lhomme est arrivé avec bcp de retrad !",
            "Je pense que l'homme est arrivé avec beaucoup de retard !",
        ),
        ("ru", "Правительство приняло новый закно о налогах.", "Правительство приняло новый закон о налогах."),
    ],
)
def test_other_languages_are_repaired(language, noisy, expected):
    assert create_guard(str, "repair", src_lang=language, tgt_lang=language)([noisy, expected]) == [expected] * 2
