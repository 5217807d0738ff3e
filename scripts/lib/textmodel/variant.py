"""A Variant as a cell, by the Parquet format's VariantEncoding.md and VariantShredding.md."""
import struct
from typing import Any, Callable

from textmodel import cells
from textmodel.cells import Cell, Value


def signed(data: bytes) -> int:
    return int.from_bytes(data, "little", signed=True)


def numbers(data: bytes, start: int, width: int, count: int) -> list[int]:
    return [int.from_bytes(data[start + i * width:][:width], "little") for i in range(count)]


def sized(data: bytes) -> bytes:
    return data[4:4 + signed(data[:4])]


PRIMITIVES: list[Callable[[bytes], Cell]] = [
    lambda data: cells.bare(b"null"),
    lambda data: cells.boolean(True),
    lambda data: cells.boolean(False),
    lambda data: cells.integer(signed(data[:1])),
    lambda data: cells.integer(signed(data[:2])),
    lambda data: cells.integer(signed(data[:4])),
    lambda data: cells.integer(signed(data[:8])),
    lambda data: cells.floating(struct.unpack_from("<d", data)[0]),
    lambda data: cells.decimal(signed(data[1:5]), data[0]),
    lambda data: cells.decimal(signed(data[1:9]), data[0]),
    lambda data: cells.decimal(signed(data[1:17]), data[0]),
    lambda data: cells.date(signed(data[:4])),
    lambda data: cells.timestamp(signed(data[:8]), 6, utc=True),
    lambda data: cells.timestamp(signed(data[:8]), 6, utc=False),
    lambda data: cells.floating(struct.unpack_from("<f", data)[0], 32),
    lambda data: cells.binary(sized(data)),
    lambda data: cells.string(sized(data)),
    lambda data: cells.time(signed(data[:8]), 6),
    lambda data: cells.timestamp(signed(data[:8]), 9, utc=True),
    lambda data: cells.timestamp(signed(data[:8]), 9, utc=False),
    lambda data: cells.uuid(data[:16]),
]


def read_members(data: bytes, keys: list[bytes]) -> list[tuple[bytes, Cell]]:
    """Of an object, or of an array, whose keys are empty."""
    is_object, header = data[0] & 3 == 2, data[0] >> 2
    count_width = 4 if header & (16 if is_object else 4) else 1
    id_width = (header >> 2 & 3) + 1 if is_object else 0
    offset_width = (header & 3) + 1
    count, = numbers(data, 1, count_width, 1)
    offsets_at = 1 + count_width + count * id_width
    body = data[offsets_at + (count + 1) * offset_width:]
    return [(keys[key] if is_object else b"", read_value(body[offset:], keys))
            for key, offset in zip(numbers(data, 1 + count_width, id_width, count),
                                   numbers(data, offsets_at, offset_width, count))]


def read_value(data: bytes, keys: list[bytes]) -> Cell:
    basic, header = data[0] & 3, data[0] >> 2
    if basic == 0:
        return PRIMITIVES[header](data[1:])
    if basic == 1:
        return cells.string(data[1:1 + header])
    members = read_members(data, keys)
    return cells.record(members) if basic == 2 else cells.array(item for _, item in members)


def read_metadata(data: bytes) -> tuple[list[bytes], bytes]:
    """The keys, and what follows them."""
    width = (data[0] >> 6) + 1
    count, = numbers(data, 1, width, 1)
    offsets = numbers(data, 1 + width, width, count + 1)
    rest = data[1 + (count + 2) * width:]
    return [rest[start:end] for start, end in zip(offsets, offsets[1:])], rest[offsets[-1]:]


def whole(data: bytes) -> Cell:
    """From the metadata, followed by the value."""
    keys, value = read_metadata(data)
    return cells.bare(read_value(value, keys).json)


def unshred(group: dict[str, Any] | None, keys: list[bytes]) -> Value:
    value, typed = (group or {}).get("value"), (group or {}).get("typed_value")
    if typed is None:
        return None if value is None else read_value(value, keys)
    if isinstance(typed, list):
        return cells.array(unshred(element, keys) for element in typed)
    if isinstance(typed, dict):
        fields = {**dict(read_members(value, keys) if value else []),
                  **{name.encode(): unshred(field, keys) for name, field in typed.items()}}
        return cells.record(sorted(field for field in fields.items() if field[1] is not None))
    return typed


def shredded(group: dict[str, Any]) -> Cell:
    """From a stored group: `metadata` and each `value` as bytes, each other leaf as a cell."""
    return cells.bare(cells.as_json(unshred(group, read_metadata(group["metadata"])[0])))
