"""Tells from its first lines what kind of file a recording is."""

import re

from drivers.recordings.errors import RecordingError

ARRIVAL = re.compile(r"\d{4}-\d\d-\d\dT[\d:.Z+-]+|\d{10}(?:\.\d+)?")  # as mosquitto_sub writes it
_STAMP = f"(?:(?:{ARRIVAL.pattern}) )"
_SIGNS_OF_CAPTURE = re.compile(
    rf'{_STAMP}[^\s\d,;.+-][^\s,;]* |{_STAMP}?(?:[^\s,;"{{]*[a-zA-Z][^\s,;"]*/[^\t,;"]* \S|[^\s,;"{{]+ \{{)'
    r'|\{(?=.*"topic" *:)(?=.*"payload(len)?" *:)|\{(?=.*"tst" *:)(?=.*"serial" *:)'
)


def check_readable(sample: list[str], name: str) -> None:
    if not any(map(str.strip, sample)):
        raise RecordingError(f"{name} is empty")
    if "\0" in sample[0]:
        raise RecordingError("the first line is not a CSV header: save the file as CSV in UTF-8")
    if sample[0].strip() in ("[", "{") or sample[0].startswith("[{"):
        raise RecordingError("this is one JSON document; give one object a line, as `jq -c '.[]'` writes")


def is_capture(sample: list[str]) -> bool:
    lines = [line[:2000] for line in sample if line.strip()]
    return 2 * sum(_SIGNS_OF_CAPTURE.match(line) is not None for line in lines) > len(lines)


def is_json_lines(sample: list[str]) -> bool:
    return 2 * sum(line.lstrip().startswith("{") for line in sample) > sum(map(bool, sample))
