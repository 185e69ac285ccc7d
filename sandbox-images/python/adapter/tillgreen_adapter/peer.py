"""One end of the wire between the tests and the candidate.

A frame is a 32-bit length and a JSON array, one of:

    ["ask", operation, operands]
    ["returned", value, changes]
    ["raised", error, changes]
    ["unsendable", reason, []]

Either side may ask while it waits for an answer, which is how callbacks work.
"""

from __future__ import annotations

import json
from _thread import RLock

from .codec import Codec
from .errors import Errors
from .hints import Any, NoReturn
from .host import WIRE_DESCRIPTOR, write_all
from .objects import Objects
from .operations import OPERATIONS
from .show import clip, message_of
from .stand_ins import StandIn

LARGEST_FRAME = 256 * 1024 * 1024


class Peer:
    """The mechanics that both ends share. Each subclass says whom it trusts with what."""

    def __init__(self) -> None:
        self.objects = Objects(self)
        self.errors = Errors()
        self.incoming = open(WIRE_DESCRIPTOR, "rb", closefd=False)  # noqa: SIM115
        self.lock = RLock()

        # Our own classes that the other side has too, by name, and which of them the prompt defines.
        self.twins: dict[str, Any] = {}
        self.prompt_classes: set[str] = set()

        # Until something is converted or held behind a handle, a copy is all that has crossed.
        self.is_faithful = True

    def may_use(self, stand_in: StandIn, method: str) -> bool:
        """Whether we call this method of an object of theirs."""
        return True

    def may_combine(self, stand_in: StandIn, operation: str, other: object) -> bool:
        """Whether we have them apply an operator to an object of theirs and another value."""
        return True

    def read(self, stand_in: StandIn, name: str) -> Any:
        return self.ask("getattr", stand_in, name)

    def refuse(self, operation: str) -> NoReturn:
        """End the run, since this cannot cross. Nothing can catch it."""
        self.abandon("broken")

    def keeps(self, kind: type) -> bool:
        """Whether instances stay here behind a handle, although they extend a plain type."""
        return False

    def handing_out(self, value: object) -> None:
        """Called when the other side first gets a handle to an object of ours."""

    def may_swallow(self, error: BaseException) -> bool:
        """Whether a context manager of the other side's may suppress this error."""
        return True

    def explain(self, error: BaseException) -> str:
        """The traceback that the other side may see."""
        return ""

    def before_changes(self) -> None:
        """Called before data that we had is changed to match theirs."""

    def abandon(self, why: str) -> NoReturn:
        """End this process, since the wire is "closed" or "broken". Nothing can catch it."""
        raise NotImplementedError

    def ask(self, operation: str, *operands: object) -> Any:
        """Have the other side perform an operation. Returns or raises what it did."""
        with self.lock:
            codec = Codec(self)
            self.send(frame(["ask", operation, list(map(codec.encode, operands))]))

            while (message := self.receive())[0] == "ask":
                self.answer(message)

            kind, encoded, changes = message
            if kind == "unsendable":
                self.refuse(f"a value that could not be sent ({clip(str(encoded))})")

            try:
                result = codec.decode(encoded)
                if kind != "returned" and not (kind == "raised" and self.errors.may_raise(result)):
                    raise ValueError(kind)

                codec.take_changes(changes)
            except Exception:
                self.abandon("broken")

        if kind == "raised":
            raise result
        return result

    def answer(self, message: list[Any]) -> None:
        _, operation, encoded = message
        codec = Codec(self)

        try:
            operands = codec.decode_all(encoded)
            if operation not in OPERATIONS and operation != "names":
                raise ValueError(operation)
        except Exception:
            self.abandon("broken")

        try:
            kind, result = "returned", self.perform(operation, operands)
        except BaseException as error:
            kind, result = "raised", error

        try:
            answer = frame([kind, codec.encode(result), codec.changes()])
        except Exception as unsendable:
            answer = frame(["unsendable", message_of(unsendable), []])

        self.send(answer)

    def perform(self, operation: str, operands: list[Any]) -> object:
        """Act on an object that we handed out, and never on anything else."""
        if not self.objects.handed_out(operands[0]):
            raise TypeError("that object was never handed over")

        return OPERATIONS[operation](*operands)

    def send(self, data: bytes) -> None:
        try:
            write_all(WIRE_DESCRIPTOR, data)
        except BaseException:
            self.abandon("closed")

    def receive(self) -> list[Any]:
        try:
            length = int.from_bytes(self.read_bytes(4), "big")
            if length > LARGEST_FRAME:
                raise ValueError(length)

            message = json.loads(self.read_bytes(length).decode("utf-8", "surrogatepass"))
            if type(message) is not list or len(message) != 3:
                raise ValueError(message)

            return message
        except (EOFError, ConnectionError):
            self.abandon("closed")
        except BaseException:
            self.abandon("broken")

    def read_bytes(self, count: int) -> bytes:
        data = self.incoming.read(count)
        if len(data) < count:
            raise EOFError
        return data


def frame(message: list[Any]) -> bytes:
    text = json.dumps(message, ensure_ascii=False, check_circular=False, separators=(",", ":"))
    payload = text.encode("utf-8", "surrogatepass")
    if len(payload) > LARGEST_FRAME:
        raise ValueError(f"a value of {len(payload)} bytes is too large to pass between tests and solution")

    return len(payload).to_bytes(4, "big") + payload
