"""The file that `replay --predictions` writes, and how an earlier one is known.

It is a class or nothing on each line, with no room for a signature. So a checksum is kept beside it, in an
extended attribute. A file without one must be something that this very recording could have given.
"""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, TextIO

from agent.base.output_file import Kind, check_replaceable, writing
from agent.pipeline.pipeline import Pipeline
from drivers.reading import Reading
from drivers.recordings.lines import MAX_ROW_LENGTH
from drivers.recordings.recording import Recording
from drivers.recordings.table import DEVICE
from models.learners.schema import MOST_CLASSES

_NAME = "earlier predictions for this recording"
_ATTRIBUTE = "user.driftd.predictions"
_BLOCK_BYTES = 65536


class Predictions:
    def __init__(self, path: str, label: str) -> None:
        self._path, self._label = path, label
        self._lines = 0
        self._unseen: dict[str, int] = {}  # the classes in the file to be replaced, and each one's first line
        self._taught: dict[str, int] = {}  # for each of those, the first line that could predict it
        check_replaceable(path, Kind(_NAME, self._may_be_earlier))

    @contextmanager
    def written(self, recording: Recording, pipeline: Pipeline) -> Iterator[Iterator[Reading]]:
        """Gives the readings for the pipeline, and writes a line for each once the pipeline has had it."""
        with writing(self._path, Kind(_NAME, self._is_earlier)) as out:
            yield self._predicting(recording, pipeline, out)
        if os.path.isfile(self._path):
            with suppress(OSError, AttributeError), open(self._path, "rb") as file:  # not every system can
                os.setxattr(file.fileno(), _ATTRIBUTE, _checksum(file))

    def _predicting(self, recording: Recording, pipeline: Pipeline, out: TextIO) -> Iterator[Reading]:
        """An unreadable row gets an empty line."""
        assert pipeline.learners
        binding, counts, skipped = pipeline.learners.bindings[DEVICE], recording.counts, 0
        for reading in recording:
            binding.learned.state = -1
            yield reading
            empty = counts.skipped - counts.skipped_ahead - skipped
            out.write("\n" * empty + (binding.learned.state_name() or "") + "\n")
            skipped += empty
            if self._unseen and reading.texts and (label := reading.texts.get(self._label)) in self._unseen:
                del self._unseen[label]
                self._taught[label] = counts.rows + skipped
        out.write("\n" * (counts.skipped - skipped))
        self._lines = counts.rows + counts.skipped

    def _may_be_earlier(self, file: BinaryIO) -> bool:
        """What can be told before the run. Nothing is predicted for the first row."""
        if _is_marked(file):
            return True
        self._unseen, lines = _classes_in(file)
        return lines > 0 and 0 not in self._unseen.values()

    def _is_earlier(self, file: BinaryIO) -> bool:
        """A column of true labels fails, because it names each class a row before it could be predicted."""
        if _is_marked(file):
            return True
        classes, lines = _classes_in(file)
        foreseen = any(first < self._taught.get(name, lines) for name, first in classes.items())
        return lines == self._lines > 0 and not foreseen


def _classes_in(file: BinaryIO) -> tuple[dict[str, int], int]:
    """The line on which each class first appears, from 0, and how many lines there are: 0 for other text."""
    file.seek(0)
    firsts: dict[str, int] = {}
    lines = 0
    while line := file.readline(MAX_ROW_LENGTH):
        if line != b"\n":
            firsts.setdefault(line[:-1].decode(errors="replace"), lines)
        if not line.endswith(b"\n") or len(firsts) > MOST_CLASSES:
            return {}, 0
        lines += 1
    return firsts, lines


def _is_marked(file: BinaryIO) -> bool:
    try:
        return os.getxattr(file.fileno(), _ATTRIBUTE) == _checksum(file)
    except (OSError, AttributeError):
        return False


def _checksum(file: BinaryIO) -> bytes:
    """An attribute outlives an edit, so it must say which contents it vouches for."""
    checksum = 0
    while block := file.read(_BLOCK_BYTES):
        checksum = zlib.crc32(block, checksum)
    return f"{file.tell()} {checksum:08x}".encode()
