"""A release gate as a pytest test: ``pytest examples/test_translator.py``. Replace ``translate`` with your system."""

import tempfile
from pathlib import Path

from textattack_nmt import audit

TRANSLATION_MEMORY = {
    "The order was shipped.": "Die Bestellung wurde versandt.",
    "Your password has expired.": "Ihr Passwort ist abgelaufen.",
    "Please try again later.": "Bitte versuchen Sie es später erneut.",
    "The file could not be saved.": "Die Datei konnte nicht gespeichert werden.",
}


def translate(sources: list[str]) -> list[str]:
    translations = {source.casefold(): translation for source, translation in TRANSLATION_MEMORY.items()}
    return [translations.get(source.casefold(), source) for source in sources]


def test_translator_handles_any_case(tmp_path: Path) -> None:
    result = audit(
        translate,
        list(TRANSLATION_MEMORY),
        src_lang="en",
        tgt_lang="de",
        tests=["uppercase", "lowercase", "case"],  # Omit it to run every test.
        measure="none",  # Omit it to use the model detectors too.
        max_error_rate=5,
        out=tmp_path,
    )
    print(result)  # pytest shows the table and the examples if the test fails.
    assert result.passed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        test_translator_handles_any_case(Path(directory))
