"""A file of any kind that driftd knows, as a stream of readings."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import chain
from typing import TYPE_CHECKING

from drivers.reading import Reading
from drivers.recordings import kinds
from drivers.recordings.errors import RecordingError
from drivers.recordings.hints import Hints, Sources
from drivers.recordings.lines import Lines, sample_of
from drivers.recordings.row_counts import RowCounts
from drivers.recordings.sheet import Sheet
from drivers.recordings.spool import Spool
from drivers.recordings.table import Table

if TYPE_CHECKING:
    from drivers.recordings.capture import Capture

__all__ = ["Recording", "RecordingError"]


class Recording:
    """Opens `path`, or standard input for `-`. Iterate once, inside a `with` block.

    Captured messages whose topic starts with one of `own_topics` are left out.
    """

    def __init__(
        self,
        path: str,
        hints: Hints | None = None,
        own_topics: tuple[str, ...] = (),
        sources: Sources | None = None,
    ) -> None:
        self.counts = RowCounts()
        self.capture: Capture | None = None
        self.sheet: Sheet | None = None
        self._hints = hints = hints or Hints()
        self._sources = sources or Sources()
        with ExitStack() as files:
            self._lines = files.enter_context(closing(Lines(path)))
            sample = sample_of(self._lines.ahead())
            kinds.check_readable(sample, self._lines.name)
            if kinds.is_capture(sample):
                self.capture = self._capture(own_topics)
                self._readings = self.capture.readings(self._lines.read())
            else:
                self.sheet = Sheet(self._lines, kinds.is_json_lines(sample), hints)
                self._readings = self.sheet.readings(self.counts, files.enter_context(closing(Spool())))
            self._files = files.pop_all()

    def __enter__(self) -> Recording:
        return self

    def __exit__(self, *_: object) -> None:
        self._files.close()

    def __iter__(self) -> Iterator[Reading]:
        return chain(self._readings, self._end())

    def progress(self) -> float | None:
        """The share of the file's bytes read so far; None for a pipe."""
        return self._lines.progress()

    def notes(self) -> Iterator[str]:
        """What did not become values, and what was not taken as written."""
        counts = self.counts
        if counts.skipped:
            yield f"{_rows(counts.skipped)} could not be read, the first at {counts.first_problem}."
        if counts.redated:
            yield (
                f"{_rows(counts.redated)} seemed to have a mistyped date, the first at line "
                f"{counts.first_redated}. Each was checked at the time that the rows around it suggest."
            )
        for kind, count in self.counts.left_out.items():
            yield f"Left out {kind}: {count:,}."
        if self.sheet and isinstance(self.sheet.table, Table) and not self._hints.label:
            columns = self.sheet.table.columns
            if names := [each.name for each in columns if each.words and not each.numbers + each.switches]:
                yield f"Not watched, since they hold text and no numbers: {listed(names)}."
        if self.capture and self.capture.arrival is None:
            yield "The capture has no times, so rhythms mean little; record with -F '%I %t %p'."
        known = self._sources.ports
        if self.capture and known and (names := [name for name in self.capture.ports if name not in known]):
            yield f"Decoded with the defaults, since no [[source]] has their name: {listed(names)}."

    def _end(self) -> Iterator[Reading]:
        self.counts.check(True)
        yield from ()

    def _capture(self, own_topics: tuple[str, ...]) -> Capture:
        from drivers.recordings.capture import Capture  # a table needs none of the decoders

        for name, value in self._hints._asdict().items():
            if value is not None and name != "columns":
                raise RecordingError(f"--{name.replace('_', '-')} is for tables, and this is a capture")
        return Capture(self.counts, own_topics, self._sources, self._hints.columns)


def listed(names: list[str], most: int = 10) -> str:
    shown = ", ".join(f'"{name}"' if "," in name else name for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"
