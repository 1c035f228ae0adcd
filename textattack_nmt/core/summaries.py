"""The types of ``summary.json`` and ``audit.json``. The JSON schemas in ``docs/schemas`` are generated from them.

They are typed dictionaries, so a summary is the same object in Python and on disk. Rates and intervals are percentages,
and spans count code points. A key that is not required is absent from the files of some releases or commands.
"""

from typing import Any, Literal, NotRequired, TypedDict

type Verdict = Literal["passed", "failed", "inconclusive"]
type Status = Literal["broken", "inconclusive", "weak", "errors", "no_errors"]
type Kind = Literal["clean", "noise", "behavior", "generated", "search"]
type Record = dict[str, Any]
type Figures = dict[str, float | None]


class GateFailure(TypedDict):
    test: str
    reason: str


class Gate(TypedDict):
    verdict: Verdict
    reason: str
    max_error_rate: float | None
    fail_over: NotRequired[float | None]
    failures: NotRequired[list[GateFailure]]


class Rate(TypedDict):
    error_count: int
    error_rate: float | None
    interval: list[float] | None
    is_critical: NotRequired[bool]


class ErrorRates(Rate):
    """The inputs with a critical error, and with each of the ``types``. A type that was not judged is null.

    ``unjudged_count`` of the rows got no verdict from the judge.
    """

    row_count: int
    unjudged_count: NotRequired[int]
    types: dict[str, Rate | None]


class GuardEffect(TypedDict):
    """``row_count`` findings were translated again behind the guard, and ``error_count`` still have an error."""

    row_count: int
    error_count: int


class TestSummary(ErrorRates):
    guard: NotRequired[GuardEffect | None]
    kind: Kind
    noise_type: str | None
    description: str
    directory: str | None
    skip_reason: str | None
    accepted_count: int
    repeated_error_count: int
    query_count: int


class Comparison(TypedDict):
    """``p`` is corrected for the number of comparisons."""

    row_count: int
    previous_error_count: int | None
    error_count: int | None
    worse_count: int
    better_count: int
    p: float
    is_regression: bool
    unjudged_count: NotRequired[int]


class Changes(TypedDict):
    """Counts of replayed inputs, and of the errors that rules find in the translations of the unedited ones."""

    input_count: int
    changed_output_count: int
    new_error_count: int
    fixed_error_count: int
    previous_rule_error_count: int
    rule_error_count: int


class Regression(TypedDict):
    comparisons: dict[str, Comparison]
    counts: NotRequired[Changes]


class Finding(TypedDict):
    """``errors`` and ``edits`` are as in ``results.jsonl``. ``row`` counts from 1, after ``--skip``."""

    id: str
    test: str
    row: int | None
    unit_id: NotRequired[str | None]
    file: NotRequired[str | None]
    accepted: bool
    source: str
    input: str
    intended_source: str | None
    edits: list[Record]
    clean_translation: str | None
    translation: str | None
    errors: list[Record]


class ChangedFinding(TypedDict):
    id: str
    test: str
    unit_id: NotRequired[str | None]
    file: NotRequired[str | None]
    change: Literal["new", "fixed"]
    input: str
    previous_translation: str | None
    translation: str | None
    errors: list[Record]


class BaselineSummary(Regression):
    """``differences`` are the settings and detectors that are not the baseline's."""

    directory: str
    victim: str
    sentence_count: int
    changes: list[ChangedFinding]
    differences: NotRequired[list[str]]


class Assessment(TypedDict):
    status: Status
    reason: str
    weaknesses: list[str]


class InputCounts(TypedDict):
    row_count: int
    sentence_count: int
    is_complete: bool


class NextStep(TypedDict):
    text: str
    command: str | None


class JobSummary(TypedDict):
    """``limited_types`` are judged only in part. ``unjudged_rows`` counts the rows without a verdict, by reason."""

    format_version: int
    settings: Record
    versions: dict[str, str]
    gate: NotRequired[Gate | None]
    victim_samples: NotRequired[bool]
    detectors: NotRequired[dict[str, str]]
    critical_types: NotRequired[list[str]]
    unjudged_types: NotRequired[dict[str, str]]
    limited_types: NotRequired[dict[str, str]]
    unjudged_rows: NotRequired[dict[str, int]]


class AuditSummary(JobSummary):
    victim: str
    languages: dict[str, str | None]
    exit_status: int
    assessment: Assessment
    input: InputCounts
    tests: dict[str, TestSummary]
    baseline: BaselineSummary | None
    next_steps: list[NextStep]
    findings: list[Finding]
    clean_chrf: NotRequired[float]


class MultilingualSummary(TypedDict):
    """``audits`` is keyed by target language. A weakness or a failed test is named ``LANGUAGE/TEST``."""

    format_version: int
    exit_status: int
    assessment: Assessment
    gate: Gate | None
    audits: dict[str, AuditSummary]
    versions: dict[str, str]


class ResultSummary(JobSummary, total=False):
    """``intervals`` are keyed by dotted names, such as ``new_errors.number``. ``check`` has only clean errors."""

    rows: dict[str, int]
    errors: Figures
    adversarial_errors: Figures
    new_errors: Figures
    repeated_errors: Figures
    error_counts: dict[str, dict[str, int]]
    intervals: dict[str, list[float] | None]
    clean: Figures
    adversarial: Figures
    damage: Figures
    success: Figures
    source: Figures
    cost: Figures
    previous: Figures
    previous_clean: Figures
    scored_against: str
    signatures: dict[str, str]
    runtime: dict[str, str]
    replay: Record
