"""A whole, unshredded Variant as a cell, by VariantEncoding.md of the Parquet format."""
import struct
from typing import Callable

from textmodel import cells
from textmodel.cells import Cell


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


def read_value(data: bytes, keys: list[bytes]) -> Cell:
    basic, header = data[0] & 3, data[0] >> 2
    if basic == 0:
        return PRIMITIVES[header](data[1:])
    if basic == 1:
        return cells.string(data[1:1 + header])
    is_object = basic == 2
    count_width = 4 if header & (16 if is_object else 4) else 1
    id_width = (header >> 2 & 3) + 1 if is_object else 0
    offset_width = (header & 3) + 1
    count, = numbers(data, 1, count_width, 1)
    offsets_at = 1 + count_width + count * id_width
    body = data[offsets_at + (count + 1) * offset_width:]
    items = [read_value(body[at:], keys) for at in numbers(data, offsets_at, offset_width, count)]
    if not is_object:
        return cells.array(items)
    return cells.record(zip((keys[i] for i in numbers(data, 1 + count_width, id_width, count)),
                            items))


def variant(data: bytes) -> Cell:
    """`data` is the metadata, then the value."""
    width = (data[0] >> 6) + 1
    count, = numbers(data, 1, width, 1)
    offsets = numbers(data, 1 + width, width, count + 1)
    rest = data[1 + (count + 2) * width:]
    keys = [rest[start:end] for start, end in zip(offsets, offsets[1:])]
    return cells.bare(read_value(rest[offsets[-1]:], keys).json)
