import os
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests import synthetic_data
from textattack_nmt.cli.main import main
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.engine.attack import Engine
from textattack_nmt.engine.recipe import configure_recipe
from textattack_nmt.wrappers.huggingface.seq2seq import Seq2SeqVictim

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "tests/fixtures"
T5 = "google-t5/t5-small"
EN_DE = ["--src-lang", "en", "--tgt-lang", "de"]
# The rule detectors alone, which need no model download.
RULES_ONLY = {"measure": "none"}
TRANSFORMERS_TESTS = (
    "tests/wrappers/huggingface/",
    "tests/models/",
    "tests/recipes/test_expected_edits.py",
    "tests/training/test_adversarial.py",
)
HAS_TEXTATTACK = find_spec("textattack") is not None

collect_ignore = [] if HAS_TEXTATTACK else ["bridge"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "t5" in item.fixturenames:
            item.add_marker(pytest.mark.network)
        if item.nodeid.startswith(TRANSFORMERS_TESTS):
            item.add_marker(pytest.mark.transformers)
        if item.get_closest_marker("textattack") and not HAS_TEXTATTACK:
            item.add_marker(pytest.mark.skip("needs the textattack extra"))


@pytest.fixture(scope="session", autouse=True)
def isolate_cache():
    """All workers and environments share the conversions, each of which takes about ten seconds."""
    os.environ["NMT_ATTACK_CACHE"] = str(ROOT / ".pytest_cache/conversions")


@pytest.fixture(autouse=True)
def restore_environment():
    original = dict(os.environ)
    yield
    os.environ.clear()
    os.environ.update(original)


@pytest.fixture(scope="session")
def family_directory(tmp_path_factory):
    return cache(lambda family: synthetic_data.save_translator(family, tmp_path_factory.mktemp(family)))


@pytest.fixture(scope="session")
def tiny_model():
    """A one-layer Marian model of the synthetic language pair, trained by release 0.1.0."""
    return FIXTURES / "translator"


@pytest.fixture(scope="session")
def tiny_lm():
    return str(FIXTURES / "lm-pair")


def load_seq2seq(model, **options):
    return Seq2SeqVictim.load(VictimConfig(model=model, **synthetic_data.LANGUAGES | options))


def create_engine(victim, recipe=None, defaults=None, **options):
    """The recipe takes those of ``defaults`` that it has."""
    configured = configure_recipe(recipe, options, defaults)
    return Engine(victim, configured.create_spec(victim), configured.config)


@pytest.fixture(scope="session")
def tiny_victim(tiny_model):
    return load_seq2seq(tiny_model)


@pytest.fixture(scope="session")
def t5():
    return load_seq2seq(T5)


@pytest.fixture(scope="session")
def shared():
    """Public data that is not part of the repository. Tests that need it skip without it."""
    directory = ROOT.parent / "shared"
    if not (directory / "data").is_dir():
        pytest.skip("no ../shared directory")
    return directory


@pytest.fixture
def cli(capsys):
    def run_main(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return subprocess.CompletedProcess(arguments, status, *capsys.readouterr())

    return run_main


def build_command(*arguments):
    return [sys.executable, "-m", "textattack_nmt", *map(str, arguments)]


def create_victim_command(directory, expression="lines"):
    """Return a command that translates the synthetic language into ``lines``, and prints ``expression``."""
    script = directory / "victim.py"
    script.write_text(
        "import os, re, sys, time\n"
        f"words = {synthetic_data.WORDS!r}\n"
        "texts = sys.stdin.buffer.read().decode().split('\\n')[:-1]\n"
        "lines = [' '.join(words.get(word, word) for word in text.split(' ')) for text in texts]\n"
        f"sys.stdout.buffer.write(''.join(line + '\\n' for line in ({expression})).encode())\n"
    )
    return f'"{sys.executable}" -S "{script}"'
