"""The `label` request: teach a learner, or name a mode."""

from __future__ import annotations

from dataclasses import dataclass

from agent.base.errors import UsageError
from agent.base.text import size
from agent.control.control_socket import Json
from agent.daemon.node import Node
from agent.pipeline.pipeline import Pipeline
from agent.settings.tables import setting
from agent.settings.values import Moment, flag, moment, text, time_span, whole
from models.signals.modes.detector import LONGEST_NAME

LONGEST_STATE = 256


@dataclass(frozen=True, kw_only=True)
class Label:
    device: str = setting(text)
    state: str = setting(text)
    since: Moment | None = setting(moment, None)
    until: Moment | None = setting(moment, None)
    next: float = setting(time_span, 0.0)
    mode: int = setting(whole(1, 10**9), 0)
    bad: bool = setting(flag, False)

    def obey(self, node: Node) -> Json:
        learners, now = node.pipeline.learners, node.pipeline.clock.wall
        binding = learners.bindings.get(self.device) if learners else None
        spanned = self.since or self.until or self.next
        if (
            self.mode
            or self.bad
            or (binding is None and self.device in node.pipeline.devices and not spanned)
        ):
            if spanned:
                raise UsageError("a mode is named by its number, not by a span of time")
            return self._name_mode(node.pipeline)
        if binding is None:
            known = (
                f"there is one for {', '.join(learners.bindings)}" if learners else "add a [[learner]] for it"
            )
            raise UsageError(f"{self.device} has no learner; {known}")
        if len(self.state) > LONGEST_STATE:
            raise UsageError(f"a state's name is at most {LONGEST_STATE} characters")
        if self.until and (self.next or not self.since):
            raise UsageError("until needs since, and does not go with next")
        start = self.since.at(now) if self.since else now if self.next else binding.learned.newest
        end = self.until.at(now) if self.until else now + self.next
        if start > min(end, now):
            raise UsageError("the span must start before it ends, and not in the future")
        if binding.learned.classifier.class_number(self.state) < 0:
            raise UsageError(f"the learner has no room for another state in {size(binding.settings.memory)}")
        taught = binding.teach(self.state, start, end)
        node.pipeline.unsaved.devices.add(self.device)
        return {
            "device": self.device,
            "state": self.state,
            "readings": taught,
            "seconds_ahead": max(0.0, end - now),
        }

    def _name_mode(self, pipeline: Pipeline) -> Json:
        device = pipeline.devices.get(self.device)
        if device is None or not device.modes().modes.known:
            raise UsageError(
                f"{self.device} has no modes yet, and no learner; `driftd status` lists what has"
            )
        modes = {mode.number: mode for mode in device.modes().modes.modes}
        mode = modes.get(self.mode) if self.mode else device.modes().current()
        if mode is None:
            raise UsageError(f"{self.device} has the modes {', '.join(map(str, sorted(modes)))}")
        if len(self.state) > LONGEST_NAME:
            raise UsageError(f"a mode's name is at most {LONGEST_NAME} characters")
        mode.call(self.state, self.bad)
        pipeline.registry.changed_modes.add(device.name)
        pipeline.unsaved.devices.add(device.name)
        pipeline.reviewer.device(device, None, "unwatched")
        return {"device": self.device, "state": self.state, "mode": mode.number, "bad": self.bad}
