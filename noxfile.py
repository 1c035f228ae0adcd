"""`nox` tests with the latest Transformers, with TextAttack and Transformers 4, and on Python 3.15."""

import shutil
from pathlib import Path

import nox

nox.options.default_venv_backend = "uv|venv"
nox.options.sessions = ["latest", "textattack", "newest_python"]
nox.options.error_on_missing_interpreters = True
PYTHON = Path(".python-version").read_text().strip()


def run_tests(session: nox.Session, *default_arguments: str) -> None:
    # Many tests start a process, which would compile torch again without cached bytecode.
    environment = {"OMP_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": None}
    session.run("pytest", "--numprocesses=2", *(session.posargs or default_arguments), env=environment)


@nox.session(python=PYTHON)
def latest(session: nox.Session) -> None:
    session.install(".[test]")
    run_tests(session)


@nox.session(python=PYTHON)
def textattack(session: nox.Session) -> None:
    session.install(".[textattack,test]")
    run_tests(session, "-m", "textattack or (transformers and not slow)")


@nox.session(python="3.15")
def newest_python(session: nox.Session) -> None:
    session.install(".", "pytest", "hypothesis")
    session.run("pytest", "tests/audit/test_defaults.py", env={"PYTHONDONTWRITEBYTECODE": None})


@nox.session(python=PYTHON)
def lint(session: nox.Session) -> None:
    session.install(".[lint]")
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    # mypy cannot follow the mapping in setup.py, so it checks a copy in the installed layout.
    package = Path(session.create_tmp()) / "textattack_nmt"
    shutil.rmtree(package, ignore_errors=True)
    for source, destination in (("textattack_nmt", ""), ("recipes", "recipes"), ("wrappers", "wrappers")):
        shutil.copytree(source, package / destination)
    session.run("mypy", str(package))
