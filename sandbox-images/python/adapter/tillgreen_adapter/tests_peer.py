"""The tests' end of the wire: whom it trusts, and with what."""

from __future__ import annotations

import io
from collections.abc import Callable
from contextlib import AbstractContextManager
from types import SimpleNamespace

from .assertions import line_that_raised
from .calls import Call, RecentCalls
from .errors import TRACEBACK, pedigree_of
from .hints import Any, NoReturn
from .peer import Peer
from .shapes import is_plain_class
from .shared import FEW_ITEMS, MANY_ITEMS
from .stand_ins import StandIn, link_of

# Given a callback of the tests, it watches over the candidate's call to it.
Watching = Callable[[object], AbstractContextManager[None]]


class TestsPeer(Peer):
    def __init__(self, on_abandon: Callable[[str], NoReturn], watching: Watching) -> None:
        super().__init__(0)
        self.watching = watching
        self.on_abandon = on_abandon
        self.calls = RecentCalls()

        # The candidate's objects may be used by attribute only if they claim one of these classes.
        self.named_classes: set[str] = set()

        # The lines on which the tests raise an error in order to see a context manager handle it.
        self.deliberate_errors: set[int] = set()

        # Once the wire is in doubt, not even a repr is asked for.
        self.usable = True

    def fetch(self, names: set[str], may_be_classes: set[str], prompt_classes: dict[str, type]) -> dict[str, object]:
        """The candidate's values for these names."""
        self.twins = {name: kind for name, kind in prompt_classes.items() if not issubclass(kind, BaseException)}
        self.prompt_classes = set(self.twins)
        self.named_classes = set(self.twins)

        # A name is a class only if the candidate supplies one for it, and not, say, an exception.
        if may_be_classes:
            for value in self.look_up(may_be_classes).values():
                if isinstance(value, StandIn) and "class" in link_of(value).traits:
                    self.named_classes.add(link_of(value).lineage[0])

            self.objects.theirs.clear()

        self.shared.room = MANY_ITEMS if self.named_classes else FEW_ITEMS
        supplied = self.look_up(names)

        # `except ParseError` must not come to mean `except Exception`.
        for name, value in supplied.items():
            if isinstance(value, type) and issubclass(value, Exception) and value.__name__ != name:
                supplied[name] = self.errors.class_for((name, "", *pedigree_of(value)[2:]))

        # Nor `except (Exception,)`, and `isinstance(value, Box)` must not come to mean `isinstance(value, int)`.
        return {name: value for name, value in supplied.items() if not holds_our_classes(value)}

    def look_up(self, names: set[str]) -> dict[str, object]:
        try:
            found = super().ask("names", sorted(names), sorted(self.named_classes), sorted(self.prompt_classes))
            return {name: value for name, value in dict.items(found) if type(name) is str and name in names}
        except Exception:
            self.abandon("broken")

    def ask(self, operation: str, *operands: Any) -> Any:
        if not self.usable:
            raise ConnectionError
        if operation != "call":
            return super().ask(operation, *operands)

        call = Call(*operands)
        with self.calls.making(call):
            call.result = super().ask(operation, *operands)

        return call.result

    def perform(self, operation: str, operands: list[Any]) -> object:
        if operation in ("setattr", "delattr") and is_behaviour(operands[0], operands[1]):
            raise AttributeError("a solution may change the data of the tests' objects, but not their methods")

        try:
            with self.watching(operands[0]):
                return super().perform(operation, operands)
        except Exception as error:
            # What a callback raises must be recognisable when it comes back.
            if type(error).__module__ == "__main__":
                self.errors.share(type(error))
            raise

    def before_changes(self) -> None:
        if call := self.calls.last():
            call.describe()

    def offers(self, value: object) -> bool:
        """Not functions, generators, modules or mocks: their attributes reach too far."""
        kind = value if isinstance(value, type) else type(value)
        if kind in (SimpleNamespace, io.StringIO, io.BytesIO):
            return True

        return kind.__module__ == "__main__" and not hasattr(kind, "failureException")

    def handing_out(self, value: object) -> None:
        """A solution that is given a Node may well return one that it made itself."""
        kind = value if isinstance(value, type) else type(value)

        if kind.__module__ == "__main__" and self.offers(value):
            self.named_classes.add(kind.__name__)
            self.twins.setdefault(kind.__name__, kind)

    def trusts(self, lineage: list[str]) -> bool:
        return not self.named_classes.isdisjoint(lineage)

    def may_swallow(self, error: BaseException) -> bool:
        """Only what the tests raise whatever the candidate does. Anything else may be a failure."""
        if isinstance(error, AssertionError) or not isinstance(error, Exception) or TRACEBACK in vars(error):
            return False

        return line_that_raised(error) in self.deliberate_errors

    def abandon(self, why: str) -> NoReturn:
        self.usable = False
        self.on_abandon(why)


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
