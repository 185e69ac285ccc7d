"""The candidate's end of the wire."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from types import ModuleType

from .hints import Any, NoReturn
from .peer import Peer
from .shapes import is_plain_class
from .shared import FEW_ITEMS, MANY_ITEMS
from .show import show_traceback


class CandidatePeer(Peer):
    def __init__(self, solution: ModuleType, rejoin: Callable[[], None]) -> None:
        super().__init__(1)
        self.solution = solution
        self.twins = vars(solution)
        self.rejoin = rejoin
        self.named_classes: set[str] = set()

    def perform(self, operation: str, operands: list[Any]) -> object:
        try:
            if operation == "names":
                return self.look_up(*operands)

            return super().perform(operation, operands)
        finally:
            self.rejoin()

    def look_up(self, names: list[str], named_classes: list[str], prompt_classes: list[str]) -> dict[str, object]:
        self.named_classes = set(named_classes)
        self.prompt_classes = set(prompt_classes)
        self.shared.room = MANY_ITEMS if named_classes else FEW_ITEMS

        defined = vars(self.solution)
        found = {name: defined[name] for name in names if name in defined}

        # A callback may raise one of these, for the solution to catch.
        for value in found.values():
            if isinstance(value, type) and issubclass(value, Exception):
                self.errors.share(value)

        # After `parse = int` the call must still come here, or it would not count as a use.
        return {name: partial(value) if is_plain_class(value) else value for name, value in found.items()}

    def offers(self, value: object) -> bool:
        return isinstance(value, type) or type(value).__module__ != "builtins"

    def trusts(self, lineage: list[str]) -> bool:
        return True

    def keeps(self, kind: type) -> bool:
        return any(
            ancestor.__name__ in self.named_classes and ancestor.__module__ == self.solution.__name__
            for ancestor in kind.__mro__
        )

    def explain(self, error: BaseException) -> str:
        return show_traceback(error)

    def abandon(self, why: str) -> NoReturn:
        os._exit(0 if why == "closed" else 1)


def serve(solution: ModuleType, rejoin: Callable[[], None]) -> NoReturn:
    peer = CandidatePeer(solution, rejoin)

    while True:
        peer.answer(peer.receive())
