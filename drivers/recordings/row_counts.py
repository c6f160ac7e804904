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
        self.skipped_ahead = 0  # of those, how many lie beyond the latest reading
        self.first_problem = ""
        self._first_skipped = 0
        self.redated = 0
        self.first_redated = 0  # a line's number
        self.left_out: dict[str, int] = {}  # readable, but no readings; by kind

    def skip(self, line: int, problem: str) -> None:
        self.skipped += 1
        if not self.first_problem or line < self._first_skipped:
            self.first_problem, self._first_skipped = f"line {line}: {problem}", line

    def redate(self, line: int) -> None:
        self.redated += 1
        self.first_redated = min(self.first_redated or line, line)

    def leave_out(self, kind: str) -> None:
        self.left_out[kind] = self.left_out.get(kind, 0) + 1

    def check(self, ended: bool) -> None:
        if not self.rows and self.skipped >= (1 if ended else _HOPELESS_ROWS):
            raise RecordingError(f"none of the first {self.skipped} rows can be read; {self.first_problem}")
