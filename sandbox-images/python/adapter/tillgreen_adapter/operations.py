"""Everything that one side can ask the other to do with an object."""

from __future__ import annotations

import copy
import operator
from collections.abc import Callable

from .hints import Any
from .shapes import plain_copy

COMPARISONS = ["eq", "ne", "lt", "le", "gt", "ge"]
ARITHMETIC = [
    "add",
    "sub",
    "mul",
    "matmul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "and",
    "or",
    "xor",
    "lshift",
    "rshift",
]
UNARY = ["neg", "pos", "abs", "invert"]

# Allowed on any object that was handed over. The rest need its owner's consent.
BASIC_OPERATIONS = {"bool", "repr", "str", "eq", "ne", "hash", "call", "next", "await", "enter", "exit"}


def is_dunder(name: str) -> bool:
    return name.startswith("__")


def attribute(name: object) -> str:
    """Dunder attributes lead to globals, classes and frames, so they are never forwarded."""
    if type(name) is not str or is_dunder(name):
        raise AttributeError(name)
    return name


def advance(iterator: Any) -> tuple[object, ...]:
    """The next item in a tuple, or an empty one: StopIteration never crosses the wire."""
    try:
        return (next(iterator),)
    except StopIteration:
        return ()


# Event loops that are not running. Reusing one keeps the objects that are bound to it alive.
idle_loops: list[Any] = []


def wait_for(awaitable: object) -> object:
    """Run a coroutine to its end, even while one of our own is waiting for the other side."""
    import asyncio

    outer = asyncio._get_running_loop()
    loop = idle_loops.pop() if idle_loops else asyncio.new_event_loop()

    asyncio._set_running_loop(None)
    try:
        return loop.run_until_complete(awaitable)  # type: ignore[arg-type]
    finally:
        asyncio._set_running_loop(outer)
        idle_loops.append(loop)


def reflected(name: str) -> Callable[[object, object], object]:
    return lambda target, other: getattr(operator, f"__{name}__")(other, target)


OPERATIONS: dict[str, Callable[..., object]] = {
    "bool": bool,
    "repr": repr,
    "call": lambda function, args, kwargs: function(*args, **dict(kwargs)),
    "next": advance,
    "await": wait_for,
    "getattr": lambda target, name: getattr(target, attribute(name)),
    "fields": lambda target: [name for name in dir(target) if not is_dunder(name)],
    "setattr": lambda target, name, value: setattr(target, attribute(name), value),
    "delattr": lambda target, name: delattr(target, attribute(name)),
    "str": lambda target: str(target),
    "len": len,
    "hash": hash,
    "iter": lambda target: iter(target),
    "reversed": reversed,
    "copy": copy.copy,
    "deepcopy": lambda target: copy.deepcopy(target),
    "enter": lambda target: target.__enter__(),
    "exit": lambda target, error: target.__exit__(None if error is None else type(error), error, None),
    "plain": plain_copy,
    **{
        name: getattr(operator, f"__{name}__")
        for name in [*COMPARISONS, *ARITHMETIC, *UNARY, "contains", "getitem", "setitem", "delitem"]
    },
    **{f"r{name}": reflected(name) for name in ARITHMETIC},
}
