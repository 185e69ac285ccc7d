"""What can be done with an object on the other side of the wire.

No comparison, arithmetic or coercion that involves one of our own values is ever
forwarded: the other side could answer whatever passes.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import cache

from .hints import TYPE_CHECKING, Any
from .operations import ARITHMETIC, BITWISE, COMPARISONS, UNARY, is_dunder

if TYPE_CHECKING:
    from .peer import Peer

LINK = "__tillgreen_link__"


class Link:
    """Which remote object a stand-in is for, and what its owner claims about it."""

    def __init__(self, peer: Peer, number: int, name: str, lineage: list[str], traits: set[str]) -> None:
        self.peer = peer
        self.number = number
        self.name = name
        self.lineage = lineage
        self.traits = traits


def link_of(stand_in: StandIn) -> Link:
    link: Link = object.__getattribute__(stand_in, LINK)
    return link


def ask(operation: str, stand_in: StandIn, *operands: object) -> Any:
    return link_of(stand_in).peer.ask(operation, stand_in, *operands)


class StandIn:
    """Offers only its truth and its repr, and equals only itself."""

    __slots__ = (LINK,)

    def __bool__(self) -> bool:
        return ask("bool", self) is True

    def __repr__(self) -> str:
        return str.__str__(ask("repr", self))

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"{type(self).__name__!r} object offers no attribute {name!r} across the sandbox: "
            "only plain data and classes that the tests name do"
        )

    def __deepcopy__(self, _memo: object) -> Any:
        return self


class CallableStandIn(StandIn):
    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        # As a dict, the keywords would take the room of data that is worth remembering.
        return ask("call", self, args, tuple(kwargs.items()))


class IteratorStandIn(StandIn):
    def __iter__(self) -> Any:
        return self

    def __next__(self) -> Any:
        match ask("next", self):
            case (item,):
                return item
            case _:
                raise StopIteration


class ContextStandIn(StandIn):
    def __enter__(self) -> Any:
        return ask("enter", self)

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> bool:
        swallows = ask("exit", self, error) is True
        return swallows and error is not None and link_of(self).peer.may_swallow(error)


class OpenStandIn(StandIn):
    """A class that both sides agree on, or an instance of it: attributes and protocols work."""

    def __getattr__(self, name: str) -> Any:
        if is_dunder(name):
            raise AttributeError(name)
        return ask("getattr", self, name)

    def __setattr__(self, name: str, value: object) -> None:
        ask("setattr", self, name, value)

    def __delattr__(self, name: str) -> None:
        ask("delattr", self, name)

    def __str__(self) -> str:
        return str.__str__(ask("str", self))

    def __hash__(self) -> int:
        return int.__index__(ask("hash", self))

    def __deepcopy__(self, _memo: object) -> Any:
        return ask("deepcopy", self)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """If we have a class of the same name, `isinstance` and a dataclass's `==` accept this
        for one of its instances. They then read its attributes, and compare them here."""
        link = link_of(self)
        twin = link.peer.twins.get(link.lineage[0])

        if "class" in link.traits or not isinstance(twin, type) or issubclass(twin, type | BaseException):
            return type(self)
        return twin

    def __instancecheck__(self, value: object) -> bool:
        return isinstance(value, StandIn) and link_of(self).lineage[0] in link_of(value).lineage


def forwarded(operation: str) -> Callable[..., Any]:
    return lambda self, *operands: ask(operation, self, *operands)


def binary(operation: str, *, reflected: bool = False) -> Callable[[StandIn, object], Any]:
    apply = getattr(operator, f"__{operation}__")

    def method(self: StandIn, other: object) -> Any:
        if isinstance(other, OpenStandIn) and not reflected:
            return ask(operation, self, other)

        # A subclass of a plain type hands over its data, and the work is done here.
        if "plain" in link_of(self).traits:
            plain = ask("plain", self)
            if not isinstance(plain, StandIn):
                return apply(other, plain) if reflected else apply(plain, other)

        if operation not in COMPARISONS and type(other) in (bool, int, float, str):
            raise TypeError(
                f"{type(self).__name__!r} and {type(other).__name__!r} cannot be combined across the sandbox: "
                "operators work only between two of the solution's objects, so call a method instead"
            )

        return NotImplemented

    return method


for _name in [*UNARY, "len", "iter", "reversed", "contains", "getitem", "setitem", "delitem", "copy"]:
    setattr(OpenStandIn, f"__{_name}__", forwarded(_name))

for _name in [*COMPARISONS, *ARITHMETIC, *BITWISE]:
    setattr(OpenStandIn, f"__{_name}__", binary(_name))

for _name in [*ARITHMETIC, *BITWISE]:
    setattr(OpenStandIn, f"__r{_name}__", binary(_name, reflected=True))


@cache
def stand_in_class(name: str, bases: tuple[type, ...]) -> type:
    """Named after the remote class, so that Python's own error messages make sense."""
    return type(name, (*bases, StandIn), {})


def make_stand_in(link: Link) -> object:
    mixins = {
        "callable": CallableStandIn,
        "iterator": IteratorStandIn,
        "context": ContextStandIn,
        "offered": OpenStandIn,
    }
    bases = tuple(mixin for trait, mixin in mixins.items() if trait in link.traits)

    stand_in: StandIn = object.__new__(stand_in_class(link.lineage[0], bases))
    object.__setattr__(stand_in, LINK, link)

    if "callable" in link.traits:
        object.__setattr__(stand_in, "__name__", link.name.rpartition(".")[2])
        object.__setattr__(stand_in, "__qualname__", link.name)

    if "coroutine" in link.traits:

        async def wait() -> Any:
            return ask("await", stand_in)

        return wait()

    return stand_in
