"""Simulated machines that move between operating modes, one of which turns up late."""

import itertools
import math
import random

CHANNELS = {"current": (2.0, 4.0), "speed": (600.0, 400.0), "pressure": (1.0, 1.5), "vibration": (0.2, 0.3)}


class Machine:
    """Each mode puts every channel at one of three levels. The last is first seen at `new_from` seconds, and
    uses only levels that the others do. There are ramps, outliers, a slow wander and an ambient temperature.
    """

    def __init__(self, seed, modes, new_from, every=60):
        self.chance = chance = random.Random(seed)
        self.levels = chance.sample(list(itertools.product(range(3), repeat=len(CHANNELS))), modes - 1)
        mixed = [new for new in itertools.product(*zip(*self.levels, strict=True)) if new not in self.levels]
        self.levels.append(
            chance.choice(mixed) if mixed else tuple((level + 1) % 3 for level in self.levels[0])
        )
        self.noise = [chance.uniform(0.02, 0.08) for _ in range(modes)]
        self.new_from, self.every = new_from, every
        self.first_seen = None
        self.allowed = lambda mode, t: True
        self.mode, self.before, self.began, self.ends, self.ramp, self.visits = 0, 0, 0, 0, 1, 0

    def _next_mode(self, t):
        new = len(self.levels) - 1
        if t >= self.new_from and self.first_seen is None:
            self.first_seen = t
            return new
        self.visits += 1
        if self.visits <= new:
            return self.visits - 1
        return self.chance.choice([m for m in range(new + (t >= self.new_from)) if self.allowed(m, t)])

    def __call__(self, t):
        chance = self.chance
        if t >= self.ends:
            self.before, self.mode = self.mode, self._next_mode(t)
            self.began, self.ramp = t, chance.randint(1, 8) * self.every
            self.ends = t + chance.randint(70, 180) * self.every
        done = min(1, (t - self.began + self.every) / self.ramp)
        values = {}
        for axis, (name, (lowest, step)) in enumerate(CHANNELS.items()):
            level = done * self.levels[self.mode][axis] + (1 - done) * self.levels[self.before][axis]
            level += 0.08 * math.sin(t / 86400 / 3 + axis) + chance.gauss(0, self.noise[self.mode])
            level += chance.uniform(-1, 1) if chance.random() < 0.001 else 0
            values[name] = lowest + step * level
        return values | {
            "ambient": 20 + 4 * math.sin(t / 86400 * 2 * math.pi) + t / 86400 / 5 + chance.gauss(0, 0.05)
        }
