"""Runs a session's Python commands in one namespace, as a notebook does.

A command arrives on descriptor 3 as its length, a line break and its code. The reply is one line of JSON.
It may run on any Python from 3.8 on.
"""

from __future__ import annotations

import sys

# A file of the user's, such as token.py, must not stand in for what this imports.
sys.path.remove("")

import ast
import binascii
import io
import json
import linecache
import os
import signal
import traceback
import types
from contextlib import suppress
from importlib.machinery import PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LONGEST_VALUE = 20_000
MOST_IMAGES = 20
MOST_IMAGE_BYTES = 8 * 2**20
IS_COROUTINE = 0x80
VALUE = "<value>"
FLAGS = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT

images: list[bytes] = []


def keep_image(png: bytes) -> None:
    if len(images) < MOST_IMAGES and sum(map(len, images)) + len(png) <= MOST_IMAGE_BYTES:
        images.append(png)
    else:
        print("An image was left out, since there are too many or it is too large. Save it to a file.", file=sys.stderr)


def keep_figure(figure: Any) -> None:
    png = io.BytesIO()
    figure.savefig(png, format="png", bbox_inches="tight")
    keep_image(png.getvalue())


def keep_figures(*_arguments: Any, **_options: Any) -> None:
    """Also stands in for pyplot.show, after which a figure is often closed."""
    pyplot = sys.modules.get("matplotlib.pyplot")
    if pyplot is None or not hasattr(pyplot, "get_fignums"):
        return

    try:
        for number in pyplot.get_fignums():
            keep_figure(pyplot.figure(number))
    finally:
        pyplot.close("all")


class PyplotFinder:
    """Replaces pyplot.show once that is imported."""

    def find_spec(self, name: str, path: Any = None, _target: Any = None) -> Any:
        spec: Any = PathFinder.find_spec(name, path) if name == "matplotlib.pyplot" else None
        if spec is None:
            return None

        execute = spec.loader.exec_module

        def execute_and_replace(module: Any) -> None:
            execute(module)
            module.show = keep_figures

        spec.loader.exec_module = execute_and_replace
        return spec


class Kernel:
    def __init__(self) -> None:
        # Pickle looks a class up in __main__. This module must live on, or its functions would lose their globals.
        self.own = sys.modules["__main__"]
        sys.modules["__main__"] = types.ModuleType("__main__")
        self.names = vars(sys.modules["__main__"])

        self.names["display"] = self.display

        self.count = 0
        self.flags = FLAGS
        self.is_running = False
        self.loop: Any = None

    def interrupt(self, *_: Any) -> None:
        if self.is_running:
            raise KeyboardInterrupt

    def answer(self, code: str) -> dict[str, Any]:
        reply: dict[str, Any] = {"exit_code": 0}
        signal.signal(signal.SIGINT, self.interrupt)
        images.clear()

        def run_and_show() -> None:
            reply["value"] = self.show(self.run(code))

        for step in (run_and_show, keep_figures):
            try:
                self.is_running = True
                try:
                    step()
                finally:
                    self.is_running = False
            except SystemExit as leaving:
                reply["exit_code"] = exit_code_of(leaving.code)
            except BaseException as error:
                reply["exit_code"] = 1
                print_error(error)

                if isinstance(error, SyntaxError) and (error.text or "").lstrip().startswith(("!", "%")):
                    os.write(2, b"There is no ! or % here. Use a command in Bash. Nothing can be installed.\n")

        # The command may have put a stream with a buffer in their place.
        for stream in (sys.stdout, sys.stderr):
            with suppress(Exception):
                stream.flush()

        return {**reply, "images": [binascii.b2a_base64(png, newline=False).decode() for png in images]}

    def run(self, code: str) -> Any:
        """Returns the value of the last expression, unless a semicolon follows it."""
        self.count += 1
        name = f"<command {self.count}>"
        linecache.cache[name] = (len(code), None, code.splitlines(keepends=True), name)

        # A module may have been written since the last command. importlib's own function for this imports much more.
        sys.path_importer_cache.clear()

        tree: Any = compile(code, name, "exec", FLAGS | ast.PyCF_ONLY_AST, dont_inherit=True)

        # It is compiled as one piece, so that with an await anywhere, all of it runs in the event loop.
        if tree.body and isinstance(last := tree.body[-1], ast.Expr) and not ends_with_semicolon(code, last):
            tree.body[-1] = ast.copy_location(ast.Assign([ast.Name(VALUE, ast.Store())], last.value), last)

        compiled = compile(ast.fix_missing_locations(tree), name, "exec", self.flags, dont_inherit=True)
        self.flags |= compiled.co_flags & annotations.compiler_flag

        self.evaluate(compiled)
        return self.names.pop(VALUE, None)

    def evaluate(self, compiled: types.CodeType) -> Any:
        value = eval(compiled, self.names)
        if not compiled.co_flags & IS_COROUTINE:
            return value

        import asyncio

        self.loop = self.loop or asyncio.new_event_loop()
        task = self.loop.create_task(value)

        try:
            return self.loop.run_until_complete(task)
        finally:
            # Once interrupted, it must not go on during a later command.
            if task.cancel():
                self.loop.run_until_complete(asyncio.wait([task]))

    def display(self, *values: Any) -> None:
        for value in values:
            print(self.show(value))

    def show(self, value: Any) -> str | None:
        if value is None:
            return None

        self.names["_"] = value

        # A figure that pyplot still has is drawn when the command ends.
        pyplot = sys.modules.get("matplotlib.pyplot")
        if pyplot and isinstance(value, pyplot.Figure) and value not in map(pyplot.figure, pyplot.get_fignums()):
            keep_figure(value)

        png = value._repr_png_() if hasattr(type(value), "_repr_png_") else None
        if isinstance(png, bytes) and png.startswith(b"\x89PNG\r\n\x1a\n"):
            keep_image(png)

        text = repr(value)
        return text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]} [... cut ...]"


def ends_with_semicolon(code: str, last: Any) -> bool:
    line = code.encode().splitlines()[last.end_lineno - 1]

    return bool(line[last.end_col_offset :].lstrip().startswith(b";"))


def exit_code_of(given: Any) -> int:
    if given is None or isinstance(given, int):
        return (given or 0) % 256

    print(given, file=sys.stderr)
    return 1


def print_error(error: BaseException) -> None:
    """Without this module's own frames."""
    path, sys.path = sys.path, [folder for folder in sys.path if folder]

    try:
        described = traceback.TracebackException.from_exception(error)
        described.stack[:] = [frame for frame in described.stack if frame.filename != "<string>"]
        os.write(2, "".join(described.format()).encode(errors="replace"))
    except Exception:
        # The command may have closed the descriptor.
        pass
    finally:
        sys.path = path


def serve() -> None:
    # On another descriptor, it is out of the way of programs that a command starts.
    socket = os.dup(3)
    os.close(3)
    commands, replies = open(socket, "rb"), open(socket, "wb", closefd=False)  # noqa: SIM115
    kernel, pid, dumps = Kernel(), os.getpid(), json.dumps

    sys.argv = [""]
    sys.path.insert(0, "")
    sys.meta_path.insert(0, PyplotFinder())

    for length in commands:
        reply = kernel.answer(commands.read(int(length)).decode(errors="replace"))

        # A child that the command has forked ends here.
        if os.getpid() != pid:
            os._exit(reply["exit_code"])

        replies.write(f"{dumps(reply)}\n".encode())
        replies.flush()


serve()
