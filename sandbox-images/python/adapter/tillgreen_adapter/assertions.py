"""Rewrites the tests so that a failed `assert` can show the values that it compared."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import count
from types import FunctionType, MethodType

from .calls import RecentCalls
from .hints import Any
from .show import SOLUTION_FILES
from .statements import asserting_statements

TESTS_FILE = "<tests>"
WATCH = "__tillgreen_watch__"
LOAD = ast.Load()


class Evaluation:
    """An `assert` that has begun and not yet held."""

    def __init__(self, node: ast.Assert, calls_before: int) -> None:
        self.node = node
        self.calls_before = calls_before
        self.operands: list[object] = []


class Watch:
    """Called by the rewritten tests as they run."""

    def __init__(self, statement: Callable[[int | None], AbstractContextManager[None]]) -> None:
        self.statement = statement
        self.calls = RecentCalls()
        self.asserts: list[ast.Assert] = []
        self.unfinished: dict[int, Evaluation] = {}

        # How many assertions held.
        self.held = 0

        # For each test function that the tests called themselves: whether it always returned.
        self.test_functions: dict[str, bool] = {}
        self.called_back: set[str] = set()

        # Found while rewriting: the tests that `def` defines at module level, the lines directly inside a
        # `with` that raise on purpose, those that exit, and the calls such as `self.assertEqual(...)`.
        self.defined_tests: list[str] = []
        self.deliberate_errors: set[int] = set()
        self.exits: set[int] = set()
        self.checks: list[ast.expr] = []

    def begin(self, number: int) -> None:
        self.unfinished.pop(number, None)
        self.unfinished[number] = Evaluation(self.asserts[number], self.calls.count)

    def operand(self, number: int, value: object) -> object:
        if evaluation := self.unfinished.get(number):
            evaluation.operands.append(value)
        return value

    def end(self, number: int) -> None:
        self.unfinished.pop(number, None)
        self.held += 1

    @contextmanager
    def running(self, test: str) -> Iterator[None]:
        self.test_functions.setdefault(test, True)
        if sys._getframe(3).f_code.co_filename in SOLUTION_FILES:
            self.called_back.add(test)

        try:
            yield
        except BaseException:
            self.test_functions[test] = False
            raise

    def has_assertions(self, function: FunctionType | MethodType, depth_left: int = 3) -> bool:
        """Whether one of the tests' functions asserts anything but a constant, itself or through a helper."""
        code = getattr(function, "__code__", None)
        if code is None or code.co_filename != TESTS_FILE:
            return False

        lines = {line for _, _, line in code.co_lines()}
        if any(node.lineno in lines and not isinstance(node.test, ast.Constant) for node in self.asserts):
            return True

        helpers = (getattr(function, "__globals__", {}).get(name) for name in code.co_names if depth_left > 0)
        return any(name.startswith("assert") for name in code.co_names) or any(
            self.has_assertions(helper, depth_left - 1) for helper in helpers if isinstance(helper, FunctionType)
        )

    def was_meant_to_hold(self, error: BaseException) -> bool:
        """Whether an AssertionError comes from anything but a `raise` in the tests."""
        line = line_that_raised(error)
        return line is None or self.assertion_at([line]) is not None

    def assertion_at(self, lines: Iterable[int]) -> Evaluation | None:
        """The unfinished assertion on the first of these lines to have one."""
        for line in lines:
            for evaluation in reversed(self.unfinished.values()):
                if evaluation.node.lineno <= line <= (evaluation.node.end_lineno or 0):
                    return evaluation

        return None


def line_that_raised(error: BaseException) -> int | None:
    """The line of the tests on which an error began, or None if it began elsewhere."""
    origin = error.__traceback__
    while origin is not None and origin.tb_next is not None:
        origin = origin.tb_next

    return origin.tb_lineno if origin is not None and origin.tb_frame.f_code.co_filename == TESTS_FILE else None


