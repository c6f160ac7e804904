"""Speed and memory of the installed `driftd replay`, on generated files of many shapes. Linux only.

Each channel is healthy: a daily cycle, weather and noise, read every five minutes.
"""

import json
import math
import os
import random
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from measure import DRIFTD, machine, markdown_table

START, INTERVAL, STEPS_A_DAY = 1_767_225_600, 300, 288
USUAL = 500_000  # values in a file

Rows = Iterator[tuple[datetime, list[str]]]
Writer = Callable[[list[str], Rows], Iterator[str]]


def signals(width: int, steps: range) -> Rows:
    chance, weather = random.Random(width), [0.0] * width
    for step in steps:
        weather = [0.997 * each + chance.uniform(-0.05, 0.05) for each in weather]
        angle = math.tau * step / STEPS_A_DAY
        cells = [
            f"{20 + 2 * math.sin(angle + i) + w + chance.gauss(0, 0.05):.2f}" for i, w in enumerate(weather)
        ]
        yield datetime.fromtimestamp(START + step * INTERVAL, UTC), cells


def table(
    stamp: str = "%Y-%m-%dT%H:%M:%SZ", separator: str = ",", cell: Callable[[str], str] = str
) -> Writer:
    def write(names: list[str], rows: Rows) -> Iterator[str]:
        yield separator.join(map(cell, ["time", *names]))
        for time, cells in rows:
            when = time.strftime(stamp) if stamp else f"{time.timestamp():.0f}"
            yield separator.join(map(cell, [when, *cells]))

    return write


def labelled(names: list[str], rows: Rows) -> Iterator[str]:
    with_state = ((time, [*cells, "warm" if float(cells[0]) > 20 else "cool"]) for time, cells in rows)
    return table()([*names, "state"], with_state)


def by_device(names: list[str], rows: Rows) -> Iterator[tuple[str, str, dict[str, str]]]:
    """Five channels to a device."""
    for time, cells in rows:
        for first in range(0, len(names), 5):
            yield (
                time.isoformat(),
                f"room{first // 5}",
                dict(zip(names, cells[first : first + 5], strict=False)),
            )


def device_table(names: list[str], rows: Rows) -> Iterator[str]:
    yield ",".join(["time", "device", *names[:5]])
    for time, device, cells in by_device(names, rows):
        yield ",".join([time, device, *cells.values()])


def long_table(names: list[str], rows: Rows) -> Iterator[str]:
    yield "time,device,name,value"
    for time, device, cells in by_device(names, rows):
        yield from (f"{time},{device},{name},{cell}" for name, cell in cells.items())


def history(names: list[str], rows: Rows) -> Iterator[str]:
    """Home Assistant exports one entity after another."""
    yield "entity_id,state,last_changed"
    steps = range(sum(1 for _ in rows))
    for name in names:
        yield from (f"sensor.{name},{cell},{time.isoformat()}" for time, (cell,) in signals(1, steps))


def as_json(cells: dict[str, str], **others: str) -> str:
    return json.dumps(others | {name: float(cell) for name, cell in cells.items()})


def json_lines(names: list[str], rows: Rows) -> Iterator[str]:
    return (as_json(cells, time=time) for time, _, cells in by_device(names, rows))


def broker_capture(names: list[str], rows: Rows) -> Iterator[str]:
    for time, device, cells in by_device(names, rows):
        yield json.dumps({"tst": time, "topic": f"home/{device}", "payload": as_json(cells)})


def value_capture(names: list[str], rows: Rows) -> Iterator[str]:
    for time, device, cells in by_device(names, rows):
        yield from (f"{time} home/{device}/{name} {cell}" for name, cell in cells.items())


def serial_capture(names: list[str], rows: Rows) -> Iterator[str]:
    for time, device, cells in by_device(names, rows):
        yield json.dumps({"tst": time, "serial": device, "data": ",".join(cells.values()) + "\r\n"})


def unsorted(names: list[str], rows: Rows) -> Iterator[str]:
    """Shuffled within each thousand rows."""
    lines, chance = table()(names, rows), random.Random(0)
    yield next(lines)
    while block := [line for _, line in zip(range(1000), lines, strict=False)]:
        yield from chance.sample(block, len(block))


class Shape(NamedTuple):
    title: str
    write: Writer = table()
    channels: int = 5
    values: int = USUAL
    options: tuple[str, ...] = ()
    newest_first: bool = False
    stride: int = 1  # intervals between rows


SHAPES = (
    Shape("5 columns, ISO times"),
    Shape("The same, ten times as long", values=10 * USUAL),
    Shape("The same, 100 rows", values=500),
    Shape("1 column", channels=1),
    Shape("1 column, hourly", channels=1, values=USUAL // 5, stride=12),
    Shape("5 columns, hourly", stride=12),
    Shape("50 columns", channels=50),
    Shape("400 columns", channels=400),
    Shape("Epoch times", table("")),
    Shape("1 column, `03/14/2026 08:30 AM`", table("%m/%d/%Y %I:%M %p"), 1),
    Shape("`14 Mar 2026 08:30:00`", table("%d %b %Y %H:%M:%S")),
    Shape("Semicolons, decimal commas", table("%d/%m/%Y %H:%M", ";", lambda cell: cell.replace(".", ","))),
    Shape("Every cell quoted", table(cell='"{}"'.format)),
    Shape("Aligned with spaces", table(separator=" ", cell="{:>8}".format)),
    Shape("Newest first", newest_first=True),
    Shape("Unsorted", unsorted),
    Shape("100 devices", device_table, 500),
    Shape("A value a row: device, name, value", long_table, 50),
    Shape("Home Assistant's history", history, 20),
    Shape("JSON Lines", json_lines),
    Shape("Capture of a broker", broker_capture, 100),
    Shape("Capture of a serial port", serial_capture),
    Shape("With `--report`", options=("--report", "report.html")),
    Shape("With `--label`", labelled, options=("--label", "state")),
    Shape("1 column, with `--label`", labelled, 1, options=("--label", "state")),
    Shape("Capture, a value a message", value_capture, 100),
)


def write_file(shape: Shape, path: Path) -> None:
    names = [f"sensor{index}" for index in range(shape.channels)]
    steps = range(0, shape.stride * shape.values // shape.channels, shape.stride)[
        :: -1 if shape.newest_first else 1
    ]
    with path.open("w") as file:
        file.writelines(line + "\n" for line in shape.write(names, signals(shape.channels, steps)))


def measure(shape: Shape, path: Path) -> list[str]:
    command = [DRIFTD, "replay", path, "--json", *shape.options]
    output = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=path.parent, text=True, **output) as child:
        notes = child.stderr.read()
        _, status, usage = os.wait4(child.pid, 0)
    # A file that was read only in part would look fast.
    if status or f" {shape.channels} channel" not in notes or re.search(" rows? ", notes):
        raise SystemExit(f"{shape.title}: {notes}")
    spent = usage.ru_utime + usage.ru_stime
    rate = round(shape.values / spent, -3)
    return [shape.title, f"{shape.values:,}", f"{spent:.2f}", f"{rate:,.0f}", f"{usage.ru_maxrss / 1024:.1f}"]


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for shape in SHAPES:
            write_file(shape, Path(folder, "recording"))
            rows.append(measure(shape, Path(folder, "recording")))
    print(f"{subprocess.check_output([DRIFTD, '--version'], text=True).strip()}; {machine()}\n")
    print(markdown_table(["File", "Values", "CPU s", "Values a CPU second", "Peak MiB"], rows))


if __name__ == "__main__":
    main()
