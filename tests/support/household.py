"""Healthy signals from a home, an office and a weather station.

Each takes a seed and returns a function of seconds that only rise, as `Run.play` wants. None is no reading.
"""

import math
import random
from functools import cache

from simulated import DAY, HOUR, room

MINUTE, WEEK = 60, 7 * DAY


def hour_of(t):
    return t % DAY / HOUR


def rounded(signal, step):
    return lambda t: round(round(signal(t) / step) * step, 9)


def wander(seed, memory):
    """Noise with a deviation of 1 that forgets itself over `memory` seconds."""
    chance, value, last = random.Random(f"wander {seed} {memory}"), 0.0, 0.0

    def at(t):
        nonlocal value, last
        kept = math.exp(-(t - last) / memory)
        value, last = kept * value + chance.gauss(0, math.sqrt(1 - kept * kept)), t
        return value

    return at


def lagging(target, rise, fall):
    """Follows `target`, with one time constant on the way up and another on the way down."""
    value, last = None, 0.0

    def at(t):
        nonlocal value, last
        goal = target(t)
        value = goal if value is None else value
        value, last = goal + (value - goal) * math.exp(-(t - last) / (rise if goal > value else fall)), t
        return value

    return at


def habit(seed, hours, minutes, likelihood=1.0, slack=0.5):
    """Whether something is going on that starts near each of `hours` and lasts about `minutes`."""

    @cache
    def spells(day):
        chance = random.Random(f"habit {seed} {day}")
        starts = [day * DAY + chance.gauss(h, slack) * HOUR for h in hours if chance.random() < likelihood]
        return [
            (start, start + minutes * MINUTE + chance.uniform(0, 0.2) * minutes * MINUTE) for start in starts
        ]

    return lambda t: any(a <= t < b for day in (0, 1) for a, b in spells(int(t // DAY) - day))


def on_change(signal, threshold=0.0, heartbeat=math.inf):
    """Reports only a change of more than `threshold`, or after `heartbeat` seconds without one."""
    sent, when = math.inf, 0.0

    def at(t):
        nonlocal sent, when
        value = signal(t)
        if abs(value - sent) <= threshold and t - when < heartbeat:
            return None
        sent, when = value, t
        return value

    return at


# Appliances, in watts.


def kettle(seed):
    chance, boiling = random.Random(seed), habit(seed, (7, 10.5, 16, 20), 4, 0.8)
    return lambda t: round(chance.gauss(2150, 30)) if boiling(t) else 0


def fridge_power(seed):
    chance, running, started, until = random.Random(seed), False, 0.0, 0.0

    def at(t):
        nonlocal running, started, until
        if t >= until:
            running, started = not running, t
            until = t + MINUTE * (chance.uniform(14, 22) if running else chance.uniform(30, 50))
        return round(chance.gauss(78, 1) + 25 * math.exp((started - t) / 200), 1) if running else 1.2

    return at


def washing_machine(seed):
    """Used on the third and sixth day of each week: it heats, tumbles, then spins."""
    chance = random.Random(seed)

    def at(t):
        day = int(t // DAY)
        minute = (hour_of(t) - random.Random(f"{seed} {day}").uniform(8, 19)) * 60
        if day % 7 not in (2, 5) or not 0 <= minute < 110:
            return 0
        return round(
            chance.gauss(2000, 40) if minute < 20 else chance.uniform(20, 200 if minute < 95 else 500)
        )

    return at


def television(seed):
    chance, watching = random.Random(seed), habit(seed, (19.5,), 150, 0.7, slack=1)
    return lambda t: round(chance.gauss(95, 12), 1) if watching(t) else 0.4


def house_power(seed):
    parts = [kettle(seed), fridge_power(seed), washing_machine(seed), television(seed)]
    standby = wander(seed, HOUR)
    return lambda t: round(120 + 15 * standby(t) + sum(part(t) for part in parts))


def office_power(seed):
    load, people = wander(seed, HOUR), office_hours(seed)
    return lambda t: round((3200 if people(t) else 600) * (1 + 0.06 * load(t)))


# Counters.


def energy(power, start=1234.0, drop=lambda total, before, t: total):
    """A meter's kWh. `drop` gives what is left of the total after the time from `before` to `t`."""
    total, last = start, 0.0

    def at(t):
        nonlocal total, last
        total, last = drop(total, last, t) + power(t) * (t - last) / HOUR / 1000, t
        return round(total, 3)

    return at


def passes(before, t, *days):
    return any(before < day * DAY <= t for day in days)


def energy_total(seed):
    return energy(house_power(seed))


def energy_reset_by_reboots(seed):
    return energy(house_power(seed), drop=lambda kwh, before, t: 0 if passes(before, t, 11.4, 20.7) else kwh)


def energy_rolled_back(seed):
    return energy(house_power(seed), drop=lambda kwh, before, t: kwh - 3.2 * passes(before, t, 9.6, 22.1))


def energy_today(seed):
    return energy(house_power(seed), 0.0, lambda kwh, before, t: kwh if before // DAY == t // DAY else 0)


def washing_machine_energy(seed):
    return energy(washing_machine(seed), 87.0)


def uptime(seed):
    chance = random.Random(seed)
    boots = [-40 * DAY, chance.uniform(9, 14) * DAY, chance.uniform(18, 25) * DAY]
    return lambda t: round(t - max(boot for boot in boots if boot <= t))


def packet_number(seed):
    """A byte that wraps, and skips when a packet is lost."""
    chance, count = random.Random(seed), 0

    def at(t):
        nonlocal count
        count += 1 + (chance.random() < 0.05)
        return count % 256

    return at


# Things that hardly change.


def lamp_switch(seed):
    """On most evenings, apart from a week away."""
    lit = habit(seed, (6.8, 18.5), 120, 0.85)
    return lambda t: int(lit(t) and not 15 * DAY < t < 22 * DAY)


def scheduled_setpoint(seed):
    morning, evening = habit(seed, (6,), 150, slack=0), habit(seed, (17,), 300, slack=0)
    return lambda t: 21 if morning(t) or evening(t) else 16


def manual_setpoint(seed):
    chance = random.Random(seed)
    changes = [(chance.uniform(day, day + 3) * DAY, to) for day, to in ((1, 21), (10, 20.5), (21, 22))]
    return lambda t: next((to for when, to in reversed(changes) if when <= t), 20)


def battery_percent(seed):
    days_a_step = random.Random(seed).uniform(2, 4)
    return lambda t: 100 - int(t / DAY / days_a_step)


def battery_volts(seed):
    warmth = room(seed)
    return rounded(lambda t: 3.02 - 0.0006 * t / DAY + 0.002 * (warmth(t) - 20), 0.01)


def door_contact(seed):
    """Reports only when it moves, and nobody is home for two weeks."""
    opened = habit(seed, (7.5, 8.2, 13, 17.5, 19, 22), 6, 0.8)
    return on_change(lambda t: int(opened(t) and not 10 * DAY < t < 24 * DAY))


def sleepy_thermometer(seed):
    """Wakes about hourly, and one report in eight is lost."""
    chance, temperature, due = random.Random(seed), rounded(room(seed), 0.01), 0.0

    def at(t):
        nonlocal due
        if t < due:
            return None
        due = t + chance.uniform(50, 70) * MINUTE
        return temperature(t) if chance.random() > 1 / 8 else None

    return at


# Rooms and plant.


def boiler_flow(seed):
    """Heats to the high eighties in half degrees, so it often reads exactly 85."""
    firing, load = habit(seed, (6, 12, 18), 120), wander(seed, HOUR)
    return rounded(lagging(lambda t: 86 + 1.5 * load(t) if firing(t) else 30, 12 * MINUTE, HOUR), 0.5)


def shower_humidity(seed):
    showering, air = habit(seed, (7, 21.5), 12, 0.7), room(seed, 50, 3, 0.3)
    steam = lagging(lambda t: 42 * showering(t), 4 * MINUTE, 40 * MINUTE)
    return rounded(lambda t: min(air(t) + steam(t), 99), 0.1)


def fridge_temperature(seed):
    chance, power, opened = random.Random(seed), fridge_power(seed), habit(seed, (7, 12.5, 19), 3, 0.9)
    air = lagging(lambda t: (0 if power(t) > 10 else 6.5) + 8 * opened(t), 25 * MINUTE, 25 * MINUTE)
    return rounded(lambda t: air(t) + chance.gauss(0, 0.03), 0.0625)


def heated_room(seed, also=lambda t: False):
    """Heating on a timer, morning and evening, and whenever `also` says."""
    chance, weather = random.Random(seed), wander(seed, DAY)
    air = lagging(lambda t: 21 if 6 <= hour_of(t) < 9 or 17 <= hour_of(t) < 22 or also(t) else 16, 1800, 7200)
    return rounded(lambda t: air(t) + 0.2 * weather(t) + chance.gauss(0, 0.04), 0.01)


def grow_lights(seed, failed=lambda t: False):
    """Lux under lamps that are on from 6 to 20, with a little stray light."""
    chance = random.Random(seed)
    return lambda t: round(
        chance.gauss(9000, 60) if 6 <= hour_of(t) < 20 and not failed(t) else chance.gauss(30, 3)
    )


def office_hours(seed):
    working = habit(seed, (8.3,), 8 * 60, slack=0.3)
    return lambda t: t // DAY % 7 not in (2, 3) and working(t)  # the simulation starts on a Thursday


def office_co2(seed):
    chance, people, crowd = random.Random(seed), office_hours(seed), wander(seed, 3 * HOUR)
    air = lagging(lambda t: 950 + 120 * crowd(t) if people(t) else 420, HOUR, 2 * HOUR)
    return lambda t: round(air(t) + chance.gauss(0, 6))


# Weather.


def sunshine(seed):
    """The share of full sun: none at night, with dull days and passing clouds."""
    fronts, clouds = wander(seed, DAY), wander(seed, 15 * MINUTE)

    def at(t):
        clear = 0.15 + 0.85 / (1 + math.exp(-1.5 * fronts(t) - 1.5 * clouds(t)))
        daylight = 10 + t / DAY / 20  # hours, growing by three minutes a day
        return clear * max(0.0, math.cos(math.pi * min(abs(hour_of(t) - 12) / daylight, 1)))

    return at


def daylight(seed):
    sun = sunshine(seed)
    return lambda t: round(40_000 * sun(t))


def solar_power(seed):
    """The inverter's limit flattens the brightest noons."""
    sun = sunshine(seed)
    return lambda t: min(round(4200 * sun(t)), 3600)


def wind_direction(seed):
    chance, veer = random.Random(seed), wander(seed, 12 * HOUR)
    return lambda t: round(345 + 35 * veer(t) + chance.gauss(0, 10)) % 360


def wind_speed(seed):
    chance, strength = random.Random(seed), wander(seed, 8 * HOUR)
    return lambda t: round(max(0.0, 3 + 1.8 * strength(t)) * chance.lognormvariate(0, 0.25), 1)


def foggy_humidity(seed):
    """Rests at 100 for some hours on damp nights."""
    chance, damp = random.Random(seed), wander(seed, DAY)

    def at(t):
        night = math.cos(2 * math.pi * (hour_of(t) - 4) / 24)
        return min(100, round(82 + 17 * night + 5 * damp(t) + chance.gauss(0, 0.5), 1))

    return at


def rain(seed):
    """Millimetres since the last reading, in tips of a bucket. The third week is dry."""
    chance, wet = random.Random(seed), habit(seed, (3, 15), 150, 0.3, slack=3)
    return lambda t: round(0.2 * int(chance.expovariate(0.8)), 1) if wet(t) and t // WEEK != 2 else 0


def rain_total(seed):
    fallen, total = rain(seed), 312.4

    def at(t):
        nonlocal total
        total += fallen(t)
        return round(total, 1)

    return at


def air_pressure(seed):
    chance, systems = random.Random(seed), lagging(wander(seed, 3 * DAY), 6 * HOUR, 6 * HOUR)
    return rounded(lambda t: 1013 + 9 * systems(t) + chance.gauss(0, 0.04), 0.1)


# Textbook noise.


def white_noise(seed):
    chance = random.Random(seed)
    return lambda t: chance.gauss(5, 1)


def random_walk(seed):
    chance, value = random.Random(seed), 100.0

    def at(t):
        nonlocal value
        value += chance.gauss(0, 0.1)
        return value

    return at
