"""Objects that are not data stay with their owner. The other side gets a stand-in."""

from __future__ import annotations

from types import CoroutineType

from .hints import TYPE_CHECKING, Any
from .shapes import tag_for
from .stand_ins import Link, StandIn, link_of, make_stand_in, protocols_of

if TYPE_CHECKING:
    from typing import Protocol

    from .stand_ins import LinkOwner

    class ObjectsOwner(LinkOwner, Protocol):
        def handing_out(self, value: object) -> None: ...


class Objects:
    def __init__(self, peer: ObjectsOwner) -> None:
        self.peer = peer
        self.ours: list[object] = []
        self.numbers: dict[int, int] = {}
        self.theirs: dict[int, tuple[Link, object]] = {}

    def handed_out(self, value: object) -> bool:
        return id(value) in self.numbers

    def describe(self, value: Any) -> list[object]:
        if isinstance(value, StandIn):
            return ["yours", link_of(value).number]

        if not self.handed_out(value):
            self.numbers[id(value)] = len(self.ours)
            self.ours.append(value)
            self.peer.handing_out(value)

        is_class = isinstance(value, type)
        traits = {
            "class": is_class,
            "coroutine": isinstance(value, CoroutineType),
            "plain": tag_for(type(value)) is not None,
        }
        name = getattr(value, "__qualname__", None) if callable(value) else None

        return [
            "mine",
            self.numbers[id(value)],
            name if type(name) is str else type(value).__name__,
            [kind.__name__ for kind in (value if is_class else type(value)).__mro__],
            [*protocols_of(type(value)), *(trait for trait, present in traits.items() if present)],
        ]

    def stand_in(self, number: int, name: str, lineage: list[str], traits: list[str]) -> object:
        """The same object always gets the same stand-in, so `is` keeps its meaning."""
        if type(number) is not int or not all(type(text) is str for text in [name, *lineage, *traits]):
            raise ValueError("malformed handle")

        if number not in self.theirs:
            link = Link(self.peer, number, name, lineage, frozenset(traits))
            self.theirs[number] = link, make_stand_in(link)

        link, stand_in = self.theirs[number]
        link.arrivals += 1
        return stand_in
