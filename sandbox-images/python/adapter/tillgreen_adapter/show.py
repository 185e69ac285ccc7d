"""Values and tracebacks as short text, for feedback."""

from __future__ import annotations

import os
import reprlib
import traceback
from types import FrameType

from .hints import Any

LONGEST_VALUE = 400
LONGEST_TRACEBACK = 2000

# The innermost. Formatting all of a runaway recursion takes a hundred times as long as a usual check.
MOST_FRAMES = 50
ADAPTER_FOLDER = os.path.dirname(os.path.dirname(__file__))

# Filled in where the solution shares the tests' process.
SOLUTION_FILES: set[str] = set()


def is_from_solution(error: BaseException | None) -> bool:
    steps = traceback.walk_tb(error.__traceback__ if error else None)

    return any(frame.f_code.co_filename in SOLUTION_FILES for frame, _ in steps)


def clip(text: str, longest: int = LONGEST_VALUE) -> str:
    if len(text) <= longest:
        return text

    half = longest // 2
    return f"{text[:half]}[... {len(text) - 2 * half} characters cut ...]{text[-half:]}"


def show(value: object) -> str:
    """Like repr, but short, and it never raises."""
    short = reprlib.Repr()
    short.maxlist = short.maxtuple = short.maxset = short.maxdict = short.maxdeque = 40
    short.maxstring = short.maxlong = short.maxother = LONGEST_VALUE
    short.maxlevel = 4

    try:
        return clip(short.repr(value))
    except Exception:
        return f"<{type(value).__name__} that cannot be shown>"


def message_of(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return ""


def show_error(error: BaseException) -> str:
    message = clip(message_of(error))
    return f"{type(error).__name__}: {message}" if message else type(error).__name__


def show_traceback(error: BaseException) -> str:
    """The traceback as Python would print it, without the frames of the adapter and the tests."""
    try:
        summary = traceback.TracebackException.from_exception(error, limit=-MOST_FRAMES)
        link: traceback.TracebackException | None = summary
        while link is not None:
            link.stack[:] = _without_adapter(link.stack)
            link = link.__cause__ or link.__context__

        return clip("".join(summary.format()).rstrip(), LONGEST_TRACEBACK)
    except Exception:
        return show_error(error)


def show_stack(frame: FrameType | None) -> str:
    frames = _without_adapter(traceback.extract_stack(frame, MOST_FRAMES))
    return clip("".join(traceback.format_list(frames)).rstrip(), LONGEST_TRACEBACK)


def _without_adapter(frames: list[Any]) -> list[Any]:
    if SOLUTION_FILES:
        return [frame for frame in frames if frame.filename in SOLUTION_FILES]

    return [frame for frame in frames if not frame.filename.startswith((ADAPTER_FOLDER, "<frozen importlib"))]
