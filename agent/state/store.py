"""The SQLite file. One thread at a time may use it."""

from __future__ import annotations

import errno
import fcntl
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from agent.base.errors import CommandError
from agent.state import database

FILE_NAME = "state.db"
MOST_EVENTS = 10_000
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)


class Letter(NamedTuple):
    """An event on its way to one topic."""

    position: int
    alert: bool
    topic: str
    payload: str


@dataclass
class Batch:
    """Changes that are committed together. A body of None deletes its row."""

    letters: list[Letter] = field(default_factory=list)
    delivered: list[int] = field(default_factory=list)
    incidents: dict[str, Any] = field(default_factory=dict)
    checkpoints: dict[str, bytes | None] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)


class NewerStateError(CommandError):
    def __init__(self, path: Path, sign: str) -> None:
        super().__init__(f"{path} was written by a newer driftd ({sign}); upgrade, or move it away")


class Store:
    """Nothing is written before the first commit. A new or rescued state is held in memory until then."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self.damage = ""  # what was wrong with the file, until the owner has reported it
        self.format = database.FORMAT_VERSION  # as it was found
        self._lock: int | None = None
        self._connection: sqlite3.Connection | None = None
        self._in_memory = self._writable = False
        try:
            self._open()
            self.depth = _count_letters(self._db)
        except (OSError, sqlite3.Error) as error:
            raise CommandError(f"cannot open {self.path}: {error}") from None

    def documents(self, table: str) -> dict[str, Any]:
        return {name: json.loads(body) for name, body in self._db.execute(f"SELECT name, body FROM {table}")}

    def checkpoints(self, last: str = "") -> Iterator[tuple[str, bytes]]:
        """Oldest first, but with the names that match the glob `last` after all the others."""
        query = "SELECT name, body FROM checkpoints WHERE (name GLOB ?) = ? ORDER BY rowid"
        for matching in (False, True):  # sorting by that instead would hold every body at once
            yield from self._db.execute(query, (last, matching))

    def letters_after(self, position: int, most: int) -> list[Letter]:
        query = "SELECT * FROM outbox WHERE position > ? ORDER BY position LIMIT ?"
        return [Letter(*row) for row in self._db.execute(query, (position, most))]

    def last_position(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(position), 0) FROM outbox").fetchone()[0])

    def commit(self, batch: Batch) -> dict[int, bool]:
        """Write the batch. Returns, by position, whether each letter that the cap pushed out was an alert."""
        if self._in_memory:
            return self._commit_to_new_file(batch)
        if not self._writable:
            self._disconnect()
            self._connection = database.open_to_write(self.path)
        self._writable = False  # after a failure it is opened again, as the disk may have been remounted
        lost = self._write(self._db, batch)
        self._writable = True
        return lost

    def rescue(self, damage: str) -> None:
        """Keep what can be read. The next commit sets the file aside and starts another."""
        rescued = database.salvage(self._db)
        self._disconnect()
        self._connection, self._in_memory = rescued, True
        self.damage, self.depth = self.damage or damage, _count_letters(rescued)

    def close(self) -> None:
        self._disconnect()
        if self._lock is not None:
            os.close(self._lock)

    @property
    def _db(self) -> sqlite3.Connection:
        if self._connection is None:
            self._connection = database.open_to_read(self.path)
        return self._connection

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.close()
        self._connection, self._in_memory, self._writable = None, False, False

    def _open(self) -> None:
        try:
            self._lock = _lock(self.path.parent)
        except OSError as error:
            if error.errno not in _DISK_FAULTS:
                raise
        if not self.path.exists():
            self._connection, self._in_memory = database.blank(), True
            return
        try:
            self.format = self._db.execute("PRAGMA user_version").fetchone()[0]
            if self.format > database.FORMAT_VERSION:
                raise NewerStateError(self.path, f"format {self.format}")
            database.check(self._db)
        except sqlite3.Error as error:
            if not database.is_damage(error):
                raise
            self.rescue(str(error))

    def _commit_to_new_file(self, batch: Batch) -> dict[int, bool]:
        if self._lock is None:
            if self.path.exists():
                raise OSError(f"{self.path} has appeared since the start; restart driftd to use it")
            self._lock = _lock(self.path.parent)
        fresh = self.path.with_name(f"{FILE_NAME}.new")
        try:
            fresh.unlink(missing_ok=True)
            with closing(sqlite3.connect(fresh)) as db:
                db.execute("PRAGMA journal_mode = MEMORY")  # an unfinished file is never used
                self._db.backup(db)
                lost = self._write(db, batch)
                db.execute("PRAGMA journal_mode = WAL")
            database.replace(self.path, fresh)
        finally:
            fresh.unlink(missing_ok=True)
        self._disconnect()
        os.fsync(self._lock)  # the folder, so that the new name survives a power cut
        return lost

    def _write(self, db: sqlite3.Connection, batch: Batch) -> dict[int, bool]:
        with db:
            db.executemany("DELETE FROM outbox WHERE position = ?", [(p,) for p in batch.delivered])
            db.executemany("INSERT OR REPLACE INTO outbox VALUES (?, ?, ?, ?)", batch.letters)
            if db.execute("PRAGMA user_version").fetchone()[0] < database.FORMAT_VERSION:
                # With the first rows that an earlier release could not read. The rest are migrated as read.
                db.execute(f"PRAGMA user_version = {database.FORMAT_VERSION}")
            _put(db, "checkpoints", batch.checkpoints)
            for table, documents in (("incidents", batch.incidents), ("facts", batch.facts)):
                _put(db, table, {k: None if v is None else json.dumps(v) for k, v in documents.items()})
            depth = _count_letters(db) if batch.letters or batch.delivered else self.depth
            lost = _trim(db, depth - MOST_EVENTS) if depth > MOST_EVENTS else {}
        self.depth = depth - len(lost)
        return lost


def _put(db: sqlite3.Connection, table: str, bodies: dict[str, Any]) -> None:
    upsert = f"INSERT INTO {table} VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET body = excluded.body"
    for name, body in bodies.items():
        if body is None:
            db.execute(f"DELETE FROM {table} WHERE name = ?", (name,))
        else:
            db.execute(upsert, (name, body))


def _count_letters(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM outbox").fetchone()[0])


def _trim(db: sqlite3.Connection, excess: int) -> dict[int, bool]:
    query = "SELECT position, alert FROM outbox ORDER BY alert, position LIMIT ?"
    victims = {position: bool(alert) for position, alert in db.execute(query, (excess,))}
    db.executemany("DELETE FROM outbox WHERE position = ?", [(position,) for position in victims])
    return victims


def _lock(folder: Path) -> int:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise CommandError(f"another driftd is using {folder}; give each its own [agent] state_dir") from None
    return descriptor
