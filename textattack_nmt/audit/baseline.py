"""Reads an earlier audit."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from textattack_nmt.audit.plan import CLEAN
from textattack_nmt.audit.result import AuditResult
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.languages import get_base_language
from textattack_nmt.core.records import LanguagePair, Pair
from textattack_nmt.runtime.files import hash_files
from textattack_nmt.storage.results import ROWS, Results


@dataclass(frozen=True)
class Baseline:
    """``results`` has the tests that ``audit`` could judge, and ``digest`` identifies their rows."""

    audit: AuditResult
    results: dict[str, Results]
    digest: str

    def get_languages(self) -> dict[str, str]:
        return {key: self.audit.summary["settings"][key] for key in ("src_lang", "tgt_lang")}

    def get_pairs(self) -> list[Pair]:
        return [Pair(row.source, row.references) for row in self.results[CLEAN]]

    def select_test_names(self, names: Collection[str]) -> list[str]:
        return [name for name in self.results if name == CLEAN or name in names]

    def check_languages(self, src_lang: str | None, tgt_lang: str | None) -> None:
        stored = LanguagePair(*map(get_base_language, self.get_languages().values()))
        if stored != LanguagePair(get_base_language(src_lang), get_base_language(tgt_lang)):
            raise InputError(
                f"--baseline {self.audit.directory} translates {stored.source} to {stored.target}; "
                f"got {src_lang} to {tgt_lang}"
            )


def read_baseline(directory: str, output_directory: Path) -> Baseline:
    if Path(directory).resolve() == output_directory.resolve():
        raise InputError("--baseline and --out name the same directory; choose another --out")
    audit = AuditResult(directory)
    if audit.summary["assessment"]["status"] in ("broken", "inconclusive"):
        raise InputError(f"--baseline {directory} cannot be compared with: {audit.summary['assessment']['reason']}")
    tests = audit.summary["tests"]
    results = {name: Results(audit.directory / test["directory"]) for name, test in tests.items() if test["row_count"]}
    return Baseline(audit, results, hash_files(*(item.directory / ROWS for item in results.values()))[:12])
