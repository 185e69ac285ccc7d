"""Says what is wrong with test programs, without running them: one line of JSON for each."""

import ast
import json
import sys
import warnings
from importlib.util import find_spec
from types import CodeType

from tillgreen_adapter.host import take_job


def problem_with(source: str, entry_point: str, preamble: str) -> str | None:
    try:
        compile(preamble, "<prompt>", "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        return f"need the code at the start of the prompt, which does not compile: {describe(error)}"

    try:
        code = compile(source, "<tests>", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return f"do not compile as Python: {describe(error)}"

    tree = ast.parse(source)
    if missing := missing_module(tree) or missing_module(ast.parse(preamble)):
        return f"import {missing}, which the sandbox does not have (the solution's module is called solution)"

    if mentions(code, entry_point):
        return None

    if all(isinstance(node, ast.Pass | ast.Expr) for node in tree.body) and not code.co_names:
        return "are empty"

    return f"never use the entry point, {entry_point}"


def describe(error: Exception) -> str:
    return f"{error.msg}, on line {error.lineno} of that code" if isinstance(error, SyntaxError) else repr(error)


def missing_module(tree: ast.Module) -> str | None:
    """Only imports at the top level, since one inside `try` or `if` may be optional."""
    for node in tree.body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else [node.module or ""]

            for name in (name.partition(".")[0] for name in names):
                if name not in ("", "solution") and name not in sys.modules and not find_spec(name):
                    return name

    return None


def mentions(value: object, name: str) -> bool:
    """Whether compiled code names something, or has its name in a text that it might evaluate."""
    if isinstance(value, CodeType):
        return name in value.co_names or mentions(value.co_consts, name)
    if isinstance(value, tuple):
        return any(mentions(item, name) for item in value)

    return isinstance(value, str) and (value == name or f"{name}(" in value)


warnings.simplefilter("ignore")

for suite in take_job()["suites"]:
    print(json.dumps(problem_with(suite["code"], suite["entry_point"], suite["preamble"])))
