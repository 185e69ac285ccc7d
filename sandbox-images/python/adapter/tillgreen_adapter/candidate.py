"""The candidate's process: loads the solution, then runs cases or answers the tests."""

from __future__ import annotations

import faulthandler
import os
import sys
from types import ModuleType

from . import host
from .cases import run_cases
from .hints import Any, NoReturn
from .preload import make_way_for
from .serving import serve
from .show import show_stack, show_traceback

MODULE = "solution"


def main() -> NoReturn:
    job = host.take_job()
    original = os.getpid()

    def rejoin() -> None:
        """End a forked child that returns from the candidate's code, so that one answers."""
        if os.getpid() != original:
            os._exit(0)

    faulthandler.enable()
    host.when_time_is_up(lambda frame: host.report("interrupted", traceback=show_stack(frame)))

    solution = load(job)
    rejoin()

    if "calls" in job:
        run_cases(getattr(solution, job["entry_point"]), job, rejoin)
    else:
        serve(solution, rejoin)

    # Threads that the solution left running must not delay the verdict.
    os._exit(0)


def load(job: dict[str, Any]) -> ModuleType:
    """Import the solution as a module, so that its main block does not run."""
    main_file = job["main"]
    with open(main_file, "rb") as file:
        source = file.read()

    try:
        code = compile(source, main_file, "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        give_up("compile_error", show_traceback(error))

    solution = ModuleType(MODULE)
    solution.__file__ = os.path.abspath(main_file)
    sys.path[0] = os.path.dirname(solution.__file__)
    make_way_for(sys.path[0])
    sys.modules[MODULE] = solution
    sys.argv = [main_file]

    try:
        exec(compile(job["preamble"], "<prompt>", "exec", dont_inherit=True), vars(solution))
        exec(code, vars(solution))
    except BaseException as error:
        give_up("load_error", show_traceback(error))

    if not callable(vars(solution).get(job["entry_point"])):
        give_up("load_error", f"It defines no function or class named {job['entry_point']}.")

    host.report("loaded")
    return solution


def give_up(kind: str, text: str) -> NoReturn:
    host.report(kind, text=text)
    os._exit(1)
