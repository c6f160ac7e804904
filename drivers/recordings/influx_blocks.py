"""InfluxDB 1's shell names each series in lines above its rows. Here they become a column."""

from collections.abc import Iterator

from drivers.recordings.recognition.names import values_in


def has_blocks(first: list[str]) -> bool:
    return first[0].startswith("name: ") and any(line.startswith("time ") for line in first[1:3])


def with_series(lines: Iterator[str]) -> Iterator[str]:
    series = ""
    for line in lines:
        if line.startswith(("name: ", "tags: ")):
            part = values_in(line[6:].replace(", ", ",")).replace(" ", "_")
            series, line = part if line[0] == "n" else f"{series}/{part}", ""
        yield f"{'series' if line.startswith('time ') else series}  {line}" if line.strip("- ") else ""
