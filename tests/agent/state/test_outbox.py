import pytest

from agent.state.outbox import MOST_UNSAVED, Outbox
from agent.state.store import Letter

NOTICES = [1, 20, 500, MOST_UNSAVED - 1]  # among the alerts, so that age alone would spare most


@pytest.mark.parametrize(
    ("excess", "dropped", "lost"),
    [
        (0, [], {}),
        (3, NOTICES[:3], {"lost_notices": 3}),
        (6, [*NOTICES, 0, 2], {"lost_notices": 4, "lost_alerts": 2}),
    ],
)
def test_what_the_disk_refuses_is_shed_notices_first_then_oldest_first(excess, dropped, lost):
    outbox, positions = Outbox(), range(MOST_UNSAVED + excess)
    outbox.unsaved = {i: Letter(i, i not in NOTICES, "a/b", "") for i in positions}
    outbox.shed_unsaved()
    assert list(outbox.unsaved) == [i for i in positions if i not in dropped]
    assert outbox.lost == lost
