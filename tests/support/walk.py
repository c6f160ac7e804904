"""A seeded random walk of faults, repairs and an owner's doings, with a `Referee` watching every step."""

import copy
import random
import shutil
from contextlib import closing

from referee import Referee
from sensors import MINUTE
from simulated import DAY, HOUR
from station import Station
from world import LIMITS, TICK, World

WARM_UP = 8 * DAY
PAUSES = (0, 0, TICK, 3 * TICK, HOUR, 2 * HOUR, 2 * HOUR, 5 * HOUR, 5 * HOUR, 18 * HOUR)
DISABLED = ("invalid", "stuck", "limit", "shift", "extreme", "silent", "link", "noisy", "clipped")
MOVES = {
    "break_sensor": 5,
    "step": 6,
    "repair": 6,
    "kill_device": 2,
    "kill_bridge": 2,
    "revive": 3,
    "flap": 1.5,
    "relapse": 0.7,
    "drop_link": 1.5,
    "restart": 1,
    "crash": 1,
    "step_clock": 1,
    "set_limits": 1.5,
    "set_scale": 0.7,
    "alias": 0.7,
    "rename_source": 0.7,
    "disable": 2,
    "mute": 1.5,
    "accept": 2,
    "relearn": 0.7,
}


def warmed(folder):
    """Leaves the state of a node that has seen only health, and returns the world that it saw."""
    world = World()
    with closing(Station(folder, world.config())) as station:
        while station.now < WARM_UP:
            for device in world.devices:
                world.report(device, station)
            station.wait(TICK)
        station.restart()
        assert not station.alerts()
    return world


