"""A sandbox that lasts between commands. Once it has ended, its methods raise a TillgreenError with the code "gone"."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, cast
from urllib.parse import quote

import httpx

from .replies import CommandResult, ListedFile
from .transport import Server, TillgreenError, sending, sending_async, unreachable

OnOutput = Callable[[Literal["stdout", "stderr"], str], object]


@dataclass(frozen=True)
class _Session:
    server: Server
    id: str

    def _request(self, method: str, route: str = "", body: Any = None) -> httpx.Request:
        return self.server._request(f"sessions/{quote(self.id, safe='')}{route}", body, method)

    def _for_file(self, method: str, path: str, content: str | bytes | None = None) -> httpx.Request:
        # In one segment of the URL, and after ./, a path such as .. cannot lead to another route.
        route = "/files/" + quote(path if path.startswith("/") else f"./{path}", safe="")

        return self._request(
            method, route, content.encode() if isinstance(content, str) else content and bytes(content)
        )

    def _for_command(self, code: str, options: dict[str, Any]) -> httpx.Request:
        request = self._request("POST", "/exec", {"code": code, **options})
        request.headers["accept"] = "text/event-stream"

        return request


class _Events:
    """Reads the server-sent events of one command."""

    def __init__(self, server: Server, on_output: OnOutput | None) -> None:
        self.server = server
        self.on_output = on_output
        self.event = ""
        self.rest: list[bytes] = []
        self.reply: CommandResult | None = None

    def feed(self, piece: bytes) -> None:
        """httpx's own lines would also end at characters such as U+2028, which JSON leaves as they are."""
        *ends, rest = piece.split(b"\n")

        for end in ends:
            name, _, value = b"".join([*self.rest, end]).decode().partition(": ")
            self.rest = []

            if name == "event":
                self.event = value
            elif name == "data":
                self.hear(json.loads(value))

        self.rest.append(rest)

    def hear(self, data: Any) -> None:
        if self.event == "error":
            raise TillgreenError(data["error"]["code"], data["error"]["message"])

        if self.event == "result":
            self.reply = data
        elif self.on_output and self.event in ("stdout", "stderr"):
            self.on_output(cast(Any, self.event), data["text"])

    def result(self) -> CommandResult:
        if self.reply is None:
            raise unreachable(self.server, "its answer broke off")

        return self.reply


class Session(_Session):
    def exec(self, code: str, *, on_output: OnOutput | None = None, **options: Any) -> CommandResult:
        """Run a command. It is never sent twice. `on_output` is given its output as that comes."""
        events = _Events(self.server, on_output)

        with sending(self.server, self._for_command(code, options), once=True, streams=True) as response:
            for piece in response.iter_bytes():
                events.feed(piece)

        return events.result()

    def read_file(self, path: str) -> bytes:
        return self._send(self._for_file("GET", path)).content

    def write_file(self, path: str, content: str | bytes) -> None:
        self._send(self._for_file("PUT", path, content))

    def list_files(self) -> list[ListedFile]:
        return cast(list[ListedFile], self._send(self._request("GET", "/files")).json()["files"])

    def close(self) -> None:
        """One that cannot be reached ends by itself."""
        with suppress(TillgreenError), sending(_impatient(self.server), self._request("DELETE")):
            pass

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, request: httpx.Request) -> httpx.Response:
        with sending(self.server, request) as response:
            return response


class AsyncSession(_Session):
    """The same as Session, with coroutines. Cancelling a command stops it, and leaves the session open."""

    async def exec(self, code: str, *, on_output: OnOutput | None = None, **options: Any) -> CommandResult:
        events = _Events(self.server, on_output)

        async with sending_async(self.server, self._for_command(code, options), once=True, streams=True) as response:
            async for piece in response.aiter_bytes():
                events.feed(piece)

        return events.result()

    async def read_file(self, path: str) -> bytes:
        return (await self._send(self._for_file("GET", path))).content

    async def write_file(self, path: str, content: str | bytes) -> None:
        await self._send(self._for_file("PUT", path, content))

    async def list_files(self) -> list[ListedFile]:
        return cast(list[ListedFile], (await self._send(self._request("GET", "/files"))).json()["files"])

    async def close(self) -> None:
        with suppress(TillgreenError):
            async with sending_async(_impatient(self.server), self._request("DELETE")):
                pass

    async def __aenter__(self) -> "AsyncSession":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _send(self, request: httpx.Request) -> httpx.Response:
        async with sending_async(self.server, request) as response:
            return response


def _impatient(server: Server) -> Server:
    return Server(server.url, server.token, min(server.patience, 2))
