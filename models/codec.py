# driftd: compile
"""Models to bytes and back. The bytes hold data only, and read the same on every platform.

Inside one zlib stream is a line of JSON, then cells. The JSON has `layouts`, each a model's saved name
and its attributes' names; `tags`, a letter for each value in depth-first order; and `atoms`, the texts,
whole numbers and lengths that go with them. Floats and arrays are cells of 8 little-endian bytes,
stored first bytes first, then second bytes, because that compresses better.
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Callable, Mapping
from typing import Any, Final, final

from librt.strings import BytesWriter, read_f64_le, write_f64_le
from librt.vecs import vec
from mypy_extensions import i64

from models.model import Model, state_names
from models.size import CELL_BYTES

_VEC: Final[Any] = vec
_ATOM: Final = ord("a")  # None, a bool, an int or a str
_FLOAT: Final = ord("f")
_MODEL: Final = ord("m")
_SAME_MODEL: Final = ord("s")
_NEW_MODEL: Final = ord("n")
_FLOATS: Final = ord("F")
_INTEGERS: Final = ord("I")
_BYTES: Final = ord("B")
_LIST: Final = ord("L")
_TUPLE: Final = ord("T")
_DICT: Final = ord("D")

# By the name and version that a model was saved under, what makes today's model from its attributes.
Migrations = Mapping[str, Callable[[dict[str, Any]], object]]


class StateError(Exception):
    """Saved state that this release cannot read."""


class UnknownModelError(StateError):
    """A model, or a version of one, that only a later release has."""


def dump(value: object, without: type[Model] | None = None) -> bytes:
    """Models of the kind `without` are left out, and come back as if newly made."""
    writer = _Writer(without)
    writer.write(value)
    head = {"layouts": list(writer.layouts), "tags": writer.tags.getvalue().decode(), "atoms": writer.atoms}
    packer, cells = zlib.compressobj(1), writer.cells.getvalue()
    packed = [packer.compress(json.dumps(head, separators=(",", ":")).encode() + b"\n")]
    packed += [packer.compress(cells[offset::CELL_BYTES]) for offset in range(CELL_BYTES)]
    return b"".join([*packed, packer.flush()])


def load(saved: bytes, migrations: Migrations | None = None) -> Any:
    """What `dump` saved. The modules that define its models must have been imported."""
    try:
        head, cells = _unpack(saved)
        return _Reader(head["layouts"], head["tags"].encode(), head["atoms"], cells, migrations or {}).read()
    except (zlib.error, ValueError, TypeError, LookupError, AttributeError) as error:
        raise StateError(f"damaged checkpoint: {error}") from error


def copy(model: Model, shared: Model) -> Model:
    """A copy of a model and all its parts, except for `shared`, to which both then refer."""
    writer = _Writer(None)
    writer.numbers[id(shared)] = 0
    writer.write(model)
    reader = _Reader(list(writer.layouts), writer.tags.getvalue(), writer.atoms, writer.cells.getvalue(), {})
    reader.models.append(shared)
    twin: Model = reader.read()
    return twin


def _unpack(saved: bytes) -> tuple[Any, bytes]:
    head, _, planes = zlib.decompress(saved).partition(b"\n")
    cells, count = bytearray(len(planes)), len(planes) // CELL_BYTES
    for offset in range(CELL_BYTES):
        cells[offset::CELL_BYTES] = planes[offset * count : (offset + 1) * count]
    return json.loads(head), bytes(cells)


def model_classes() -> dict[str, type[Model]]:
    """Every model class that has been imported, by the name and version it is saved under."""
    found: dict[str, type[Model]] = {}
    pending = Model.__subclasses__()
    while pending:
        kind = pending.pop()
        pending.extend(kind.__subclasses__())
        if "SAVED_AS" in vars(kind) and found.setdefault(kind.SAVED_AS, kind) is not kind:
            raise TypeError(f"two models are saved as {kind.SAVED_AS}")
    return found


_known: Final[dict[str, type[Model]]] = {}


def _class_saved_as(name: str) -> type[Model]:
    if name not in _known:
        _known.update(model_classes())
    if name not in _known:
        raise UnknownModelError(f"this release has no model {name}")
    return _known[name]


_layouts: Final[dict[object, tuple[str, ...]]] = {}


def _layout_of(model: Model) -> tuple[str, ...]:
    kind = type(model)
    key = (kind, *getattr(model, "__dict__", ()))
    if key not in _layouts:
        if "SAVED_AS" not in vars(kind):
            raise TypeError(f"{kind.__name__} needs a SAVED_AS of its own")
        _layouts[key] = (kind.SAVED_AS, *sorted(state_names(model)))
    return _layouts[key]


@final
class _Writer:
    def __init__(self, without: type[Model] | None) -> None:
        self.without = without
        self.layouts: dict[tuple[str, ...], int] = {}
        self.tags = BytesWriter()
        self.atoms: list[object] = []
        self.cells = BytesWriter()
        self.numbers: dict[int, int] = {}  # by id, so that a shared model is restored shared

    def write(self, value: Any) -> None:
        if isinstance(value, float):
            self.tags.append(_FLOAT)
            write_f64_le(self.cells, value)
        elif value is None or isinstance(value, (int, str)):
            self.note(_ATOM, value)
        elif isinstance(value, Model):
            self.write_model(value)
        elif isinstance(value, _VEC):
            view = memoryview(value)
            self.note(_FLOATS if view.format == "d" else _INTEGERS, len(value))
            self.cells.write(view.tobytes())
        elif isinstance(value, (list, tuple)):
            self.note(_LIST if isinstance(value, list) else _TUPLE, len(value))
            for item in value:
                self.write(item)
        elif isinstance(value, dict):
            self.note(_DICT, len(value))
            for key, item in value.items():
                self.write(key)
                self.write(item)
        elif isinstance(value, bytearray):
            self.note(_BYTES, len(value))
            self.cells.write(value + bytes(-len(value) % CELL_BYTES))
        else:
            raise TypeError(f"a model cannot save a {type(value).__name__}")

    def write_model(self, model: Model) -> None:
        if type(model) is self.without:
            self.note(_NEW_MODEL, type(model).SAVED_AS)
        elif id(model) in self.numbers:
            self.note(_SAME_MODEL, self.numbers[id(model)])
        else:
            self.numbers[id(model)] = len(self.numbers)
            layout = _layout_of(model)
            self.note(_MODEL, self.layouts.setdefault(layout, len(self.layouts)))
            for name in layout[1:]:
                self.write(getattr(model, name))

    def note(self, tag: int, atom: object) -> None:
        self.tags.append(tag)
        self.atoms.append(atom)


@final
class _Reader:
    def __init__(
        self, layouts: list[Any], tags: bytes, atoms: list[Any], cells: bytes, migrations: Migrations
    ) -> None:
        self.layouts: list[tuple[Any, Any]] = [
            (migrations.get(each[0]) or _class_saved_as(each[0]), each[1:]) for each in layouts
        ]
        self.migrated = [each[0] in migrations for each in layouts]
        self.tags = tags
        self.atoms = atoms
        self.cells = cells
        self.next_tag = self.next_atom = self.next_byte = 0
        self.models: list[object] = []

    def read(self) -> Any:
        tag = self.tags[self.next_tag]
        self.next_tag += 1
        if tag == _FLOAT:
            self.next_byte += CELL_BYTES
            return read_f64_le(self.cells, self.next_byte - CELL_BYTES)
        atom = self.atoms[self.next_atom]
        self.next_atom += 1
        if tag == _ATOM:
            return atom
        if tag == _MODEL:
            return self.migrate(atom) if self.migrated[atom] else self.read_model(atom)
        if tag == _FLOATS:
            return vec[float](self.take(atom * CELL_BYTES).cast("d"))
        if tag == _INTEGERS:
            return vec[i64](self.take(atom * CELL_BYTES).cast("q"))
        if tag == _LIST:
            return [self.read() for _ in range(atom)][:]  # the copy has no spare capacity
        if tag == _TUPLE:
            return tuple([self.read() for _ in range(atom)])
        if tag == _DICT:
            return {self.read(): self.read() for _ in range(atom)}
        if tag == _BYTES:
            return bytearray(self.take(atom))
        if tag == _SAME_MODEL:
            return self.models[atom]
        if tag == _NEW_MODEL:
            return _class_saved_as(atom)()
        raise ValueError(f"unknown tag {tag}")

    def read_model(self, layout: int) -> Model:
        kind: Any = self.layouts[layout][0]
        model: Model = kind.__new__(kind)
        self.models.append(model)
        for name in self.layouts[layout][1]:
            setattr(model, name, self.read())
        return model

    def migrate(self, layout: int) -> object:
        step, names = self.layouts[layout]
        number = len(self.models)
        self.models.append(None)
        self.models[number] = step({name: self.read() for name in names})
        return self.models[number]

    def take(self, size: int) -> Any:
        start = self.next_byte
        self.next_byte += size + -size % CELL_BYTES
        if self.next_byte > len(self.cells):
            raise ValueError("it is cut short")
        return memoryview(self.cells)[start : start + size]
