"""A `[[learner]]` table."""

from __future__ import annotations

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from agent.base.text import size
from agent.settings.tables import SettingError, as_table, setting
from agent.settings.values import Glob, byte_size, device_name, glob, list_of, text, time_span
from models.units import HOUR

DEFAULT_MEMORY = 256 * 2**10


def _state(value: object) -> str:
    """A switch's states are 0 and 1, however its device or its owner writes them."""
    if isinstance(value, int):
        return str(int(value))
    return text(value)


@dataclass(frozen=True, kw_only=True)
class LearnerSettings:
    device: str = setting(device_name)
    label: str = setting(text, "")
    label_device: str = setting(device_name, "")
    label_holds: float | None = setting(time_span, None)
    ask_every: float = setting(time_span, HOUR)
    features: tuple[Glob, ...] = setting(list_of(glob), ())
    bad: tuple[str, ...] = setting(list_of(_state), ())
    method: str = setting(lambda value: text(value).lower(), "auto")
    settings: Mapping[str, object] = setting(as_table, factory=dict)
    memory: int = setting(byte_size, DEFAULT_MEMORY)
    keeps_rows: bool = True  # for labels that come later, which a recording's never do
    recipe: dict[str, Any] = field(init=False)

    def __post_init__(self) -> None:
        # Imported here, so that a daemon with no learner never loads them.
        from models.learners import catalogue
        from models.learners.classifier import TooSmallError
        from models.learners.state import new_learner_state

        if self.label_device and not self.label:
            object.__setattr__(self, "label", "value")
        if {"on", "true", "off", "false"} & (words := {state.lower() for state in self.bad}):
            switched = ["1"] * bool(words & {"on", "true"}) + ["0"] * bool(words & {"off", "false"})
            object.__setattr__(self, "bad", (*self.bad, *switched))
        try:
            object.__setattr__(self, "recipe", catalogue.resolve(self.method, self.settings))
            new_learner_state(self.recipe, self.memory, self.keeps_rows)
        except TooSmallError as error:
            problem = (
                f"{self.method} needs at least {size(error.needed + 1023 & ~1023)}, and more for wide rows"
            )
            raise SettingError(problem, "memory") from None
        except ImportError as error:
            from agent.base.libraries import numpy_failure

            if failure := numpy_failure(error):
                raise SettingError(str(failure), "method") from None
            raise
        except ValueError as error:
            raise SettingError(
                str(error), "settings" if self.method in catalogue.METHODS else "method"
            ) from None

    @property
    def saved_as(self) -> str:
        """The name of its checkpoint, which changes with anything that makes what it learned useless.

        Only the settings that the owner gave count, so a release that adds one does not lose it.
        """
        identity = json.dumps([self.method, self.settings, self.label_device, self.label], sort_keys=True)
        return f"learner/{zlib.crc32(identity.encode()):08x}/{self.device}"
