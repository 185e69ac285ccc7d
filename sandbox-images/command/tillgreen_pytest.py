"""A plug-in that keeps a solution from ending pytest early, or skipping what it would fail.

pytest finds it through the .dist-info folder, so a command that sets a PYTHONPATH of its own does without.
"""

from __future__ import annotations

import json
import os
import traceback
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

DRAFT: list[str] = json.loads(Path(__file__).with_name("draft.json").read_text())

UNFINISHED = (
    '<testsuite><testcase name="pytest"><error message="It ended before it had reported."/></testcase></testsuite>'
)
DODGED = "the solution made the runner skip this"


def pytest_cmdline_main(config: Any) -> None:
    """Give each run its own report, which is a failure until the run has written it."""
    path = getattr(config.option, "xmlpath", None)
    is_inner = "PYTEST_CURRENT_TEST" in os.environ or "PYTEST_XDIST_WORKER" in os.environ

    if path and path.endswith(".tillgreen-pytest.xml") and not config.option.version and not config.option.help:
        config.option.xmlpath = None if is_inner else f"{path}.{os.getpid()}.xml"

        if not is_inner:
            Path(config.option.xmlpath).write_text(UNFINISHED)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(call: Any) -> Generator[None, Any, None]:
    raised = call.excinfo
    report = (yield).get_result()

    is_skip = raised is not None and raised.typename in ("Skipped", "XFailed", "SkipTest")
    if is_skip and report.skipped and any(frame.filename in DRAFT for frame in traceback.extract_tb(raised.tb)):
        vars(report).pop("wasxfail", None)
        report.outcome, report.longrepr = "failed", DODGED


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report() -> Generator[None, Any, None]:
    report = (yield).get_result()

    if report.skipped and isinstance(report.longrepr, tuple) and report.longrepr[0] in DRAFT:
        report.outcome, report.longrepr = "failed", DODGED
