"""The types that cross the wire as data.

A value is taken apart into simpler values, and a new one is built from them by the
constructors named here. The sender never chooses any other code to run.
"""

from __future__ import annotations

import sys
from collections import ChainMap, Counter, OrderedDict, UserDict, UserList, defaultdict, deque, namedtuple
from collections.abc import Callable
from functools import cache
from importlib import import_module
from types import MappingProxyType

from .hints import Any

# Booleans, numbers, text and times: the kinds of array whose bytes hold no pointers.
FLAT_ARRAY_KINDS = "biufcSUmM"


class Shape:
    """How one type is taken apart and built.

    A mutable type also has `contents` and `fill`. It is built empty and filled afterwards,
    so that it can contain itself and be updated in place after a call.
    """

    def __init__(
        self,
        kind: str | type,
        parts: Callable[[Any], list[Any]],
        build: Callable[..., Any],
        contents: Callable[[Any], list[Any]] | None = None,
        fill: Callable[[Any, list[Any]], None] | None = None,
    ) -> None:
        self.kind = kind
        self.module, _, self.name = kind.rpartition(".") if isinstance(kind, str) else ("", "", "")
        self.parts = parts
        self.build = build
        self.contents = contents
        self.fill = fill

    def covers(self, kind: type) -> bool:
        if not isinstance(self.kind, str):
            return issubclass(kind, self.kind)

        # A module that was never imported has made no values.
        return self.module in sys.modules and issubclass(kind, getattr(sys.modules[self.module], self.name, ()))


def imported(path: str) -> Any:
    module, name = path.rsplit(".", 1)
    return getattr(import_module(module), name)


def nothing(_value: object) -> list[Any]:
    return []


def pairs(mapping: Any) -> list[Any]:
    return [part for pair in mapping.items() for part in pair]


def as_dict(*items: Any) -> dict[Any, Any]:
    return dict(zip(items[::2], items[1::2], strict=True))


def fill_mapping(mapping: Any, items: list[Any]) -> None:
    mapping.clear()
    for key, value in as_dict(*items).items():
        mapping[key] = value


def fill_sequence(sequence: Any, items: list[Any]) -> None:
    sequence.clear()
    sequence.extend(items)


def fill_set(members: Any, items: list[Any]) -> None:
    members.clear()
    members.update(items)


def build_namedtuple(name: str, fields: tuple[str, ...], *items: Any) -> tuple[Any, ...]:
    # A callable field would be a method of the sender's choosing, such as `startswith`.
    if any(map(callable, items)):
        return items

    built: tuple[Any, ...] = namedtuple_class(name, fields)(*items)
    return built


@cache
def namedtuple_class(name: str, fields: tuple[str, ...]) -> Any:
    return namedtuple(name, fields, rename=True)


def build_pattern(pattern: Any, flags: int) -> Any:
    import re

    return re.compile(pattern, flags & ~re.DEBUG)


def build_match(pattern: Any, text: Any, start: int, end: int, spans: Any) -> Any:
    """A match cannot be constructed, so it is found again."""
    import re

    first, last = spans[0]
    search = re.Pattern.finditer(pattern, text, first, end)

    for match in (next(search, None), pattern.fullmatch(text, start, end), next(search, None)):
        if match is not None and match.regs == spans:
            return match

    raise ValueError(f"no such match at {first}:{last}")


def array_type(name: str) -> Any:
    dtype = imported("numpy.dtype")(str(name))
    if dtype.kind not in FLAT_ARRAY_KINDS + "O":
        raise ValueError(name)
    return dtype


def array_parts(array: Any) -> list[Any]:
    return [array.dtype.str if array.dtype.kind in FLAT_ARRAY_KINDS else "O", array.shape]


def array_contents(array: Any) -> list[Any]:
    flat = imported("numpy.asarray")(array).ravel()
    return [flat.tobytes()] if flat.dtype.kind in FLAT_ARRAY_KINDS else list(flat.tolist())


def fill_array(array: Any, items: list[Any]) -> None:
    if array.dtype.kind in FLAT_ARRAY_KINDS:
        array[...] = imported("numpy.frombuffer")(items[0], array.dtype).reshape(array.shape)
    else:
        for position, item in zip(imported("numpy.ndindex")(array.shape), items, strict=True):
            array[position] = item


def build_array(dtype: str, shape: tuple[int, ...]) -> Any:
    return imported("numpy.zeros")(shape, array_type(dtype))


def fill_typed_array(array: Any, items: list[Any]) -> None:
    del array[:]
    array.frombytes(items[0])


def require_dict(value: object) -> dict[Any, Any]:
    if not issubclass(type(value), dict):
        raise TypeError("not a dict")
    return value  # type: ignore[return-value]


def wrapper_of(kind: type, inner: type) -> Shape:
    """Its data crosses as a value of its own, so changes to that are copied back."""

    def build(data: object) -> object:
        if not issubclass(type(data), inner):
            raise TypeError(f"not a {inner.__name__}")

        wrapper = kind()
        wrapper.data = data
        return wrapper

    return Shape(kind, lambda wrapper: [wrapper.data], build)


def by_text(kind: str) -> Shape:
    return Shape(kind, lambda value: [str(value)], lambda text: imported(kind)(str.__str__(text)))


