"""Real things to test against: a Mosquitto process, an MQTT client, a pseudo-terminal, certificates."""

import getpass
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import tty
import uuid
from pathlib import Path

import paho.mqtt.client as paho

_SCRIPT = Path(sys.executable).with_name("driftd")
DRIFTD = [str(_SCRIPT)] if _SCRIPT.exists() else [sys.executable, "-m", "agent"]


def wait_for(predicate, timeout=20):
    """Return the first truthy value of `predicate()`, or fail."""
    deadline = time.monotonic() + timeout
    while not (value := predicate()):
        assert time.monotonic() < deadline, f"still waiting after {timeout} s"
        time.sleep(0.01)
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _program(name):
    found = shutil.which(name) or shutil.which(name, path="/usr/sbin:/usr/local/sbin")
    assert found, f"the tests need {name}: sudo apt-get install mosquitto openssl"
    return found


def _run(name, *arguments, cwd=None):
    subprocess.run([_program(name), *map(str, arguments)], cwd=cwd, check=True, capture_output=True)


class Mosquitto:
    """A broker on a free loopback port. Use it in `with`, or call `start` and at last `close`.

    `config` is appended to the configuration, where it applies to the one listener unless it adds another.
    `users` maps names to passwords and shuts out everyone else. `acl` is the text of an ACL file.
    """

    def __init__(self, config="", *, persistence=True, users=None, acl=None):
        self.folder = Path(tempfile.mkdtemp(prefix="driftd-mosquitto-"))
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.process = None
        lines = [
            f"user {getpass.getuser()}",  # or root would become a user that cannot write here
            f"allow_anonymous {'false' if users else 'true'}",
            f"persistence {'true' if persistence else 'false'}",
            f"persistence_location {self.folder}/",
            "max_queued_messages 100000",
            "set_tcp_nodelay true",
        ]
        if users:
            passwords = self.folder / "passwords"
            passwords.touch(0o600)
            for name, password in users.items():
                _run("mosquitto_passwd", "-b", passwords, name, password)
            lines.append(f"password_file {passwords}")
        if acl is not None:
            (self.folder / "acl").write_text(acl + "\n")
            lines.append(f"acl_file {self.folder}/acl")
        lines += [f"listener {self.port} 127.0.0.1", config, ""]
        (self.folder / "mosquitto.conf").write_text("\n".join(lines))

    @property
    def log(self):
        """What the broker has logged since it last started."""
        return (self.folder / "log").read_text(errors="replace")

    def start(self):
        with (self.folder / "log").open("w") as log:
            command = [_program("mosquitto"), "-c", self.folder / "mosquitto.conf"]
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        wait_for(lambda: " running" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        return self

    def stop(self):
        """An outage: sessions are saved."""
        self._end(signal.SIGTERM)

    def kill(self):
        """A crash: nothing is saved."""
        self._end(signal.SIGKILL)

    def pause(self):
        """A half-open link: connections stay, and nothing answers."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    def close(self):
        self.kill()
        shutil.rmtree(self.folder)

    def _end(self, how):
        if self.process is not None:
            self.process.send_signal(how)
            self.resume()
            # Mosquitto can overlook a signal that comes just as it starts.
            wait_for(lambda: self.process.send_signal(how) or self.process.poll() is not None)
            self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.close()


class Client:
    """A client that is connected and subscribed once made: `Client(broker, "a/#", "b")`.

    Its session is persistent and it reconnects by itself, so it misses nothing across a broker's restart.
    """

    def __init__(self, broker, *filters, username=None, password=None):
        self.messages = []
        filters = [one for given in filters for one in ([given] if isinstance(given, str) else given)]
        ready = threading.Event()

        def subscribe(client, *_):
            if filters:
                client.subscribe([(topic, 1) for topic in filters])
            else:
                ready.set()

        self.paho = paho.Client(paho.CallbackAPIVersion.VERSION2, uuid.uuid4().hex, clean_session=False)
        self.paho.username_pw_set(username, password)
        self.paho.reconnect_delay_set(0.1, 0.5)
        self.paho.on_connect = subscribe
        self.paho.on_subscribe = lambda *_: ready.set()
        self.paho.on_message = lambda _client, _data, got: self.messages.append((got.topic, got.payload))
        self.paho.connect("127.0.0.1", broker.port)
        self.paho.loop_start()
        wait_for(ready.is_set)

    def publish(self, topic, payload, retain=False, qos=1):
        """Return once the broker has the message."""
        wait_for(self.paho.is_connected)
        sent = self.paho.publish(topic, payload, qos, retain)
        sent.wait_for_publish(20)
        assert sent.is_published()

    def close(self):
        self.paho.disconnect()
        self.paho.loop_stop()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class FakeSerial:
    """A pseudo-terminal behind the symbolic link `path`, plugged in once made.

    Opening a port discards what is waiting, so write only after the reader has opened it.
    """

    def __init__(self):
        self._folder = tempfile.mkdtemp(prefix="driftd-serial-")
        self.path = os.path.join(self._folder, "ttyFAKE")
        self._ends = ()
        self.plug()

    def plug(self):
        self._ends = device, port = os.openpty()
        tty.setraw(port)
        os.set_blocking(device, False)
        os.symlink(os.ttyname(port), self.path)

    def unplug(self):
        if self._ends:
            os.unlink(self.path)
        for end in self._ends:
            os.close(end)
        self._ends = ()

    def write(self, data):
        rest = memoryview(data.encode() if isinstance(data, str) else data)
        while rest:
            assert select.select([], self._ends[:1], [], 20)[1], "nothing is reading the port"
            rest = rest[os.write(self._ends[0], rest) :]

    def close(self):
        self.unplug()
        os.rmdir(self._folder)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class Certificates:
    """A certificate authority in `folder`, whose certificate is `ca_file`."""

    def __init__(self, folder):
        self._folder = Path(folder)
        self._folder.mkdir(parents=True, exist_ok=True)
        self.ca_file, self._ca_key = self._make("authority", "-addext", "keyUsage=keyCertSign")

    def issue(self, name, alt_name="IP:127.0.0.1"):
        """Return the paths of a new certificate and its key."""
        return self._make(
            name,
            *("-CA", self.ca_file, "-CAkey", self._ca_key),
            *("-addext", f"subjectAltName={alt_name}", "-addext", "basicConstraints=CA:FALSE"),
        )

    def listener_config(self, alt_name="IP:127.0.0.1"):
        """Lines that make a Mosquitto listener speak TLS."""
        cert, key = self.issue("broker", alt_name)
        return f"cafile {self.ca_file}\ncertfile {cert}\nkeyfile {key}\n"

    def _make(self, name, *options):
        cert, key = str(self._folder / f"{name}.crt"), str(self._folder / f"{name}.key")
        new_key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", key)
        _run("openssl", "req", "-x509", *new_key, "-subj", f"/CN={name}", "-days", 2, "-out", cert, *options)
        return cert, key
