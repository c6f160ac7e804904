"""Runs every benchmark of speed and memory, each beside its peers, and prints the tables in docs/."""

import argparse
import subprocess
import sys
from pathlib import Path

from measure import DRIFTD, machine

# Each script, and the page that holds its tables.
BENCHMARKS = {
    "daemon": "performance",
    "flood": "performance",
    "latency": "performance",
    "pipeline": "performance",
    "install": "performance",
    "replay": "recordings",
    "formats": "formats",
    "synopses": "synopses",
    "learners": "methods",
    "catalogue": "methods",
    "soak": "reliability",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--moa", metavar="JAR", help="MOA's jar; without it, MOA is left out")
    jar = parser.parse_args().moa
    print(f"{subprocess.check_output([DRIFTD, '--version'], text=True).strip()}; {machine()}")
    failed = []
    for name, page in BENCHMARKS.items():
        print(f"\n## {name} (docs/{page}.md)\n", flush=True)
        options = ["--moa", jar] if jar and name == "catalogue" else []
        if subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py"), *options]).returncode:
            failed.append(name)
    if failed:
        raise SystemExit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
