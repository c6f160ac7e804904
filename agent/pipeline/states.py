"""What goes on a device's state topic: its learner's prediction, or else its mode."""

from __future__ import annotations

from typing import Any

from agent.pipeline.mode_watch import state_of
from agent.pipeline.pipeline import Pipeline


def changed_states(pipeline: Pipeline) -> dict[str, dict[str, Any] | None]:
    """The states that may have changed since the last call. None is nothing to say."""
    learners, states = pipeline.learners, dict[str, dict[str, Any] | None]()
    changed = pipeline.modes.changed
    if learners:
        changed |= learners.changed_states
        learners.changed_states.clear()
    for name in changed:
        if learners and name in learners.bindings:
            states[name] = learners.state_of(name)
        else:
            states[name] = state_of(pipeline.devices[name]) if name in pipeline.devices else None
    changed.clear()
    return states
