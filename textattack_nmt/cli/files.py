"""The files that the unmodified ``textattack attack`` loads, located without importing TextAttack."""

from importlib.util import find_spec
from pathlib import Path

from textattack_nmt.core.registry import RECIPES

BRIDGE_FILES = {"model": "model_file.py", "dataset": "dataset_file.py"}


def get_file_argument(name: str) -> str:
    """Return the value of ``--attack-from-file``, ``--model-from-file`` or ``--dataset-from-file`` for ``name``."""
    if name in BRIDGE_FILES:
        return str(Path(__file__).parents[1] / "bridge" / BRIDGE_FILES[name])
    module = RECIPES[name].partition(":")[0]
    specification = find_spec(module)
    assert specification and specification.origin
    is_shared = sum(path.startswith(f"{module}:") for path in RECIPES.values()) > 1
    return specification.origin + (f"^{name}" if is_shared else "")
