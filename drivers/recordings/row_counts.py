# driftd: compile
"""What became of a recording's rows."""

from typing import Final, final

from drivers.recordings.errors import RecordingError

_HOPELESS_ROWS: Final = 1000


@final
class RowCounts:
    def __init__(self) -> None:
        self.rows = 0
        self.skipped = 0
        self.first_problem = ""
        self.left_out: dict[str, int] = {}  # readable, but no readings; by kind

    def skip(self, line: int, problem: str) -> None:
        self.skipped += 1
        self.first_problem = self.first_problem or f"line {line}: {problem}"

    def leave_out(self, kind: str) -> None:
        self.left_out[kind] = self.left_out.get(kind, 0) + 1

    def check(self, ended: bool) -> None:
        if not self.rows and self.skipped >= (1 if ended else _HOPELESS_ROWS):
            raise RecordingError(f"none of the first {self.skipped} rows can be read; {self.first_problem}")