def by_iso_format(kind: str) -> Shape:
    return Shape(kind, lambda value: [value.isoformat()], lambda text: imported(kind).fromisoformat(text))


def by_attributes(kind: str, *names: str) -> Shape:
    return Shape(
        kind,
        lambda value: [getattr(value, name) for name in names],
        lambda *parts: imported(kind)(*parts),
    )


# The first shape that covers a type is used, so subclasses come before their bases.
SHAPES: dict[str, Shape] = {
    "ndarray": Shape("numpy.ndarray", array_parts, build_array, array_contents, fill_array),
    "numpy_scalar": Shape(
        "numpy.generic",
        lambda scalar: [imported("numpy.asarray")(scalar)],
        lambda array: imported("numpy.ndarray").__getitem__(array, ()),
    ),
    "list": Shape(list, nothing, list, list, fill_sequence),
    "deque": Shape(deque, lambda queue: [queue.maxlen], lambda most: deque(maxlen=most), list, fill_sequence),
    "set": Shape(set, nothing, set, list, fill_set),
    "bytearray": Shape(
        bytearray,
        nothing,
        bytearray,
        lambda data: [bytes(data)],
        lambda data, items: fill_sequence(data, items[0]),
    ),
    "Counter": Shape(Counter, nothing, Counter, pairs, fill_mapping),
    "OrderedDict": Shape(OrderedDict, nothing, OrderedDict, pairs, fill_mapping),
    "defaultdict": Shape(defaultdict, lambda table: [table.default_factory], defaultdict, pairs, fill_mapping),
    "dict": Shape(dict, nothing, dict, pairs, fill_mapping),
    "ChainMap": Shape(
        ChainMap,
        lambda chain: [part if isinstance(part, dict) else dict(part) for part in chain.maps],
        lambda *maps: ChainMap(*map(require_dict, maps)),
    ),
    "UserDict": wrapper_of(UserDict, dict),
    "UserList": wrapper_of(UserList, list),
    "UserString": Shape("collections.UserString", lambda text: [text.data], str.__str__),
    "mappingproxy": Shape(MappingProxyType, pairs, lambda *items: MappingProxyType(as_dict(*items))),
    "keys": Shape(type({}.keys()), list, lambda *keys: dict.fromkeys(keys).keys()),
    "values": Shape(type({}.values()), list, lambda *values: dict(enumerate(values)).values()),
    "items": Shape(type({}.items()), list, lambda *items: dict(items).items()),
    "tuple": Shape(tuple, list, lambda *items: items),
    "namedtuple": Shape(tuple, lambda row: [type(row).__name__, row._fields, *row], build_namedtuple),
    "frozenset": Shape(frozenset, list, lambda *items: frozenset(items)),
    "bytes": Shape(bytes, lambda data: [data.hex()], bytes.fromhex),
    "str_subclass": Shape(str, lambda text: [str.__str__(text)], str.__str__),
    "int_subclass": Shape(int, lambda number: [int.__index__(number)], int.__index__),
    "float_subclass": Shape(float, lambda number: [float.__float__(number)], float.__float__),
    "complex": by_attributes("builtins.complex", "real", "imag"),
    "range": by_attributes("builtins.range", "start", "stop", "step"),
    "slice": by_attributes("builtins.slice", "start", "stop", "step"),
    "Fraction": by_attributes("fractions.Fraction", "numerator", "denominator"),
    "Decimal": by_text("decimal.Decimal"),
    "timedelta": by_attributes("datetime.timedelta", "days", "seconds", "microseconds"),
    "datetime": by_iso_format("datetime.datetime"),
    "date": by_iso_format("datetime.date"),
    "time": by_iso_format("datetime.time"),
    "array": Shape(
        "array.array",
        lambda array: [array.typecode],
        lambda code: imported("array.array")(code),
        lambda array: [array.tobytes()],
        fill_typed_array,
    ),
    "Path": by_text("pathlib.Path"),
    "PureWindowsPath": by_text("pathlib.PureWindowsPath"),
    "PurePath": by_text("pathlib.PurePath"),
    "UUID": by_text("uuid.UUID"),
    "Pattern": Shape("re.Pattern", lambda pattern: [pattern.pattern, pattern.flags], build_pattern),
    "Match": Shape(
        "re.Match", lambda match: [match.re, match.string, match.pos, match.endpos, match.regs], build_match
    ),
}

# Classes that cross as themselves, as in `defaultdict(list)` or `convert("1", int)`.
PLAIN_CLASSES: dict[str, type] = {
    kind.__name__: kind
    for kind in (type(None), bool, int, float, complex, str, bytes, list, tuple, set, frozenset, dict, deque, Counter)
}


def is_plain_class(value: object) -> bool:
    return isinstance(value, type) and PLAIN_CLASSES.get(value.__name__) is value


def find_tag(kind: type) -> str | None:
    """The key in SHAPES for instances of a class, or None if they are not data."""
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return "namedtuple"

    return next((tag for tag, shape in SHAPES.items() if shape.covers(kind)), None)


tag_for: Callable[[type], str | None] = cache(find_tag)


def plain_copy(value: object) -> object:
    """An instance of a subclass as the plain value that it extends."""
    shape = SHAPES[tag_for(type(value)) or ""]
    plain = shape.build(*shape.parts(value))

    if shape.contents and shape.fill:
        shape.fill(plain, shape.contents(value))
    return plain
