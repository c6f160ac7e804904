"""What it costs to install this checkout into an empty environment, compiled and interpreted."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from measure import markdown_table

ROOT = Path(__file__).parents[1]
MB = 1e6


def family(pid):
    """A process and all its descendants."""
    yield pid
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in listing.read_text().split():
            yield from family(child)


def memory_of_family(pid):
    """Bytes, with a page that several share counted once."""
    total = 0
    with suppress(OSError):  # one of them has just ended
        for each in family(pid):
            lines = Path(f"/proc/{each}/smaps_rollup").read_text().splitlines()
            total += sum(1024 * int(line.split()[1]) for line in lines if line.startswith("Pss:"))
    return total


def disk_use(folder):
    return sum(path.stat().st_size for path in Path(folder).rglob("*") if not path.is_symlink())


def install(title, compile_flag):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        empty, together = disk_use(folder), 0
        command = [f"{folder}/bin/pip", "--disable-pip-version-check", "install", "--quiet", str(ROOT)]
        pid = os.posix_spawn(command[0], command, os.environ | {"DRIFTD_COMPILE": compile_flag})
        while not (ended := os.wait4(pid, os.WNOHANG))[0]:
            together = max(together, memory_of_family(pid))
            time.sleep(0.1)
        _, failed, usage = ended
        version = "" if failed else subprocess.check_output([f"{folder}/bin/driftd", "--version"], text=True)
        if title.lower() not in version:
            raise SystemExit(f"the {title.lower()} install failed")
        numpy = sum(map(disk_use, Path(folder).glob("lib/*/site-packages/numpy*")))
        sizes = (1024 * usage.ru_maxrss, together, disk_use(folder) - empty, numpy)
        return [title, f"{usage.ru_utime + usage.ru_stime:.0f}", *(f"{size / MB:.0f}" for size in sizes)]


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    header = ["Install", "CPU s", "Largest process, MB", "All at once, MB", "On disk, MB", "Of which numpy"]
    print(markdown_table(header, [install("Compiled", "1"), install("Interpreted", "0")]))


if __name__ == "__main__":
    main()
