"""Exceptions across the wire.

One arrives under its own name, as its nearest built-in class and no other, so that no
exception can be of every kind at once. Those that would steer the receiver instead of
failing it (SystemExit, a skip, StopIteration) arrive as ordinary errors.
"""

from __future__ import annotations

import builtins
import sys

from .hints import Any
from .show import message_of

STEERING = (StopIteration, StopAsyncIteration, BaseExceptionGroup)

ORDINARY: dict[str, type[Exception]] = {
    name: kind
    for name, kind in vars(builtins).items()
    if isinstance(kind, type) and issubclass(kind, Exception) and not issubclass(kind, STEERING)
}

# Modules whose exceptions keep their class. A test runner's would steer it.
LIBRARIES = (sys.stdlib_module_names | {"numpy"}) - {"builtins", "unittest", "doctest"}

# Where an exception keeps what its sender said about it.
MESSAGE = "__tillgreen_message__"
TRACEBACK = "__tillgreen_traceback__"

# A class's name, its module if that is a library, its nearest built-in class, and its other bases.
Pedigree = tuple[str, str, str, tuple["Pedigree", ...]]


def is_simple(value: object) -> bool:
    if type(value) in (list, tuple):
        return all(type(item) in (bool, int, float, str, bytes) for item in value)  # type: ignore[attr-defined]

    return value is None or type(value) in (bool, int, float, str, bytes)


def is_ordinary(kind: type) -> bool:
    return ORDINARY.get(kind.__name__) is kind


def is_from_library(kind: type) -> bool:
    return kind.__module__.partition(".")[0] in LIBRARIES


def nearest_builtin(kind: type) -> type[Exception]:
    return next(filter(is_ordinary, kind.__mro__), Exception)


def pedigree_of(kind: type[BaseException]) -> Pedigree:
    parents = [base for base in kind.__bases__ if issubclass(base, BaseException) and base.__module__ != "builtins"]
    module = kind.__module__ if is_ordinary(kind) or is_from_library(kind) else ""

    return kind.__name__, module, nearest_builtin(kind).__name__, tuple(map(pedigree_of, parents))


def library_class(module: str, name: str) -> type[Exception] | None:
    """Only from a module that is already imported: importing one runs code."""
    kind = vars(sys.modules[module]).get(name) if module in sys.modules else None
    if not isinstance(kind, type) or not issubclass(kind, Exception) or issubclass(kind, STEERING):
        return None
    if not all(issubclass(nearest_builtin(kind), base) for base in filter(is_ordinary, kind.__mro__)):
        return None

    return kind if all(is_from_library(base) or base.__module__ == "builtins" for base in kind.__mro__) else None


def relayed_message(error: Exception) -> str:
    return str(vars(error).get(MESSAGE, ""))


def arguments_of(error: BaseException) -> tuple[object, ...]:
    if isinstance(error, OSError) and len(error.args) == 2 and error.filename is not None:
        return (*error.args, str(error.filename))

    return error.args if all(map(is_simple, error.args)) else (message_of(error),)


class Errors:
    def __init__(self) -> None:
        # Those made for the other side's classes, and those of our own that it knows.
        self.classes: dict[Pedigree, type[Exception]] = {}

    def share(self, kind: type[Exception]) -> None:
        """Let the other side raise a class of ours."""
        if not issubclass(kind, STEERING):
            self.classes[pedigree_of(kind)] = kind

    def class_for(self, pedigree: Pedigree) -> type[Exception]:
        name, module, builtin_name, parents = pedigree
        builtin = ORDINARY[builtin_name]

        if module == "builtins":
            return builtin

        if pedigree not in self.classes:
            if known := library_class(module, name):
                bases = [known]
            else:
                bases = [base for base in map(self.class_for, parents) if issubclass(builtin, nearest_builtin(base))]
                bases += [] if any(issubclass(base, builtin) for base in bases) else [builtin]

            self.classes[pedigree] = type(name, tuple(bases), {"__str__": relayed_message})

        return self.classes[pedigree]

    def may_raise(self, value: object) -> bool:
        return isinstance(value, Exception) and not isinstance(value, STEERING) and TRACEBACK in vars(value)

    def take_apart(self, error: BaseException, traceback: str) -> list[Any]:
        attributes = {name: value for name, value in vars(error).items() if name[:1] != "_" and is_simple(value)}

        return [pedigree_of(type(error)), message_of(error), arguments_of(error), attributes, traceback]

    def build(
        self,
        pedigree: Pedigree,
        message: str,
        args: tuple[object, ...],
        attributes: dict[str, object],
        traceback: str,
    ) -> Exception:
        if not all(map(is_simple, [message, *args, *attributes.values(), traceback])):
            raise ValueError("an exception carries simple values only")

        # No constructor runs but the built-in one, since another may take other arguments.
        kind = self.class_for(pedigree)
        builtin = nearest_builtin(kind)
        try:
            error = builtin.__new__(kind, *args)
            builtin.__init__(error, *args)
        except (TypeError, ValueError):
            error = Exception(message)

        vars(error).update({name: value for name, value in attributes.items() if name[:1] != "_"})
        vars(error).update({MESSAGE: str(message), TRACEBACK: str(traceback)})
        return error
