# driftd: compile
"""How many bytes a model holds. Tests compare this with tracemalloc."""

from __future__ import annotations

from struct import calcsize
from sys import getsizeof
from typing import Any, Final

from librt.vecs import vec

from models.model import Model, state_names

CELL_BYTES: Final = 8
_WORD: Final = calcsize("P")
_VEC_BUFFER_HEADER: Final = calcsize("3P0d")  # three words, padded to where a double can start
_BOXED_VEC: Final = 4 * _WORD
_BOXED_FLOAT: Final = getsizeof(0.0)
_BOXED_INT: Final = 4 * _WORD
_INSTANCE_DICT: Final = 9 * _WORD
_VEC: Final[Any] = vec


def size_of(value: object, *shared: Model) -> int:
    """Bytes held by a value and all that it refers to, leaving out the `shared` models.

    This walks the whole value. Code that grows by the row measures one part once, and multiplies.
    """
    return _walk(value, True, {id(model) for model in shared})


def _walk(value: Any, boxed: bool, seen: set[int]) -> int:
    """`boxed` is false for an attribute of a compiled class, which holds numbers in place."""
    if isinstance(value, float):
        return _BOXED_FLOAT if boxed else 0
    if value is None or isinstance(value, bool):
        return 0
    if isinstance(value, int):
        return _BOXED_INT if boxed and not -5 <= value <= 256 else 0  # Python shares small integers
    if isinstance(value, Model):
        return _model_size(value, seen)
    if isinstance(value, (list, tuple)):
        return getsizeof(value) + sum([_walk(item, True, seen) for item in value])
    if isinstance(value, dict):
        return getsizeof(value) + sum([_walk(k, True, seen) + _walk(v, True, seen) for k, v in value.items()])
    if isinstance(value, _VEC):
        cells = len(value)
        return (_BOXED_VEC if boxed else 0) + (_VEC_BUFFER_HEADER + CELL_BYTES * cells if cells else 0)
    return 0 if isinstance(value, str) and not value else getsizeof(value)  # there is only one ""


def _model_size(model: Model, seen: set[int]) -> int:
    if id(model) in seen:
        return 0
    seen.add(id(model))
    attributes: Any = getattr(model, "__dict__", None)
    # Instances share their dicts' keys, and getsizeof's answer depends on how many came before.
    total = getsizeof(model) + (0 if attributes is None else _INSTANCE_DICT + _WORD * len(attributes))
    for name in state_names(model):
        total += _walk(getattr(model, name), attributes is not None and name in attributes, seen)
    return total
