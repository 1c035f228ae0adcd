"""Reads a finished audit."""

import os
from pathlib import Path
from typing import Any

from textattack_nmt.core.errors import InputError
from textattack_nmt.report.audit_matrix import format_matrix, format_matrix_verdicts
from textattack_nmt.report.audit_tables import format_verdicts
from textattack_nmt.report.audit_text import format_audit
from textattack_nmt.storage.files import read_json
from textattack_nmt.storage.output_directory import check_format_version

AUDIT = "audit.json"


class AuditResult:
    """A finished audit. ``summary`` is its ``audit.json``, and ``str`` gives the text that the command prints.

    ``owner`` is kept alive with the object, for a temporary directory.
    """

    def __init__(self, directory: str | os.PathLike[str], *, owner: object = None) -> None:
        self.directory, self._owner = Path(directory), owner
        path = self.directory / AUDIT
        if not path.is_file() or not isinstance(summary := read_json(path), dict):
            raise InputError(f"{self.directory} holds no finished audit")
        check_format_version(summary, path)
        self.summary: Any = summary  # An ``AuditSummary``, or a ``MultilingualSummary`` for several languages.

    @property
    def exit_status(self) -> int:
        """0 if every requested gate holds, 1 if one fails, and 2 if the system could not be judged."""
        return self.summary["exit_status"]

    @property
    def passed(self) -> bool:
        """Whether the requested gates hold or, without any, whether the system was judged and has no weakness."""
        return self.exit_status == 0 and bool(self.summary["gate"] or not self.summary["assessment"]["weaknesses"])

    @property
    def headline(self) -> str:
        return (format_matrix_verdicts if "audits" in self.summary else format_verdicts)(self.summary)[0]

    def __str__(self) -> str:
        return (format_matrix if "audits" in self.summary else format_audit)(self.summary)
