import pytest

from tests.conftest import ROOT, RULES_ONLY
from tests.guard.helpers import create_guard
from tests.wrappers.rest_server import RestServer
from textattack_nmt import attack_corpus, guard_translator
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.records import Translation
from textattack_nmt.core.victim import Capability
from textattack_nmt.core.victim_wrapper import VictimWrapper
from textattack_nmt.wrappers.loading import load_victim

pytestmark = pytest.mark.network
VERIFIED = ("verification", "retry")
LIGHT = {"guard": ["no-repair"], "guard_detectors": "none"}


def test_an_error_that_remains_is_reported():
    [result] = create_guard(lambda _: "Es kostet 15 Euro.", *VERIFIED).translate_with_reports(["It costs 50 euros."])
    assert (result.text, result.retries) == ("Es kostet 15 Euro.", ())
    assert [error.type for error in result.errors] == ["number"]


def test_a_retry_with_another_split_replaces_a_translation_with_an_error():
    translations = {"We sold 30 cars,": "Wir verkauften 30 Autos.", "and they sold 45.": "und sie verkauften 45."}
    source, first = "We sold 30 cars, and they sold 45.", "Wir verkauften 30 Autos."
    [result] = create_guard(lambda text: translations.get(text, first), *VERIFIED).translate_with_reports([source])
    assert (result.text, result.errors) == ("Wir verkauften 30 Autos, und sie verkauften 45.", ())
    assert result.retries == ("split",)
    assert create_guard(lambda text: translations.get(text, first), "verification")([source]) == [first]


def test_a_retry_enforces_a_glossary_term(tmp_path):
    (glossary := tmp_path / "terms.tsv").write_text("account\tBenutzerkonto\n")
    translate = {"Open the account.": "Öffnen Sie die Rechnung.", "Open the X1.": "Öffnen Sie das X1."}.get
    guarded = create_guard(translate, *VERIFIED, glossary=glossary)
    assert guarded(["Open the account."]) == ["Öffnen Sie das Benutzerkonto."]


def test_a_retry_takes_the_next_beam():
    class BeamVictim(VictimWrapper):
        def list_alternatives(self, sources, count):
            return [[Translation(f"Es sind {number} Autos.") for number in (13, 14, 30)] for _ in sources]

    victim = load_victim(lambda texts: ["Es sind 13 Autos."] * len(texts), VictimConfig(src_lang="en", tgt_lang="de"))
    [result] = guard_translator(BeamVictim(victim), **LIGHT).translate_with_reports(["There are 30 cars."])
    assert (result.text, result.retries) == ("Es sind 30 Autos.", ("beam",))


def test_a_step_of_the_user_runs_first():
    guarded = guard_translator(
        lambda texts: [text.upper() for text in texts],
        src_lang="en",
        tgt_lang="de",
        guard=["no-repair", "no-verification", str(ROOT / "examples/guard_step.py")],
    )
    assert guarded(["[12:30] anna: hello {name}"]) == ["[12:30] anna: HELLO {name}"]


def test_bad_options_and_input_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"no-STEP with one of .*spelling"):
        VictimConfig(guard="no-speling")
    (path := tmp_path / "step.py").write_text("class Step:\n    def rewrite_sources(self, sources): return sources\n")
    with pytest.raises(InputError, match="must return one Rewrite"):
        guard_translator(list, src_lang="en", tgt_lang="de", guard=["no-repair", str(path)])(["Hello."])
    with pytest.raises(InputError, match="longer than 10,000 characters"):
        create_guard(str, "sentences")(["word " * 3000])


def test_the_fingerprint_covers_the_steps_and_their_files(tiny_victim, tmp_path):
    path = tmp_path / "step.py"
    fingerprints = [tiny_victim.compute_fingerprint()]
    for steps, comment in (([], ""), (["no-tags"], ""), ([str(path)], ""), ([str(path)], "# changed"), ([], "")):
        path.write_text((ROOT / "examples/guard_step.py").read_text() + comment)
        guarded = guard_translator(tiny_victim, guard=["no-repair", *steps], guard_detectors="none")
        fingerprints.append(guarded.compute_fingerprint())
    assert len(set(fingerprints)) == 5 and fingerprints[1] == fingerprints[-1]


def test_attacks_see_a_black_box(tiny_victim):
    assert Capability.GRADIENTS in tiny_victim.capabilities
    assert load_victim(tiny_victim, VictimConfig(**LIGHT)).capabilities == Capability.TRANSLATION
    with pytest.raises(InputError, match="gradient"):
        attack_corpus(tiny_victim, ["Hello there."], recipe="hotflip", progress=False, **LIGHT, **RULES_ONLY)


def test_a_paid_victim_is_asked_once_for_each_sentence(tmp_path):
    with RestServer(lambda texts, *_: [text.upper() for text in texts]) as server:
        server.write_service_file(service := tmp_path / "service.toml")
        for expected_count in (1, 0):
            config = VictimConfig(
                http=str(service), src_lang="en", tgt_lang="de", guard=["no-repair", "no-retry"], guard_detectors="none"
            )
            victim = load_victim(None, config)
            victim.open_journal(tmp_path / "journal.jsonl")
            assert victim.is_metered and victim.translate_texts(["Go on. Go on."]) == ["GO ON. GO ON."]
            assert victim.request_count == expected_count
        assert len(server.requests) == 1


@pytest.mark.slow
def test_the_default_guard_fixes_noise_and_markup_for_t5(t5):
    guarded = guard_translator(t5)
    noisy, tagged = guarded(["teh house is vrey small", "The <b>house</b> belongs to {name}."])
    assert noisy == t5.translate_texts(["The house is very small."])[0]
    assert "<b>Haus</b>" in tagged and "{name}" in tagged


@pytest.mark.textattack
def test_stock_recipes_get_a_model_wrapper_without_the_model(tiny_victim):
    from textattack_nmt.bridge.model_wrappers import BlackBoxWrapper

    wrapper = BlackBoxWrapper(guard_translator(tiny_victim, **LIGHT))
    assert wrapper.tokenizer is None and wrapper(["{name}"]) == ["{name}"]
