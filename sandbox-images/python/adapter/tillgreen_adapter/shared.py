"""Data crosses as a copy. While both sides remember it, the two copies are kept alike, so
that it behaves as one object would: a change shows on the other side, and what comes back
is the very object that was sent."""

from __future__ import annotations

from operator import is_

from .hints import Any
from .shapes import SHAPES

# Every message costs a look at all that is remembered beyond the call that it was part of.
# Objects keep data far more often than functions do, so tests of a class get more.
FEW_ITEMS = 400
MANY_ITEMS = 2000

# What a container costs, however empty.
OVERHEAD = 32

REMEMBERED_TAGS = {"list", "dict", "set", "deque", "Counter", "OrderedDict", "defaultdict"}


class Copy:
    __slots__ = ("crossed", "holders", "number", "tag", "value")

    def __init__(self, number: int, tag: str, value: object) -> None:
        self.number = number
        self.tag = tag
        self.value = value

        # Its contents when it last crossed, and how many calls under way have it as an argument.
        self.crossed: list[Any] = []
        self.holders = 0

    def contents(self) -> list[Any]:
        contents = SHAPES[self.tag].contents
        return contents(self.value) if contents else []

    def differs_from(self, contents: list[Any]) -> bool:
        """By identity, since 1 == True. Arrays give new bytes each time, so those are compared."""
        if len(contents) == len(self.crossed) == 1 and type(contents[0]) is type(self.crossed[0]) is bytes:
            return contents != self.crossed

        return len(contents) != len(self.crossed) or not all(map(is_, contents, self.crossed))


class Shared:
    def __init__(self, parity: int) -> None:
        self.by_number: dict[int, Copy] = {}
        self.by_id: dict[int, Copy] = {}
        self.room = FEW_ITEMS

        # With what each costs, the oldest first.
        self.recent: dict[Copy, int] = {}
        self.cost = 0

        # One side counts in even numbers and the other in odd ones.
        self.next_number = parity

    def add(self, tag: str, value: object, number: int | None = None) -> Copy:
        if number is None:
            number = self.next_number
            self.next_number += 2
        elif number in self.by_number or (number % 2 == self.next_number % 2 and number >= self.next_number):
            raise ValueError("that number is not theirs to give")

        copy = self.by_number[number] = self.by_id[id(value)] = Copy(number, tag, value)
        return copy

    def hold(self, copies: list[Copy]) -> None:
        """The data of a message is remembered whole or not at all, and the outermost is forgotten
        first. Otherwise a list could be sent back with old copies of its items, and they would
        replace the real ones."""
        for copy in copies:
            copy.holders += 1
            self.cost -= self.recent.pop(copy, 0)

        if len(copies) * OVERHEAD > self.room or any(copy.tag not in REMEMBERED_TAGS for copy in copies):
            return

        costs = {copy: OVERHEAD + len(copy.crossed) for copy in copies}
        if sum(costs.values()) > self.room:
            return

        self.recent.update(costs)
        self.cost += sum(costs.values())

        while self.cost > self.room:
            oldest = next(iter(self.recent))
            self.cost -= self.recent.pop(oldest)
            self.forget_if_unused(oldest)

    def release(self, copies: list[Copy]) -> None:
        for copy in copies:
            copy.holders -= 1
            self.forget_if_unused(copy)

    def forget_if_unused(self, copy: Copy) -> None:
        if copy.holders == 0 and copy not in self.recent:
            self.by_number.pop(copy.number, None)
            self.by_id.pop(id(copy.value), None)
