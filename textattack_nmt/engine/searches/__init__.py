"""Searches: each combines candidates into a set of edits."""

from typing import Protocol

from textattack_nmt.core.records import Edits
from textattack_nmt.engine.goals import minimizes_edits
from textattack_nmt.engine.scheduler import BatchedTask
from textattack_nmt.engine.state import SearchState


class Search(Protocol):
    """A search that evaluates the goal has ``Capability.TRANSLATION`` in its ``required_capabilities``.

    One that makes many rounds of queries for a sentence also sets ``is_iterative = True``.
    """

    def find_edits(self, state: SearchState) -> BatchedTask[Edits]:
        """Return at most ``state.edit_budget`` edits, and leave a query for their translation if it is not cached."""


def stops_at_success(until: str | None, state: SearchState) -> bool:
    """Resolve the ``--until`` option, whose default depends on the goal."""
    return until == "success" if until else minimizes_edits(state.components.goal)