def instrument(tree: ast.Module, watch: Watch, *, skips_statements: bool) -> None:
    """With `skips_statements`, those at the top level that assert are left out."""
    _Rewriter(watch, asserting_statements(tree), skips_statements).visit(tree)


class _Rewriter(ast.NodeTransformer):
    def __init__(self, watch: Watch, statements: dict[ast.stmt, bool], skips_statements: bool) -> None:
        self.watch = watch
        self.depth = 0
        self.skips_statements = skips_statements

        numbers = count()
        self.statements = {each: next(numbers) if is_test else None for each, is_test in statements.items()}

    def visit(self, node: ast.AST) -> Any:
        if not isinstance(node, ast.stmt) or node not in self.statements:
            return super().visit(node)

        at = _place_of(node)
        if self.skips_statements:
            return ast.Pass(**at)

        body = super().visit(node)
        guard = ast.withitem(_call(at, "statement", self.statements[node]))
        return ast.With([guard], body if isinstance(body, list) else [body], **at)

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        match node.value:
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name)) if name.startswith("assert"):
                self.watch.checks.append(node.value)
            case ast.Call(ast.Name("exit" | "quit") | ast.Attribute(attr="exit")):
                self.watch.exits.add(node.lineno)

        return node

    def visit_Raise(self, node: ast.Raise) -> ast.stmt:
        self.watch.exits.add(node.lineno)
        return node

    def generic_visit(self, node: ast.AST) -> ast.AST:
        # No expression holds a statement, and a table of inputs can be megabytes long.
        return node if isinstance(node, ast.expr) else super().generic_visit(node)

    def visit_scope(self, node: ast.stmt) -> ast.stmt:
        self.depth += 1
        self.generic_visit(node)
        self.depth -= 1
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.stmt:
        return self.visit_scope(node)

    def visit_With(self, node: ast.With) -> ast.AST:
        for statement in node.body:
            match statement:
                case ast.Raise() | ast.Expr(ast.BinOp(ast.Constant(), _, ast.Constant())):
                    self.watch.deliberate_errors.add(statement.lineno)

        return self.generic_visit(node)

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.stmt:
        self.visit_scope(node)

        if self.depth == 0 and node.name.startswith("test"):
            self.watch.defined_tests.append(node.name)
            watched = ast.With([ast.withitem(_call(_place_of(node), "running", node.name))], node.body)
            node.body = [ast.copy_location(watched, node)]

        return node

    def visit_AsyncFunctionDef(self, node: ast.AsyncFunctionDef) -> ast.stmt:
        return self.visit_FunctionDef(node)

    def visit_Assert(self, node: ast.Assert) -> list[ast.stmt]:
        number = len(self.watch.asserts)
        self.watch.asserts.append(node)

        test, at = node.test, _place_of(node)
        if isinstance(test, ast.Compare) and len(test.ops) == 1:
            left = _call(at, "operand", number, test.left)
            right = _call(at, "operand", number, test.comparators[0])
            test = ast.Compare(left, test.ops, [right], **_place_of(test))

        # In `assert isclose(out, expected)` the text alone would not say what was wanted.
        if isinstance(test, ast.Call):
            args = [_call(at, "operand", number, arg) if isinstance(arg, ast.Name) else arg for arg in test.args]
            test = ast.Call(test.func, args, test.keywords, **_place_of(test))

        begin, end = _call(at, "begin", number), _call(at, "end", number)
        return [ast.Expr(begin, **at), ast.Assert(test, node.msg, **at), ast.Expr(end, **at)]


def _place_of(node: ast.stmt | ast.expr) -> dict[str, Any]:
    return {
        "lineno": node.lineno,
        "col_offset": node.col_offset,
        "end_lineno": node.end_lineno,
        "end_col_offset": node.end_col_offset,
    }


def _call(at: dict[str, Any], method: str, key: int | str | None, *arguments: ast.expr) -> ast.expr:
    function = ast.Attribute(ast.Name(WATCH, LOAD, **at), method, LOAD, **at)

    return ast.Call(function, [ast.Constant(key, **at), *arguments], [], **at)
