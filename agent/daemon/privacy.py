"""Closes a state folder that was made with looser modes than the daemon's own."""

from __future__ import annotations

import logging
import stat
from pathlib import Path

from agent.settings.places import SOCKET_NAME
from agent.state.store import FILE_NAME

log = logging.getLogger("driftd")


def make_private(folder: Path) -> None:
    """A folder that holds other things too, such as a home, keeps its mode: others may depend on it."""
    try:
        entries = list(folder.iterdir())
        ours = [path for path in entries if path.name.startswith((FILE_NAME, SOCKET_NAME))]
        shared = len(ours) < len(entries) or folder.stat().st_mode & stat.S_ISVTX
        for path in ours if shared else [folder, *ours]:
            if (mode := path.stat().st_mode) & 0o077 and (path == folder or not path.is_symlink()):
                path.chmod(mode & 0o700)
        if folder.stat().st_mode & 0o077:
            log.warning("%s is shared and open to other users; give driftd a state_dir of its own", folder)
    except OSError as error:
        log.warning("cannot make %s private: %s", folder, error.strerror)
