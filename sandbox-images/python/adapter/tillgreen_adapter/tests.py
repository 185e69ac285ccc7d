"""The tests' process. It tells the host of each failure, and then how the tests ended."""

from __future__ import annotations

import ast
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType, FunctionType, MethodType, ModuleType

from . import host
from .assertions import TESTS_FILE, WATCH, Watch, instrument
from .collect import disarm_runners, run_defined
from .errors import TRACEBACK
from .failures import describe_error, describe_frame
from .hints import Any, NoReturn
from .names import bind_names
from .show import show, show_error
from .tests_peer import TestsPeer

MOST_FAILURES_SHOWN = 20


class TestRun:
    def __init__(self) -> None:
        self.peer = TestsPeer(self.abandoned, self.calling_back)
        self.watch = Watch(self.peer.calls)
        self.failed = 0

        # The ids of the callbacks that the candidate has called, and not tripped before their assertions.
        self.heard: set[int] = set()

    def run(self, job: dict[str, Any]) -> NoReturn:
        source = job["code"]
        module = sys.modules["__main__"] = ModuleType("__main__")
        module.__file__ = os.path.abspath("tests.py")
        sys.path[0] = os.getcwd()
        sys.argv = [TESTS_FILE]

        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(source, TESTS_FILE)
                instrument(tree, self.watch)
                code = compile(tree, TESTS_FILE, "exec", dont_inherit=True)
        except (SyntaxError, ValueError) as error:
            self.end("invalid", problem=show_error(error))

        try:
            exec(compile(job["preamble"], "<prompt>", "exec", dont_inherit=True), vars(module))
        except Exception as error:
            self.end("invalid", problem=f"the code in the prompt raised {show_error(error)}")

        with warnings.catch_warnings(action="ignore"):
            mentioned = bind_names(vars(module), source, tree, job, self.peer)

        vars(module)[WATCH] = self.watch
        self.peer.deliberate_errors = self.watch.deliberate_errors
        disarm_runners(source)

        try:
            exec(code, vars(module))
        except SystemExit as leaving:
            if leaving.code not in (None, 0):
                self.fail({"error": f"the tests exited with {show(leaving.code)}"})
        except BaseException as error:
            self.record("", error)

        if not self.failed:
            self.peer.calls.recent.clear()
            run_defined(module, self.watch, mentioned, self.peer.objects.handed_out, self.record)

        if not self.failed and self.has_skipped_assertions():
            self.fail({"error": "The solution never called a callback that holds assertions, or not as it should."})

        self.end("finished")

    @contextmanager
    def calling_back(self, callback: object) -> Iterator[None]:
        """A solution must not be able to catch an assertion that failed."""
        held_before = self.watch.held

        try:
            yield
        except BaseException as error:
            is_ours = isinstance(error, AssertionError) and TRACEBACK not in vars(error)
            if is_ours and self.watch.was_meant_to_hold(error):
                self.record("", error)
                self.end("finished")

            if self.watch.held > held_before:
                self.heard.add(id(callback))
            raise

        self.heard.add(id(callback))

    def has_skipped_assertions(self) -> bool:
        given = [value for value in self.peer.objects.ours if isinstance(value, FunctionType | MethodType)]
        heard = [value for value in given if id(value) in self.heard]

        # Each mention of a method makes another object, but they are equal.
        unheard = (value for value in given if id(value) not in self.heard and value not in heard)
        return any(map(self.watch.has_assertions, unheard))

    def record(self, test: str, error: BaseException | None) -> None:
        if error is None:
            self.watch.passed += 1
        else:
            self.fail({"test": test, **describe_error(error, self.watch)})

        self.peer.calls.recent.clear()

    def fail(self, failure: dict[str, str]) -> None:
        self.failed += 1
        if self.failed <= MOST_FAILURES_SHOWN:
            host.report("failure", **failure)

    def abandoned(self, why: str) -> NoReturn:
        self.stop_at(sys._getframe(), why)

    def stop_at(self, frame: FrameType | None, why: str = "interrupted") -> NoReturn:
        self.peer.usable = False
        try:
            host.report("under_way", **describe_frame(frame, self.watch))
        finally:
            self.end(why)

    def end(self, how: str, problem: str = "") -> NoReturn:
        try:
            host.report(
                "end",
                how=how,
                used=self.peer.calls.count > 0,
                passed=self.watch.held + self.watch.passed,
                failed=self.failed,
                problem=problem,
            )
        finally:
            os._exit(0 if how == "finished" and not self.failed else 1)


def main() -> NoReturn:
    job = host.take_job()
    test_run = TestRun()

    host.when_time_is_up(test_run.stop_at)
    test_run.run(job)
