"""Decides what each global name in the tests stands for.

The candidate supplies the entry point. Other names go to the tests' own, the prompt's
helpers, the builtins, the standard modules, and only then to the candidate's.
"""

from __future__ import annotations

import ast
import builtins
import symtable
import sys
from contextlib import suppress
from importlib import import_module
from types import ModuleType

from .hints import Any
from .tests_peer import TestsPeer

SOLUTION = "solution"


def looks_like_a_class(name: str, prompt: str) -> bool:
    """The task decides. Otherwise a candidate could define a function as a class, and
    supply whatever methods the tests call on its results."""
    is_function = f"def {name}(" in prompt or f"function {name}" in prompt

    return name.lstrip("_")[:1].isupper() and not is_function


def is_checker(name: str) -> bool:
    """A candidate that supplied a checker which the tests forgot would be its own judge."""
    return name.lower().startswith(("assert", "expect")) or name in ("check", "approx", "raises", "isclose", "allclose")


def bind_names(
    namespace: dict[str, Any], source: str, tree: ast.Module, job: dict[str, Any], peer: TestsPeer
) -> set[str]:
    """Complete a namespace that holds the prompt's helpers. Returns the names that the tests use."""
    entry_point = job["entry_point"]
    used, bound = global_names(source)
    helper_classes = {name: value for name, value in namespace.items() if is_own_class(value)}

    wanted = {entry_point}
    for name in used - bound - namespace.keys() - vars(builtins).keys():
        if name in sys.stdlib_module_names or name == "pytest":
            with suppress(ImportError):
                namespace[name] = import_module(name)
        elif not is_checker(name) or f"{name}(" in job["prompt"]:
            wanted.add(name)

    if SOLUTION in source:
        wanted |= imported_from_solution(tree)

    for kind in helper_classes.values():
        if issubclass(kind, Exception):
            peer.errors.share(kind)

    supplied = peer.fetch(wanted, {name for name in wanted if looks_like_a_class(name, job["prompt"])}, helper_classes)

    # The tests may also reach the candidate by `from solution import name`.
    sys.modules[SOLUTION] = ModuleType(SOLUTION)
    vars(sys.modules[SOLUTION]).update(supplied)

    for name, value in supplied.items():
        if name == entry_point or (name not in namespace and not hasattr(builtins, name)):
            namespace[name] = value

    return used


def is_own_class(value: object) -> bool:
    return isinstance(value, type) and value.__module__ == "__main__"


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


def imported_from_solution(tree: ast.Module) -> set[str]:
    names = set()
    aliases = {
        node.asname or node.name for node in ast.walk(tree) if isinstance(node, ast.alias) and node.name == SOLUTION
    }

    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module == SOLUTION:
            names |= {alias.name for alias in node.names}
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id in aliases:
            names.add(node.attr)

    return {name for name in names if name.isidentifier() and not name.startswith("__")}
