"""Numbers that survive any JSON reader: tagged wherever a bare one could be misread."""

from __future__ import annotations

import math
from array import array
from binascii import a2b_base64, b2a_base64
from itertools import compress, repeat

from .hints import Any

EXACT_IN_JSON = 2**53


def encode_int(value: int) -> object:
    # Hexadecimal has no limit on its digits, and converts in linear time.
    return value if -EXACT_IN_JSON < value < EXACT_IN_JSON else ["int", format(value, "x")]


def encode_float(value: float) -> object:
    bare = math.isfinite(value) and not value.is_integer()
    return value if bare else ["float", repr(value)]


def decode_number(tag: str, text: str) -> int | float:
    return int(text, 16) if tag == "int" else float(text)


def pack_numbers(numbers: list[Any]) -> str | None:
    """Many ints and floats as base64: a double for each, then a byte that says which were ints.

    It is much faster than a number at a time, and gives None if a double would not hold one exactly.
    """
    is_int = bytes(map(isinstance, numbers, repeat(int)))
    if max(map(abs, compress(numbers, is_int)), default=0) >= EXACT_IN_JSON:
        return None

    return b2a_base64(array("d", numbers).tobytes() + is_int, newline=False).decode()


def unpack_numbers(text: str) -> list[Any]:
    data = a2b_base64(text)
    boundary = len(data) // 9 * 8

    doubles, is_int = array("d", data[:boundary]), data[boundary:]
    return [int(double) if flag else double for double, flag in zip(doubles, is_int, strict=True)]
