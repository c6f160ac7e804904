"""Reads the configuration."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from pathlib import Path

import tomli

from agent.base.errors import UsageError
from agent.settings.credentials import broker_for
from agent.settings.layers import Keys, Layers
from agent.settings.places import DEFAULT_FILE
from agent.settings.schema import Settings
from agent.settings.sources import BrokerSettings
from agent.settings.tables import SettingError, fill
from agent.settings.variables import parse_environment, substitute


def load(path: str | None) -> Settings:
    """The settings in a file and the conf.d beside it or, with no file, the defaults."""
    return Settings() if path is None else _load(path)[0]


def load_for_daemon(path: str, *, has_credentials: bool = True) -> Settings:
    """Settings that a daemon can start with: it has a source, and its secrets can be read."""
    settings, layers = _load(path)
    if not settings.source:
        raise UsageError(
            f'{path}: there is nothing to watch; add a [[source]] with type = "mqtt" or "serial"'
        )
    places: list[Keys] = [("mqtt",), *(("source", number + 1) for number in range(len(settings.source)))]
    for place, each in zip(places, (settings.mqtt, *settings.source), strict=True):
        if isinstance(each, BrokerSettings) and each.url:
            try:
                broker_for(each if has_credentials else replace(each, password_credential=""))
            except SettingError as error:
                raise UsageError(layers.explain(SettingError(error.args[0], *place, *error.path))) from None
    return settings


def _load(path: str) -> tuple[Settings, Layers]:
    layers, variables = Layers(path), _variables(Path(path).absolute())
    for file in (path, *_additions(Path(path).parent / "conf.d")):
        try:
            text = Path(file).read_text(encoding="utf-8-sig")
            document = tomli.loads(text)
            layers.add(file, {key: substitute(value, variables, key) for key, value in document.items()})
        except OSError as error:
            advice = "; name a configuration with -c FILE" if file == path else ""
            raise UsageError(f"{file}: {error.strerror}{advice}") from None
        except UnicodeDecodeError:
            raise UsageError(f"{file}: this is not UTF-8 text; save it as UTF-8") from None
        except (tomli.TOMLDecodeError, RecursionError) as error:
            raise UsageError(
                f"{file}: this is not valid TOML: {error}{_lookalike(text, str(error))}"
            ) from None
        except SettingError as error:
            raise UsageError(f"{file}: {error}") from None
    try:
        return fill(Settings, layers.merged), layers
    except SettingError as error:
        raise UsageError(layers.explain(error)) from None


def _lookalike(text: str, error: str) -> str:
    """Names a pasted curly quote or no-break space. The line itself may hold a secret."""
    if place := re.search(r"line (\d+), column (\d+)", error):
        character = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1]
        if not character.isascii():
            return (
                f"; retype the {character!r} (U+{ord(character):04X}) there as a plain quote, space or letter"
            )
    return ""


def _additions(folder: Path) -> list[str]:
    try:
        names = sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise UsageError(f"{folder}: {error.strerror}") from None
    return [str(folder / name) for name in names if name.endswith(".toml") and not name.startswith(".")]


def _variables(file: Path) -> dict[str, str]:
    """For the service's files, what the units set, so that a reload and a command by hand see it too."""
    variables, folder = dict(os.environ), Path(DEFAULT_FILE).parent
    if Path(os.path.normpath(file)).is_relative_to(folder):
        if file.stem != "driftd":
            variables.setdefault("DRIFTD_INSTANCE", file.stem)
        try:
            variables |= parse_environment((folder / "environment").read_text(encoding="utf-8"))
        except (FileNotFoundError, PermissionError):
            pass  # if only root can read it, systemd has passed it on
        except (OSError, UnicodeDecodeError) as error:
            raise UsageError(f"cannot read {folder / 'environment'}: {error}") from None
    return variables
