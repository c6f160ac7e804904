"""The daemon flat out: messages a second beside a paho and River script, and a serial port's top speed.

Each program in turn is paused while a private broker queues the messages, and is timed from when it
goes on until it has handled them all. A program that loses one fails the run.
"""

import argparse
import json
import os
import pty
import signal
import time
from itertools import islice

from labelled import GENERATED, generated
from measure import markdown_table
from programs import FIELDS, WARM_UP, Daemon, Peer, healthy_values, new_site, traffic

CHANNELS = 500
BAUD, BITS_A_BYTE = 921_600, 10
QUIET_SECONDS, QUIET_SHARE = 0.5, 0.1  # it has finished after so long on less than so much of a core
LEARNERS = {"vfdt": "tree", "adwin-bagging": "bagging", "auto": "forest"}  # and peer.py's counterpart


def seconds_to_finish(program):
    """Asking it would cost it time, so this watches its CPU clock instead."""
    began = busy_at = time.monotonic()
    while (then := time.monotonic()) < busy_at + QUIET_SECONDS:
        before = program.cpu()
        time.sleep(0.02)
        if program.cpu() - before > QUIET_SHARE * (time.monotonic() - then):
            busy_at = time.monotonic()
    return busy_at - began


def drain_rate(site, program, messages, total, qos):
    expected = program.handled() + total
    program.process.send_signal(signal.SIGSTOP)
    try:
        site.publish(islice(messages, total), qos=qos)
    finally:
        program.process.send_signal(signal.SIGCONT)
    seconds = seconds_to_finish(program)
    if (handled := program.handled()) != expected:
        raise SystemExit(f"{program.name} came to rest having handled {handled} of {expected} messages")
    return total / seconds


def side_by_side(title, start_ours, work, feed, warm_up, total, qos):
    rates = []
    for start in (start_ours, lambda site: Peer(site, "sensors", work, qos)):
        with new_site() as site:
            program, messages = start(site), feed()
            site.warm_up([program], messages, warm_up)
            rates.append(drain_rate(site, program, messages, total, qos))
    return [title, str(qos), *(f"{rate:,.0f}" for rate in rates), f"{rates[0] / rates[1]:.1f}×"]


def watching(total, qos):
    return side_by_side(
        f"Watching {CHANNELS} channels",
        lambda site: Daemon(site, "sensors"),
        "watch",
        lambda: traffic("sensors", CHANNELS),
        WARM_UP * CHANNELS // len(FIELDS),
        total,
        qos,
    )


def learning(method, total):
    def feed():
        (*names, _), *rows = generated(*GENERATED["narrow"], WARM_UP + total)
        for *cells, label in rows:
            values = dict(zip(names, map(float, cells), strict=True))
            yield "sensors/machine", json.dumps(values | {"label": label})

    table = f'[[learner]]\ndevice = "sensors/machine"\nlabel = "label"\nmethod = "{method}"\n'
    title = f"Learning with `{method}`"
    return side_by_side(
        title, lambda site: Daemon(site, "sensors", tables=table), LEARNERS[method], feed, WARM_UP, total, 0
    )


def serial_row(title, line_of, total):
    """A pseudo-terminal has no baud rate, and holds the writer back where a real port would drop bytes."""
    data = "".join(f"{line_of(values)}\n" for values in islice(healthy_values(), total)).encode()
    writing_end, port = pty.openpty()
    with new_site() as site, open(writing_end, "wb") as wire, open(port, "rb"):
        table = f'[[source]]\ntype = "serial"\nname = "bench"\nport = "{os.ttyname(port)}"\nbaud = {BAUD}\n'
        daemon = Daemon(site, "sensors", tables=table)
        cpu, began = daemon.cpu(), time.monotonic()
        wire.write(b"\n" + data)  # the first line after opening is taken to be cut
        wire.flush()
        seconds = time.monotonic() - began + seconds_to_finish(daemon)
        cpu = daemon.cpu() - cpu
        if (handled := daemon.handled()) != total:
            raise SystemExit(f"driftd read {handled} of {total} lines")
    bits = len(data) * BITS_A_BYTE
    return [title, f"{bits / seconds:,.0f}", f"{cpu * BAUD / bits:.1%}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=100_000, help="in each flood (default: %(default)s)")
    total = parser.parse_args().messages
    if total < 20_000:
        parser.error("--messages must be 20000 or more, to take long enough to time")
    rows = [watching(total, qos) for qos in (0, 1)] + [learning(method, total // 2) for method in LEARNERS]
    header = ["Messages a second", "QoS", "driftd", "paho + River", "Speed-up"]
    print(markdown_table(header, rows), end="\n\n", flush=True)
    lines = {
        "JSON": json.dumps,
        "Four bare columns": lambda values: ",".join(map(str, values.values())),
        "One number": lambda values: values["vibration"],
    }
    header = ["Serial lines", "Keeps up to, baud", f"Share of a core at {BAUD:,} baud"]
    print(markdown_table(header, [serial_row(title, line_of, total) for title, line_of in lines.items()]))


if __name__ == "__main__":
    main()
