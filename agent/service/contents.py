"""The files and links that make this copy of driftd a service."""

from __future__ import annotations

import re
import shlex
import sys
from pathlib import Path

from agent.base.errors import UsageError
from agent.service.system import LINK
from agent.settings.places import DEFAULT_FILE

CODE = Path(__file__).resolve().parents[2]
UNIT = "/etc/systemd/system/driftd.service"
TEMPLATE = "/etc/systemd/system/driftd@.service"
AT_BOOT = "/etc/systemd/system/multi-user.target.wants/driftd.service"
ON_PATH = "/usr/local/bin/driftd"
SHIPPED_PROGRAM = "/opt/driftd/bin/driftd"
HIDDEN_FROM_SERVICE = ("/home", "/root", "/run/user", "/tmp", "/var/tmp")


def contents_by_path() -> dict[str, str]:
    program = Path(sys.argv[0]).resolve()
    if program.name == "driftd":
        command, on_path = [str(program)], f"{LINK}{program}"
    else:  # `python -m agent`, in a checkout
        command = ["/usr/bin/env", f"PYTHONPATH={CODE}", sys.executable, "-P", "-m", "agent"]
        on_path = f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n'
    return {
        DEFAULT_FILE: _shipped("config/driftd.toml"),  # first, since the record goes in its folder
        UNIT: _unit("driftd.service", command, program),
        TEMPLATE: _unit("driftd@.service", command, program),
        ON_PATH: on_path,
        AT_BOOT: LINK + UNIT,  # what `systemctl enable` writes
    }


def _shipped(name: str) -> str:
    packed = CODE / "agent/shipped"  # setup.py puts copies there; a checkout has the originals
    return ((packed if packed.is_dir() else CODE) / name).read_text(encoding="utf-8")


def _unit(name: str, command: list[str], program: Path) -> str:
    needed = {Path(sys.prefix), Path(sys.base_prefix), Path(sys.base_prefix).resolve(), CODE, program}
    hidden = {path for path in needed if any(map(path.is_relative_to, HIDDEN_FROM_SERVICE))}
    shown = sorted(str(path) for path in hidden if hidden.isdisjoint(path.parents))
    for word in (*command, *shown):
        if not re.fullmatch(r"[\w/ .,+=@~-]+", word):
            raise UsageError(f"{word} has characters that are special to systemd; install in /opt/driftd")
    text = _shipped(f"systemd/{name}").replace(SHIPPED_PROGRAM, shlex.join(command))
    if shown:
        allowance = f"ProtectHome=tmpfs\nBindReadOnlyPaths={shlex.join(shown)}"
        text = text.replace("ProtectHome=yes", f"# Home folders stay hidden, but for driftd.\n{allowance}")
    return text
