"""Splits an audit of several target languages or files into one job for each language."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from textattack_nmt.audit.job import AuditJob
from textattack_nmt.audit.result import AUDIT, AuditResult
from textattack_nmt.core.config.base import format_flag
from textattack_nmt.core.config.data import DataConfig
from textattack_nmt.core.config.victim import VictimConfig
from textattack_nmt.core.errors import InputError
from textattack_nmt.core.languages import find_matching_tag, parse_language
from textattack_nmt.core.records import Pair
from textattack_nmt.corpus.reading import Corpus, read_corpus, read_declared_languages
from textattack_nmt.report.audit_matrix import LANGUAGE_DIRECTORY
from textattack_nmt.storage.files import read_json
from textattack_nmt.storage.output_directory import LOCK, MANIFEST, list_visible_files
from textattack_nmt.wrappers.loading import ModelLike, get_languages

LANGUAGE_FIELD = "{tgt_lang}"
# The options in which ``LANGUAGE_FIELD`` stands for each target language.
LANGUAGE_OPTIONS = ("command", "model", "reference", "glossary")

type Options = dict[str, Any]


def create_jobs(
    model: ModelLike | Mapping[str, ModelLike], pairs: Iterable[Any] | None, options: Options, output_directory: Path
) -> dict[str, AuditJob]:
    """Return a job for each target language. Its directory is ``output_directory`` if that has only ever had one."""
    if isinstance(model, str | os.PathLike):
        options, model = options | {"model": os.fspath(model)}, None
    paths: Sequence[str | None] = _list_values(options.get("data"))
    inputs = [DataConfig.from_mapping(options | {"data": path}) for path in paths or [None]]
    declared = [read_declared_languages(config) for config in inputs]
    baselines = _find_baselines(options.get("baseline"), output_directory)
    own_languages = get_languages(None if isinstance(model, Mapping) else model, VictimConfig())
    options = options | {"src_lang": options.get("src_lang") or own_languages[0] or declared[0][0]}
    tags = _list_values(options.get("tgt_lang") or (list(model) if isinstance(model, Mapping) else own_languages[1]))
    tags = list(dict.fromkeys(tags or [target for _, target in declared if target] or baselines))
    if len({parse_language(tag) for tag in tags}) < len(tags):
        raise InputError(f"--tgt-lang names a language twice: {' '.join(tags)}")
    if not tags:
        raise InputError("name both languages, with --src-lang and --tgt-lang")
    has_subdirectories = len(tags) > 1 or (output_directory / LANGUAGE_DIRECTORY).is_dir()
    if len(tags) > 1:
        _check_victims(model, options)
        pairs = None if pairs is None else read_corpus(DataConfig(), options["src_lang"], None, pairs)
    corpora = {tag: _read_inputs(inputs, declared, options["src_lang"], tag, tags) or pairs for tag in tags}
    digests = Counter(corpus.digest for corpus in corpora.values() if isinstance(corpus, Corpus))
    jobs = {}
    for tag, corpus in corpora.items():
        if isinstance(corpus, Corpus) and digests[corpus.digest] > 1:  # The references cannot be in both languages.
            corpus = Corpus(_remove_references(corpus))
        job_options = options | {name: _insert_language(options.get(name), tag) for name in LANGUAGE_OPTIONS}
        job_options |= {"tgt_lang": tag, "data": inputs[0].data if len(inputs) == 1 else None}
        if isinstance(model, Mapping) and tag not in model:
            raise InputError(f"model has no system for the target language {tag}")
        jobs[tag] = AuditJob(
            model[tag] if isinstance(model, Mapping) else model,
            corpus,
            job_options | {"baseline": _select_baseline(baselines, tag, tags)},
            output_directory / LANGUAGE_DIRECTORY / tag if has_subdirectories else output_directory,
        )
    if has_subdirectories:
        _prepare_directory(output_directory)
    return jobs


def _list_values(value: object) -> list[str]:
    values = value if isinstance(value, list | tuple) else [] if value is None else [value]
    return list(map(str, values))


def _insert_language(value: Any, tag: str) -> Any:
    if isinstance(value, list | tuple):
        return [_insert_language(item, tag) for item in value]
    return None if value is None else str(value).replace(LANGUAGE_FIELD, tag)


def _check_victims(model: object, options: Options) -> None:
    if model is not None and not isinstance(model, Mapping):
        raise InputError("a function or loaded model has one target language; pass a mapping from language to system")
    for name in ("command", "reference"):
        if not all(LANGUAGE_FIELD in value for value in _list_values(options.get(name))):
            raise InputError(f"with several target languages, {format_flag(name)} must contain {LANGUAGE_FIELD}")


def _read_inputs(
    inputs: Sequence[DataConfig],
    declared: Sequence[tuple[str | None, str | None]],
    src_lang: str | None,
    tag: str,
    tags: Sequence[str],
) -> Corpus | None:
    """Read the files in the target language ``tag`` or, if there is none, the sources of the others."""
    if not inputs[0].has_input:
        return None
    configs = [replace(config, reference=_insert_language(config.reference, tag)) for config in inputs]
    targets = [target for _, target in declared]
    own_configs = [
        c for c, target in zip(configs, targets, strict=True) if not target or find_matching_tag(target, tags) == tag
    ]
    if own_configs or len(tags) == len(inputs) == 1:
        corpora = [read_corpus(config, src_lang, tag) for config in own_configs or configs]
        return corpora[0] if len(corpora) == 1 else Corpus(chain(*corpora))
    corpora = [read_corpus(config, src_lang, target) for config, target in zip(configs, targets, strict=True)]
    return Corpus(_remove_references(chain(*corpora)))


def _remove_references(pairs: Iterable[Pair]) -> Iterator[Pair]:
    return (replace(pair, references=()) for pair in pairs)


def _find_baselines(directory: object, output_directory: Path) -> dict[str, Path]:
    """Return the directory of each target language in the baseline."""
    if directory is None:
        return {}
    if (path := Path(str(directory))).resolve() == output_directory.resolve():
        raise InputError("--baseline and --out name the same directory; choose another --out")
    summary: Mapping[str, Any] = AuditResult(path).summary
    if "audits" in summary:
        return {tag: path / LANGUAGE_DIRECTORY / tag for tag in summary["audits"]}
    return {summary["settings"]["tgt_lang"]: path}


def _select_baseline(baselines: Mapping[str, Path], tag: str, tags: Sequence[str]) -> Path | None:
    """A language without a baseline would pass the gate without a comparison, so it is refused."""
    if not baselines or len(baselines) == len(tags) == 1:
        return next(iter(baselines.values()), None)
    if not (match := find_matching_tag(tag, baselines)) or find_matching_tag(match, tags) != tag:
        raise InputError(f"--baseline has no audit of {tag}; first add that language to its directory, as --out")
    return baselines[match]


def _prepare_directory(output_directory: Path) -> None:
    """Move an audit of one language to its own subdirectory, where it is reused. ``job.json`` moves last."""
    manifest_path = output_directory / MANIFEST
    job = read_json(manifest_path)["job"] if manifest_path.is_file() else {}
    if job.get("kind of job") == "audit":
        destination = output_directory / LANGUAGE_DIRECTORY / job["tgt_lang"]
        destination.mkdir(parents=True, exist_ok=True)
        for path in sorted(output_directory.iterdir(), key=manifest_path.__eq__):
            if path.name not in (LANGUAGE_DIRECTORY, LOCK) and not path.name.startswith(("findings", ".findings")):
                path.replace(destination / path.name)
        return
    is_audit = (output_directory / AUDIT).is_file() or any(output_directory.glob(f"{LANGUAGE_DIRECTORY}/*/{MANIFEST}"))
    names = list_visible_files(output_directory) if output_directory.is_dir() else []
    if job or (not is_audit and {*names} - {LANGUAGE_DIRECTORY}):
        raise InputError(f"{output_directory} already holds other files; choose another --out")
