"""Seeded labelled streams, and a classifier to run them through."""

import random

from models.learners import catalogue
from models.learners.classifier import Classifier
from models.learners.schema import Schema

KIB, MIB = 2**10, 2**20


def classifier(method, memory=4 * MIB, seed=1, **settings):
    return Classifier(catalogue.build(catalogue.resolve(method, settings), Schema(), seed), memory)


def step(model, values, label, texts=None):
    """Test, then train: returns the class that was predicted before the label was seen, or None."""
    model.read(values, texts)
    guess = model.predict()
    if label is None:
        model.observe()
    else:
        model.learn(model.class_number(label))
    return None if guess < 0 else model.schema.class_names[guess]


def run(model, stream):
    return [step(model, *row) for row in stream]


def accuracy(model, stream):
    stream = list(stream)
    return sum(guess == row[1] for guess, row in zip(run(model, stream), stream, strict=True)) / len(stream)


def blobs(rows, features=4, classes=3, seed=1, spread=1.0, stay=0.0, turn=0):
    """A Gaussian cloud for each class. A class repeats with chance `stay`; `turn` rotates their names."""
    chance, layout = random.Random(seed), random.Random(0)
    centres = [[layout.uniform(-4, 4) for _ in range(features)] for _ in range(classes)]
    names, label = [f"f{i}" for i in range(features)], 0
    for _ in range(rows):
        label = label if chance.random() < stay else chance.randrange(classes)
        values = {
            name: chance.gauss(centre, spread) for name, centre in zip(names, centres[label], strict=True)
        }
        yield values, f"c{(label + turn) % classes}"
