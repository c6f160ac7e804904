"""The daemon at a sensor site's pace: CPU and memory beside two paho scripts, at rest, and starting.

All the programs run at once on one private broker, so they are measured under the same load.
A second daemon has ten times the channels, at the same rate. Each must account for every message.
"""

import argparse
import statistics
import time
from itertools import chain, islice

from measure import markdown_table, memory_mib
from programs import FIELDS, WARM_UP, Daemon, Peer, new_site, traffic

MIB = 2**20
RESTARTS = 3


def steady(site, programs, feeds, options):
    """Each program's CPU microseconds a message."""
    total = round(options.rate * options.seconds)
    expected = [program.handled() + total for program in programs]
    before = [program.cpu() for program in programs]
    in_turn = chain.from_iterable(zip(*feeds, strict=True))
    site.publish(islice(in_turn, total * len(feeds)), options.rate * len(feeds), options.qos)
    time.sleep(0.5)
    spent = [program.cpu() - start for program, start in zip(programs, before, strict=True)]
    for program, number in zip(programs, expected, strict=True):
        program.catch_up(number)
    return [1e6 * seconds / total for seconds in spent]


def idle_shares(daemons, seconds):
    before = [daemon.cpu() for daemon in daemons]
    time.sleep(seconds)
    return [(daemon.cpu() - start) / seconds for daemon, start in zip(daemons, before, strict=True)]


def seconds_to_restart(daemon, channels):
    daemon.stop()
    seconds = daemon.start()
    daemon.check_channels(channels)
    return seconds


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--devices", type=int, default=125, help="of four channels each")
    parser.add_argument("--rate", type=float, default=200, help="messages a second")
    parser.add_argument("--seconds", type=float, default=60, help="of traffic, and then of rest")
    parser.add_argument("--qos", type=int, choices=(0, 1), default=0, help="of the published messages")
    options = parser.parse_args()
    if options.devices <= 0 or options.rate <= 0 or options.rate * options.seconds < 1:
        parser.error("--devices, --rate and --seconds must give at least one message")
    sizes = [options.devices * len(FIELDS), 10 * options.devices * len(FIELDS)]
    feeds = [traffic("usual", sizes[0]), traffic("large", sizes[1])]

    with new_site() as site:
        daemons = [Daemon(site, "usual"), Daemon(site, "large", memory="160 MiB")]
        peers = [Peer(site, "usual", work, options.qos) for work in ("watch", "none")]
        empty = [memory_mib(daemon.process.pid) for daemon in daemons]
        site.warm_up([daemons[0], *peers], feeds[0], WARM_UP * options.devices)
        site.warm_up([daemons[1]], feeds[1], WARM_UP * 10 * options.devices)
        programs = [*daemons, *peers]
        costs = steady(site, programs, feeds, options)
        resident = [memory_mib(program.process.pid) for program in programs]
        print(f"{options.rate:g} messages a second for {options.seconds:g} s, QoS {options.qos}\n")
        rows = [
            [program.name, f"{channels:,}", f"{cost:.0f}", f"{costs[0] / cost:.2f}", f"{mib:.1f}"]
            for program, channels, cost, mib in zip(
                programs, [*sizes, sizes[0], sizes[0]], costs, resident, strict=True
            )
        ]
        header = ["Program", "Channels", "CPU µs a message", "First row's CPU over this", "Resident MiB"]
        print(markdown_table(header, rows), end="\n\n")

        figures = {
            "Resident MiB before the first reading": [f"{mib:.1f}" for mib in empty],
            "Growth since, MiB": [f"{now - then:.1f}" for then, now in zip(empty, resident, strict=False)],
            "Budget used, MiB": [f"{each.status()['memory']['used'] / MIB:.1f}" for each in daemons],
            "With no input, share of a core": [f"{s:.3%}" for s in idle_shares(daemons, options.seconds)],
            "Start to ready, restoring them, s": [
                f"{statistics.median(seconds_to_restart(daemon, size) for _ in range(RESTARTS)):.2f}"
                for daemon, size in zip(daemons, sizes, strict=True)
            ],
            "Resident MiB after that": [f"{memory_mib(each.process.pid):.1f}" for each in daemons],
        }
        header = ["driftd", *(f"{size:,} channels" for size in sizes)]
        print(markdown_table(header, [[name, *cells] for name, cells in figures.items()]))


if __name__ == "__main__":
    main()
