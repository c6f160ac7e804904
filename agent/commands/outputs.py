"""The files that commands write, checked before the work starts."""

from __future__ import annotations

import os
import stat
from argparse import ArgumentParser, Namespace

from agent.base.errors import UsageError


def add_report(parser: ArgumentParser) -> None:
    parser.add_argument("--report", metavar="OUT.html", help="also write a page that plots each channel")


def check_output(options: Namespace, option: str, **others: str | None) -> None:
    """Refuse a file that cannot be written, or that is the configuration or one of the others.

    A report may replace only an earlier report.
    """
    path = vars(options)[option]
    if not path:
        return
    for role, other in (others | {"configuration": options.config}).items():
        if other and _same(path, other):
            raise UsageError(f"--{option} would overwrite the {role}; name another file")
    folder = os.path.dirname(os.path.realpath(path) if _is_dangling(path) else path) or "."
    if os.path.isdir(path):
        raise UsageError(f"cannot write {path}: it is a folder")
    if not os.path.isdir(folder):
        raise UsageError(f"cannot write {path}: there is no folder {folder}")
    if not os.access(path if os.path.exists(path) else folder, os.W_OK):
        raise UsageError(f"cannot write {path}: no permission")
    if option == "report":
        from agent.base.output_file import check_replaceable
        from agent.report.page import PAGE

        check_replaceable(path, PAGE)


def _is_dangling(path: str) -> bool:
    return os.path.islink(path) and not os.path.exists(path)


def _same(path: str, other: str) -> bool:
    try:
        # A terminal or /dev/null can serve twice.
        return os.path.samefile(path, other) and not stat.S_ISCHR(os.stat(path).st_mode)
    except OSError:
        return os.path.realpath(path) == os.path.realpath(other)
