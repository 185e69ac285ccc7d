"""Reports the results of unittest, and of runners that are built on it, such as Django's."""

from __future__ import annotations

import functools
import traceback
import unittest

import tillgreen_journal as journal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Listener:
    """Hears what a result is told. A test is reported once, when it stops, however many subtests it has."""

    def __init__(self) -> None:
        self.test: Any = None
        self.has_passed = False
        self.failures: list[str] = []

    def startTest(self, test: Any) -> None:
        self.test, self.has_passed, self.failures = test, False, []

    def stopTest(self, test: Any) -> None:
        # Python 3.12.1 stops a skipped test without having started it.
        if self.test is None:
            return
        self.test = None

        # This stands for a module that could not be imported.
        if type(test).__name__ == "_FailedTest":
            journal.add_error(test.id(), "\n".join(self.failures))
        else:
            verdict = "failed" if self.failures else "passed" if self.has_passed else "skipped"
            journal.add_test(test.id(), verdict, "\n".join(self.failures))

    def addSuccess(self, *_: Any) -> None:
        self.has_passed = True

    addExpectedFailure = addSuccess

    def addUnexpectedSuccess(self, _test: Any) -> None:
        self.failures.append("It was expected to fail.")

    def addFailure(self, test: Any, error: Any = None) -> None:
        # The set-up of a class or a module fails outside any test.
        if self.test is None:
            journal.add_error(test.id(), describe(error))
        else:
            self.failures.append(describe(error))

    addError = addFailure

    def addSubTest(self, test: Any, subtest: Any, error: Any) -> None:
        if error is None:
            self.has_passed = True
        else:
            self.failures.append(f"{subtest.id()[len(test.id()) :].strip()} {describe(error)}")

    def addSkip(self, test: Any, *_: Any) -> None:
        if self.test is None:
            journal.add_test(test.id(), "skipped")


def describe(error: Any) -> str:
    """The exception, and where in the solution it was raised."""
    if error is None:
        return ""

    kind, value, stack = error
    frames = [frame for frame in traceback.extract_tb(stack) if frame.filename in journal.DRAFT]

    return "".join(traceback.format_list(frames[-3:]) + traceback.format_exception_only(kind, value)).strip()


def watch() -> None:
    # The solution may end the process while the tests are loaded.
    for name in ("discover", "loadTestsFromName", "loadTestsFromModule"):
        setattr(unittest.TestLoader, name, expecting(getattr(unittest.TestLoader, name)))

    # Every runner calls a suite with a result, whatever the classes of the two.
    for suite, name in ((unittest.BaseTestSuite, "__call__"), (unittest.TestSuite, "run")):
        setattr(suite, name, reporting(getattr(suite, name)))


def expecting(load: Any) -> Any:
    @functools.wraps(load)
    def wrapper(*arguments: Any, **options: Any) -> Any:
        journal.expect_tests()
        return load(*arguments, **options)

    return wrapper


def reporting(run: Any) -> Any:
    @functools.wraps(run)
    def wrapper(suite: Any, result: Any, *arguments: Any, **options: Any) -> Any:
        if not journal.is_outermost():
            return run(suite, result, *arguments, **options)

        if journal.ONLY:
            keep_repeated(suite)

        listener = Listener()
        names = [name for name in vars(Listener) if not name.startswith("_") and hasattr(result, name)]
        for name in names:
            setattr(result, name, calling_both(getattr(listener, name), getattr(result, name)))

        journal.start("unittest")
        returned = run(suite, result, *arguments, **options)
        journal.end()

        for name in names:
            delattr(result, name)
        return returned

    return wrapper


def keep_repeated(suite: Any) -> None:
    inner = [test for test in suite if isinstance(test, unittest.BaseTestSuite)]
    for each in inner:
        keep_repeated(each)

    suite._tests = inner + [test for test in suite if hasattr(test, "id") and test.id() in journal.ONLY]


def calling_both(ours: Any, theirs: Any) -> Any:
    def method(*arguments: Any, **options: Any) -> Any:
        ours(*arguments)
        return theirs(*arguments, **options)

    return method
