"""Measures whether ``audit`` names planted faults, and how often its baseline gate is right.

Run it from the repository root: ``python -m benchmarks.audit_quality``. It uses the rule detectors alone.
"""

import argparse
from collections.abc import Callable
from typing import Any

import xxhash

from tests.audit.victims import FAULTS, OPTIONS, PAIRS, add_sampling, create_victim, translate_text
from textattack_nmt import audit
from textattack_nmt.audit.result import AuditResult
from textattack_nmt.metrics import bootstrap

type Translate = Callable[[str], str]


def run_audit(translate: Translate, **options: Any) -> AuditResult:
    return audit(create_victim(translate), PAIRS, **OPTIONS, **options)


def fail_by_hash(text: str) -> str:
    """A deterministic system that loops on one input in 20, so that a search's success depends on its seed."""
    return translate_text(text) + " und so weiter" * 8 * (xxhash.xxh3_64_intdigest(text.encode()) % 20 == 0)


def measure_faults() -> None:
    baseline = run_audit(translate_text)
    print(f"correct system: {baseline.summary['assessment']['reason']}")
    for fault in FAULTS:
        summary = run_audit(fault, baseline=baseline.directory).summary
        print(f"{fault.__name__}: {summary['assessment']['reason']}; gate {summary['gate']['verdict']}")


def measure_gate(label: str, create_system: Callable[[int], Translate], seed_count: int) -> None:
    """Audit an unchanged system with each seed, against its audit with the previous seed."""
    result, pass_count = run_audit(create_system(0)), 0
    for seed in range(1, seed_count + 1):
        result = run_audit(create_system(seed), baseline=result.directory, seed=seed)
        pass_count += result.passed
    print(f"unchanged {label} system: {pass_count} of {seed_count} pass")


def measure_power(seed_count: int) -> None:
    baseline = run_audit(add_sampling(translate_text, 0))
    results = (
        run_audit(add_sampling(translate_text, seed, error_rate=0.3), baseline=baseline.directory, seed=seed)
        for seed in range(1, seed_count + 1)
    )
    print(f"error rate from 10% to 30%: {sum(result.exit_status == 1 for result in results)} of {seed_count} fail")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    arguments = parser.parse_args()
    bootstrap.RESAMPLE_COUNT = 10  # The intervals of BLEU take most of the time, and no verdict reads them.
    measure_faults()
    measure_gate("sampling", lambda seed: add_sampling(translate_text, seed), arguments.seeds)
    measure_gate("deterministic", lambda _: fail_by_hash, arguments.seeds)
    measure_power(arguments.seeds // 4)
