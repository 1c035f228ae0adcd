"""Finds the inputs on which a translation system makes errors, and hardens it. Names are imported on first use."""

import sys
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from textattack_nmt.core.registry import resolve_export

if TYPE_CHECKING:
    from textattack_nmt.audit.workflow import audit as audit
    from textattack_nmt.core.errors import NMTAttackError as NMTAttackError
    from textattack_nmt.guard.base import Repair as Repair
    from textattack_nmt.guard.base import Rewrite as Rewrite
    from textattack_nmt.storage.results import Results as Results
    from textattack_nmt.storage.results import read_finished_rows as read_finished_rows
    from textattack_nmt.studies.paper import study as study
    from textattack_nmt.training.adversarial import AdversarialTrainer as AdversarialTrainer
    from textattack_nmt.workflows.attack import attack_corpus as attack_corpus
    from textattack_nmt.workflows.augment import augment_corpus as augment_corpus
    from textattack_nmt.workflows.check import check_translations as check_translations
    from textattack_nmt.workflows.compare import compare as compare
    from textattack_nmt.workflows.replay import replay as replay
    from textattack_nmt.workflows.score import score_files as score_files
    from textattack_nmt.workflows.training.workflow import train as train
    from textattack_nmt.workflows.translate import guard_translator as guard_translator

# In a checkout, recipes/ and wrappers/ are beside this directory; setup.py maps them into the installed package.
if not (Path(__file__).parent / "recipes").is_dir():
    __path__.append(str(Path(__file__).parents[1]))

_MODULES = {
    "audit": "audit.workflow",
    "attack_corpus": "workflows.attack",
    "check_translations": "workflows.check",
    "guard_translator": "workflows.translate",
    "Rewrite": "guard.base",
    "Repair": "guard.base",
    "compare": "workflows.compare",
    "replay": "workflows.replay",
    "score_files": "workflows.score",
    "augment_corpus": "workflows.augment",
    "train": "workflows.training.workflow",
    "study": "studies.paper",
    "AdversarialTrainer": "training.adversarial",
    "Results": "storage.results",
    "read_finished_rows": "storage.results",
    "NMTAttackError": "core.errors",
}
__all__ = list(_MODULES)


class _Package(ModuleType):
    def __setattr__(self, name: str, value: object) -> None:
        """Keep the import of the subpackage ``audit`` from hiding the function of that name."""
        if not (name in _MODULES and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package


def __getattr__(name: str) -> Any:
    return resolve_export(__name__, name, {key: f"{__name__}.{module}:{key}" for key, module in _MODULES.items()})
