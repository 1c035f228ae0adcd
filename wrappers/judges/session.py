"""A judge's calibration, journal and request limit."""

import json
import sys
from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path

import xxhash

from textattack_nmt.core.config.judge import JudgeConfig
from textattack_nmt.core.errors import InputError, ModelError
from textattack_nmt.core.records import Translation
from textattack_nmt.detectors.judges.base import JudgeRequest, Verdict
from textattack_nmt.detectors.judges.calibration import find_passing_threshold, load_calibration_set, score_calibration
from textattack_nmt.detectors.judges.suite import MAX_FINALISTS
from textattack_nmt.storage.output_directory import JUDGE_JOURNAL
from textattack_nmt.wrappers.journal import Journal
from textattack_nmt.wrappers.judges.base import JudgeModel

JOURNAL_HEADER = b'\n{"key": '
# Increment when the same replies give other findings, so that stored results are not mixed with new ones.
VERDICT_VERSION = 1
LIMIT_REACHED = "--judge-max-requests was reached"


class Judge:
    """Serves the verdicts of ``model`` to every job of one command. ``start`` must be called first."""

    def __init__(self, model: JudgeModel, config: JudgeConfig) -> None:
        self.model, self.config = model, config
        self.error_types = model.error_types
        self.threshold = config.judge_threshold or model.default_threshold
        self.request_count = 0
        self._fingerprint = xxhash.xxh3_128_hexdigest(json.dumps(model.describe_identity()).encode())
        self._journal: Journal | None = None

    def get_signature(self) -> dict[str, str]:
        values = self.config.get_identity() | {
            "judge_threshold": self.threshold,
            "judge_version": f"{VERDICT_VERSION}.{self._fingerprint[:12]}",
        }
        return {name: str(value) for name, value in values.items() if value is not None}

    def start(self, directory: Path, translation_count: int, search_count: int = 0) -> None:
        """Open the journal, print the number of requests, and calibrate. Calls after a successful one do nothing.

        Args:
            directory: Holds the journal, unless ``config.judge_journal`` names one.
            translation_count: The number of translations that the command may judge.
            search_count: The number of sentences whose search may send finalists.

        Raises:
            ModelError: If the judge fails the calibration.
        """
        if self._journal:
            return
        path = Path(self.config.judge_journal or directory / JUDGE_JOURNAL)
        journal = self._open_journal(path)
        requests, limit = list(load_calibration_set()), self.config.judge_max_requests
        unpaid_count = len(_select_unpaid(journal, requests))
        if limit is not None and limit < unpaid_count:
            raise InputError(f"the judge's calibration takes {unpaid_count} requests; got --judge-max-requests {limit}")
        total = unpaid_count + translation_count + MAX_FINALISTS * search_count
        print(
            f"Judge: up to about {total:,} requests to {self.config.judge} {self.model.location}, "
            f"{unpaid_count} of them for calibration"
            + (f"; --judge-max-requests stops them at {limit:,}." if limit is not None and limit < total else "."),
            file=sys.stderr,
            flush=True,
        )
        self._check_calibration(self._get_verdicts(journal, requests), path)
        self._journal = journal

    def get_verdicts(self, requests: Sequence[JudgeRequest]) -> list[Verdict]:
        if not self._journal:
            raise RuntimeError("Judge.start must be called before Judge.get_verdicts")
        return self._get_verdicts(self._journal, requests)

    def _open_journal(self, path: Path) -> Journal:
        """Refuse an unusable ``path`` before a reply is paid for, and never append to a file of another kind."""
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a+b") as file:
                file.seek(0)
                header = file.read(len(JOURNAL_HEADER))
        except OSError as error:
            raise InputError(f"cannot open the judge's journal {path}: {error.strerror}") from error
        if not JOURNAL_HEADER.startswith(header):
            raise InputError(f"{path} exists and is not a judge's journal; name another file with --judge-journal")
        return Journal(path, self._fingerprint)

    def _check_calibration(self, verdicts: list[Verdict], journal_path: Path) -> None:
        score = score_calibration(verdicts, self.threshold)
        if not score.is_passing:
            threshold = find_passing_threshold(verdicts)
            fix = f"it would pass with --judge-threshold {threshold:g}" if threshold else "name a stronger model"
            raise ModelError(
                f"--judge {self.config.judge} failed its calibration: {score}; {fix}. Its replies are in "
                f"{journal_path}; delete that file to ask it again"
            )

    def _get_verdicts(self, journal: Journal, requests: Sequence[JudgeRequest]) -> list[Verdict]:
        def store_reply(request: JudgeRequest, reply: Translation) -> None:
            journal.append_translation(_format_key(request), reply)

        unpaid = _select_unpaid(journal, requests)
        if (limit := self.config.judge_max_requests) is not None:
            unpaid = unpaid[: limit - self.request_count]
        if unpaid:
            self.request_count += len(unpaid)
            self.model.request_replies(unpaid, store_reply)
            journal.read_new_records()
        replies = (journal.get_translation(_format_key(request)) for request in requests)
        return [
            self.model.parse_reply(request, reply) if reply else Verdict(unjudged_reason=LIMIT_REACHED)
            for request, reply in zip(requests, replies, strict=True)
        ]


def _select_unpaid(journal: Journal, requests: Sequence[JudgeRequest]) -> list[JudgeRequest]:
    journal.read_new_records()
    return [request for request in dict.fromkeys(requests) if not journal.get_translation(_format_key(request))]


def _format_key(request: JudgeRequest) -> str:
    return json.dumps(astuple(request))
