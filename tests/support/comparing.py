"""`driftd compare`, on a stream written out as a file."""

import csv
import io

from running import json_lines


def as_csv(stream, label="state"):
    stream, text = list(stream), io.StringIO()
    csv.writer(text).writerows([[*stream[0][0], label], *([*x.values(), y] for x, y in stream)])
    return text.getvalue()


def compare(text, *words, methods="no-change"):
    results = json_lines("compare", "-", "--label", "state", "--methods", methods, *words, stdin=text)
    return {result["method"]: result for result in results}
