# driftd: compile
"""Turns named values and labels into the numbered cells and classes that learners work on."""

from __future__ import annotations

import math
import zlib
from typing import ClassVar, Final, NamedTuple, final

from mypy_extensions import i64

from models.arrays import extended, floats, integers, resized
from models.model import Model

MOST_FEATURES: Final = 1024
MOST_CLASSES: Final = 256
NOMINAL_VALUES: Final = 32  # codes of a text feature; once they run out, new words share the last
CODE_BITS: Final[i64] = (NOMINAL_VALUES - 1).bit_length()
LARGEST: Final = 1e30


class Shape(NamedTuple):
    """The size of a problem. `nominals` of the `features` are text."""

    features: int
    nominals: int
    classes: int


def width_of(shape: Shape) -> int:
    """The numbers in a row whose texts each take one for every bit of their code."""
    return shape.features + (int(CODE_BITS) - 1) * shape.nominals


@final
class Row(Model):
    """One cell for each of the schema's features: a number, a text's code, or NaN where it is missing.

    Whoever changes the cells calls `changed`. `serial` is then unique within the schema, so a learner can
    tell that the row it is taught is the very one that it has just predicted, and reuse that work.
    """

    SAVED_AS: ClassVar[str] = "row/1"

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.x = floats(schema.features, math.nan)
        self.serial: i64 = 0

    def changed(self) -> None:
        self.schema.serial += 1
        self.serial = self.schema.serial


@final
class Schema(Model):
    """Shared by a learner and all its parts. Features and classes are only ever added, at the end."""

    SAVED_AS: ClassVar[str] = "schema/1"

    def __init__(self) -> None:
        self.features: i64 = 0
        self.classes: i64 = 0
        self.nominals: i64 = 0
        self.serial: i64 = 0
        self.feature_names: list[str] = []
        self.class_names: list[str] = []
        self.slots = integers(0)  # for each feature, its place among the text features, or -1
        self.words = integers(0)  # checksums of the words seen, so that a new word takes no new memory

    def shape(self) -> Shape:
        return Shape(self.features, self.nominals, self.classes)

    def is_nominal(self, feature: i64) -> bool:
        return self.slots[feature] >= 0

    def find(self, name: str, guess: i64) -> i64:
        """A feature's number, or -1. Rows list their features in a steady order, so look from `guess` on."""
        for feature in range(guess, self.features):
            if self.feature_names[feature] == name:
                return feature
        for feature in range(min(guess, self.features)):
            if self.feature_names[feature] == name:
                return feature
        return -1

    def add_feature(self, name: str, nominal: bool) -> None:
        self.feature_names = [*self.feature_names, name][:]
        self.slots = extended(self.slots, 1, self.nominals if nominal else -1)
        self.features += 1
        if nominal:
            self.nominals += 1
            self.words = extended(self.words, NOMINAL_VALUES, -1)

    def add_class(self, name: str) -> None:
        self.class_names = [*self.class_names, name][:]
        self.classes += 1

    def code(self, feature: i64, word: str) -> float:
        checksum: i64 = zlib.crc32(word.encode("utf-8", "replace"))
        first = self.slots[feature] * NOMINAL_VALUES
        for code in range(i64(NOMINAL_VALUES - 1)):
            if self.words[first + code] < 0:
                self.words[first + code] = checksum
            if self.words[first + code] == checksum:
                return float(code)
        return NOMINAL_VALUES - 1.0

    def widen(self, row: Row) -> None:
        """Give a row a cell for each feature that has been added since it was made."""
        if len(row.x) != self.features:
            row.x = resized(row.x, self.features, math.nan)
