"""Imports paho without what only TLS, WebSockets and proxies need. OpenSSL alone takes 5 MiB."""

import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from drivers.mqtt import releases


class _NeverRaisedError(Exception):
    pass


class _Deferred(ModuleType):
    """Stands for a module, and imports it on first use."""

    def __getattr__(self, name: str) -> object:
        # paho names these in `except` clauses around every socket call, TLS or not.
        if name in ("SSLWantReadError", "SSLWantWriteError") and "ssl" not in sys.modules:
            return _NeverRaisedError
        _withdraw(self)
        return getattr(import_module(self.__name__), name)


def _withdraw(stand_in: _Deferred) -> None:
    if sys.modules.get(stand_in.__name__) is stand_in:
        del sys.modules[stand_in.__name__]


def import_paho() -> None:
    if not releases.is_checked():
        return
    # paho reaches urllib.request through its package, which no stand-in covers, but only for PySocks.
    heavy = ["ssl", "hashlib", "uuid", *([] if find_spec("socks") else ["urllib.request"])]
    stand_ins = {name: _Deferred(name) for name in heavy if name not in sys.modules}
    sys.modules.update(stand_ins)
    try:
        import_module("paho.mqtt.client")
    finally:
        for stand_in in stand_ins.values():
            _withdraw(stand_in)
