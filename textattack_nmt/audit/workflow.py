"""The ``audit`` function."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from textattack_nmt.audit.result import AuditResult
from textattack_nmt.audit.targets import create_jobs
from textattack_nmt.audit.writer import AuditWriter, write_audits
from textattack_nmt.workflows.detectors import load_judge
from textattack_nmt.workflows.options import resolve_output_directory
from textattack_nmt.wrappers.loading import ModelLike


def audit(
    model: ModelLike | Mapping[str, ModelLike] = None,
    pairs: Iterable[Any] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    progress: bool = True,
    **options: Any,
) -> AuditResult:
    """Test a system on clean, noisy and edited sentences and with a search, and judge whether it is fit to ship.

    Args:
        model: The system, as for ``attack_corpus``, or a mapping from target language to system.
        pairs: Sources, ``(source, reference)`` tuples or dataset rows. Or name files with ``source=`` or ``data=``.
            With ``baseline=``, the sentences, languages and settings default to the baseline's.
        out: The audit directory. Without it, the audit lasts as long as the returned object.
        progress: Whether to show progress on stderr.
        **options: The options of ``nmt-attack audit``, with underscores. ``tgt_lang`` and ``data`` may be lists.
    """
    output_directory, owner = resolve_output_directory(out)
    jobs = create_jobs(model, pairs, options, output_directory)
    first_job = next(iter(jobs.values()))
    judge, victim = load_judge(first_job.judge_config, first_job.victim_config.device), None
    writers: dict[str, AuditWriter] = {}
    for tag, job in jobs.items():
        writers[tag] = job.run_tests(judge, victim, progress=progress)
        victim = writers[tag].runner.victim
    write_audits(writers, output_directory)
    return AuditResult(output_directory, owner=owner)
