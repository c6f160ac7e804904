# driftd: compile
"""What every source delivers."""

from __future__ import annotations

from typing import final


@final
class Reading:
    """A device's values at one moment.

    A value that was reported but is not a number is NaN. `time` is the device's own stamp in
    epoch seconds, if it gave one. `texts` holds the fields that are words, such as a state's name.

    A message from an availability topic has no fields, and `online` says what it announced. It speaks
    for `device` and for every device whose name continues from that with a slash.
    """

    def __init__(
        self,
        device: str,
        values: dict[str, float],
        time: float | None = None,
        texts: dict[str, str] | None = None,
    ) -> None:
        self.device = device
        self.values = values
        self.time = time
        self.texts = texts
        self.online: bool | None = None

    def add_text(self, name: str, text: str) -> None:
        if self.texts is None:
            self.texts = {}
        self.texts[name] = text

    def __repr__(self) -> str:
        return f"Reading({self.device!r}, {self.values}, {self.time}, {self.texts})"
