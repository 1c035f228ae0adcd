"""Selects and loads the backend for ``--judge``."""

import json
from pathlib import Path

from textattack_nmt.core.config.judge import JudgeConfig
from textattack_nmt.core.errors import ModelError
from textattack_nmt.wrappers.judges.base import JudgeModel


def load_judge_model(config: JudgeConfig, device_name: str | None = None) -> JudgeModel:
    """Only ``config.judge_endpoint`` selects a server. Any other judge runs in this process."""
    if config.judge_endpoint:
        from textattack_nmt.wrappers.judges.endpoint import EndpointJudgeModel

        return EndpointJudgeModel(config)
    from textattack_nmt.runtime.device import select_device
    from textattack_nmt.runtime.hub import resolve_directory
    from textattack_nmt.runtime.pretrained import report_loading_errors
    from textattack_nmt.wrappers.judges.causal_lm import CausalLMJudgeModel
    from textattack_nmt.wrappers.judges.comet import CometModel
    from textattack_nmt.wrappers.judges.metricx import MetricXModel

    name, device = str(config.judge), select_device(device_name)
    is_directory = Path(name).is_dir()
    if Path(name, "hparams.yaml").is_file() if is_directory else "comet" in name.lower():
        return CometModel(name, device)
    try:
        directory = resolve_directory(name)
    except ModelError as error:
        raise ModelError(f"--judge: {error}; a model on a server needs --judge-endpoint") from error
    with report_loading_errors(name):
        settings = json.loads((directory / "config.json").read_text("utf-8"))
    if "MT5ForRegression" in (settings.get("architectures") or ()):
        if "metricx-23" in name.lower():
            raise ModelError(f"--judge {name} has another input format than MetricX-24; name a MetricX-24 model")
        return MetricXModel(name, directory, device)
    return CausalLMJudgeModel(name, directory, device)
