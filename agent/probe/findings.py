"""What a probe found, for a person to read and as a configuration."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from agent.base.terminal import print_table
from agent.base.text import counted, printable
from agent.settings.writing import toml_line
from models.units import duration, number


def configuration(mqtt: Mapping[str, object], source: Mapping[str, object]) -> str:
    return f"# Events go to this broker.\n[mqtt]\n{_toml(mqtt)}\n[[source]]\n{_toml(source)}"


def _toml(keys: Mapping[str, object]) -> str:
    return "".join(f"{toml_line(key, value)}\n" for key, value in keys.items())


def print_summary(summary: dict[str, Any]) -> None:
    for device in summary["devices"]:
        count, interval = device["readings"], device["interval"]
        rate = f", about every {duration(interval)}" if interval else ""
        print(f"{printable(device['device'])}: {counted(count, 'reading')}{rate}")
        rows = [(name, "invalid" if x is None else number(x)) for name, x in device["values"].items()]
        print_table(rows + [(name, f"{word} (text)") for name, word in device["texts"].items()], "  ")
        print()
    if summary["availability"]:
        print(f"Availability topics: {len(summary['availability'])}\n")
    if summary["skipped"]:
        print("Skipped:")
        print_table([(x["count"], x["reason"], ", ".join(x["examples"])) for x in summary["skipped"]], "  ")
        print()
