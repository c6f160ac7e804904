"""An authority made as `man mosquitto-tls` says is trusted, and everything is still verified."""

import ssl
import subprocess

import pytest
from rigs import Mosquitto

KEY = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"


def openssl(folder, command):
    subprocess.run(["openssl", *command.split()], cwd=folder, check=True, capture_output=True)


def authority(folder, name):
    openssl(
        folder,
        f"req -new -x509 -days 2 -extensions v3_ca {KEY} -keyout {name}.key -out {name}.crt -subj /CN={name}",
    )
    return str(folder / f"{name}.crt")


@pytest.fixture(autouse=True)
def as_strict_as_python_3_13(monkeypatch):
    def create(usual=ssl.create_default_context, **options):
        context = usual(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
        return context

    monkeypatch.setattr(ssl, "create_default_context", create)


@pytest.mark.parametrize(
    ("trusted", "name", "days", "problem"),
    [
        ("ca", "localhost", 2, ""),
        ("other", "localhost", 2, "not trusted"),
        ("ca", "elsewhere.invalid", 2, "mismatch"),
        ("ca", "localhost", -1, "expired"),
    ],
)
def test_mosquittos_own_recipe(own, tmp_path, trusted, name, days, problem):
    authorities = {each: authority(tmp_path, each) for each in ("ca", "other")}
    openssl(tmp_path, f"req -new {KEY} -keyout server.key -out server.csr -subj /CN={name}")
    openssl(
        tmp_path,
        f"x509 -req -in server.csr -CA ca.crt -CAkey ca.key -CAcreateserial -out server.crt -days {days}",
    )
    config = f"cafile {tmp_path}/ca.crt\ncertfile {tmp_path}/server.crt\nkeyfile {tmp_path}/server.key"
    with Mosquitto(config) as broker:
        owner = own(f"mqtts://localhost:{broker.port}", ca_file=authorities[trusted])
        owner.until(lambda: owner.link.up or owner.link.problem)
        assert problem in owner.link.problem and owner.link.up == (not problem)
