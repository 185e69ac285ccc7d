"""What the server answers. A reply may have further fields, which its /openapi.json describes."""

from typing import Any, Literal, TypedDict

Verdict = Literal["passed", "failed", "crashed", "compile_error", "timeout", "memory_limit", "output_limit"]
Trust = Literal["sealed", "shared"]


class _Ran(TypedDict):
    stdout: str
    stderr: str
    exit_code: int
    limit: Literal["timeout", "memory", "output"] | None
    seconds: float
    memory: int


class ExecResult(_Ran, total=False):
    # Where the output is not UTF-8.
    stdout_base64: str

    # With return_files.
    files: dict[str, bytes]
    files_missing: list[str]


class Image(TypedDict):
    mime_type: Literal["image/png"]
    base64: str


class _SometimesOfCommand(TypedDict, total=False):
    stdout_base64: str
    value: str


class CommandResult(_Ran, _SometimesOfCommand):
    images: list[Image]
    lost: list[Literal["variables", "processes"]]


class ListedFile(TypedDict):
    path: str
    bytes: int


class CheckResult(TypedDict):
    passed: bool
    verdict: Verdict
    holdout_verdict: Verdict | None
    trust: Trust
    feedback: str
    tests_passed: int
    tests_total: int
    seconds: float
    memory: int


class Problem(TypedDict):
    code: str
    message: str


class _SometimesInRow(TypedDict, total=False):
    error: Problem
    holdout_verdict: Verdict | None
    feedback: str
    seconds: float
    memory: int
    metadata: Any


class Row(_SometimesInRow):
    """One sample of a batch. With an `error` it has no verdict, and all but `task_id` of these are None."""

    task_id: str
    passed: bool | None
    verdict: Verdict | None
    trust: Trust | None
    tests_passed: int | None
    tests_total: int | None
