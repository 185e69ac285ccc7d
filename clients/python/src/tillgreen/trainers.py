"""Reads the arguments with which TRL and verl call a reward function."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .transport import Json

# The columns of a TRL dataset that can say what a row's task is.
COLUMNS = ("task_id", "task", "ground_truth", "reward_model", "input_output", "verification_info")

VERL_ARGUMENTS = ("data_source", "solution_str", "ground_truth", "extra_info")

# The id of one of the server's tasks, a task to send, or None for a row that is no coding task.
Task = str | Json | None


@dataclass
class Call:
    completions: list[str]
    tasks: list[Task]

    # One number is wanted, and no list.
    is_single: bool = False


def read_call(args: Sequence[Any], kwargs: Mapping[str, Any]) -> Call:
    if "solution_strs" in kwargs:
        truths, extras = kwargs["ground_truths"], kwargs.get("extra_infos")
        pairs = zip(truths, [None] * len(truths) if extras is None else extras, strict=True)

        return Call(list(kwargs["solution_strs"]), [_task_for_verl(*pair) for pair in pairs])

    if "solution_str" in kwargs or (len(args) > 1 and isinstance(args[1], str)):
        given = {**dict(zip(VERL_ARGUMENTS, args, strict=False)), **kwargs}
        task = _task_for_verl(given.get("ground_truth"), given.get("extra_info"))

        return Call([given["solution_str"]], [task], is_single=True)

    columns = {name: kwargs[name] for name in COLUMNS if name in kwargs}
    completions = kwargs.get("completions", args[:2][-1] if args else None)
    if not columns or completions is None:
        raise TypeError(f"A reward needs `completions`, and one of these columns of the dataset: {', '.join(COLUMNS)}.")

    for name, column in columns.items():
        if isinstance(column, str) or len(column) != len(completions):
            raise ValueError(f"`{name}` must be a list with one item for each of the {len(completions)} completions.")

    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    return Call([_text_of(each) for each in completions], [_task_of(row) for row in rows])


def _task_for_verl(truth: Any, extra: Json | None) -> Task:
    task = _task_of({"task_id": (extra or {}).get("task_id"), "ground_truth": truth})
    if task is None:
        raise ValueError(
            f"The `ground_truth` {truth!r} is neither tests, a task nor a task's name. "
            'If this row is a coding task with a number for its id, give that as extra_info["task_id"].'
        )

    return task


def _task_of(row: Json) -> Task:
    """Tests count before an id, which beside them is only a label."""
    cells = {name: cell for name, given in row.items() if (cell := _cleaned(given)) is not None}

    for name, cell in cells.items():
        if task := _task_in(name, cell):
            return task

    # A number in another column is more likely the answer to a sum.
    ids = (str(cell) for name, cell in cells.items() if name in ("task_id", "task") or _is_name(cell))
    return next(ids, None)


def _task_in(column: str, cell: Any) -> Json | None:
    """A whole task, or one that is made of its tests. Tests in JSON text are passed on as that, which is exact."""
    is_text = isinstance(cell, str) and cell.lstrip().startswith(("{", "["))

    try:
        shape = json.loads(cell, parse_int=str) if is_text else cell
    except ValueError as error:
        raise ValueError(f"A row's `{column}` is not valid JSON ({error}): {cell[:80]!r}") from error

    if not isinstance(shape, Mapping | list):
        return None

    keys = set(shape) if isinstance(shape, Mapping) else {"inputs"}
    if "test_cases" in keys:
        return {"problem": "(not given)", "verification_info": cell}
    if keys & {"inputs", "functional", "assert_case"}:
        return {"prompt": "(not given)", "reward_model": {"ground_truth": cell}}

    whole: Json = json.loads(cell) if is_text else cell
    return _task_in(column, _cleaned(whole.get("ground_truth"))) if column == "reward_model" else whole


def _cleaned(cell: Any) -> Any:
    """pandas has NaN and NA for an empty cell, and makes floats of the whole numbers beside one."""
    if hasattr(cell, "tolist"):
        cell = cell.tolist()

    if type(cell).__name__ == "NAType" or (isinstance(cell, float | str) and (cell != cell or cell == "")):
        return None
    if isinstance(cell, Mapping) and "fn_name" in cell:
        return {**cell, "fn_name": _cleaned(cell["fn_name"])}

    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _is_name(cell: Any) -> bool:
    return isinstance(cell, str) and any(character.isalpha() for character in cell)


def _text_of(completion: Any) -> str:
    """In a conversation, the answer is the assistant's last message."""
    if isinstance(completion, str):
        return completion

    messages = [completion] if isinstance(completion, Mapping) else _cleaned(completion)
    if not isinstance(messages, list | tuple):
        raise TypeError(f"A completion must be text or a list of messages, and one is {completion!r}.")

    said = [message.get("content") for message in messages if message.get("role", "assistant") == "assistant"]
    content = (said[-1] if said else None) or ""

    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
