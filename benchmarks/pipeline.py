"""CPU time a value, memory a channel and the longest pause in the installed pipeline.

The signals are healthy: a daily cycle, weather and noise, five channels a device, every five minutes.
"""

import argparse
import math
import random
import time
from collections.abc import Iterator
from itertools import count
from timeit import repeat

from labelled import GENERATED, generated
from measure import machine, markdown_table

from agent.pipeline.playback import Playback
from agent.settings.schema import Settings
from agent.settings.tables import fill
from drivers.reading import Reading
from models import codec
from models.size import size_of

START, INTERVAL, STEPS_A_DAY = 1_767_225_600, 300, 288
NAMES = ("temperature", "humidity", "pressure", "co2", "voltage")
LEARNERS = ("vfdt", "adwin-bagging", "auto")


def device_values(seed: int) -> Iterator[list[float]]:
    chance, weather = random.Random(seed), [0.0] * len(NAMES)
    for step in count():
        weather = [0.997 * each + chance.gauss(0, 0.03) for each in weather]
        angle = 2 * math.pi * step / STEPS_A_DAY
        yield [
            round(20 + 2 * math.sin(angle + i) + w + chance.gauss(0, 0.05), 2) for i, w in enumerate(weather)
        ]


def new_playback(*learners: dict[str, str]) -> Playback:
    settings = fill(Settings, {"agent": {"memory": "1024 MiB"}, "learner": list(learners)})
    return Playback(settings, "benchmark", lambda event: None)


def in_process(devices: int, warm_days: int, timed_days: int) -> list[list[str]]:
    playback = new_playback()
    signals = {f"room{seed}": device_values(seed) for seed in range(devices)}
    spent = 0.0
    for step in range((warm_days + timed_days) * STEPS_A_DAY):
        now = float(START + step * INTERVAL)
        readings = [
            Reading(name, dict(zip(NAMES, next(each), strict=True)), now) for name, each in signals.items()
        ]
        before = time.process_time()
        playback.play(readings)
        if step >= warm_days * STEPS_A_DAY:
            spent += time.process_time() - before
    watched = playback.pipeline.devices.values()
    channels = sum(len(device.channels) for device in watched)
    if channels != devices * len(NAMES):
        raise SystemExit(f"only {channels} channels were watched")
    return [
        [
            f"Pipeline, {channels} channels: CPU µs a value",
            f"{1e6 * spent / (channels * timed_days * STEPS_A_DAY):.2f}",
        ],
        ["Bytes a channel, with its share of the device", f"{sum(map(size_of, watched)) / channels:,.0f}"],
        ["The same in a checkpoint", f"{sum(len(codec.dump(each)) for each in watched) / channels:,.0f}"],
    ]


def longest_pause(devices: int, days: int) -> list[str]:
    """The longest timed work over days of hourly readings, then two more with two in five devices silent."""
    pipeline = new_playback().pipeline
    source, signals = pipeline.add_source("benchmark"), [device_values(seed) for seed in range(devices)]
    pipeline.clock.start(START)
    longest = 0.0
    for hour in range((days + 2) * 24):
        while pipeline.due < 3600 * hour:
            pipeline.clock.set(pipeline.due, START + pipeline.due)
            before = time.process_time()
            pipeline.tick()
            longest = max(longest, time.process_time() - before)
        pipeline.clock.set(3600.0 * hour, START + 3600.0 * hour)
        for number, each in enumerate(signals):
            if hour < days * 24 or number % 5 >= 2:
                pipeline.feed(Reading(f"room{number}", dict(zip(NAMES, next(each), strict=True))), source)
    name = f"{devices * len(NAMES):,} channels: longest pause for a day's end or for silence, CPU ms"
    return [name, f"{1e3 * longest:.3g}"]


def learners_share(rows: int) -> list[list[str]]:
    """What a learner adds to a reading of the narrow stream, in the best of five runs."""
    (*names, _), *table = generated(*GENERATED["narrow"], rows)
    readings = [
        Reading(
            "machine", dict(zip(names, map(float, cells), strict=True)), float(START + n), {"label": label}
        )
        for n, (*cells, label) in enumerate(table)
    ]

    def seconds(*learners: dict[str, str]) -> float:
        return min(repeat(lambda: new_playback(*learners).play(readings), timer=time.process_time, number=1))

    alone, lines = seconds(), []
    for method in LEARNERS:
        added = seconds({"device": "machine", "label": "label", "method": method}) - alone
        lines.append(
            [f"CPU µs that `{method}` adds to a reading of {len(names)} values", f"{1e6 * added / rows:.2f}"]
        )
    return lines


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("expected 1 or more")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--devices", type=positive, default=100, help="of five channels each")
    parser.add_argument("--warm-days", type=positive, default=15, help="fed before the timing starts")
    parser.add_argument("--timed-days", type=positive, default=5, help="fed while timing")
    options = parser.parse_args()
    build = "compiled" if hasattr(Playback, "__mypyc_attrs__") else "interpreted"
    pipeline_rows = in_process(options.devices, options.warm_days, options.timed_days)
    pipeline_rows.append(longest_pause(10 * options.devices, options.warm_days + options.timed_days))
    pipeline_rows += learners_share(200 * options.devices)
    print(f"{build}; {machine()}\n\n{markdown_table(['Measure', 'Result'], pipeline_rows)}")


if __name__ == "__main__":
    main()
