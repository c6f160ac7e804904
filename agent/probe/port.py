"""Lists serial ports, and listens to one, finding its baud rate."""

from __future__ import annotations

import os
import termios
from collections import deque
from contextlib import suppress
from datetime import datetime
from itertools import cycle
from pathlib import Path

from serial.tools.list_ports import comports

from agent.base.terminal import note
from agent.probe.listening import turns
from agent.probe.recorder import Recorder
from agent.probe.survey import Survey
from drivers.formats.streams import StreamDecoder
from drivers.serial_port import SerialPort

RATES = (9600, 115200, 19200, 57600, 38400, 4800, 230400, 2400, 460800, 921600, 1200)  # likeliest first
BY_ID = Path("/dev/serial/by-id")

_BOOT_SECONDS = 2.0  # opening resets a board, whose boot loader may speak at another rate
_TRIAL_SECONDS = 0.3  # from the first byte heard at a rate
_SAMPLE_CHUNKS = 256
_FEWEST_CHARACTERS = 6
_TEXT_SHARE = 0.9


def list_ports(by_id: Path = BY_ID) -> list[dict[str, str]]:
    """Each under a name that survives replugging, where it has one."""
    about = {port.device: port.description for port in comports()}
    stable = {os.path.realpath(link): str(link) for link in sorted(by_id.glob("*"))}
    return [
        {
            "port": stable.get(device, device),
            "device": device,
            "description": about.get(device, "").replace("n/a", ""),
        }
        for device in dict.fromkeys([*stable, *sorted(about)])
    ]


def stable_name(path: str, by_id: Path = BY_ID) -> str:
    if not os.path.islink(path):  # a link is a name that the user chose, such as one under by-path
        for link in sorted(by_id.glob("*")):
            if os.path.realpath(link) == os.path.realpath(path):
                return str(link)
    return os.path.abspath(path)


def _is_text(data: bytes) -> bool:
    text = data.decode("utf-8", "replace")
    sound = sum(c in "\r\n\t" or (c.isprintable() and c != "\ufffd") for c in text)
    return sound >= _TEXT_SHARE * len(text)


class PortListener:
    """Holds input back until it reads as lines of text. Noise moves it to the next rate; silence does not."""

    def __init__(self, path: str, name: str, baud: int | None, survey: Survey, recorder: Recorder) -> None:
        self._rates = cycle(RATES)
        self.baud = baud or next(self._rates)
        self.settled = baud is not None
        self.bytes_heard = 0
        self._path, self._name, self._survey, self._recorder = path, name, survey, recorder
        self._decoder = StreamDecoder(name, survey.refuse)
        self._port = SerialPort(path, self.baud, self._hear, self._decoder.opened)
        self._held: deque[tuple[bytes, float, datetime]] = deque(maxlen=_SAMPLE_CHUNKS)
        self._now = 0.0

    def listen(self, seconds: float) -> None:
        for now in turns(self._port, self._path, seconds):
            self._now = now
            if self._held:
                self._judge()

    def _hear(self, data: bytes) -> None:
        self.bytes_heard += len(data)
        if self.settled:
            self._take(data, self._now, datetime.now())
        else:
            self._held.append((data, self._now, datetime.now()))

    def _take(self, data: bytes, now: float, arrived: datetime) -> None:
        self._recorder.serial(self._name, data, arrived)
        for reading in self._decoder.feed(data):
            self._survey.add(reading, now)

    def _judge(self) -> None:
        sample = b"".join(data for data, _, _ in self._held)
        if _is_text(sample):
            if len(sample) >= _FEWEST_CHARACTERS and (b"\n" in sample or b"\r" in sample):
                self.settled = True
                note(f"Found text at {self.baud} baud.")
                while self._held:
                    self._take(*self._held.popleft())
        elif self._now < _BOOT_SECONDS:
            self._held.clear()
        elif self._now - self._held[0][1] >= _TRIAL_SECONDS:
            self._held.clear()
            self._try_next_rate()

    def _try_next_rate(self) -> None:
        """On the open port, since reopening would reset the board again."""
        fd, rate = self._port.fileno(), next(self._rates)
        if fd is not None:
            with suppress(termios.error):  # an adapter may lack the rate; the next read notices an unplug
                modes = termios.tcgetattr(fd)
                modes[4] = modes[5] = getattr(termios, f"B{rate}")
                termios.tcsetattr(fd, termios.TCSANOW, modes)
                termios.tcflush(fd, termios.TCIFLUSH)
                self.baud = rate
