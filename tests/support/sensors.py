"""Signals and tables from which to tell a `Station` a story. A signal is a function of rising seconds."""

import math
import random

from simulated import HOUR, room

MINUTE = 60


def table(match, *keys):
    return "\n".join(["[[channel]]", f'match = "{match}"', *keys, ""])


def steady(level, noise=0.08, seed=7):
    """`level` is a number or a signal."""
    chance = random.Random(seed)
    return lambda t: round((level(t) if callable(level) else level) + chance.gauss(0, noise), 3)


def plus(signal, offset):
    return lambda t: signal(t) + offset


def named(channel, signal):
    return lambda t: {channel: signal(t)}


def rooms(prefix, count):
    """Healthy thermometers, by device."""
    return {f"{prefix}/room_{chr(ord('a') + n)}": room(seed=n + 10) for n in range(count)}


class Freezer:
    """A thermostat holds it from -24 to -19. With no `power` it creeps to the garage's 16 degrees."""

    def __init__(self, defrosts):
        self.power = True
        self._defrosts = defrosts
        self._inside, self._running, self._last = -21.0, False, 0.0
        self._chance = random.Random(3)

    def __call__(self, t):
        hours, self._last = (t - self._last) / HOUR, t
        if not self.power:
            self._inside = 16 - (16 - self._inside) * math.exp(-hours / 34)
        elif self._defrosts and 7 * HOUR <= t % (17 * HOUR) < 7.5 * HOUR:
            self._inside = min(self._inside + 32 * hours, -7)
        else:
            self._running = self._inside > (-24 if self._running else -19)
            self._inside += hours * (-5 - 2.5 * max(self._inside + 18, 0) if self._running else 3.2)
        return round(self._inside + self._chance.gauss(0, 0.06), 1)
