"""Decides what each global name in the tests stands for, in the same way whether the solution shares their process.

The candidate supplies the entry point. Other names go to the tests' own, the prompt's
helpers, the builtins, the standard modules, and only then to the candidate's.
"""

from __future__ import annotations

import builtins
import symtable
import sys
from contextlib import suppress
from importlib import import_module

from .hints import Any

CHECKERS = ("check", "approx", "raises", "isclose", "allclose")


def is_checker(name: str) -> bool:
    """A candidate that supplied a checker which the tests forgot would be its own judge."""
    return name.lower().startswith(("assert", "expect")) or name in CHECKERS


def names_left_to_solution(namespace: dict[str, Any], used: set[str], bound: set[str], entry_point: str) -> set[str]:
    """Put the standard modules into a namespace that holds the prompt's helpers. Returns the names still missing."""
    wanted = {entry_point} & used

    for name in used - bound - wanted - namespace.keys() - vars(builtins).keys():
        if name in sys.stdlib_module_names or name == "pytest":
            with suppress(ImportError):
                namespace[name] = import_module(name)
        elif not is_checker(name):
            wanted.add(name)

    return wanted


def global_names(source: str) -> tuple[set[str], set[str]]:
    """The global names that a program reads, and those that it binds."""
    used: set[str] = set()
    bound: set[str] = set()
    scopes = [symtable.symtable(source, "<tests>", "exec")]

    for scope in scopes:
        scopes.extend(scope.get_children())

        for symbol in scope.get_symbols():
            if symbol.is_global() and symbol.is_referenced():
                used.add(symbol.get_name())
            if symbol.is_global() and (symbol.is_assigned() or symbol.is_imported()):
                bound.add(symbol.get_name())

    return {name for name in used if not name.startswith("__")}, bound
