"""Describes a failure by its assertion and values. No other line of the tests is quoted."""

from __future__ import annotations

import ast
from types import FrameType

from .assertions import TESTS_FILE, Evaluation, Watch
from .calls import NOTHING, Call, RecentCalls
from .errors import TRACEBACK
from .hints import Any
from .show import clip, message_of, show, show_error

RELATIONS: dict[type, str] = {
    ast.Eq: "",
    ast.Is: "",
    ast.NotEq: "anything but ",
    ast.IsNot: "another object than ",
    ast.Lt: "less than ",
    ast.LtE: "at most ",
    ast.Gt: "more than ",
    ast.GtE: "at least ",
    ast.In: "something in ",
    ast.NotIn: "something not in ",
}

TABLES = (ast.List, ast.Tuple, ast.Set, ast.Dict)

UNCHANGING = (type(None), bool, int, float, str, bytes)

LOOKALIKES = "They look alike but are not the same: the solution runs in another process, and only data is copied."


def describe_error(error: BaseException, watch: Watch) -> dict[str, str]:
    lines: list[int] = []
    step = error.__traceback__
    while step is not None:
        if step.tb_frame.f_code.co_filename == TESTS_FILE:
            lines.insert(0, step.tb_lineno)
        step = step.tb_next

    failure = describe_place(watch.assertion_at(lines), watch.calls)

    if TRACEBACK in vars(error):
        failure.update(raised=show_error(error), traceback=vars(error)[TRACEBACK])

        # If the last call returned, it was something else that raised: an attribute, say.
        last = watch.calls.last()
        if last is None or last.result is not NOTHING:
            failure.pop("call", None)
    elif not isinstance(error, AssertionError) or message_of(error) or "assertion" not in failure:
        failure.update(error=show_error(error))

    return failure


def describe_frame(frame: FrameType | None, watch: Watch) -> dict[str, str]:
    lines = []
    while frame is not None:
        if frame.f_code.co_filename == TESTS_FILE:
            lines.append(frame.f_lineno or 0)
        frame = frame.f_back

    return describe_place(watch.assertion_at(lines), watch.calls)


def describe_place(evaluation: Evaluation | None, calls: RecentCalls) -> dict[str, str]:
    call = calls.last()
    if evaluation is None:
        return describe_call(call, is_fresh=True)

    test, operands = evaluation.node.test, evaluation.operands
    failure = {"assertion": clip(f"assert {without_tables(test)}")}

    if isinstance(test, ast.Compare) and len(operands) == 2:
        relation = RELATIONS[type(test.ops[0])]
        got, wanted = operands
        if not relation and calls.that_returned(wanted) and not calls.that_returned(got):
            got, wanted = wanted, got

        call = calls.that_returned(got) or call
        failure.update(describe_comparison(relation, got, wanted))

    elif isinstance(test, ast.Call) and operands:
        names = [argument.id for argument in test.args if isinstance(argument, ast.Name)]
        failure["where"] = ", ".join(f"{name} = {show(value)}" for name, value in zip(names, operands, strict=False))

    return failure | describe_call(call, is_fresh=call is not None and call.number > evaluation.calls_before)


def describe_call(call: Call | None, *, is_fresh: bool) -> dict[str, str]:
    if call is None:
        return {}
    if call.result is NOTHING:
        return {"call": call.describe()}

    # The tests may have changed what an earlier call returned.
    if is_fresh or type(call.result) in UNCHANGING:
        return {"call": call.describe(), "returned": show(call.result)}

    return {"after": call.describe()}


def describe_comparison(relation: str, got: object, wanted: object) -> dict[str, str]:
    comparison = {"got": show(got), "wanted": relation + show(wanted)}

    if not relation and "..." in comparison["got"] + comparison["wanted"]:
        comparison.update(first_difference(got, wanted))
    elif comparison["got"] == comparison["wanted"] and type(got) is not float:
        comparison.update(error=LOOKALIKES)

    return comparison


def first_difference(got: Any, wanted: Any) -> dict[str, str]:
    """For values so long that the difference may be in the part that is not shown."""
    if type(got) is not type(wanted) or type(got) not in (str, bytes, list, tuple):
        return {}

    for index, (left, right) in enumerate(zip(got, wanted, strict=False)):
        if (left == right) is False:
            return {"difference": f"at [{index}]: got {show(left)}, expected {show(right)}"}

    return {"difference": f"in length: got {len(got)}, expected {len(wanted)}"} if len(got) != len(wanted) else {}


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
