"""The `mute` request: be quiet for a while, or in a recurring window."""

from __future__ import annotations

import re
from dataclasses import dataclass

from agent.base.errors import UsageError
from agent.control.control_socket import Json
from agent.daemon.node import Node
from agent.incidents.events import timestamp
from agent.incidents.mutes import WEEKDAYS, covers
from agent.incidents.mutes import Mute as StoredMute
from agent.settings.tables import setting
from agent.settings.values import ExpectedError, flag, list_of, one_of, text, time_span
from models.units import DAY, HOUR, MINUTE

MOST_MUTES = 100
LONGEST_TARGET = 1024
LONGEST_MUTE = 3650 * DAY


def _window(value: object) -> tuple[float, float]:
    """Seconds after midnight, and a length."""
    match = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d) *[-–] *([01]?\d|2[0-4]):([0-5]\d)", str(value).strip())
    if not match:
        raise ExpectedError('two times of day, such as "02:00-03:30"')
    start, end = (int(match[first]) * HOUR + int(match[first + 1]) * MINUTE for first in (1, 3))
    return start, (end - start) % DAY or DAY


def _weekday(value: object) -> str:
    return one_of(WEEKDAYS)(str(value)[:3])


@dataclass(frozen=True, kw_only=True)
class Mute:
    """With no target, this only lists the mutes."""

    target: str = setting(text, "")
    length: float = setting(time_span, 0.0)
    daily: tuple[float, float] | None = setting(_window, None)
    days: tuple[str, ...] = setting(list_of(_weekday), WEEKDAYS)
    off: bool = setting(flag, False)

    def obey(self, node: Node) -> Json:
        pipeline = node.pipeline
        mutes = pipeline.mutes
        if self.target or self.length or self.daily or self.off:
            mutes.replace(self._changed(mutes.all(), pipeline.clock.wall))
            pipeline.look_again()
        paths = [(device.name, name) for device in pipeline.devices.values() for name in device.channels]
        return {
            "mutes": [
                _shown(mute) | {"channels": sum(covers(mute["target"], *p) for p in paths)}
                for mute in mutes.all()
            ]
        }

    def _changed(self, mutes: list[StoredMute], now: float) -> list[StoredMute]:
        if not self.target or len(self.target) > LONGEST_TARGET:
            raise UsageError(f"name what to mute, in at most {LONGEST_TARGET} characters")
        if bool(self.length) + bool(self.daily) + self.off != 1 or (self.days != WEEKDAYS and not self.daily):
            raise UsageError("give one of: a length such as 2h; a daily window, with or without days; or off")
        if self.off:
            if all(mute["target"] != self.target for mute in mutes):
                raise UsageError(f"there is no mute for exactly {self.target}; `driftd mute` lists them")
            return [mute for mute in mutes if mute["target"] != self.target]
        if self.daily:
            new = {
                "target": self.target,
                "start": self.daily[0],
                "length": self.daily[1],
                "days": list(self.days),
            }
            kept = [mute for mute in mutes if mute != new]
        else:
            new = {"target": self.target, "until": now + min(self.length, LONGEST_MUTE)}
            kept = [mute for mute in mutes if mute["target"] != self.target or "until" not in mute]
        if len(kept) >= MOST_MUTES:
            raise UsageError(f"there are {MOST_MUTES} mutes already; turn some off, or use a glob")
        return [*kept, new]


def _shown(mute: StoredMute) -> Json:
    if "until" in mute:
        return {"target": mute["target"], "until": timestamp(mute["until"])}
    start, end = (timestamp(second)[11:16] for second in (mute["start"], mute["start"] + mute["length"]))
    return {"target": mute["target"], "daily": f"{start}-{end}", "days": mute["days"]}
