"""A small farm on which nearly everything is wrong at once: the signals behind `tests/fixtures/site-1`.

The fixture was written by the first release (commit 9885416, state format 1), and is never written again:
it stands for the state folders that owners already have. Nor may a signal here change before `END`.

That build's `Journal` ran under the `driftd.toml` beside it, in UTC. At every `STEP` from 0 up to but not
including `END` it was given `link_problems`, `announcements` and `readings`, then the `COMMANDS` of that
moment. Its events were delivered until `UNDELIVERED_FROM`. At `END` it was stopped cleanly, and wrote
`expected.json` from what it then held.

`t` is seconds since `START`, and was also the elapsed time. Every function is pure, so a test carries on
with `range(END, later, STEP)`. The faults go on too, or with `repaired=True` all end at `END`.
"""

import math
from hashlib import blake2b
from statistics import NormalDist
from typing import NamedTuple

MINUTE, HOUR, DAY = 60, 3600, 86400
START = 1_767_225_600  # 2026-01-01
STEP = 10 * MINUTE
END = 40 * DAY + 12 * HOUR
UNDELIVERED_FROM = END - 4 * HOUR

HEALTHY = ("farm/kitchen", "farm/meter", "farm/mill", "farm/battery", "farm/scales", "farm/bay_a")
RADIOS = ("radio/gate", "radio/orchard", "radio/paddock")

# Speed, current and pressure.
MODES = {"idle": (300, 2, 1.0), "loaded": (1400, 9, 4.0), "jammed": (700, 15, 2.2)}
# In the order in which each machine first met them.
MODE_NUMBERS = {"idle": 1, "loaded": 2, "jammed": 3}

COMMANDS = [
    *(
        (5 * DAY, {"command": "label", "device": machine, "state": name, "mode": n, "bad": name == "jammed"})
        for machine in ("farm/mill", "farm/auger")
        for name, n in MODE_NUMBERS.items()
    ),
    (10 * DAY + 20 * MINUTE, {"command": "accept", "target": "farm/scales"}),
    (20 * DAY, {"command": "mute", "target": "farm/mill", "daily": "02:00-03:30", "days": ["sat", "sun"]}),
    (END - 3 * HOUR, {"command": "mute", "target": "farm/incubator", "length": "9 h"}),
]


class Message(NamedTuple):
    source: str
    device: str
    values: dict[str, float]
    texts: dict[str, str] | None = None


def readings(t, repaired=False):
    """What arrives at `t`, a multiple of `STEP`."""

    def since(before_end):
        return _fault_age(t, before_end, repaired)

    devices = _healthy(t) | _broken(t, since) | _displaced(t, since) | _drifting(t, since)
    messages = [Message("mqtt", f"farm/{name}", values) for name, values in devices.items()]
    messages += _labelled(t, since)
    if not since(5 * HOUR):
        messages += [Message("radio", name, {"temperature": _air(name, t, 9)}) for name in RADIOS]
    if not link_problems(t, repaired)["barn"]:
        messages.append(Message("barn", "barn", {"temperature": _air("barn", t, 12)}))
    if repaired and t >= END:
        messages.append(Message("spare", "spare/shed", {"temperature": _air("shed", t, 11)}))
    if since(3 * HOUR):  # too wide for the budget, of which the rest of the farm leaves much free
        messages.append(Message("mqtt", "farm/scanner", {f"tag{i}": float(i) for i in range(1000)}))
    return messages


def link_problems(t, repaired=False):
    """What is wrong with each source's connection; "" for nothing."""
    unplugged = "the port is unplugged" if _fault_age(t, 2 * HOUR, repaired) else ""
    return {"mqtt": "", "radio": "", "spare": "", "barn": unplugged}


def announcements(t, repaired=False):
    """Whether each device whose availability topic speaks at `t` is online. They are all of source `mqtt`."""
    if t == END - 90 * MINUTE:
        return {"farm/dairy": False}
    return {"farm/dairy": True} if repaired and t == END else {}


def _fault_age(t, before_end, repaired):
    """For how long a fault that began `before_end` has lasted, counting this step; 0 if it is absent."""
    return 0 if repaired and t >= END else max(0, t + STEP - (END - before_end))


def _healthy(t):
    hours = t / HOUR
    used = 1.5 * hours + 1.5 * math.sin(math.tau * t / DAY) + _noise("meter", t, 0.005)
    # The platform is lifted every tenth day, and then truly reads what is elsewhere an error code.
    lifted = t >= 10 * DAY and t % (10 * DAY) < 30 * MINUTE
    return {
        "kitchen": {"temperature": _air("kitchen", t)},
        "meter": {"energy": round(5200 + used, 3)},
        "mill": _machine("mill", t, jammed=False),
        "battery": {"millivolts": round(12600 + 150 * math.sin(math.tau * t / DAY) + _noise("cell", t, 8))},
        "scales": {"weight": -200.0 if lifted else _air("scales", t, 60)},
    }


