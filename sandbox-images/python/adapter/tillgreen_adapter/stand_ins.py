"""What can be done with an object on the other side of the wire. Each use is first put to our own peer."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import cache

from .hints import TYPE_CHECKING, Any
from .operations import ARITHMETIC, COMPARISONS, UNARY, is_dunder

if TYPE_CHECKING:
    from typing import NoReturn, Protocol

    class LinkOwner(Protocol):
        """What a stand-in asks of our end of the wire. peer.py explains each."""

        twins: dict[str, Any]

        def ask(self, operation: str, *operands: object) -> Any: ...
        def read(self, stand_in: StandIn, name: str) -> Any: ...
        def may_use(self, stand_in: StandIn, method: str) -> bool: ...
        def may_combine(self, stand_in: StandIn, operation: str, other: object) -> bool: ...
        def may_swallow(self, error: BaseException) -> bool: ...
        def refuse(self, operation: str) -> NoReturn: ...


LINK = "__tillgreen_link__"


class Link:
    """Which remote object a stand-in is for, and what its owner claims about it."""

    def __init__(self, peer: LinkOwner, number: int, name: str, lineage: list[str], traits: frozenset[str]) -> None:
        self.peer = peer
        self.number = number
        self.name = name
        self.lineage = lineage
        self.traits = traits

        # Whether we made it by calling its class, and how often it has been sent to us.
        self.is_constructed = False
        self.arrivals = 0


def link_of(stand_in: StandIn) -> Link:
    link: Link = object.__getattribute__(stand_in, LINK)
    return link


def ask(operation: str, stand_in: StandIn, *operands: object) -> Any:
    return link_of(stand_in).peer.ask(operation, stand_in, *operands)


class StandIn:
    """Unless its owner's class says otherwise, it equals only itself."""

    def __bool__(self) -> bool:
        return ask("bool", self) is True

    def __repr__(self) -> str:
        return str.__str__(ask("repr", self))

    def __str__(self) -> str:
        return str.__str__(ask("str", self))

    def __getattr__(self, name: str) -> Any:
        if is_dunder(name):
            raise AttributeError(name)
        return link_of(self).peer.read(self, name)

    def __setattr__(self, name: str, value: object) -> None:
        # Decorators keep notes on a function, which are none of its owner's business.
        if link_of(self).lineage[0] == "function":
            object.__setattr__(self, name, value)
        else:
            ask("setattr", self, name, value)

    def __delattr__(self, name: str) -> None:
        ask("delattr", self, name)

    def __copy__(self) -> Any:
        return ask("copy", self)

    def __deepcopy__(self, _memo: object) -> Any:
        return self if callable(self) else ask("deepcopy", self)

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

    __subclasscheck__ = __instancecheck__


def call(self: StandIn, /, *args: object, **kwargs: object) -> Any:
    return ask("call", self, args, tuple(kwargs.items()))


def advance(self: StandIn) -> Any:
    match ask("next", self):
        case (item,):
            return item
        case _:
            raise StopIteration


def leave(self: StandIn, _kind: object, error: BaseException | None, _traceback: object) -> bool:
    swallows = ask("exit", self, error) is True
    return swallows and error is not None and link_of(self).peer.may_swallow(error)


def hashed(self: StandIn) -> int:
    return int.__index__(ask("hash", self)) if link_of(self).peer.may_use(self, "__hash__") else id(self)


def guarded(operation: str) -> Callable[..., Any]:
    def method(self: StandIn, *operands: object) -> Any:
        link = link_of(self)

        if operation == "iter" and "next" in link.traits:
            return self
        if not link.peer.may_use(self, f"__{operation}__"):
            link.peer.refuse(f"__{operation}__ of {link.lineage[0]}")

        return ask(operation, self, *operands)

    return method


def binary(operation: str, *, reflected: bool = False) -> Callable[[StandIn, object], Any]:
    apply = getattr(operator, f"__{operation}__")

    def method(self: StandIn, other: object) -> Any:
        link = link_of(self)

        # A subclass of a plain type hands over its data, and the work is done here.
        if "plain" in link.traits and not isinstance(other, StandIn):
            plain = ask("plain", self)
            if not isinstance(plain, StandIn):
                return apply(other, plain) if reflected else apply(plain, other)

        if link.peer.may_combine(self, operation, other):
            return ask(f"r{operation}" if reflected else operation, self, other)
        if operation in ("eq", "ne"):
            return NotImplemented

        link.peer.refuse(f"__{operation}__ between {link.lineage[0]} and {type(other).__name__}")

    return method


PROTOCOLS: dict[str, Callable[..., Any]] = {
    "call": call,
    "next": advance,
    "enter": lambda self: ask("enter", self),
    "exit": leave,
    "hash": hashed,
    **{name: guarded(name) for name in [*UNARY, "len", "iter", "reversed", "contains"]},
    **{name: guarded(name) for name in ["getitem", "setitem", "delitem"]},
    **{name: binary(name) for name in [*COMPARISONS, *ARITHMETIC]},
    **{f"r{name}": binary(name, reflected=True) for name in ARITHMETIC},
}


def protocols_of(kind: type) -> list[str]:
    """The special methods that a class has beyond those of every object."""
    own = {name for base in kind.__mro__[:-1] for name in vars(base)}

    return [name for name in PROTOCOLS if f"__{name}__" in own]


@cache
def stand_in_class(name: str, traits: frozenset[str]) -> type:
    """Named after the remote class and with its special methods, so that Python's own errors are the right ones."""
    methods = {f"__{trait}__": PROTOCOLS[trait] for trait in traits if trait in PROTOCOLS}

    return type(name, (StandIn,), {"__hash__": object.__hash__, **methods})


def make_stand_in(link: Link) -> object:
    stand_in: StandIn = object.__new__(stand_in_class(link.lineage[0], link.traits))
    object.__setattr__(stand_in, LINK, link)

    if "call" in link.traits:
        object.__setattr__(stand_in, "__name__", link.name.rpartition(".")[2])
        object.__setattr__(stand_in, "__qualname__", link.name)

    if "coroutine" in link.traits:

        async def wait() -> Any:
            return ask("await", stand_in)

        return wait()

    return stand_in
