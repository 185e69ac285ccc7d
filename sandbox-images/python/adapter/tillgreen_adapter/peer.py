"""One end of the wire between the tests and the candidate.

A frame is a 32-bit length and a JSON array, one of:

    ["ask", [operation, *operands], changes]
    ["returned", value, changes]
    ["raised", error, changes]

Either side may ask while it waits for an answer, which is how callbacks work.
"""

from __future__ import annotations

import json
from _thread import RLock

from .codec import Decoder, Encoder
from .errors import Errors
from .hints import Any, NoReturn
from .host import WIRE_DESCRIPTOR, write_all
from .objects import Objects
from .operations import BASIC_OPERATIONS, OPERATIONS
from .shared import Copy, Shared

LARGEST_FRAME = 256 * 1024 * 1024


class Peer:
    """The mechanics that both ends share. Each subclass says whom it trusts with what."""

    def __init__(self, parity: int) -> None:
        self.shared = Shared(parity)
        self.objects = Objects(self)
        self.errors = Errors()
        self.incoming = open(WIRE_DESCRIPTOR, "rb", closefd=False)  # noqa: SIM115
        self.lock = RLock()

        # Our own classes that the other side has too, by name, and which of them the prompt defines.
        self.twins: dict[str, Any] = {}
        self.prompt_classes: set[str] = set()

    def offers(self, value: object) -> bool:
        """Whether the other side may use the attributes and operators of this object of ours."""
        raise NotImplementedError

    def trusts(self, lineage: list[str]) -> bool:
        """Whether we use the attributes and operators of their objects of these classes."""
        raise NotImplementedError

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
            encoder = Encoder(self)
            self.send(frame(["ask", [operation, *map(encoder.encode, operands)], encoder.changes()]))
            self.shared.hold(encoder.copies)

            message = self.receive()
            while message[0] == "ask":
                self.answer(message)
                message = self.receive()

            result = self.read_answer(message)
            self.shared.release(encoder.copies)

        if message[0] == "raised":
            raise result
        return result

    def read_answer(self, message: list[Any]) -> Any:
        try:
            kind, encoded, changes = message
            decoder = Decoder(self)
            result = decoder.decode(encoded)

            if kind != "returned" and not (kind == "raised" and self.errors.may_raise(result)):
                raise ValueError(kind)

            decoder.finish(changes)
            self.shared.release(decoder.copies)
            return result
        except Exception:
            self.abandon("broken")

    def answer(self, message: list[Any]) -> None:
        decoder = Decoder(self)
        try:
            _, (operation, *encoded), changes = message
            operands = [decoder.decode(part) for part in encoded]
            decoder.finish(changes)
        except Exception:
            self.abandon("broken")

        try:
            answer = self.reply("returned", self.perform(operation, operands), decoder.copies)
        except BaseException as error:
            try:
                answer = self.reply("raised", error, decoder.copies)
            except Exception as unsendable:
                answer = frame(["raised", Encoder(self).encode(unsendable), []])

        self.send(answer)
        self.shared.release(decoder.copies)

    def reply(self, kind: str, result: object, held: list[Copy]) -> bytes:
        encoder = Encoder(self, held)
        try:
            return frame([kind, encoder.encode(result), encoder.changes()])
        finally:
            self.shared.hold(encoder.copies)
            self.shared.release(encoder.copies)

    def perform(self, operation: str, operands: list[Any]) -> object:
        """Act on an object that we handed out, and never on anything else."""
        target = operands[0]
        if not self.objects.handed_out(target):
            raise TypeError("that object was never handed over")
        if operation not in BASIC_OPERATIONS and not self.offers(target):
            raise TypeError(f"this {type(target).__name__} offers no {operation} across the sandbox")

        return OPERATIONS[operation](*operands)

    def send(self, data: bytes) -> None:
        try:
            write_all(WIRE_DESCRIPTOR, data)
        except BaseException:
            self.abandon("closed")

    def receive(self) -> list[Any]:
        try:
            length = int.from_bytes(self.read(4), "big")
            if length > LARGEST_FRAME:
                raise ValueError(length)

            message = json.loads(self.read(length).decode("utf-8", "surrogatepass"))
            if type(message) is not list or len(message) != 3:
                raise ValueError(message)

            return message
        except (EOFError, ConnectionError):
            self.abandon("closed")
        except BaseException:
            self.abandon("broken")

    def read(self, count: int) -> bytes:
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
