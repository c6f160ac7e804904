"""What `size_of` leaves out. The tests of each family compare it with tracemalloc."""

import sys

from models.size import size_of


def test_the_shared_empty_string_is_not_counted():
    assert size_of(("", "")) == size_of((None, None))
    assert size_of(("", "pump")) == size_of((None, None)) + sys.getsizeof("pump")
