"""Scripted members, which make an ensemble's rules visible."""

from streams import MIB, step

from models.learners import catalogue
from models.learners.classifier import Classifier
from models.learners.learner import Learner, certain_of
from models.learners.schema import Schema


class Scripted(Learner):
    """Reads the true class from the first feature, and gives the other one where `errs` says so."""

    def __init__(self, schema, journal):
        super().__init__(schema)
        self.journal = journal  # shared by all copies
        self.lessons = []
        self.errs = lambda: False

    def needs(self, shape):
        return 1000

    def fit(self, budget):
        pass

    def predict(self, row, shares):
        self.journal("asked", self)
        certain_of(int(row.x[0]) ^ self.errs(), shares, self.schema.classes)
        return True

    def learn(self, row, label, weight):
        self.journal("taught", self)
        self.lessons.append((label, weight))

    def fresh(self, seed):
        return Scripted(self.schema, self.journal)


def with_classes(learner, classes=2):
    model = Classifier(learner, MIB)
    model.read({"truth": 0.0})
    for label in range(classes):
        model.class_number(str(label))
    return model


def scripted(method, classes=2, journal=lambda *entry: None, **settings):
    schema = Schema()
    given = catalogue.resolve(method, settings) | {"base": Scripted(schema, journal)}
    return with_classes(catalogue.find(method).build(schema, given, 1), classes)


def teach(model, rows):
    classes = model.schema.classes
    return [step(model, {"truth": float(n % classes)}, str(n % classes)) for n in range(rows)]


def learners(model):
    return [member.learner for member in model.learner.members]


def one_in(period):
    """A script that errs whenever the count of its uses is a multiple of `period`."""
    uses = iter(range(1, 10**9))
    return lambda: next(uses) % period == 0
