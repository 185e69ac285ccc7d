"""Sends a request to the server, and tries it again where that is safe."""

import asyncio
import json
import os
import random
import ssl
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any, cast

import httpx

Json = Mapping[str, Any]

# The server is busy or restarting, or a proxy cannot reach it.
WORTH_RETRYING = {408, 429, 502, 503, 504}
CONNECT_SECONDS = 10
LONGEST_PAUSE = 5


class TillgreenError(Exception):
    """There is no verdict. `code` is the server's, or "unreachable"."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.message} ({self.code})"


@dataclass(frozen=True)
class Server:
    """It holds no connection, so threads, event loops and forked processes can share it, and it can be pickled."""

    url: str = "http://127.0.0.1:8484"
    token: str | None = field(default=None, repr=False)

    # For how many seconds a server that is busy or away is tried again.
    patience: float = 60

    def _request(self, route: str, body: Json | bytes | None = None, method: str = "POST") -> httpx.Request:
        url = httpx.URL(f"{self.url.rstrip('/')}/v1/{route}")
        if url.scheme not in ("http", "https") or url.userinfo:
            raise ValueError("Give a URL such as http://127.0.0.1:8484, and the token apart from it.")

        token = (self.token or os.environ.get("TILLGREEN_TOKEN", "")).strip()
        kind = "application/octet-stream" if isinstance(body, bytes) else "application/json"
        headers = {"content-type": kind, **({"authorization": f"Bearer {token}"} if token else {})}
        content = (
            to_json({name: value for name, value in body.items() if value is not None})
            if isinstance(body, Mapping)
            else body
        )
        timeout = httpx.Timeout(None, connect=CONNECT_SECONDS)

        return httpx.Request(method, url, headers=headers, content=content, extensions={"timeout": timeout.as_dict()})


class _Tries:
    """Decides what follows each failed try of a request. With `once`, it is repeated only if it never arrived."""

    def __init__(self, server: Server, once: bool) -> None:
        self.server = server
        self.once = once
        self.first_failure: float | None = None
        self.pause = 0.125

    def pause_after(self, failure: httpx.Response | httpx.TransportError) -> float:
        """Seconds until the next try. It raises if there is to be none."""
        self.first_failure = self.first_failure or time.monotonic()
        self.pause = min(2 * self.pause, LONGEST_PAUSE)
        is_late = time.monotonic() - self.first_failure >= self.server.patience

        if isinstance(failure, httpx.TransportError):
            if is_late or (self.once and not isinstance(failure, httpx.ConnectError | httpx.ConnectTimeout)):
                raise unreachable(self.server, failure) from failure
        elif is_late or failure.status_code not in ({429} if self.once else WORTH_RETRYING):
            raise _error_in(failure)

        return self.pause * random.uniform(0.5, 1)


@contextmanager
def sending(
    server: Server, request: httpx.Request, *, once: bool = False, streams: bool = False
) -> Iterator[httpx.Response]:
    """Gives a successful response. Its body has been read, unless it `streams`."""
    tries = _Tries(server, once)

    with httpx.Client(verify=_tls()) as http:
        while True:
            try:
                response = http.send(request, stream=streams)
                if response.is_success:
                    break
                response.read()
            except httpx.TransportError as error:
                time.sleep(tries.pause_after(error))
            else:
                time.sleep(tries.pause_after(response))

        try:
            yield response
        except httpx.TransportError as error:
            raise unreachable(server, error) from error


@asynccontextmanager
async def sending_async(
    server: Server, request: httpx.Request, *, once: bool = False, streams: bool = False
) -> AsyncIterator[httpx.Response]:
    tries = _Tries(server, once)

    async with httpx.AsyncClient(verify=_tls()) as http:
        while True:
            try:
                response = await http.send(request, stream=streams)
                if response.is_success:
                    break
                await response.aread()
            except httpx.TransportError as error:
                await asyncio.sleep(tries.pause_after(error))
            else:
                await asyncio.sleep(tries.pause_after(response))

        try:
            yield response
        except httpx.TransportError as error:
            raise unreachable(server, error) from error


def unreachable(server: Server, cause: object) -> TillgreenError:
    return TillgreenError("unreachable", f"{server.url}: {cause!r}. Is `tillgreen serve` running there?")


def to_json(value: object) -> str:
    """A dataset's row may hold numpy's arrays and numbers, and dates."""

    def plain(unusual: Any) -> object:
        if isinstance(unusual, Mapping):
            return dict(unusual)
        if convert := getattr(unusual, "tolist", None) or getattr(unusual, "isoformat", None):
            return cast(object, convert())

        raise TypeError(f"A {type(unusual).__name__} cannot be sent as JSON.")

    return json.dumps(value, default=plain)


def _error_in(response: httpx.Response) -> TillgreenError:
    try:
        error = response.json()["error"]
        return TillgreenError(error["code"], error["message"])
    except (ValueError, KeyError, TypeError):
        return TillgreenError("unreachable", f"{response.url} answered {response.status_code}, and is not tillgreen.")


@cache
def _tls() -> ssl.SSLContext:
    """Making one takes longer than a check does."""
    return httpx.create_ssl_context()
