"""Where a daemon's configuration, state and socket are."""

from __future__ import annotations

import os
from pathlib import Path

from agent.settings.schema import Settings

DEFAULT_FILE = "/etc/driftd/driftd.toml"
SOCKET_NAME = "control.sock"


def state_folder(settings: Settings) -> Path:
    if chosen := settings.agent.state_dir or os.environ.get("STATE_DIRECTORY", "").partition(":")[0]:
        return Path(chosen).expanduser()
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "driftd"


def daemon_socket(settings: Settings) -> Path:
    """Where a daemon in this environment listens."""
    runtime = os.environ.get("RUNTIME_DIRECTORY")
    folder = Path(runtime) if runtime and not settings.agent.state_dir else state_folder(settings)
    return folder / SOCKET_NAME


def client_sockets(settings: Settings, path: str) -> list[Path]:
    """Where the daemon that runs from this file may be listening: by hand, or as a service."""
    file = Path(path).absolute()
    if settings.agent.state_dir or file.parent != Path(DEFAULT_FILE).parent:
        return [daemon_socket(settings)]
    service = "driftd" if file.stem == "driftd" else f"driftd-{file.stem}"
    return [Path("/run", service, SOCKET_NAME), daemon_socket(settings)]
