"""Set up the systemd service for this copy of driftd, start it, and put `driftd` on the PATH.
Nothing that already exists is overwritten.

example:
  sudo /opt/driftd/bin/driftd install
  driftd install --dry-run
  sudo driftd install --undo
"""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from agent.base.errors import CommandError, UsageError
from agent.service.contents import AT_BOOT, TEMPLATE, UNIT, contents_by_path
from agent.service.system import RECORD, System
from agent.settings.places import DEFAULT_FILE


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--undo", action="store_true", help="remove what it wrote, unless edited since; learned state stays"
    )
    parser.add_argument("--dry-run", action="store_true", help="say what would be done, and do nothing")
    parser.add_argument("--root", metavar="DIR", default="/", help="write under DIR, and leave systemd alone")


def run(options: Namespace) -> None:
    if not options.root:
        raise UsageError("--root needs a folder")
    system = System(Path(options.root).resolve(), options.dry_run)
    if system.is_live and not options.dry_run:
        if os.geteuid() != 0:
            raise UsageError("this needs root; put sudo before it, or try it with --dry-run or --root DIR")
        if not os.path.isdir("/run/systemd/system"):
            raise UsageError("systemd is not running here; start `driftd run` from your own supervisor")
    os.umask(0o022)  # the service is not root, and must read its configuration
    try:
        (_undo if options.undo else _install)(system)
    except OSError as error:
        raise CommandError(f"{error.filename or system.root}: {error.strerror}") from None


def _install(system: System) -> None:
    contents = contents_by_path()
    if not system.dry_run:
        system.at(RECORD).parent.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        system.create(name, content)
    system.systemctl("daemon-reload")
    system.systemctl("start", "driftd")
    if system.is_live and not system.dry_run:
        print("driftd is running, and starts at boot. `sudo driftd status` shows what it has found.")
        print(f"To change what it watches, edit {DEFAULT_FILE} and run `sudo systemctl reload driftd`.")


def _undo(system: System) -> None:
    if not system.written:
        print("There is nothing to undo: `driftd install` has written nothing here.")
        return
    unedited = [name for name, content in system.written.items() if system.holds(name, content)]
    if UNIT in unedited or AT_BOOT in unedited:
        system.systemctl("daemon-reload")
        if system.at(UNIT).exists():
            system.systemctl("stop", "driftd")
    if TEMPLATE in unedited:
        system.systemctl("stop", "driftd@*")
        system.systemctl("disable", "driftd@.service")
    for name in system.written:
        if name in unedited:
            if not system.dry_run:
                system.at(name).unlink()
            system.say("removed", "remove", str(system.at(name)))
        elif os.path.lexists(system.at(name)):
            system.say("kept", "keep", f"{system.at(name)}, which has been edited")
    if not system.dry_run:
        system.at(RECORD).unlink()
        with suppress(OSError):  # the owner's files are in it
            system.at(RECORD).parent.rmdir()
    system.systemctl("daemon-reload")
    system.say("kept", "keep", f"anything learned, in {system.at('/var/lib/driftd')}")
