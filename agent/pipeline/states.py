"""What goes on a device's state topic: its learner's prediction, or else its mode."""

from __future__ import annotations

from typing import Any

from agent.incidents.events import timestamp
from agent.pipeline.device import Device
from agent.pipeline.pipeline import Pipeline


def state_of(device: Device) -> dict[str, Any] | None:
    """None until it has more than one mode, or a named one."""
    mode = device.modes().shown(device.channels)
    if mode is None:
        return None
    when = timestamp(device.timeline.wall)
    return {"state": mode.title(), "mode": mode.number, "device": device.name, "time": when}


def changed_states(pipeline: Pipeline) -> dict[str, dict[str, Any] | None]:
    """The states that may have changed since the last call. None is nothing to say."""
    learners, states = pipeline.learners, dict[str, dict[str, Any] | None]()
    changed = pipeline.registry.changed_modes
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
