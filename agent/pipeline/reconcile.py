"""Brings what was learned and raised into line with a configuration, after a start or a reload."""

from __future__ import annotations

from agent.incidents.incidents import Key
from agent.pipeline.pipeline import Pipeline


def reconcile(pipeline: Pipeline) -> None:
    """Apply aliases, and close the incidents that nothing will clear under this configuration."""
    if pipeline.aliases is not None:
        pipeline.registry.rename(pipeline.aliases.name_of)
    pipeline.modes.changed.update(pipeline.devices)
    incidents, bindings = pipeline.incidents, pipeline.learners.bindings if pipeline.learners else {}
    for key in list(incidents.open):
        device, _, kind = key
        if kind in ("concept", "predicted"):
            if device not in bindings:
                incidents.withdraw(key, kind, "unwatched")
            if device not in pipeline.devices and kind == "predicted":
                incidents.withdraw(key, "bad-mode", "unwatched")
        elif not _is_watched(pipeline, key):
            incidents.clear(*key, "unwatched")


def _is_watched(pipeline: Pipeline, key: Key) -> bool:
    device, name, kind = key
    if kind == "capacity":
        return True
    if kind == "link":
        return device in pipeline.silence.sources
    if device not in pipeline.devices or name is None:
        return device in pipeline.devices
    channel = pipeline.devices[device].channels.get(name)
    return channel is not None and kind not in channel.rules.disabled
