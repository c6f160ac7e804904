"""Debian 12 with a real systemd, booted by systemd-nspawn. It has only loopback, and its own Mosquitto."""

import subprocess
import uuid
from pathlib import Path

from places import ROOT
from rigs import wait_for

CGROUPS = Path("/sys/fs/cgroup")


class Container:
    """Boots a copy of build/debian. It sees the checkout, read-only, at /mnt."""

    def __init__(self, folder):
        self.root, self.console = folder / "root", folder / "console.log"
        self.name = f"driftd-test-{uuid.uuid4().hex[:8]}"
        # With no systemd on the host to give it a cgroup, the container needs one made for it.
        hybrid = [path for path in (CGROUPS / "systemd", CGROUPS / "unified") if path.is_dir()]
        self.cgroups = [path / self.name for path in hybrid or [CGROUPS]]
        subprocess.run(["cp", "-a", "--reflink=auto", ROOT / "build/debian", self.root], check=True)

    def __enter__(self):
        for group in self.cgroups:
            group.mkdir()
        join = "".join(f"echo $$ > {group}/cgroup.procs && " for group in self.cgroups)
        nspawn = "systemd-nspawn --boot --register=no --keep-unit --private-network --link-journal=no"
        options = [f"--directory={self.root}", f"--machine={self.name}", f"--bind-ro={ROOT}:/mnt"]
        with self.console.open("w") as console:
            self.process = subprocess.Popen(
                ["sh", "-c", f'{join}exec {nspawn} --console=read-only "$@"', "sh", *options],
                stdin=subprocess.DEVNULL,
                stdout=console,
                stderr=console,
            )
        try:
            self.init = wait_for(self._find_init)
            wait_for(lambda: self.run("systemctl is-active mosquitto", check=False) == "active", 60)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.terminate()  # systemd-nspawn turns this into an orderly shutdown
        self.process.wait(120)
        for group in self.cgroups:
            for folder in sorted(group.glob("**/"), reverse=True):
                folder.rmdir()
        subprocess.run(["rm", "-rf", "--one-file-system", self.root], check=True)

    def _find_init(self):
        assert self.process.poll() is None, self.console.read_text()
        command = ["pgrep", "-x", "systemd", "-P", str(self.process.pid)]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()

    def run(self, script, stdin="", check=True):
        """Runs a shell script inside, as root, and returns what it printed."""
        done = subprocess.run(
            ["nsenter", "--target", self.init, "--all", "sh", "-ec", script],
            input=stdin,
            capture_output=True,
            text=True,
            env={"PATH": "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
            timeout=180,
        )
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def install_package(self, venv="/opt/driftd"):
        """Puts driftd in a virtual environment, with no unit and no configuration."""
        self.run(f"""
            python3 -m venv '{venv}'
            '{venv}/bin/pip' install --no-index --no-compile --find-links /mnt/build/wheels driftd
        """)

    def show(self, unit, key):
        return self.run(f"systemctl show --value -p {key} {unit}")

    def log(self, unit):
        return self.run(f"journalctl --sync; journalctl -u {unit} -o cat")
