"""BLAKE2b without OpenSSL, which `hashlib` loads and which takes 4 MiB."""

try:
    from _blake2 import blake2b  # private to CPython, whose hashlib hands out this very class
except ImportError:
    from hashlib import blake2b

__all__ = ["blake2b"]
