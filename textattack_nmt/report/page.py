"""``report.html``: one file that works offline."""

import base64
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from textattack_nmt.report.examples import ExampleCollector
from textattack_nmt.report.tables import Table
from textattack_nmt.storage.files import open_atomic


@cache
def _load_environment() -> jinja2.Environment:
    environment = jinja2.Environment(loader=jinja2.PackageLoader("textattack_nmt.report"), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment


def write_report(
    output_directory: Path,
    *,
    title: str,
    verdicts: Sequence[str],
    tables: Sequence[Table],
    settings: Mapping[str, Any],
    pictures: Mapping[str, Path] | None = None,
    examples: ExampleCollector | None = None,
    template: str = "report.html",
    **variables: Any,
) -> None:
    """Write the page, with the first of ``verdicts`` as its heading. ``variables`` are for another ``template``."""
    chunks = (
        _load_environment()
        .get_template(template)
        .generate(
            title=title,
            verdicts=verdicts,
            tables=[*tables, examples.causes.create_table()] if examples and examples.causes.counts else tables,
            settings={key: value for key, value in settings.items() if value not in (None, (), [])},
            pictures={alt: base64.b64encode(path.read_bytes()).decode() for alt, path in (pictures or {}).items()},
            examples=examples,
            **variables,
        )
    )
    with open_atomic(output_directory / "report.html") as file:
        file.writelines(chunks)
