"""Which release this is, and how it was built."""

from importlib.machinery import EXTENSION_SUFFIXES

import drivers.reading

VERSION = "0.1.0"


def build() -> str:
    """Return "compiled" when the hot modules are extension modules, else "interpreted"."""
    return "compiled" if drivers.reading.__file__.endswith(tuple(EXTENSION_SUFFIXES)) else "interpreted"
