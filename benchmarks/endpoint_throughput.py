"""Measures whole ``nmt-attack run`` processes against a local endpoint and local commands.

Run it from the repository root: ``python -m benchmarks.endpoint_throughput SOURCE``, with English sentences.
"""

import argparse
import json
import random
import shlex
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path
from typing import Any

from tests.wrappers.endpoint_server import DISCONNECT, HANG, EndpointServer, Request, create_error
from textattack_nmt import Results

LATENCY = 0.2
FAULT_ROW_COUNT, KILL_REQUEST_INDEX, COMMAND_ROW_COUNT = 300, 300, 100
COMMAND_BODIES = {"line-buffered": "cat", "reads to end of file": "tac | tac"}


def build_command(source: Path, output_directory: Path, *options: object) -> list[str]:
    arguments = ["run", "--source", source, "--src-lang", "en", "--tgt-lang", "de", "--measure", "none", *options]
    return [sys.executable, "-m", "textattack_nmt", *map(str, arguments), "--out", str(output_directory)]


def build_endpoint_options(server: EndpointServer, concurrency: int) -> list[object]:
    return ["--recipe", "typos", "--endpoint", server.url, "--model", "test", "--concurrency", concurrency]


def run_command(command: list[str]) -> None:
    if (result := subprocess.run(command, capture_output=True, text=True)).returncode:
        sys.exit(result.stderr)


def count_rows(output_directory: Path) -> dict[str, int]:
    """The server replies in upper case, so any other translation belongs to another row."""
    rows = list(Results(output_directory))
    shifted_count = sum(
        (row.translation, row.adversarial_translation)
        != (row.source.upper().strip(), row.adversarial_source.upper().strip())
        for row in rows
        if row.status != "skipped"
    )
    return {"rows": len(rows), "skipped": sum(row.status == "skipped" for row in rows), "shifted": shifted_count}


def measure_throughput(source: Path, output_directory: Path, concurrency: int) -> dict[str, Any]:
    with EndpointServer(latency=LATENCY) as server:
        start_time = time.perf_counter()
        run_command(build_command(source, output_directory, *build_endpoint_options(server, concurrency)))
        seconds = time.perf_counter() - start_time
    return {
        "concurrency": concurrency,
        "requests": len(server.requests),
        "seconds": round(seconds, 1),
        "share_of_limit": round(len(server.requests) * LATENCY / concurrency / seconds, 3),
        **count_rows(output_directory),
    }


def measure_recovery(source: Path, output_directory: Path) -> dict[str, Any]:
    """Inject faults into a tenth of the requests, kill the process once, and resume."""
    kill_requested, fault_counts = threading.Event(), Counter[str]()
    faults = {"429": create_error(429, retry_after=1), "500": create_error(500), "hang": HANG, "reset": DISCONNECT}

    def respond(request: Request) -> object:
        if request.index == KILL_REQUEST_INDEX:
            kill_requested.set()
        generator = random.Random(request.index)
        if generator.random() >= 0.1:
            return request.source.upper()
        fault_counts[name := generator.choice(list(faults))] += 1
        return faults[name]

    with EndpointServer(respond, LATENCY) as server:
        options = [*build_endpoint_options(server, 8), "--timeout", 2, "--limit", FAULT_ROW_COUNT]
        command = build_command(source, output_directory, *options)
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            if not kill_requested.wait(300):
                sys.exit("the job ended or stalled before the kill")
            process.kill()
        time.sleep(2 * LATENCY)
        earlier_sources = server.answered_sources[:]
        run_command(command)
    return {
        "faults": dict(fault_counts),
        "replies": len(server.answered_sources),
        "repeated_before_kill": len(earlier_sources) - len(set(earlier_sources)),
        "repeated_after_kill": len(set(earlier_sources) & set(server.answered_sources[len(earlier_sources) :])),
        **count_rows(output_directory),
    }


def count_starts(source: Path, output_directory: Path, body: str) -> int:
    log_path = output_directory.with_suffix(".log")
    command = shlex.join(["sh", "-c", f"echo >> {shlex.quote(str(log_path))}; {body}"])
    options = ["--recipe", "inflection", "--command", command, "--limit", COMMAND_ROW_COUNT]
    run_command(build_command(source, output_directory, *options))
    return len(log_path.read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("--concurrency", type=int, nargs="*", default=[8, 32])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        for concurrency in arguments.concurrency:
            print(json.dumps(measure_throughput(arguments.source, directory / str(concurrency), concurrency)))
        print(json.dumps(measure_recovery(arguments.source, directory / "faults")))
        for kind, body in COMMAND_BODIES.items():
            print(json.dumps({"command": kind, "starts": count_starts(arguments.source, directory / kind, body)}))


if __name__ == "__main__":
    main()
