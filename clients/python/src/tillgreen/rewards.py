"""Turns verdicts into rewards."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, overload

from .client import AsyncClient, Client
from .replies import Row
from .trainers import Call, read_call
from .transport import Json, TillgreenError, to_json

Score = Literal["all", "share"]

REQUESTS_AT_ONCE = 32

# Of the completions in one request. It leaves most of the server's usual --max-body for their task.
SAMPLE_BYTES = 2**21


@dataclass
class _Batch:
    """Completions of one task that is sent along, or of any that the server has."""

    tasks: list[Json]
    samples: list[Json] = field(default_factory=list)
    places: list[int] = field(default_factory=list)
    size: int = 0


@overload
def reward_function(
    client: Client, *, score: Score = "all", allow_shared: bool = False, **options: Any
) -> Callable[..., Any]: ...


@overload
def reward_function(
    client: AsyncClient, *, score: Score = "all", allow_shared: bool = False, **options: Any
) -> Callable[..., Awaitable[Any]]: ...


def reward_function(
    client: Client | AsyncClient, *, score: Score = "all", allow_shared: bool = False, **options: Any
) -> Callable[..., Any]:
    """A reward function for TRL, which gets a list of rewards, and for verl, which gets one.

    The score "all" is 1.0 for a pass and otherwise 0.0, and "share" is the share of tests that passed. Where there is
    no verdict it raises TillgreenError, and so it does for a task whose pass could be forged, unless `allow_shared`.
    Further options, such as `timeout`, are those of a batch.
    """
    if not isinstance(client, Client | AsyncClient):
        raise TypeError("Give a client, as in reward_function(Client(url)).")
    if score not in ("all", "share"):
        raise ValueError(f'score must be "all" or "share", not {score!r}.')
    if score == "share" and options.get("stop_at_first_failure"):
        raise ValueError("The share of tests needs all of them to be run. Leave stop_at_first_failure out.")

    options = {"stop_at_first_failure": score == "all", **options, **({} if allow_shared else {"trust": "sealed"})}

    # Unlike a closure, this can be pickled for a pool of processes.
    function: Any = partial(_ask_async if isinstance(client, AsyncClient) else _ask, client, score, options)
    function.__name__ = "tillgreen"

    return function  # type: ignore[no-any-return]


def _ask(client: Any, score: Score, options: Json, /, *args: Any, **kwargs: Any) -> Any:
    call = read_call(args, kwargs)
    batches = _batches_of(call)

    def send(batch: _Batch) -> Any:
        with _naming(batch):
            return client.batch(batch.samples, batch.tasks, **options)

    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as threads:
        return _rewards(call, batches, list(threads.map(send, batches)), score)


async def _ask_async(client: Any, score: Score, options: Json, /, *args: Any, **kwargs: Any) -> Any:
    call = read_call(args, kwargs)
    batches = _batches_of(call)
    room = asyncio.Semaphore(REQUESTS_AT_ONCE)

    async def send(batch: _Batch) -> Any:
        async with room:
            with _naming(batch):
                return await client.batch(batch.samples, batch.tasks, **options)

    sending = [asyncio.ensure_future(send(batch)) for batch in batches]

    try:
        return _rewards(call, batches, await asyncio.gather(*sending), score)
    finally:
        for each in sending:
            each.cancel()


@contextmanager
def _naming(batch: _Batch) -> Iterator[None]:
    """The server knows a task that was sent only as its request's first."""
    try:
        yield
    except TillgreenError as error:
        if not batch.tasks or error.code not in ("bad_request", "too_large"):
            raise

        cause = error.message.splitlines()[0].removeprefix("tasks[0]: ")
        raise TillgreenError(error.code, f"The task of completion {batch.places[0]} is refused: {cause}") from None


def _batches_of(call: Call) -> list[_Batch]:
    batches: list[_Batch] = []
    filling: dict[str, _Batch] = {}

    for place, (completion, task) in enumerate(zip(call.completions, call.tasks, strict=True)):
        if task is None:
            continue

        key = "" if isinstance(task, str) else to_json(task)
        if key not in filling or filling[key].size > SAMPLE_BYTES:
            filling[key] = _Batch([] if isinstance(task, str) else [task])
            batches.append(filling[key])

        batch = filling[key]
        batch.samples.append({"completion": completion, **({"task_id": task} if isinstance(task, str) else {})})
        batch.places.append(place)
        batch.size += len(to_json(batch.samples[-1]))

    return batches


def _rewards(call: Call, batches: list[_Batch], answers: list[list[Row]], score: Score) -> Any:
    rewards: list[float | None] = [None] * len(call.completions)

    for batch, rows in zip(batches, answers, strict=True):
        for place, row in zip(batch.places, rows, strict=True):
            rewards[place] = _reward(row, place, score)

    return rewards[0] if call.is_single else rewards


def _reward(row: Row, place: int, score: Score) -> float:
    if error := row.get("error"):
        advice = " To use it all the same, pass allow_shared=True." if error["code"] == "not_sealed" else ""
        raise TillgreenError(error["code"], f"Completion {place} has no verdict. {error['message']}{advice}")

    if row["passed"] or score == "all":
        return float(bool(row["passed"]))

    # Passing every test and then failing, as on a holdout, counts as failing one test more.
    passed, total = row["tests_passed"] or 0, row["tests_total"] or 1
    return passed / (total + (passed == total))
