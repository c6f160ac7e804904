"""Reads the password and certificates that a broker's settings name."""

from __future__ import annotations

import os
from pathlib import Path

from agent.settings.sources import BrokerSettings
from agent.settings.tables import SettingError
from drivers.broker import Broker


def broker_for(settings: BrokerSettings) -> Broker:
    secret, secret_key = settings.password_file, "password_file"
    if settings.password_credential:
        folder, secret_key = os.environ.get("CREDENTIALS_DIRECTORY"), "password_credential"
        if not folder:
            problem = "systemd passed no credentials; add LoadCredential= to the unit, or use password_file"
            raise SettingError(problem, secret_key)
        secret = os.path.join(folder, settings.password_credential)
    for key in ("ca_file", "cert_file", "key_file"):
        _read(getattr(settings, key), key)
    return Broker(
        settings.url,
        username=settings.username,
        password=_read(secret, secret_key).rstrip("\r\n"),
        ca_file=settings.ca_file,
        cert_file=settings.cert_file,
        key_file=settings.key_file,
        protocol=settings.protocol,
        keepalive=settings.keepalive,
    )


def _read(path: str, key: str) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig") if path else ""
    except OSError as error:
        raise SettingError(f"cannot read {path}: {error.strerror}", key) from None
    except UnicodeDecodeError:
        raise SettingError(f"{path} is not UTF-8 text", key) from None
