"""Runs the tests that a test program only defined: functions, unittest and pytest."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from types import CoroutineType, FunctionType, GeneratorType, ModuleType, SimpleNamespace

from .assertions import TESTS_FILE, Watch
from .hints import Any
from .names import is_own_class
from .stand_ins import StandIn

# Told the name of each test that has run, and its error unless it passed.
Outcome = Callable[[str, BaseException | None], None]


def disarm_runners(source: str) -> None:
    """Leave the running to `run_defined`: a runner that the tests start themselves may
    print a failure and still let them exit 0."""
    if "unittest" in source:
        import unittest

        unittest.main = lambda *_, **__: SimpleNamespace(result=unittest.TestResult())  # type: ignore[assignment]

    if "pytest" in source and ".main" in source:
        import pytest

        pytest.main = lambda *_, **__: 0


def run_defined(
    module: ModuleType,
    watch: Watch,
    mentioned: set[str],
    is_callback: Callable[[object], bool],
    outcome: Outcome,
) -> None:
    """Run every test that has not yet run and passed. `mentioned` has the names that the tests use."""
    called = watch.test_functions.copy()
    left = {
        name: function
        for name, function in test_functions(module, watch).items()
        if not is_callback(function) and (takes_arguments(function) or not called.get(name))
    }

    # The solution's decorator wraps these, and must not get to decide that they passed.
    for name in [name for name, function in left.items() if isinstance(function, StandIn)]:
        run_function(name, partial(run_to_its_end, name, left.pop(name), watch), outcome)

    unittest = sys.modules.get("unittest")
    classes = [value for value in vars(module).values() if is_own_class(value)]
    cases = [kind for kind in classes if unittest and issubclass(kind, unittest.TestCase)]

    # pytest takes a good part of a second to start, so it is used only where it is needed.
    if (
        any(takes_arguments(function) and name not in called for name, function in left.items())
        or any(kind.__name__.startswith("Test") and has_tests(kind) for kind in classes if kind not in cases)
        or (left and ("pytest" in sys.modules or {"setup_function", "setup_module"} & vars(module).keys()))
    ):
        run_with_pytest(module, set(left), mentioned, outcome)
        return

    for name, function in left.items():
        if not takes_arguments(function):
            run_function(name, function, outcome)
    if cases:
        run_cases(cases, outcome)


def test_functions(module: ModuleType, watch: Watch) -> dict[str, Any]:
    """Those defined with `def`, and those that a function of the tests made."""
    found = {name: vars(module)[name] for name in watch.defined_tests if callable(vars(module).get(name))}

    for name, value in vars(module).items():
        is_own = isinstance(value, FunctionType) and value.__code__.co_filename == TESTS_FILE
        if is_own and name.startswith("test_") and not takes_arguments(value) and value not in found.values():
            found[name] = value

    return found


def run_to_its_end(name: str, function: Callable[[], object], watch: Watch) -> None:
    watch.test_functions.pop(name, None)
    finish(function())

    if not watch.test_functions.get(name):
        raise AssertionError("the solution's decorator kept this test from passing")


def takes_arguments(function: object) -> bool:
    return isinstance(function, FunctionType) and function.__code__.co_argcount > len(function.__defaults__ or ())


def has_tests(kind: type) -> bool:
    return any(name.startswith("test") for name in dir(kind))


def finish(result: object) -> None:
    """Calling an async test, or one that yields, runs none of it."""
    if isinstance(result, CoroutineType):
        import asyncio

        result = asyncio.run(result)
    elif isinstance(result, GeneratorType):
        list(result)

    if result is False:
        raise AssertionError("the test returned False")


def run_function(name: str, function: Callable[[], object], outcome: Outcome) -> None:
    try:
        finish(function())
    except BaseException as error:
        if not isinstance(error, getattr(sys.modules.get("unittest"), "SkipTest", ())):
            outcome(name, error)
    else:
        outcome(name, None)


def run_cases(cases: list[type], outcome: Outcome) -> None:
    import unittest

    def name_of(test: unittest.TestCase) -> str:
        return test.id().removeprefix("__main__.")

    class Result(unittest.TestResult):
        def addSuccess(self, test: unittest.TestCase) -> None:
            outcome(name_of(test), None)

        def addError(self, test: unittest.TestCase, err: Any) -> None:
            outcome(name_of(test), err[1])

        def addFailure(self, test: unittest.TestCase, err: Any) -> None:
            outcome(name_of(test), err[1])

        def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
            if err is not None:
                outcome(name_of(subtest), err[1])

        def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
            outcome(name_of(test), AssertionError("this test was expected to fail"))

    unittest.TestSuite(map(unittest.defaultTestLoader.loadTestsFromTestCase, cases)).run(Result())


def run_with_pytest(module: ModuleType, functions: set[str], mentioned: set[str], outcome: Outcome) -> None:
    import pytest
    from _pytest.config import main

    def is_wanted(item: Any) -> bool:
        if item.cls is not None:
            return True

        # A function that the tests use, and whose parameters are no fixtures, is a helper.
        has_fixtures = set(item._fixtureinfo.argnames) <= set(item._fixtureinfo.name2fixturedefs)
        return item.originalname in functions and (has_fixtures or item.originalname not in mentioned)

    class Plugin:
        def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
            items[:] = filter(is_wanted, items)

        def pytest_pyfunc_call(self, pyfuncitem: Any) -> bool:
            """pytest by itself would skip an async test."""
            arguments = {name: pyfuncitem.funcargs[name] for name in pyfuncitem._fixtureinfo.argnames}
            finish(pyfuncitem.obj(**arguments))
            return True

        @pytest.hookimpl(wrapper=True, tryfirst=True)
        def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Any:
            report = yield
            name = item.nodeid.partition("::")[2]

            if report.failed:
                outcome(name, call.excinfo.value if call.excinfo else AssertionError("this test was expected to fail"))
            elif report.passed and call.when == "call":
                outcome(name, None)

            return report

    # pytest wants a file. It finds the module of that name already imported.
    path = f"{sys.path[0]}/sealed_tests.py"
    sys.modules["sealed_tests"] = module
    module.__file__ = path
    with open(path, "w"):
        pass

    quiet = ["-p", "no:terminal", "-p", "no:cacheprovider", "-p", "no:faulthandler", "--capture=no", "--assert=plain"]
    status = main([*quiet, path], plugins=[Plugin()])

    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED):
        outcome("pytest", RuntimeError(f"pytest could not run the tests (status {int(status)})"))
