"""Changes a system's files and services, says so, and records what it wrote."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
from pathlib import Path

from agent.base.errors import CommandError, UsageError
from agent.base.text import printable

RECORD = "/etc/driftd/.installed.json"
LINK = "link to "  # a path's content is a file's text, or this and a link's target


class System:
    """The files under a root, and the record of which of them this command wrote."""

    def __init__(self, root: Path, dry_run: bool) -> None:
        self.root, self.dry_run, self.is_live = root, dry_run, root == Path("/")
        try:
            self.written: dict[str, str] = dict(json.loads(self.at(RECORD).read_bytes()))
        except FileNotFoundError:
            self.written = {}
        except (OSError, ValueError, TypeError) as error:
            raise UsageError(f"cannot read {self.at(RECORD)}, the record of an install: {error}") from None

    def at(self, name: str) -> Path:
        return self.root / name.lstrip("/")

    def holds(self, name: str, content: str) -> bool:
        path = self.at(name)
        if path.is_symlink():
            return LINK + os.readlink(path) == content
        return path.is_file() and path.read_bytes() == content.encode()

    def create(self, name: str, content: str) -> None:
        path = self.at(name)
        if os.path.lexists(path):
            how = "is up to date" if self.holds(name, content) else "differs from what would be written"
            self.say("kept", "keep", f"{path}, which {how}")
            return
        if not self.dry_run:
            path.parent.mkdir(parents=True, exist_ok=True)
            if content.startswith(LINK):
                path.symlink_to(content.removeprefix(LINK))
            else:
                path.touch(0o755 if content.startswith("#!") else 0o644, exist_ok=False)
                path.write_bytes(content.encode())
            self.written[name] = content
            self.at(RECORD).write_text(json.dumps(self.written))  # each time, so a failure can be undone
        self.say("wrote", "write", f"{path}, a {content}" if content.startswith(LINK) else str(path))

    def systemctl(self, *words: str) -> None:
        if not self.is_live:
            return
        command = ["systemctl", *words]
        if not self.dry_run and subprocess.run(command).returncode != 0:
            raise CommandError(f"`{shlex.join(command)}` failed; `journalctl -u driftd` may say why")
        self.say("ran", "run", shlex.join(command))

    def say(self, did: str, do: str, what: str) -> None:
        print(f"would {do}" if self.dry_run else did, printable(what), flush=True)
