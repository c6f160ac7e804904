"""A site whose faults are known, and a model of what is wrong in it that shares no code with driftd.

The model goes by what has reached the node: a fault lasts until a reading shows that it is over.
"""

import math
import random
from dataclasses import dataclass, field

from sensors import MINUTE, table
from simulated import DAY, HOUR, START

TICK = 10 * MINUTE
MEAN, STEP = 20.0, 12.0  # a healthy value is within 1.3 of the mean, and a `level` is a number of steps
LIMITS = {"usual": (14, 26), "wide": (0, 40), "too low": (-math.inf, 15), "none": (-math.inf, math.inf)}
BAD_VALUES = {"code": -999.0, "nan": math.nan}
BETWEEN_SPELLS = 4 * HOUR  # what returns after this long has really come back


@dataclass
class Fault:
    """One thing that may be wrong in one place. Its seconds count only while the node can see it."""

    what: str  # invalid, stuck, limit, step, silent or down
    side: int = 0
    holds: bool = False
    held: float = 0.0  # without a break
    began_at: float = 0.0
    gone: float = math.inf
    excused: bool = False  # by the owner, until it ends
    doubted: bool = False  # what would end it has come, but may be from a cache, so either verdict is right
    # A spell takes in short breaks.
    spells: int = 0
    returns: int = 0
    length: float = 0.0
    longest: float = 0.0  # of the earlier spells
    alerted: bool = False  # since it last began to hold
    habit: float = 0.0  # the longest that it has held and been harmless: with no alert, or accepted
    size: float = 0.0
    causes: set = field(default_factory=set)
    # The latest news of it: "new", "different" or "worse".
    news: str = ""
    news_at: float = 0.0
    news_held: float = 0.0

    def see(self, holds, now, seconds=TICK, size=1.0, cause=""):
        if holds and not self.holds:
            self.returns, self.began_at = self.returns + 1, now
            if self.gone >= BETWEEN_SPELLS:
                self.spells, self.longest = self.spells + 1, max(self.longest, self.length)
                self.length, self.size, self.causes = 0.0, size, {cause}
                self.is_news("new", now)
            else:
                self.length += self.gone
        elif self.holds and not holds:
            if self.excused or not self.alerted:
                self.habit = max(self.habit, self.held)
            self.held = self.gone = self.news_held = 0.0
            self.excused = self.alerted = False
            self.news = ""
        self.holds = holds
        if not holds:
            self.gone += seconds
            return
        if cause not in self.causes:
            self.is_news("different", now)
        elif size > 2.5 * self.size:
            self.is_news("worse", now)
        elif self.news == "worse" and size < self.size:
            self.news = ""
        self.causes.add(cause)
        self.size = max(self.size, size)
        self.held += seconds
        self.length += seconds
        self.news_held += seconds

    def is_news(self, news, now):
        self.news, self.news_at, self.news_held = news, now, 0.0


class Channel:
    def __init__(self, name, limits="none"):
        self.name, self.limits, self.scale = name, limits, 1
        self.level, self.sensor = 0, ""  # "code", "nan", "frozen" or "silent"
        self.last, self.last_level = MEAN, 0  # the latest valid value to reach the node
        self.normal = {0}  # the levels that the node has been given reason to take as normal
        self.levels = set()  # of the latest spell away from normal
        self.is_stale = False  # it went from invalid values straight to repeating its last good one
        self.young_for = 0.0
        self.is_new = False  # it has been relearned, so its next level is normal too
        self.faults = {(what, 0): Fault(what) for what in ("invalid", "stuck", "silent")}
        self.faults |= {(what, side): Fault(what, side) for what in ("limit", "step") for side in (1, -1)}

    def read(self, now, chance):
        """What it sends, which the model takes to have arrived. None is nothing."""
        self.faults["silent", 0].see(self.sensor == "silent", now)
        if self.sensor == "silent":
            return None
        invalid = self.faults["invalid", 0]
        self.is_stale = self.sensor == "frozen" and (self.is_stale or invalid.holds)
        invalid.see(self.sensor in BAD_VALUES, now, cause=self.sensor)
        if self.is_stale:  # repeating an old value need not count as a recovery
            invalid.gone = 0.0
        if self.sensor in BAD_VALUES:
            return BAD_VALUES[self.sensor]
        self.faults["stuck", 0].see(self.sensor == "frozen", now)
        if self.sensor != "frozen":
            healthy = MEAN + math.sin(2 * math.pi * now / DAY) + chance.uniform(-0.2, 0.2)
            self.last, self.last_level = healthy + STEP * self.level, self.level
        if self.is_new:
            self.normal, self.is_new = self.normal | {self.last_level}, False
        self.judge(now, TICK)
        if self.sensor == "frozen" or not self.is_far_out():  # there is no step to be seen, or not yet
            for side in (1, -1):
                self.faults["step", side].held = self.faults["step", side].news_held = 0.0
        return self.last

    def judge(self, now, seconds):
        low, high = LIMITS[self.limits]
        level, value = self.last_level, MEAN + STEP * self.last_level
        for side, excess in ((1, value - high), (-1, low - value)):
            if self.faults["limit", side].holds and excess <= 0:  # it may be on its way back to normal
                self.faults["step", side].held = 0.0
            self.faults["limit", side].see(excess > 0, now, seconds, excess)
            self.faults["step", side].see(level * side > 0, now, seconds, abs(level))
        if self.young_for and not level:  # what a new sensor has come back from is learned in part
            self.normal |= self.levels
        self.young_for = max(self.young_for - seconds, 0.0)
        if level:
            self.levels.add(level)

    def is_far_out(self):
        """Whether it is further from every level that may be normal than those are from each other."""
        low, high = min(self.normal), max(self.normal)
        return max(self.last_level - high, low - self.last_level) > high - low


