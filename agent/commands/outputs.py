"""The files that commands write, checked before the work starts."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace

from agent.base.errors import UsageError


def add_report(parser: ArgumentParser) -> None:
    parser.add_argument("--report", metavar="OUT.html", help="also write a page that plots each channel")


def check_output(options: Namespace, option: str, **others: str | None) -> None:
    """Refuse a file that cannot be written, or that is the configuration or one of the others."""
    path = vars(options)[option]
    if not path:
        return
    for role, other in (others | {"configuration": options.config}).items():
        if other and _same(path, other):
            raise UsageError(f"--{option} would overwrite the {role}; name another file")
    folder = os.path.dirname(path) or "."
    if os.path.isdir(path):
        raise UsageError(f"cannot write {path}: it is a folder")
    if not os.path.isdir(folder):
        raise UsageError(f"cannot write {path}: there is no folder {folder}")
    if not os.access(path if os.path.exists(path) else folder, os.W_OK):
        raise UsageError(f"cannot write {path}: no permission")


def _same(path: str, other: str) -> bool:
    try:
        return os.path.samefile(path, other)
    except OSError:
        return os.path.realpath(path) == os.path.realpath(other)
