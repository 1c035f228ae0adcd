"""Runs ``nmt-attack``, and prints the CPU seconds that the command's Python function took as the last line.

python benchmarks/timed_command.py COMMAND [OPTION ...]
"""

import os
import sys
from collections.abc import Callable, Mapping
from typing import Any

from textattack_nmt.cli import commands
from textattack_nmt.cli.main import launch


def main() -> int:
    call_workflow, durations = commands.call_workflow, []

    def time_workflow(workflow: Callable[..., Any], options: Mapping[str, Any]) -> Any:
        start_time = sum(os.times()[:4])
        result = call_workflow(workflow, options)
        durations.append(sum(os.times()[:4]) - start_time)
        return result

    commands.call_workflow = time_workflow
    status = launch()
    print(sum(durations))
    return status


if __name__ == "__main__":
    sys.exit(main())
