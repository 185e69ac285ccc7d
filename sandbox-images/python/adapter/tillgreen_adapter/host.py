"""What a process is told by the host, and what it tells the host.

What it needs for that is imported by name, since tests may patch a module's functions.
"""

from __future__ import annotations

import json
import os
import signal
from collections.abc import Callable
from json import dumps
from os import getpid, write
from types import FrameType

from .hints import Any

REPORT_DESCRIPTOR = 3
WIRE_DESCRIPTOR = 4
JOB_FILE = ".tillgreen-job.json"


# The process that took the job.
original: list[int] = []


def rejoin() -> None:
    """End a forked child that returns from the candidate's code, so that only one process answers."""
    if original and getpid() not in original:
        os._exit(0)


def take_job() -> dict[str, Any]:
    """Read the job and delete it, so that no traceback or warning can quote from it."""
    original.append(getpid())

    with open(JOB_FILE, encoding="utf-8") as file:
        job: dict[str, Any] = json.load(file)

    os.remove(JOB_FILE)
    return job


def report(kind: str, **fields: object) -> None:
    """Send the host one line of JSON."""
    write_all(REPORT_DESCRIPTOR, dumps({"type": kind, **fields}).encode() + b"\n")


def write_all(descriptor: int, data: bytes) -> None:
    rejoin()

    rest = memoryview(data)
    while rest:
        rest = rest[write(descriptor, rest) :]


def when_time_is_up(last_words: Callable[[FrameType | None], None]) -> None:
    """Call `last_words` with the running frame when the supervisor calls time, then exit."""

    def handle(_signal: int, frame: FrameType | None) -> None:
        try:
            last_words(frame)
        finally:
            os._exit(1)

    signal.signal(signal.SIGUSR2, handle)
