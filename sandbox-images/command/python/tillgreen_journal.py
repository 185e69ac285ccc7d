"""Writes the journal that src/check/command/journal.ts reads."""

from __future__ import annotations

import os
from json import dumps, loads
from os import O_APPEND, O_CREAT, O_WRONLY, close, write
from os import open as open_file

LONGEST_DETAIL = 1500

# Tests may clear the environment, and replace `open` or the functions of `os`.
PATH = os.path.join(os.environ.get("TILLGREEN_REPORTS", ""), "journal.xml")

with open(os.path.join(os.path.dirname(__file__), "..", "draft.json"), encoding="utf-8") as paths:
    DRAFT: list[str] = loads(paths.read())

# The tests that are being repeated. With none, all of them run.
ONLY = frozenset(os.environ.get("TILLGREEN_ONLY", "").splitlines())

_running: list[str] = []


def is_outermost() -> bool:
    """A runner that a test starts, in this process or another, has no results of the command's."""
    return not _running and "TILLGREEN_REPORTS" in os.environ and "TILLGREEN_IN_RUNNER" not in os.environ


def expect_tests() -> None:
    """Say that the command is no pass unless some test is reported."""
    if is_outermost():
        _write(event="expect")


def start(runner: str) -> None:
    """Say that the command is no pass unless `end` follows."""
    _running.append(runner)
    os.environ["TILLGREEN_IN_RUNNER"] = "1"
    _write(event="start", runner=runner)


def end() -> None:
    os.environ.pop("TILLGREEN_IN_RUNNER", None)
    _write(event="end", runner=_running.pop())


def add_test(name: str, verdict: str, detail: str = "") -> None:
    _write(event="test", name=name, verdict=verdict, detail=detail[:LONGEST_DETAIL])


def add_error(name: str, detail: str) -> None:
    """A failure that is no test of its own, such as a fixture's, or that of a module which did not load."""
    _write(event="error", name=name, detail=detail[-LONGEST_DETAIL:])


def _write(**entry: str) -> None:
    descriptor = open_file(PATH, O_WRONLY | O_APPEND | O_CREAT, 0o644)
    write(descriptor, f"{dumps(entry)}\n".encode())
    close(descriptor)
