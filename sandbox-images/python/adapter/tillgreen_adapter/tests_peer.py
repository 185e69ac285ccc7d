"""The tests' end of the wire: what it lets the solution's objects answer, and what it lets the solution touch.

An object could answer whatever passes, so the tests use only its fields unless the host says otherwise.
"""

from __future__ import annotations

import io
from collections.abc import Callable
from contextlib import AbstractContextManager
from types import SimpleNamespace

from .assertions import Watch, line_that_raised
from .calls import NOTHING, Call
from .errors import TRACEBACK, pedigree_of
from .hints import Any, NoReturn
from .operations import BASIC_OPERATIONS, COMPARISONS
from .peer import Peer
from .shapes import is_plain_class
from .stand_ins import StandIn, link_of

# Given a callback of the tests, it watches over the candidate's call to it.
Watching = Callable[[object], AbstractContextManager[None]]

# After any other operation, a field may have changed.
READING = {"getattr", "fields", "repr", "bool"}


class TestsPeer(Peer):
    def __init__(
        self, rules: dict[str, Any], watch: Watch, stop: Callable[[str, str], NoReturn], watching: Watching
    ) -> None:
        super().__init__()
        self.watch = watch
        self.stop = stop
        self.watching = watching

        # The names that may stand for classes, and what the classes that they do stand for call themselves.
        self.class_names: list[str] = rules["classes"]
        self.classes: set[str] = set()

        # What may be called on an object that the solution returned. With None, anything, if it is of such a class.
        # While the reference runs, the host has this filled in instead.
        self.is_learning: bool = rules["learn"]
        self.methods: set[str] | None = None if rules["methods"] is None else set(rules["methods"])

        self.readings: dict[tuple[int, str | None], object] = {}
        self.is_used = False
        self.crossings = 0
        self.most_crossings: int | None = rules["most_crossings"]

        # Once the wire is in doubt, not even a repr is asked for.
        self.usable = True

    def share_class(self, name: str, kind: type) -> None:
        """The prompt defines this, so both sides have it."""
        if issubclass(kind, Exception):
            self.errors.share(kind)
        else:
            self.twins[name] = kind
            self.prompt_classes.add(name)
            self.classes.add(name)

    def fetch(self, names: set[str]) -> dict[str, object]:
        """The candidate's values for these names."""
        was_faithful = self.is_faithful
        try:
            found = super().ask("names", sorted(names), self.class_names, sorted(self.prompt_classes))
            supplied = {name: value for name, value in dict.items(found) if type(name) is str and name in names}
        except Exception:
            self.abandon("broken")
        self.is_faithful = was_faithful

        for name, value in supplied.items():
            if name in self.class_names and isinstance(value, StandIn) and "class" in link_of(value).traits:
                self.classes.add(link_of(value).lineage[0])

            # `except ParseError` must not come to mean `except Exception`.
            if isinstance(value, type) and issubclass(value, Exception) and value.__name__ != name:
                supplied[name] = self.errors.class_for((name, "", *pedigree_of(value)[2:]))

        # Nor `except (Exception,)`, and `isinstance(value, Box)` must not come to mean `isinstance(value, int)`.
        return {name: value for name, value in supplied.items() if not holds_our_classes(value)}

    def ask(self, operation: str, *operands: Any) -> Any:
        if not self.usable:
            raise ConnectionError

        self.count_crossing()
        self.is_used = self.is_used or operation not in ("bool", "repr")
        if operation not in READING:
            self.readings.clear()
        if operation == "await" and (last := self.watch.calls.last()):
            last.result = NOTHING
            last.result = super().ask(operation, *operands)
            return last.result
        if operation != "call":
            return super().ask(operation, *operands)

        call = Call(*operands)
        with self.watch.calls.making(call):
            call.result = result = super().ask(operation, *operands)

        if self.is_named_class(operands[0]) and isinstance(result, StandIn) and link_of(result).arrivals == 1:
            link_of(result).is_constructed = True
        return result

    def count_crossing(self) -> None:
        self.crossings += 1
        if self.most_crossings is not None and self.crossings > self.most_crossings:
            self.refuse(f"more than {self.most_crossings} calls")

    def is_named_class(self, stand_in: StandIn) -> bool:
        return "class" in link_of(stand_in).traits and self.is_of_named_class(stand_in)

    def is_of_named_class(self, stand_in: StandIn) -> bool:
        return not self.classes.isdisjoint(link_of(stand_in).lineage)

    def may_use(self, stand_in: StandIn, method: str) -> bool:
        if link_of(stand_in).is_constructed or self.is_named_class(stand_in):
            return True
        if self.methods is None:
            return self.is_of_named_class(stand_in)

        if self.is_learning:
            self.methods.add(method)
        return method in self.methods

    def may_combine(self, stand_in: StandIn, operation: str, other: object) -> bool:
        """An object that is shown a value of the tests' own could agree with it. So it is never asked to compare
        with one, and does arithmetic with one only if the tests made it, and no call has returned it since."""
        if isinstance(other, StandIn):
            return self.may_use(stand_in, f"__{operation}__")

        link = link_of(stand_in)
        return operation not in COMPARISONS and link.is_constructed and link.arrivals == 1

    def read(self, stand_in: StandIn, name: str) -> Any:
        if self.is_of_named_class(stand_in):
            value = super().read(stand_in, name)
        elif type(fields := self.read_once(stand_in, None)) is list and name in fields:
            value = self.read_once(stand_in, name)
        else:
            raise AttributeError(f"{type(stand_in).__name__!r} object has no attribute {name!r}")

        if not callable(value) or self.may_use(stand_in, name):
            return value

        return lambda *_, **__: self.refuse(f"the method {name} of {link_of(stand_in).lineage[0]}")

    def read_once(self, stand_in: StandIn, name: str | None) -> object:
        """A field, or the names of them all. A property could be on the right side of both bounds in
        `p.x > 4 and p.x < 6`, and an object could claim any name that it is asked for."""
        key = link_of(stand_in).number, name
        if key not in self.readings:
            self.readings[key] = self.ask("fields", stand_in) if name is None else super().read(stand_in, name)

        return self.readings[key]

    def perform(self, operation: str, operands: list[Any]) -> object:
        target = operands[0]
        self.count_crossing()

        if not self.objects.handed_out(target):
            self.abandon("broken")
        if operation == "getattr" and not self.offers(target) and not hasattr(target, operands[1]):
            raise AttributeError(f"{type(target).__name__!r} object has no attribute {operands[1]!r}")
        if operation not in BASIC_OPERATIONS and not self.offers(target):
            self.refuse(f"the solution's {operation} on the tests' {type(target).__name__}")
        if operation in ("setattr", "delattr") and is_behaviour(target, operands[1]):
            self.refuse(f"the solution's change to a method of the tests' {type(target).__name__}")

        try:
            with self.watching(target):
                return super().perform(operation, operands)
        except Exception as error:
            # What a callback raises must be recognisable when it comes back.
            if type(error).__module__ == "__main__":
                self.errors.share(type(error))
            raise

    def before_changes(self) -> None:
        if call := self.watch.calls.last():
            call.describe()

    def offers(self, value: object) -> bool:
        """Not functions, generators, modules or mocks: their attributes reach too far."""
        kind = value if isinstance(value, type) else type(value)
        if kind in (object, SimpleNamespace, io.StringIO, io.BytesIO):
            return True

        return kind.__module__ == "__main__" and not hasattr(kind, "failureException")

    def handing_out(self, value: object) -> None:
        """A solution that is given a Node may well return one that it made itself."""
        kind = value if isinstance(value, type) else type(value)

        if kind.__module__ == "__main__" and self.offers(value):
            self.classes.add(kind.__name__)
            self.twins.setdefault(kind.__name__, kind)

    def may_swallow(self, error: BaseException) -> bool:
        """Only what the tests raise whatever the candidate does. Anything else may be a failure."""
        if isinstance(error, AssertionError) or not isinstance(error, Exception) or TRACEBACK in vars(error):
            return False

        return line_that_raised(error) in self.watch.deliberate_errors

    def refuse(self, operation: str) -> NoReturn:
        if not self.usable:
            raise ConnectionError

        self.usable = False
        self.stop("refused", operation)

    def abandon(self, why: str) -> NoReturn:
        self.usable = False
        self.stop(why, "")


def holds_our_classes(value: object) -> bool:
    if isinstance(value, tuple):
        return any(isinstance(item, type) or holds_our_classes(item) for item in value)

    return is_plain_class(value)


def is_behaviour(target: object, name: object) -> bool:
    """Whether changing this attribute would change what the tests' own code does."""
    if isinstance(target, type) or type(name) is not str:
        return True

    current = getattr(target, "__dict__", {}).get(name, getattr(type(target), name, None))
    is_method = hasattr(current, "__get__") and not hasattr(current, "__set__")

    return not isinstance(current, StandIn) and (callable(current) or is_method)
