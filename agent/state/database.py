"""Opening the SQLite file, and rescuing what a damaged one still holds."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

FORMAT_VERSION = 2
_SCHEMA = f"""
CREATE TABLE outbox (position INTEGER PRIMARY KEY, alert INTEGER NOT NULL, topic TEXT NOT NULL,
                     payload TEXT NOT NULL);
CREATE TABLE incidents (name TEXT PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE checkpoints (name TEXT PRIMARY KEY, body BLOB NOT NULL);
CREATE TABLE facts (name TEXT PRIMARY KEY, body TEXT NOT NULL);
PRAGMA user_version = {FORMAT_VERSION};
"""
_COLUMNS = {
    "outbox": (int, int, str, str),
    "incidents": (str, str),
    "checkpoints": (str, bytes),
    "facts": (str, str),
}
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


def blank() -> sqlite3.Connection:
    """An empty state, in memory."""
    db = sqlite3.connect(":memory:", check_same_thread=False)
    db.executescript(_SCHEMA)
    return db


def open_to_read(path: Path) -> sqlite3.Connection:
    """Changes no byte and makes no file, so it also works on a full or read-only disk."""
    log = _log_of(path)
    # A read-only file cannot take the exclusive lock; the lock on the folder stands in for it.
    return _connect(path, "mode=ro&vfs=unix-none" if log.exists() and log.stat().st_size else "immutable=1")


def open_to_write(path: Path) -> sqlite3.Connection:
    return _connect(path, "mode=rw", "journal_mode = WAL", "synchronous = FULL", "wal_autocheckpoint = 256")


def is_damage(error: Exception) -> bool:
    """Whether the file is at fault rather than the disk. Text that is not UTF-8 comes with no code."""
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)
    return isinstance(error, sqlite3.DatabaseError) and code & 0xFF in _DAMAGE_CODES


def check(db: sqlite3.Connection) -> None:
    if db.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
        raise sqlite3.DatabaseError("the file fails its integrity check")
    for table in _COLUMNS:
        if not all(_is_sound(table, row) for row in db.execute(f"SELECT * FROM {table}")):
            raise sqlite3.DatabaseError(f"a row of {table} is unreadable")


def salvage(damaged: sqlite3.Connection) -> sqlite3.Connection:
    """Every row that can still be read, in memory."""
    with suppress(sqlite3.DatabaseError):
        damaged.execute("PRAGMA writable_schema = ON")  # or a file that is cut short yields nothing
    with blank() as db:
        for table, columns in _COLUMNS.items():
            insert = f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(columns))})"
            db.executemany(insert, (row for row in _readable_rows(damaged, table) if _is_sound(table, row)))
    return db


def replace(path: Path, fresh: Path) -> None:
    """Put a finished file in place. One that is already there stays, under another name."""
    log = _log_of(path)
    if path.exists():
        names = (path.with_name(f"{path.name}.damaged-{number}") for number in count(1))
        aside = next(name for name in names if not name.exists() or name.samefile(path))
        with suppress(FileExistsError):
            os.link(path, aside)  # not a rename: a crash must never find the state missing
        with suppress(FileNotFoundError):
            log.rename(_log_of(aside))
    log.unlink(missing_ok=True)
    fresh.replace(path)


def _log_of(path: Path) -> Path:
    return path.with_name(f"{path.name}-wal")


def _connect(path: Path, options: str, *pragmas: str) -> sqlite3.Connection:
    db = sqlite3.connect(f"{path.absolute().as_uri()}?{options}", uri=True, check_same_thread=False)
    db.execute("PRAGMA locking_mode = EXCLUSIVE")  # needs no shared-memory file
    try:
        with suppress(sqlite3.DatabaseError):  # a damaged file is dealt with when it is read
            db.execute("PRAGMA cache_size = -256")
        for pragma in pragmas:
            db.execute(f"PRAGMA {pragma}")
    except sqlite3.Error:
        db.close()
        raise
    return db


def _is_sound(table: str, row: tuple[Any, ...]) -> bool:
    if tuple(map(type, row)) != _COLUMNS[table]:
        return False
    try:
        if table != "checkpoints":  # these have a checksum of their own
            json.loads(row[-1])
    except ValueError:
        return False
    return True


def _readable_rows(db: sqlite3.Connection, table: str) -> Iterator[tuple[Any, ...]]:
    query = f"SELECT rowid, * FROM {table} WHERE rowid >= ? ORDER BY rowid LIMIT 1"
    start = failures = 0
    while start < 1 << 62:
        try:
            row = db.execute(query, (start,)).fetchone()
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            failures += 1
            start += 1 << failures // 64  # row by row past a bad page, then in ever longer strides
            continue
        if row is None:
            return
        yield row[1:]
        start, failures = max(start, row[0]) + 1, 0