class Walk:
    """Each seed keeps to a few devices and kinds of move, so that what it does piles up in one place."""

    def __init__(self, seed, world, warm_folder, folder):
        shutil.copytree(warm_folder, folder)
        self.world, self.chance = copy.deepcopy(world), random.Random(seed)
        self.station = Station(folder, self.world.config(), now=WARM_UP)
        self.referee = Referee(self.world, self.station)
        self.referee.note(f"seed {seed}")
        self.victims = self.chance.sample(self.world.sensors, self.chance.choice((1, 2, 2, 4)))
        self.weights = {move: weight * self.pick((0, 1, 1, 3)) for move, weight in MOVES.items()}
        self.station.autosave = self.weights["crash"] > 0
        self.flapping = {}  # by device: for each tick to come, a thing and the value for one of its fields

    def run(self, seconds):
        with closing(self.station):
            try:
                while self.station.now < WARM_UP + seconds:
                    move, device = (
                        self.chance.choices(list(MOVES), self.weights.values())[0],
                        self.pick(self.victims),
                    )
                    getattr(self, move)(device, self.pick(device.channels.values()))
                    self.referee.check()
                    self.live(self.pick(PAUSES))
                self.mend_everything()
            except AssertionError as error:
                error.add_note("\n".join(self.referee.story))
                raise
        return self.referee.tested

    def pick(self, options):
        return self.chance.choice(list(options))

    def live(self, seconds):
        world, station, referee = self.world, self.station, self.referee
        for _ in range(round(seconds / TICK)):
            for script in self.flapping.values():
                if script:
                    setattr(*script.pop(0))
            for device in world.devices:
                world.report(device, station)
                referee.hear()
            station.wait(TICK)
            for source in world.sources:
                source.down.see(source.down.holds, station.now)
            referee.check()

    def mend_everything(self):
        self.referee.note("everything is mended")
        self.flapping.clear()
        self.world.dead_bridges.clear()
        for device in self.world.sensors:
            device.dead = False
            for channel in device.channels.values():
                if channel.level or channel.sensor:
                    self._change(device, channel, level=0, sensor="")
        for source in self.world.sources:
            self._link(source, False)
        self.live(TICK)
        while self.referee.awaits_a_clear():
            self.live(HOUR)

    # Faults

    def break_sensor(self, device, channel):
        self._change(device, channel, sensor=self.pick(("code", "nan", "frozen", "silent")))

    def step(self, device, channel):
        further = 3 * channel.level if 0 < abs(channel.level) < 9 else 1
        self._change(device, channel, level=self.pick((1, -1, further, further)))

    def repair(self, device, channel):
        if channel.sensor or channel.level:
            self._change(device, channel, **self.pick(({"sensor": ""}, {"sensor": "", "level": 0})))

    def _change(self, device, channel, **fields):
        self.referee.note(f"{device.name}/{channel.name}: {fields}")
        self.referee.allow(channel, len(fields))
        self.flapping.pop(device, None)
        vars(channel).update(fields)

    def kill_device(self, device, _):
        announced = self.chance.random() < 0.3
        self.referee.note(f"{device.name} dies" + ", announced" * announced)
        self.flapping.pop(device, None)
        device.dead = True
        if announced:  # which is news of it alone, and comes before any of its bridge
            self.referee.forget_outages()
            self.station.announce(device.topic, False, device.source.name)

    def kill_bridge(self, device, _):
        self.referee.note(f"the bridge {device.bridge} dies")
        self.referee.expect_one_outage(device.bridge)
        self.world.dead_bridges.add(device.bridge)

    def revive(self, device, _):
        if device.bridge in self.world.dead_bridges:
            self.referee.note(f"the bridge {device.bridge} is back")
            self.world.dead_bridges.remove(device.bridge)
        elif device.dead:
            self.referee.note(f"{device.name} is back")
            self.flapping.pop(device, None)
            device.dead = False

    def flap(self, device, channel):
        on, off = self.pick((1, 2, 6)), self.pick((1, 3, 12))
        thing, name, bad, good = self.pick(
            [
                (channel, "sensor", "code", ""),
                (channel, "sensor", "nan", ""),
                (channel, "level", 1, 0),
                (channel, "level", -1, 0),
                (device, "dead", True, False),
            ]
        )
        self.referee.note(f"{device.name}/{channel.name} flaps: {name} is {bad} for {on} ticks in {on + off}")
        self.referee.allow_flapping(channel)
        cycle = [(thing, name, bad)] * on + [(thing, name, good)] * off
        self.flapping[device] = cycle * (DAY // TICK // len(cycle))

    def relapse(self, device, channel):
        """It comes and goes like a defrost cycle, and then it stays."""
        bad = self.pick(({"level": 1}, {"level": -1}, {"sensor": "code"}))
        for _ in range(4):
            self._change(device, channel, **bad)
            self.live(2 * TICK)
            self._change(device, channel, level=0, sensor="")
            self.live(5 * HOUR)
        self._change(device, channel, **bad)
        self.live(5 * HOUR)

    # The node

    def drop_link(self, device, _):
        self._link(device.source, not device.source.down.holds)
        if self.chance.random() < 0.7:
            self.live(self.pick((0, TICK, 3 * HOUR)))
            self._link(device.source, False)

    def _link(self, source, down):
        if down != source.down.holds:
            self.referee.note(f"{source.name} is {'down' if down else 'up'}")
            source.down.see(down, self.station.now, 0)
            self.station.link(source.name, "refused" * down)
            self.referee.hear()

    def restart(self, *_):
        off_for = self.pick((0, TICK, 5 * HOUR))
        self.referee.note(f"restart, off for {off_for} s")
        self.station.restart(off_for)

    def crash(self, *_):
        self.referee.note("crash")
        self.station.crash(self.pick((0, TICK)))
        self.referee.crashed()

    def step_clock(self, *_):
        seconds = self.pick((1, -1)) * self.pick((2 * MINUTE, HOUR, DAY, 40 * DAY))
        self.referee.note(f"the clock steps by {seconds} s")
        self.station.step_clock(seconds)

    # The owner

    def set_limits(self, device, channel):
        channel.limits = self.pick(LIMITS)
        channel.judge(self.station.now, 0)
        self.referee.allow(channel, 1)
        self._reload(f"limits of {device.name}/{channel.name}: {channel.limits}", [channel], ("limit",))

    def set_scale(self, device, channel):
        channel.scale = 100 if channel.scale == 1 else 1
        self._reload(f"scale of {device.name}/{channel.name}: {channel.scale}")

    def alias(self, device, _):
        mine = f"my-{device.topic.partition('/')[2]}"
        names = (device.topic, mine, f"{device.bridge}/{mine}")
        device.name = self.pick(name for name in names if name != device.name)
        self.referee.renamed(device)
        self._reload(f"{device.topic} is now {device.name}", [device, *device.channels.values()])

    def rename_source(self, device, _):
        source = device.source
        self._link(source, False)
        source.name += "2"
        self.referee.renamed(source)
        self._reload(f"a source is now {source.name}", [source])

    def disable(self, device, _):
        before = device.disabled
        device.disabled = () if before else tuple(self.chance.sample(DISABLED, self.pick((1, 2, 4))))
        for channel in device.channels.values():
            self.referee.allow(channel, sum(fault.holds for fault in channel.faults.values()))
        self.referee.forget_outages()
        places = [device, device.source, *device.channels.values()]
        self._reload(f"disabled for {device.name}: {device.disabled}", places, device.disabled or ("none",))

    def _reload(self, note, places=(), kinds=()):
        restart = self.chance.random() < 0.25
        self.referee.note(note + ", by a restart" * restart)
        if restart:
            self.station.restart(config=self.world.config())
        else:
            self.station.reload(self.world.config())
        self.referee.hear(places, kinds)

    def mute(self, device, _):
        target, length = self.pick((device.name, f"{device.bridge}/*", "*")), self.pick(("1 h", "20 h"))
        muted = any(mute["target"] == target for mute in self.station.command("mute")["mutes"])
        self.referee.note(f"mute {target}: {'off' if muted else length}")
        self.station.command("mute", target=target, **{"off": True} if muted else {"length": length})

    def accept(self, *_):
        if alerts := [alert for alert in self.referee.open_alerts() if alert["incident"]]:
            alert = self.pick(alerts)
            self.referee.note(f"accept {alert['kind']} on {alert['device']}/{alert['channel']}")
            if self.station.command("accept", target=alert["incident"])["accepted"]:
                self.referee.accepted(alert)

    def relearn(self, device, channel):
        whole = self.chance.random() < 0.5
        target = device.name if whole else f"{device.name}/{channel.name}"
        self.referee.note(f"relearn {target}")
        self.station.command("relearn", target=target)
        self.referee.relearned(device, list(device.channels.values()) if whole else [channel], whole)
