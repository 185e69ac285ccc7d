"""Python values as tagged JSON, and back.

None, booleans, text and most numbers stand for themselves. Anything else is an array that starts
with its tag; JSON objects are never valid. Data is [tag, parts], or [tag, parts, contents] if it is
mutable. Both sides number it in the same order, and write ["same", number] when it comes up again
in one call or its answer. Nothing is remembered from one call to the next.
"""

from __future__ import annotations

from enum import Enum
from operator import is_

from .errors import pedigree_of
from .hints import TYPE_CHECKING, Any
from .numbers import decode_number, encode_float, encode_int, pack_numbers, unpack_numbers
from .shapes import PLAIN_CLASSES, SHAPES, is_plain_class, tag_for
from .stand_ins import StandIn

if TYPE_CHECKING:
    from typing import Protocol

    from .errors import Errors
    from .objects import Objects

    class CodecOwner(Protocol):
        """What the codec asks of our end of the wire. peer.py explains each."""

        objects: Objects
        errors: Errors
        twins: dict[str, Any]
        prompt_classes: set[str]
        is_faithful: bool

        def keeps(self, kind: type) -> bool: ...
        def explain(self, error: BaseException) -> str: ...
        def before_changes(self) -> None: ...


BARE = {type(None), bool, str, int, float}

# A copy of one of these is as good as the original. A set's copy may have another order.
FAITHFUL = {list, tuple, dict, bytes, complex}

# Below this many items it does not pay to look for a quicker way to send them.
MANY = 64


class Codec:
    """Encodes and decodes one call and its answer. Decoding raises on anything malformed."""

    def __init__(self, peer: CodecOwner) -> None:
        self.peer = peer
        self.values: list[object] = []
        self.numbers: dict[int, int] = {}

        # By number: the tag of each mutable value, and the contents of those that arrived.
        self.tags: dict[int, str] = {}
        self.arrived: dict[int, list[Any]] = {}

    def remember(self, value: object) -> int:
        number = self.numbers[id(value)] = len(self.values)
        self.values.append(value)
        return number

    def encode(self, value: Any) -> object:
        kind = type(value)

        if kind is int:
            return encode_int(value)
        if kind is float:
            return encode_float(value)
        if kind in BARE:
            return value
        if id(value) in self.numbers:
            return ["same", self.numbers[id(value)]]

        if isinstance(value, StandIn):
            return self.peer.objects.describe(value)
        if isinstance(value, Enum) and kind.__name__ in self.peer.prompt_classes:
            return ["member", kind.__name__, self.encode(value.value)]

        tag = tag_for(kind)
        if tag is not None and not self.peer.keeps(kind):
            if kind in FAITHFUL:
                return self.encode_data(tag, value)

            self.peer.is_faithful = False
            return ["converted", self.encode_data(tag, value)]

        if isinstance(value, BaseException):
            return ["error", *map(self.encode, self.peer.errors.take_apart(value, self.peer.explain(value)))]
        if isinstance(value, type) and issubclass(value, BaseException):
            return ["error_class", self.encode(pedigree_of(value))]
        if is_plain_class(value):
            return ["class", value.__name__]

        return self.peer.objects.describe(value)

    def encode_data(self, tag: str, value: object) -> object:
        shape = SHAPES[tag]
        parts = self.encode_all(shape.parts(value))
        number = self.remember(value)
        if shape.contents is None:
            return [tag, parts]

        self.tags[number] = tag
        return [tag, parts, self.encode_all(shape.contents(value))]

    def encode_all(self, items: list[Any]) -> object:
        """An array of values, or for many numbers a text that packs them."""
        kinds = set(map(type, items)) if len(items) >= MANY else None

        if kinds and kinds <= {int, float} and (packed := pack_numbers(items)):
            return packed
        if kinds and kinds <= {type(None), bool, str}:
            return items

        return list(map(self.encode, items))

    def changes(self) -> list[object]:
        """The new contents of the data that arrived with the call, where they differ."""
        found: list[object] = []

        for number, before in self.arrived.items():
            contents = SHAPES[self.tags[number]].contents
            after = contents(self.values[number]) if contents else []

            # By identity, since 1 == True. Arrays give new bytes each time, so those are compared.
            if len(before) == len(after) == 1 and type(before[0]) is type(after[0]) is bytes and before == after:
                continue
            if len(before) != len(after) or not all(map(is_, before, after)):
                found.append([number, self.encode_all(after)])

        return found

    def decode(self, encoded: Any) -> Any:
        if type(encoded) in BARE:
            return encoded
        if type(encoded) is not list:
            raise ValueError("a JSON object is no value")

        tag, *fields = encoded
        if tag in SHAPES:
            return self.decode_data(tag, *fields)
        if tag in ("int", "float"):
            return decode_number(tag, *fields)
        if tag == "same":
            return self.values[fields[0]]
        if tag == "error":
            return self.peer.errors.build(*map(self.decode, fields))

        self.peer.is_faithful = False

        if tag == "converted":
            return self.decode(fields[0])
        if tag == "class":
            return PLAIN_CLASSES[fields[0]]
        if tag == "member" and fields[0] in self.peer.prompt_classes and issubclass(self.peer.twins[fields[0]], Enum):
            return self.peer.twins[fields[0]](self.decode(fields[1]))
        if tag == "error_class":
            return self.peer.errors.class_for(self.decode(fields[0]))
        if tag == "mine":
            return self.peer.objects.stand_in(*fields)
        if tag == "yours":
            return self.peer.objects.ours[fields[0]]

        raise ValueError(tag)

    def decode_data(self, tag: str, parts: object, contents: object = None) -> Any:
        shape = SHAPES[tag]
        built = shape.build(*self.decode_all(parts))
        number = self.remember(built)

        if shape.fill and shape.contents:
            shape.fill(built, self.decode_all(contents))
            self.tags[number], self.arrived[number] = tag, shape.contents(built)

        return built

    def decode_all(self, encoded: Any) -> list[Any]:
        if type(encoded) is str:
            return unpack_numbers(encoded)
        if type(encoded) is not list:
            raise ValueError("not an array of values")

        return encoded if set(map(type, encoded)) <= BARE else list(map(self.decode, encoded))

    def take_changes(self, changes: Any) -> None:
        """Copy back what the other side did to the data of our call."""
        for number, contents in changes:
            fill = SHAPES[self.tags[number]].fill
            if fill is not None:
                self.peer.before_changes()
                fill(self.values[number], self.decode_all(contents))
