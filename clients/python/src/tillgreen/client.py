"""The server's routes, as methods. Their keyword options are the fields of its requests."""

from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from typing import Any, cast

from .replies import CheckResult, ExecResult, Row
from .sessions import AsyncSession, Session
from .transport import Json, Server, sending, sending_async


class Client(Server):
    """`Client(url, token)`. The token defaults to TILLGREEN_TOKEN."""

    def exec(self, code: str, **options: Any) -> ExecResult:
        """Run one program. Its `stdin` and `files` may be bytes, and the files that come back are."""
        return _exec_result(self._post("exec", _exec_body(code, options)))

    def check(self, task: Json | str | int, solution: str | None = None, **options: Any) -> CheckResult:
        """Check one candidate against a task, or the id of one that the server has."""
        return cast(CheckResult, self._post("check", _check_body(task, solution, options)))

    def batch(self, samples: Iterable[Json], tasks: Iterable[Json] = (), **options: Any) -> list[Row]:
        """Check many candidates. A row with an `error` has no verdict."""
        return cast(list[Row], self._post("batch", _batch_body(samples, tasks, options))["results"])

    def session(self, **options: Any) -> Session:
        """Open a sandbox that lasts between commands. Close it, or use it in a `with` statement."""
        return Session(self, self._post("sessions", options)["id"])

    def _post(self, route: str, body: Json) -> Any:
        with sending(self, self._request(route, body)) as response:
            return response.json()


class AsyncClient(Server):
    """The same as Client, with coroutines. Cancelling one ends its containers."""

    async def exec(self, code: str, **options: Any) -> ExecResult:
        return _exec_result(await self._post("exec", _exec_body(code, options)))

    async def check(self, task: Json | str | int, solution: str | None = None, **options: Any) -> CheckResult:
        return cast(CheckResult, await self._post("check", _check_body(task, solution, options)))

    async def batch(self, samples: Iterable[Json], tasks: Iterable[Json] = (), **options: Any) -> list[Row]:
        return cast(list[Row], (await self._post("batch", _batch_body(samples, tasks, options)))["results"])

    async def session(self, **options: Any) -> AsyncSession:
        return AsyncSession(self, (await self._post("sessions", options))["id"])

    async def _post(self, route: str, body: Json) -> Any:
        async with sending_async(self, self._request(route, body)) as response:
            return response.json()


def _exec_body(code: str, options: Json) -> Json:
    def encoded(content: object) -> object:
        return {"base64": b64encode(content).decode()} if isinstance(content, bytes | bytearray) else content

    files = options.get("files") and {path: encoded(content) for path, content in options["files"].items()}

    return {**options, "code": code, "stdin": encoded(options.get("stdin")), "files": files}


def _exec_result(reply: Any) -> ExecResult:
    if "files" in reply:
        reply["files"] = {path: b64decode(content) for path, content in reply["files"].items()}

    return cast(ExecResult, reply)


def _check_body(task: Json | str | int, solution: str | None, options: Json) -> Json:
    return {"task" if isinstance(task, Mapping) else "task_id": task, "solution": solution, **options}


def _batch_body(samples: Iterable[Json], tasks: Iterable[Json], options: Json) -> Json:
    return {"samples": list(samples), "tasks": list(tasks), **options}
