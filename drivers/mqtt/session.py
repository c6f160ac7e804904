"""What a broker keeps for a client between connections. It cannot be asked, so the client must remember."""

from collections.abc import Callable, Collection, Iterable
from typing import Final

MOST_REMOVED: Final = 1000  # filters waiting to be unsubscribed; beyond that the session is given up


class Session:
    """The owner saves it whenever `on_change` is called, and waits for that before it services a new link."""

    def __init__(
        self,
        filters: Iterable[str] = (),
        stale: bool = False,
        on_change: Callable[[], None] = lambda: None,
        held: Iterable[str] | None = None,
        confirmed: bool = False,
        one_copy: bool = False,
    ) -> None:
        self.filters = set(filters)  # all that the broker may hold
        self.held = set(self.filters if held is None else held)  # those under which it has been queueing
        self.confirmed = confirmed  # the broker has said so; otherwise there may be no session at all
        self.one_copy = one_copy  # it has been seen to send one copy for subscriptions that overlap
        self.stale = stale  # the broker must discard the session before it is used
        self._on_change = on_change

    def expect(self, wanted: Collection[str]) -> None:
        """With no filters there is nothing to keep, and a link then connects without a session."""
        if not wanted or len(self.filters.difference(wanted)) > MOST_REMOVED:
            self.stale = True
        self.filters = set(wanted) if self.stale else self.filters.union(wanted)
        self._on_change()

    def unsubscribed(self, filters: Iterable[str]) -> None:
        self.filters.difference_update(filters)
        self._on_change()

    def holds(self, filters: Iterable[str]) -> None:
        self.held, self.confirmed = set(filters), True
        self._on_change()

    def sends_one_copy(self, believed: bool) -> None:
        if believed != self.one_copy:
            self.one_copy = believed
            self._on_change()

    def restarted(self) -> bool:
        """The broker has no session. Returns whether it is known to have had one."""
        had_one = self.confirmed and bool(self.held)
        self.holds(())
        return had_one

    def discarded(self) -> None:
        self.stale = False
        self.holds(())
