"""How many new operating modes are announced exactly once, and how often one is announced falsely."""

import argparse
import sys
from collections import Counter
from pathlib import Path

from agent.pipeline.playback import Playback
from agent.settings.schema import Settings
from drivers.reading import Reading
from models.units import DAY

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))
from machines import Machine

START = 1_767_225_600.0


def watch(machine, days):
    """The mode that the machine was in at each announcement, and the number of alerts."""
    told, alerts = [], []

    def note(event):
        if event.fields["kind"] == "mode":
            told.append(machine.mode)
        elif event.fields["severity"] != "info" and event.fields["state"] != "cleared":
            alerts.append(event)

    readings = (Reading("machine", machine(t), START + t) for t in range(0, int(days * DAY), 60))
    Playback(Settings(), "benchmark", note).play(readings)
    return told, len(alerts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10, help="machines for each number of modes")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--days", type=int, default=30)
    options = parser.parse_args()
    print("| Modes | New mode announced once | False, a device-month | Alerts, a device-month |")
    print("|---" * 4 + "|")
    for modes in range(3, 7):
        tally = Counter()
        for seed in range(options.first_seed, options.first_seed + options.seeds):
            told, alerts = watch(Machine(10 * seed + modes, modes, options.days * DAY / 3), options.days)
            right = told.count(modes - 1)
            tally.update(once=right == 1, false=len(told) - min(right, 1), alerts=alerts)
        months = options.seeds * options.days / 30
        false, alerts = (tally[name] / months for name in ("false", "alerts"))
        print(f"| {modes} | {tally['once']} of {options.seeds} | {false:.2f} | {alerts:.2f} |")


if __name__ == "__main__":
    main()
