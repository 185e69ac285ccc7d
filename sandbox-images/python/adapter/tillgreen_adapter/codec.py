"""Python values as tagged JSON, and back.

None, booleans, text and most numbers stand for themselves. Anything else is an array
that starts with its tag; JSON objects are never valid. A mutable value is
[tag, parts, contents, number, kept], and ["same", number] after that in one call and its
answer. `kept` is null if its sender has not changed it since it last crossed. Otherwise it
pairs the new and old places of the items that are still there, whose originals the receiver
then keeps: a copy of a named tuple, say, has lost its methods.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum

from .errors import pedigree_of
from .hints import TYPE_CHECKING, Any
from .numbers import decode_number, encode_float, encode_int, pack_numbers, unpack_numbers
from .shapes import PLAIN_CLASSES, SHAPES, is_plain_class, tag_for
from .shared import Copy
from .stand_ins import StandIn

if TYPE_CHECKING:
    from .peer import Peer

BARE = {type(None), bool, str, int, float}

# Below this many items it does not pay to look for a quicker way to send them.
MANY = 64


class Encoder:
    """Encodes one message. `held` is the data of the call that it answers."""

    def __init__(self, peer: Peer, held: Sequence[Copy] = ()) -> None:
        self.peer = peer
        self.held = held
        self.copies: list[Copy] = []
        self.numbers = {id(copy.value): copy.number for copy in held}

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
            return self.encode_data(tag, value)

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
        if shape.contents is None:
            return [tag, parts]

        known = self.peer.shared.by_id.get(id(value))
        copy = known or self.peer.shared.add(tag, value)
        self.numbers[id(value)] = copy.number
        self.copies.append(copy)

        contents = shape.contents(value)
        if not known:
            copy.crossed = contents
            return [tag, parts, self.encode_all(contents), copy.number, []]

        has_changed = copy.differs_from(contents)
        before, copy.crossed = copy.crossed, contents

        first_new = self.peer.shared.next_number
        encoded = self.encode_all(contents)

        # An item that was forgotten may have changed within.
        has_changed = has_changed or self.peer.shared.next_number != first_new
        return [tag, parts, encoded, copy.number, self.kept(tag, before, contents) if has_changed else None]

    def kept(self, tag: str, before: list[Any], after: list[Any]) -> list[tuple[int, int]]:
        """Not of a set, whose items each side has in an order of its own."""
        if tag == "set" or set(map(type, after)) <= BARE:
            return []

        places = {id(item): place for place, item in enumerate(before) if type(item) not in BARE}
        return [
            (place, places[id(item)])
            for place, item in enumerate(after)
            if id(item) in places and not self.has_data(item)
        ]

    def has_data(self, item: object) -> bool:
        """Whether it is mutable, or a tuple with something that is. Those go by their own numbers."""
        return id(item) in self.numbers or (type(item) is tuple and any(map(self.has_data, item)))

    def encode_all(self, items: list[Any]) -> object:
        """An array of values, or for many numbers a text that packs them."""
        kinds = set(map(type, items)) if len(items) >= MANY else None

        if kinds and kinds <= {int, float} and (packed := pack_numbers(items)):
            return packed
        if kinds and kinds <= {type(None), bool, str}:
            return items

        return list(map(self.encode, items))

    def changes(self) -> list[object]:
        """The rest of the data that the other side has not seen as it is now."""
        watched = [*self.held, *self.peer.shared.recent]

        return [self.encode_data(copy.tag, copy.value) for copy in watched if copy.differs_from(copy.contents())]


class Decoder:
    """Decodes one message. It raises on anything malformed, which its caller takes for a broken wire."""

    def __init__(self, peer: Peer) -> None:
        self.peer = peer
        self.copies: list[Copy] = []

        # New contents for data that we already had.
        self.refills: list[tuple[Copy, list[Any]]] = []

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
            return self.peer.shared.by_number[fields[0]].value
        if tag == "class":
            return PLAIN_CLASSES[fields[0]]
        if tag == "member" and fields[0] in self.peer.prompt_classes and issubclass(self.peer.twins[fields[0]], Enum):
            return self.peer.twins[fields[0]](self.decode(fields[1]))
        if tag == "error":
            return self.peer.errors.build(*map(self.decode, fields))
        if tag == "error_class":
            return self.peer.errors.class_for(self.decode(fields[0]))
        if tag == "mine":
            return self.peer.objects.stand_in(*fields)
        if tag == "yours":
            return self.peer.objects.take_back(*fields)

        raise ValueError(tag)

    def decode_data(self, tag: str, parts: object, *mutable: Any) -> Any:
        shape = SHAPES[tag]
        if shape.fill is None:
            return shape.build(*self.decode_all(parts))

        contents, number, kept = mutable
        built = shape.build(*self.decode_all(parts))
        known = self.peer.shared.by_number.get(int.__index__(number))
        if known and known.tag != tag:
            raise ValueError("data cannot change its type")

        copy = known or self.peer.shared.add(tag, built, number)
        self.copies.append(copy)
        items = self.decode_all(contents)

        if not known:
            shape.fill(built, items)
            copy.crossed = copy.contents()
        elif kept is not None:
            for new, old in kept:
                items[new] = copy.crossed[old]

            self.refills.append((copy, items))

        return copy.value

    def decode_all(self, encoded: Any) -> list[Any]:
        if type(encoded) is str:
            return unpack_numbers(encoded)
        if type(encoded) is not list:
            raise ValueError("not an array of values")

        return encoded if set(map(type, encoded)) <= BARE else list(map(self.decode, encoded))

    def finish(self, changes: Any) -> None:
        """Take in the changes that came with the message. The caller must release `copies`."""
        self.decode_all(changes)

        if self.refills:
            self.peer.before_changes()

        for copy, items in self.refills:
            fill = SHAPES[copy.tag].fill
            if fill is not None:
                fill(copy.value, items)
                copy.crossed = copy.contents()

        self.peer.shared.hold(self.copies)
