"""Finds the top-level statements of a test program that assert something. Each counts as one test."""

from __future__ import annotations

import ast

from .show import clip

TABLES = (ast.List, ast.Tuple, ast.Set, ast.Dict)

LONGEST_NAME = 200


def asserting_statements(tree: ast.Module) -> dict[ast.stmt, bool]:
    """With whether each is a test. A call of a test function is not, since the function is."""
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}

    def asserts(node: ast.AST, depth_left: int = 3) -> bool:
        match node:
            case ast.Assert(test):
                return not (isinstance(test, ast.Constant) and test.value)
            case ast.Raise() | ast.With([ast.withitem(ast.Call(ast.Attribute(attr="raises") | ast.Name("raises")))]):
                return True
            case ast.Expr(ast.Call(ast.Name(name) | ast.Attribute(attr=name))):
                helper = functions[name].body if name in functions and depth_left > 0 else []
                return name.startswith("assert") or any(asserts(inner, depth_left - 1) for inner in helper)
            case ast.expr() | ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                return False

        return any(asserts(inner, depth_left) for inner in ast.iter_child_nodes(node))

    def called(statement: ast.stmt) -> ast.FunctionDef | None:
        match statement:
            case ast.Expr(ast.Call(ast.Name(name))):
                return functions.get(name)
        return None

    def is_test_call(statement: ast.stmt) -> bool:
        function = called(statement)
        return function is not None and function.name.startswith("test") and not function.args.args

    found = [each for each in opened(tree.body) if asserts(each) and not isinstance(each, ast.Raise)]

    # As in `check(candidate)`: one function holds the whole program.
    if len(found) == 1 and (driver := called(found[0])) and not is_test_call(found[0]):
        found = [each for each in driver.body if asserts(each) and not isinstance(each, ast.Raise)]

    return {each: not is_test_call(each) for each in found}


def opened(body: list[ast.stmt]) -> list[ast.stmt]:
    """With the statements under `if __name__ == "__main__"` in its place."""
    statements = []

    for statement in body:
        match statement:
            case ast.If(ast.Compare(ast.Name("__name__")), inner):
                statements += inner
            case _:
                statements.append(statement)

    return statements


def name_of(statement: ast.stmt) -> str:
    if isinstance(statement, ast.Assert):
        return clip(f"assert {without_tables(statement.test)}", LONGEST_NAME)

    match statement:
        case ast.Expr(ast.Call(ast.Name(name) | ast.Attribute(attr=name), arguments) as call):
            # A helper's table holds cases that did not fail.
            has_table = any(
                isinstance(part, TABLES) for each in [*arguments, *call.keywords] for part in ast.walk(each)
            )
            if name.startswith("assert") or not has_table:
                return clip(without_tables(call), LONGEST_NAME)

            return f"the call of {name} on line {statement.lineno}"

    return f"the {type(statement).__name__.lower()} statement on line {statement.lineno}"


def without_tables(test: ast.expr) -> str:
    """A table that an assertion loops over holds cases that did not fail, and so stay hidden."""
    text = ast.unparse(test)
    if " for " not in text:
        return text

    tree = ast.parse(f"({text})")
    for node in ast.walk(tree):
        if isinstance(node, ast.comprehension) and any(isinstance(part, TABLES) for part in ast.walk(node.iter)):
            node.iter = ast.Constant(...)

    return ast.unparse(tree)