def _broken(t, since):
    habit = t > 30 * DAY and t % DAY in (6 * HOUR, 6 * HOUR + STEP) and t < END
    trough = {"temperature": _air("trough", t, 10), "depth": round(40 + _noise("depth", t, 0.5), 2)}
    ceiling = 50.0 if since(3 * DAY) else math.inf
    devices = {
        "cellar": {"temperature": -127.0 if since(3 * HOUR) else _air("cellar", t, 11)},
        "soil": {"moisture": 140.0 if since(3 * HOUR) else _air("soil", t, 35)},
        "loft": {"humidity": math.nan if since(3 * HOUR) else _air("loft", t, 55)},
        "pond": {"temperature": -999.0 if habit or since(20 * MINUTE) else _air("pond", t, 8)},
        "stable": {"temperature": 14.37 if since(DAY) else _air("stable", t, 14)},
        "greenhouse": {"light": min(_flat("greenhouse", t, 50 + 5 * math.sin(t / 900), 1), ceiling)},
        "silo": {"temperature": _air("silo", t, 15, 0.9 if since(DAY) else 0.05)},
        "trough": {"temperature": trough["temperature"]} if since(6 * HOUR) else trough,
    }
    if not since(12 * HOUR):
        devices["henhouse"] = {"temperature": _air("henhouse", t, 16)}
    if not since(90 * MINUTE):
        devices["dairy"] = {"temperature": _air("dairy", t, 13)}
    return devices


def _displaced(t, since):
    # Past its limit for one reading every 90 minutes, the last of them 50 minutes before the end.
    ajar = since(6 * HOUR) and (t - END) % (90 * MINUTE) == 40 * MINUTE
    return {
        "freezer": {"temperature": _flat("freezer", t, -17.7 if since(2 * HOUR) else -18.3, 0.05)},
        "well": {"depth": _flat("well", t, 0.8, 0.05) if since(HOUR) else _air("well", t, 6)},
        "cooler": {"temperature": 8.4 if ajar else _air("cooler", t, 5)},
        "incubator": {"temperature": _flat("incubator", t, 38.6 if since(HOUR) else 37.5, 0.1)},
        "boiler": {"temperature": _air("boiler", t, 55) + 20 * bool(since(8 * HOUR))},
        "main": {"pressure": _flat("main", t, 4.0 + 0.1 * bool(since(8 * HOUR)), 0.05)},
        "compost": {"temperature": round(_air("compost", t, 30) + min(since(20 * HOUR) / HOUR, 20), 2)},
        "auger": _machine("auger", t, jammed=bool(since(HOUR))),
    }


def _drifting(t, since):
    def creep(a_day, days):
        return a_day * min(since(days * DAY) / DAY, days + 5)

    def bay(name, error=0.0):
        return {"temperature": round(_air(name, t, 18) + error, 2)}

    def swinging(name, factor):
        return {"temperature": round(20 + factor * math.sin(math.tau * t / DAY) + _noise(name, t, 0.02), 2)}

    load = 6 + 2 * math.sin(t / 5000) + math.sin(t / 17000)
    flow = 10 * load - 8 * bool(since(5 * HOUR))
    return {
        "tank": {
            "ph": round(7 + 0.05 * math.sin(math.tau * t / DAY) + _noise("ph", t, 0.02) + creep(0.02, 16), 3)
        },
        "office": swinging("office", 0.5 + creep(0.25, 18)),
        "porch": swinging("porch", max(3 - creep(0.4, 18), 0.5)),
        "bay_a": bay("bay_a"),
        "bay_b": bay("bay_b"),
        "bay_c": bay("bay_c", creep(0.25, 17)),
        "vat_a": bay("vat_a"),
        "vat_b": bay("vat_b", creep(0.25, 17)),
        "pump": {
            "current": round(load + _noise("amps", t, 0.02), 2),
            "flow": round(flow + _noise("flow", t, 0.2), 1),
        },
    }


def _labelled(t, since):
    def message(name, shaking, state):
        values = {"vibration": _flat(name, t, 6 if shaking else 2, 0.3)}
        return Message("mqtt", f"farm/{name}", values, {"state": state})

    worn = bool(since(2 * HOUR)) or (t < 2 * DAY and t % DAY < 4 * HOUR)
    busy = t // HOUR % 2 == 1
    swapped = bool(since(10 * HOUR))
    return [
        message("fan", worn, "worn" if worn else "sound"),
        message("mixer", busy, "full" if busy != swapped else "empty"),
    ]


def _machine(name, t, jammed):
    jammed = jammed or 2 * DAY <= t < 2 * DAY + 12 * HOUR
    mode = "jammed" if jammed else "loaded" if t % DAY >= 12 * HOUR else "idle"
    channels = zip(("speed", "current", "pressure"), MODES[mode], (8, 0.1, 0.03), strict=True)
    return {key: _flat(f"{name}/{key}", t, level, spread) for key, level, spread in channels}


def _air(name, t, mean=20.0, spread=0.05):
    """A daily cycle and the weather, which the whole farm shares."""
    weather = 0.4 * math.sin(t / (0.7 * DAY)) + 0.3 * math.sin(t / (0.43 * DAY))
    return _flat(name, t, mean + 2 * math.sin(math.tau * t / DAY) + weather, spread)


def _flat(name, t, level, spread):
    return round(level + _noise(name, t, spread), 3)


def _noise(name, t, spread):
    bits = int.from_bytes(blake2b(f"{name} {int(t)}".encode(), digest_size=4).digest())
    return spread * NormalDist().inv_cdf((bits + 0.5) / 2**32)
