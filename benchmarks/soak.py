"""A simulated year with device churn, through the real pipeline and a real state file.

Reports, for each quarter, memory, CPU, what was written, the longest hold-up by a checkpoint, and whether a
step on a healthy channel is still found.
"""

import argparse
import math
import os
import random
import tempfile
import time
from pathlib import Path

from measure import markdown_table, memory_mib

from agent.settings.schema import Settings
from agent.state.restoring import restore
from agent.state.store import Store
from drivers.reading import Reading

HOUR, DAY, START = 3600, 86400, 1_767_225_600.0
FIELDS = {"temperature": (20, 2), "humidity": (55, -6), "pressure": (101_300, 80), "voltage": (3, 0.01)}


def bytes_written():
    counts = dict(line.split(":") for line in Path("/proc/self/io").read_text().splitlines())
    return int(counts["wchar"])


class Site:
    """Devices with a daily cycle and weather. One is replaced every week, and strangers pass all the time."""

    def __init__(self, devices):
        self.chance = random.Random(1)
        self.names = [f"sensors/{index}" for index in range(devices)]
        self.weather = 0.0
        self.stepped = None

    def readings(self, t, every):
        chance = self.chance
        if t % (7 * DAY) == 0:
            self.names[chance.randrange(4, len(self.names))] = f"sensors/new-{t}"
        self.weather += chance.gauss(0, 0.3 * math.sqrt(every / DAY)) - self.weather * every / DAY
        swing = math.sin(2 * math.pi * t / DAY) + self.weather
        yield Reading(f"strangers/{t}", {"pressure": 2.3})
        for name in self.names:
            level = swing + 10 * (name == self.stepped)
            yield Reading(
                name,
                {k: mean + size * (level + 0.05 * chance.random()) for k, (mean, size) in FIELDS.items()},
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--channels", type=int, default=500)
    parser.add_argument("--days", type=int, default=364)
    parser.add_argument("--every", type=int, default=900, help="seconds between a device's readings")
    options = parser.parse_args()
    site, quarter = Site(options.channels // len(FIELDS)), options.days // 4
    rows = []
    with tempfile.TemporaryDirectory(dir=".") as folder:
        journal = restore(Store(Path(folder)), Settings(), START, lambda: None)
        pipeline = journal.pipeline
        source = pipeline.add_source("site")
        for turn in range(4):
            cpu = values = hold_up = 0
            end = (turn + 1) * quarter * DAY
            for t in range(turn * quarter * DAY, end, options.every):
                site.stepped = site.names[turn] if t > end - DAY else None
                readings = list(site.readings(t, options.every))
                began = time.thread_time()
                pipeline.skip_to(float(t), START + t)
                for reading in readings:
                    pipeline.feed(reading, source)
                cpu, values = cpu + time.thread_time() - began, values + len(FIELDS) * len(site.names)
                # Saving all year would take hours, so each quarter saves the six hours before its step.
                if t == end - DAY - 6 * HOUR:
                    pipeline.incidents.events.clear()
                    journal.flush(t)
                    written = bytes_written()
                if end - DAY - 6 * HOUR <= t < end - DAY:
                    hold_up = max(hold_up, save(journal, t, options.every))
                elif t == end - DAY:
                    written = 4 * (bytes_written() - written)
                else:
                    pipeline.incidents.events.clear()
            found = any(each.kind == "shift" for each in pipeline.incidents.of(site.stepped))
            sizes = (memory_mib(os.getpid()), pipeline.registry.used / 2**20)
            costs = [f"{1e6 * cpu / values:.2f}", f"{written / 1e6:.0f}", f"{1000 * hold_up:.0f}"]
            rows.append([str(end // DAY), *(f"{mib:.1f}" for mib in sizes), *costs, "yes" if found else "NO"])
        journal.close()
    header = ["Days", "Resident MiB", "Budget used, MiB", "CPU µs a value", "MB written a day"]
    print(markdown_table([*header, "Longest hold-up, ms", "Step found"], rows))


def save(journal, start, seconds):
    """Run the journal as the daemon's loop would until the next readings. Returns its longest turn."""
    longest, t = 0.0, float(start)
    while t < start + seconds:
        journal.pipeline.clock.set(t, START + t)
        began = time.thread_time()
        journal.service(t, lambda: None)
        longest = max(longest, time.thread_time() - began)
        patience = journal.patience(t)
        if math.isinf(patience):  # a commit is under way
            time.sleep(0.001)
        else:
            t += max(patience, 0.01)
    return longest


if __name__ == "__main__":
    main()
