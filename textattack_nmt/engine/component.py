"""The optional hooks that any sampler, candidate generator, constraint, selector, search or goal may define.

``required_capabilities``
    The ``Capability`` flags that the component needs of the victim. The default is none.
``load_resources(environment)``
    Load models and validate the language. It is called before any work, once for each side under attack.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING

from textattack_nmt.core.victim import BaseVictim, Capability

if TYPE_CHECKING:
    from textattack_nmt.detectors.suite import DetectorSuite


@dataclass(frozen=True)
class Environment:
    """What components may read while they load. ``language`` is that of the side under attack."""

    victim: BaseVictim
    language: str | None
    # Half precision is faster, but near ties then depend on the batch.
    allow_bf16: bool = False
    # Returns the job's detectors; None selects the default ones.
    get_detectors: Callable[[], DetectorSuite] | None = None


def get_required_capabilities(*components: object) -> Capability:
    flags = (getattr(component, "required_capabilities", Capability.NONE) for component in components)
    return reduce(or_, flags, Capability.NONE)


def load_resources(environment: Environment, *components: object) -> None:
    for component in components:
        if hook := getattr(component, "load_resources", None):
            hook(environment)
