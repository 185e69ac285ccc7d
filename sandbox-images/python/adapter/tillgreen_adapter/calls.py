"""The tests' latest calls to the candidate, remembered for feedback."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from .show import clip, show
from .stand_ins import StandIn, link_of

NOTHING = object()

REMEMBERED = 8

# A result of this many bytes is forgotten sooner, since memory is the candidate's to use.
LARGE = 64 * 1024


class Call:
    """It is put into words only if somebody asks."""

    def __init__(self, function: StandIn, args: tuple[object, ...], kwargs: tuple[tuple[str, object], ...]) -> None:
        self.name = link_of(function).name
        self.args = args
        self.kwargs = kwargs
        self.result: object = NOTHING
        self.number = 0
        self.text = ""

    def describe(self) -> str:
        if not self.text:
            named = (f"{name}={show(value)}" for name, value in self.kwargs)
            self.text = clip(f"{self.name}({', '.join([*map(show, self.args), *named])})")

        return self.text


class RecentCalls:
    def __init__(self) -> None:
        self.count = 0
        self.recent: deque[Call] = deque(maxlen=REMEMBERED)

    @contextmanager
    def making(self, call: Call) -> Iterator[None]:
        if len(self.recent) >= 2 and sys.getsizeof(self.recent[-2].result) > LARGE:
            del self.recent[-2]

        self.count += 1
        call.number = self.count
        self.recent.append(call)

        try:
            yield
        finally:
            # A callback may have made further calls.
            if self.last() is not call:
                self.recent.append(call)

    def last(self) -> Call | None:
        return self.recent[-1] if self.recent else None

    def that_returned(self, value: object) -> Call | None:
        return next((call for call in reversed(self.recent) if call.result is value), None)
