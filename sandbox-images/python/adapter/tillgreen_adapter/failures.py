"""Describes a failure by its assertion and values. No other line of the tests is quoted."""

from __future__ import annotations

import ast
import traceback
from types import FrameType

from .assertions import TESTS_FILE, Evaluation, Watch
from .calls import NOTHING, Call, RecentCalls
from .errors import TRACEBACK
from .hints import Any
from .show import SOLUTION_FILES, clip, is_from_solution, message_of, show, show_error, show_traceback
from .statements import without_tables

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

UNCHANGING = (type(None), bool, int, float, str, bytes)

LOOKALIKES = "They look alike but are not the same: their types differ, or they are two objects and not one."


def lines_in_tests(error: BaseException) -> list[int]:
    """Those that an error passed through, the innermost first."""
    steps = traceback.walk_tb(error.__traceback__)

    return [line for frame, line in steps if frame.f_code.co_filename == TESTS_FILE][::-1]


def describe_error(error: BaseException, watch: Watch) -> dict[str, str]:
    lines = lines_in_tests(error)
    failure = describe_place(watch.assertion_at(lines), watch.calls)

    # In one process no call is recorded, so only the assertion itself says what was asked.
    for check in watch.checks if SOLUTION_FILES else []:
        if any(check.lineno <= line <= (check.end_lineno or 0) for line in lines):
            failure.setdefault("assertion", clip(without_tables(check)))

    if TRACEBACK in vars(error):
        failure.update(raised=show_error(error), traceback=vars(error)[TRACEBACK])

        # If the last call returned, it was something else that raised: an attribute, say.
        last = watch.calls.last()
        if last is None or last.result is not NOTHING:
            failure.pop("call", None)
    elif is_from_solution(error):
        failure.update(raised=show_error(error), traceback=show_traceback(error))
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
