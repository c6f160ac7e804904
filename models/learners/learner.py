# driftd: compile
"""What every method is to the code that drives it, and to the ensembles that hold it."""

from __future__ import annotations

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from models.learners.schema import Row, Schema, Shape
from models.model import Model


@mypyc_attr(allow_interpreted_subclasses=True)
class Learner(Model):
    """Between rows, `size_of(learner, schema)` is within the budget that `fit` last gave it.

    A new learner holds nothing. Its owner calls `fit` before the first row, and again whenever the schema
    has grown or the budget has changed, never with less than it `needs`.
    """

    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    def needs(self, shape: Shape) -> int:
        """The fewest bytes in which this method can work on a problem of this shape. Quick to compute."""
        raise NotImplementedError

    def enough(self, shape: Shape) -> int:
        """The bytes below which it gives up features. An ensemble would rather have fewer members."""
        return self.needs(shape)

    def fit(self, budget: int) -> None:
        """Make room for new features and classes, and shed what helps least until within the budget."""
        raise NotImplementedError

    def predict(self, row: Row, shares: vec[float]) -> bool:
        """Write each class's probability into `shares`. False, with `shares` undefined, if it has no idea.

        This changes nothing that is learned.
        """
        raise NotImplementedError

    def learn(self, row: Row, label: i64, weight: float) -> None:
        raise NotImplementedError

    def observe(self, row: Row) -> None:
        """Take note of a row that came with no label. One may still come for it, later."""

    def wants_label(self) -> bool:
        """Whether it would like the label of the row that it has just observed."""
        return False

    def expect_chunk(self) -> None:
        """It will be taught a chunk and only then asked, so training can wait for the first question."""

    def is_novel(self, row: Row) -> bool:
        """Whether a row is in a confirmed group that is of no class it was taught. Changes nothing."""
        return False

    def novel_groups(self) -> int:
        """How many such groups it has ever confirmed."""
        return 0

    def fresh(self, seed: int) -> Learner:
        """A new learner with the same settings, which has yet to be given a budget."""
        raise NotImplementedError


def likeliest(shares: vec[float], classes: i64) -> i64:
    """Ties go to the class that was seen first."""
    best: i64 = 0
    for label in range(1, classes):
        if shares[label] > shares[best]:
            best = label
    return best


def normalise(shares: vec[float], classes: i64) -> bool:
    """Scale scores to sum to 1. False if they are all 0."""
    total = 0.0
    for label in range(classes):
        total += shares[label]
    if not total > 0.0:
        return False
    for label in range(classes):
        shares[label] /= total
    return True


def certain_of(label: i64, shares: vec[float], classes: i64) -> None:
    for other in range(classes):
        shares[other] = 1.0 if other == label else 0.0
