"""Well-known binary as well-known text."""
import io
import math
import struct
from typing import Any

from textmodel import cells

KINDS = [None, "POINT", "LINESTRING", "POLYGON", "MULTIPOINT", "MULTILINESTRING", "MULTIPOLYGON",
         "GEOMETRYCOLLECTION"]
DIMENSIONS = ["", " Z", " M", " ZM"]


def group(parts: list[str]) -> str:
    return f"({', '.join(parts)})" if parts else "EMPTY"


def coordinates(point: tuple[float, ...]) -> str:
    return " ".join(cells.floating(axis).text.decode().removesuffix(".0") for axis in point)


def read(stream: io.BytesIO, named: bool) -> str:
    order = "<" if stream.read(1) == b"\1" else ">"

    def take(layout: str) -> Any:
        return struct.unpack(order + layout, stream.read(struct.calcsize(layout)))

    def count() -> range:
        return range(take("I")[0])

    dimensions, code = divmod(take("I")[0], 1000)
    kind, axes = KINDS[code], "dd" + "d" * len(DIMENSIONS[dimensions].strip())

    def line() -> str:
        return group([coordinates(take(axes)) for _ in count()])

    if kind == "POINT":
        point = take(axes)
        body = group([] if all(map(math.isnan, point)) else [coordinates(point)])
    elif kind == "LINESTRING":
        body = line()
    elif kind == "POLYGON":
        body = group([line() for _ in count()])
    else:
        body = group([read(stream, kind == "GEOMETRYCOLLECTION") for _ in count()])
    return f"{kind}{DIMENSIONS[dimensions]} {body}" if named else body


def geometry(value: bytes) -> cells.Cell:
    return cells.string(read(io.BytesIO(value), True).encode())
