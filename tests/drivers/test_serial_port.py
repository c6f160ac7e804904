import logging
import os
import random
import select
import threading
import time

import pytest
from rigs import wait_for

from drivers.serial_port import SerialPort


class Reader:
    def __init__(self, path, baud=115_200):
        self.data = bytearray()
        self.opens = 0
        self.now = 0.0
        self.port = SerialPort(path, baud, self.data.extend, self._opened)

    def _opened(self):
        self.opens += 1

    def turn(self, seconds=1.0):
        self.now += seconds
        self.port.service(self.now)

    def until(self, predicate):
        wait_for(lambda: self.turn() or predicate())


@pytest.fixture
def reader(fake_serial):
    reader = Reader(fake_serial.path, 921_600)
    reader.turn()
    yield reader
    reader.port.close()


def test_every_byte_arrives_unchanged(fake_serial, reader):
    data = random.Random(1).randbytes(300_000)
    writer = threading.Thread(target=fake_serial.write, args=(data,))
    writer.start()
    reader.until(lambda: len(reader.data) == len(data))
    writer.join()
    assert reader.data == data


def test_a_fast_port_asks_for_turns_only_while_it_talks(fake_serial, reader):
    assert reader.port.patience(reader.now) > 1
    fake_serial.write(b"x")
    assert select.select([reader.port], [], [], 20)[0]
    reader.turn()
    assert 0 < reader.port.patience(reader.now) < 4096 / 92_160
    assert reader.port.patience(reader.now + 2) > 1


def test_a_replugged_device_is_read_again_and_each_cause_logged_once(fake_serial, reader, caplog):
    for round_ in range(1, 4):
        fake_serial.unplug()
        reader.turn()
        assert (reader.port.up, reader.port.fileno()) == (False, None)
        assert "unplugged" in reader.port.problem
        assert reader.port.patience(reader.now) > 0
        reader.turn()
        reader.turn()
        assert "does not exist" in reader.port.problem
        fake_serial.plug()
        reader.turn()
        assert (reader.port.up, reader.port.problem, reader.opens) == (True, "", round_ + 1)
        fake_serial.write(b"x")
        reader.until(lambda count=round_: reader.data == b"x" * count)
    assert sum(record.levelno == logging.WARNING for record in caplog.records) == 2


def test_a_busy_port_is_taken_once_it_is_free(fake_serial, reader):
    second = Reader(fake_serial.path)
    second.turn()
    assert "another program" in second.port.problem
    reader.port.close()
    reader.turn()
    second.turn()
    assert second.port.up
    assert not reader.port.up
    second.port.close()


def test_a_plain_file_is_named_as_the_problem(tmp_path):
    (tmp_path / "file").touch()
    reader = Reader(str(tmp_path / "file"))
    reader.turn()
    assert reader.port.problem == "this is not a serial port"


@pytest.mark.parametrize("baud", [-1, 10**30])
def test_an_impossible_baud_rate_is_a_problem_not_a_crash(fake_serial, baud):
    reader = Reader(fake_serial.path, baud)
    reader.turn()
    assert "cannot open" in reader.port.problem


def test_reopening_leaks_nothing(fake_serial, reader):
    descriptors = len(os.listdir("/dev/fd"))
    for _ in range(5):
        reader.port.reopen()
    assert (reader.port.up, reader.opens) == (True, 6)
    assert len(os.listdir("/dev/fd")) <= descriptors
    fake_serial.write(b"x")
    reader.until(lambda: reader.data == b"x")


def test_a_failing_callback_does_not_close_the_port(fake_serial, caplog):
    port = SerialPort(fake_serial.path, 9600, lambda _data: 1 / 0, lambda: None)
    port.service(time.monotonic())
    fake_serial.write(b"x")
    wait_for(lambda: port.service(time.monotonic()) or "ZeroDivisionError" in caplog.text)
    assert port.up
    port.close()
