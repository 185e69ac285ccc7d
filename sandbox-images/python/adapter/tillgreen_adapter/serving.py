"""The candidate's end of the wire."""

from __future__ import annotations

import os
from functools import partial
from types import ModuleType

from .hints import Any, NoReturn
from .peer import Peer
from .shapes import is_plain_class
from .show import show_traceback


class CandidatePeer(Peer):
    def __init__(self, solution: ModuleType) -> None:
        super().__init__()
        self.solution = solution
        self.twins = vars(solution)
        self.classes: tuple[type, ...] = ()

    def perform(self, operation: str, operands: list[Any]) -> object:
        return self.look_up(*operands) if operation == "names" else super().perform(operation, operands)

    def look_up(self, names: list[str], classes: list[str], prompt_classes: list[str]) -> dict[str, object]:
        defined = vars(self.solution)

        self.prompt_classes = set(prompt_classes)
        self.classes = tuple(
            kind
            for kind in map(defined.get, classes + prompt_classes)
            if isinstance(kind, type) and kind.__module__ == self.solution.__name__ and not issubclass(kind, Exception)
        )

        found = {name: defined[name] for name in names if name in defined}

        # A callback may raise one of these, for the solution to catch.
        for value in found.values():
            if isinstance(value, type) and issubclass(value, Exception):
                self.errors.share(value)

        # After `parse = int` the call must still come here, or it would not count as a use.
        return {name: partial(value) if is_plain_class(value) else value for name, value in found.items()}

    def keeps(self, kind: type) -> bool:
        return issubclass(kind, self.classes)

    def explain(self, error: BaseException) -> str:
        return show_traceback(error)

    def abandon(self, why: str) -> NoReturn:
        os._exit(0 if why == "closed" else 1)


def serve(solution: ModuleType) -> NoReturn:
    peer = CandidatePeer(solution)

    while True:
        peer.answer(peer.receive())
