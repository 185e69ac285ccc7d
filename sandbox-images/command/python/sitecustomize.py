"""Loaded into every Python process of a command. It knows a runner by its code, as that starts, and never by a name."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HERE = os.path.dirname(__file__)
STARTS_RUNNER = (b"unittest.main(", b"pytest.main(")


def watch_unittest(module: Any) -> None:
    # A project may have a package of this name.
    if hasattr(module, "TestProgram"):
        load_hook("tillgreen_unittest").watch()


def watch_pytest(config: Any) -> None:
    """pytest loads its own plug-ins even where the search for others is turned off."""
    config.default_plugins = (*getattr(config, "default_plugins", ()), "tillgreen_pytest")


WATCHERS = {"unittest": watch_unittest, "_pytest.config": watch_pytest}


class RunnerFinder:
    """Watches a runner once it is imported, since importing it here would slow every program down."""

    def find_spec(self, name: str, path: Any = None, _target: Any = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path) if name in WATCHERS else None
        if spec is None or spec.loader is None or not spec.submodule_search_locations:
            return None

        execute = spec.loader.exec_module

        def execute_and_watch(module: Any) -> None:
            execute(module)
            WATCHERS[name](module)

        spec.loader.exec_module = execute_and_watch
        return spec  # type: ignore[no-any-return]


def load_hook(name: str) -> Any:
    """The program may have replaced `sys.path` by now."""
    sys.path.append(HERE)
    try:
        return __import__(name)
    finally:
        sys.path.pop()


def expect_tests_of_program() -> None:
    """The solution may end a file that is run by itself before that has started its runner."""
    program, *arguments = getattr(sys, "argv", None) or [""]
    if program == "-m" and hasattr(sys, "orig_argv"):
        program = sys.orig_argv[-1 - len(arguments)].replace(".", "/") + ".py"
    if not os.path.isfile(program):
        return

    with open(program, "rb") as file:
        lines = [line for line in file if not line.lstrip().startswith(b"#")]

    calls = STARTS_RUNNER + ((b"execute_from_command_line(",) if arguments[:1] == ["test"] else ())
    if any(call in line for line in lines for call in calls):
        journal = load_hook("tillgreen_journal")
        if os.path.abspath(program) not in journal.DRAFT:
            journal.expect_tests()


def run_shadowed() -> None:
    """Python imports only the first module of this name, and the project or the system may have its own."""
    spec = PathFinder.find_spec("sitecustomize", [folder for folder in sys.path if folder != HERE])

    if spec and spec.loader:
        from importlib.util import module_from_spec

        sys.modules["sitecustomize"] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules["sitecustomize"])


sys.meta_path.insert(0, RunnerFinder())

if "TILLGREEN_IN_RUNNER" not in os.environ:
    expect_tests_of_program()

run_shadowed()
