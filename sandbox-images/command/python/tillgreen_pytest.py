"""A plug-in that reports pytest's results, and keeps a solution from skipping what it would fail."""

from __future__ import annotations

import traceback
from collections.abc import Generator
from typing import Any

import pytest
import tillgreen_journal as journal

DODGED = "the solution made the runner skip this"


class Reporter:
    """Reports each test once, when it has been torn down."""

    def __init__(self) -> None:
        self.running: dict[str, list[Any]] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        journal.start("pytest")

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            journal.add_error(name_of(report.nodeid), report.longreprtext)
        elif report.skipped:
            journal.add_test(name_of(report.nodeid), "skipped")

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        if journal.ONLY:
            items[:] = [item for item in items if name_of(item.nodeid) in journal.ONLY]

    def pytest_runtest_logreport(self, report: Any) -> None:
        # A plug-in that retries a test sets it up again, and only the last try counts.
        if report.when == "setup":
            self.running[report.nodeid] = []
        self.running.setdefault(report.nodeid, []).append(report)

        if report.when == "teardown" and all(phase.outcome != "rerun" for phase in self.running[report.nodeid]):
            self.report(report.nodeid)

    def pytest_sessionfinish(self) -> None:
        for test in list(self.running):
            self.report(test)
        journal.end()

    def report(self, test: str) -> None:
        phases = self.running.pop(test)
        failures = [detail_of(phase) for phase in phases if phase.failed]

        if not failures and phases[-1].when != "teardown":
            failures = ["The runner was stopped while it ran."]

        has_passed = any(phase.when == "call" and phase.passed for phase in phases)
        verdict = "failed" if failures else "passed" if has_passed else "skipped"
        journal.add_test(name_of(test), verdict, "\n".join(failures))


def name_of(test: str) -> str:
    """As in pytest's own JUnit report: tests/test_a.py::test_b[x] is tests.test_a.test_b[x]."""
    address, bracket, parameters = test.partition("[")
    path, *names = address.split("::")
    module = path[: -len(".py")] if path.endswith(".py") else path

    return ".".join([module.replace("/", "."), *names]) + bracket + parameters


def detail_of(report: Any) -> str:
    """The whole text may quote the test, so it is used only where there is no message."""
    crash = getattr(report.longrepr, "reprcrash", None)

    return str(crash.message if crash else report.longreprtext[-journal.LONGEST_DETAIL :])


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> None:
    """Withdraw those options of run.sh that would override the project's, or that this pytest does not have."""
    args[:] = [word for word in args if not word.endswith("/.tillgreen-reports/pytest.xml")]
    if early_config.pluginmanager.is_blocked("terminal") and "--tb=short" in args:
        args.remove("--tb=short")

    # The solution may end the process while a conftest.py imports it.
    if not {"--version", "-V", "--help", "-h"}.intersection(args):
        journal.expect_tests()


def pytest_configure(config: Any) -> None:
    if journal.is_outermost():
        config.pluginmanager.register(Reporter())


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(call: Any) -> Generator[None, Any, None]:
    raised = call.excinfo
    report = (yield).get_result()

    is_skip = raised is not None and raised.typename in ("Skipped", "XFailed", "SkipTest")
    if is_skip and report.skipped and any(frame.filename in journal.DRAFT for frame in traceback.extract_tb(raised.tb)):
        vars(report).pop("wasxfail", None)
        report.outcome, report.longrepr = "failed", DODGED


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report() -> Generator[None, Any, None]:
    report = (yield).get_result()

    if report.skipped and isinstance(report.longrepr, tuple) and report.longrepr[0] in journal.DRAFT:
        report.outcome, report.longrepr = "failed", DODGED