class Device:
    def __init__(self, topic, source, *channels, clock=""):
        self.topic = self.name = topic
        self.source, self.clock = source, clock  # it stamps by its "own" clock, by the "node"'s, or not
        self.bridge = topic.partition("/")[0]
        self.channels = {channel.name: channel for channel in channels}
        self.dead = False
        self.said = {}
        self.disabled = ()
        self.silence = Fault("silent")


def _same(values, said):
    return all(repr(x) == repr(said.get(name)) for name, x in values.items())


class Source:
    def __init__(self, name, *bridges):
        self.name, self.bridges = name, bridges
        self.down = Fault("down")


class World:
    """`door` reports only on change, so its silence says nothing."""

    def __init__(self):
        radio, house = self.sources = Source("radio", "zigbee", "lora"), Source("house", "tele")
        self.door = Device("zigbee/door", radio)
        self.sensors = [
            Device("zigbee/attic", radio, Channel("temperature", "usual"), Channel("dew_point")),
            Device("zigbee/bath", radio, Channel("temperature")),
            Device("zigbee/cellar", radio, Channel("temperature", "usual"), clock="own"),
            Device("lora/barn", radio, Channel("temperature"), clock="own"),
            Device("lora/well", radio, Channel("depth", "usual")),
            Device("tele/boiler", house, Channel("flow", "wide"), Channel("return"), clock="node"),
            Device("tele/tank", house, Channel("temperature")),
        ]
        self.devices = [*self.sensors, self.door]
        self.dead_bridges = set()
        self._noise, self._door_open = random.Random(0), False

    def config(self):
        parts = []
        for source in self.sources:
            topics = [f"{bridge}/#" for bridge in source.bridges]
            parts.append(f'[[source]]\ntype = "mqtt"\nname = "{source.name}"\ntopics = {topics}\n')
        for device in self.sensors:
            if device.name != device.topic:
                parts.append(f'[[alias]]\nmatch = "{device.topic}"\nname = "{device.name}"\n')
            for channel in device.channels.values():
                keys = [f"scale = {channel.scale}", f"disable = {list(device.disabled)}"]
                if channel.limits != "none":
                    keys.append(f"limits = {[end * channel.scale for end in LIMITS[channel.limits]]}")
                parts.append(table(f"{device.name}/{channel.name}", *keys))
        return "".join(parts)

    def report(self, device, station):
        """The device's turn, which comes once a tick."""
        if device.source.down.holds:
            return
        now, values = station.now, {}
        dead = device.dead or device.bridge in self.dead_bridges
        if device is self.door:
            if not dead and self._noise.random() < 0.06:
                self._door_open = not self._door_open
                values = {"contact": self._door_open}
            if dead or values:
                device.silence.see(dead, now)
        else:
            dead = dead or all(channel.sensor == "silent" for channel in device.channels.values())
            was_silent = device.silence.holds
            for name, channel in {} if dead else device.channels.items():
                silence = channel.faults["silent", 0]
                silence.habit = max(silence.habit, device.silence.habit)
                if (value := channel.read(now, self._noise)) is not None:
                    values[name] = value
            # The first word after a silence may be from a cache, if it is only what was last said.
            doubted = (
                was_silent and bool(values) and not device.silence.doubted and _same(values, device.said)
            )
            device.silence.doubted, device.said = doubted, device.said | values
            device.silence.see(dead or doubted, now)
        if values:
            stamp = {"own": START + now, "node": station.wall}.get(device.clock)
            station.send(device.topic, values, stamp, device.source.name)
