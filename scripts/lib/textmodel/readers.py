"""A Parquet file as a table of cells, decoded by pyarrow or by DuckDB."""
import json
import tempfile
from pathlib import Path
from typing import Any, Callable, Iterator

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from textmodel import cells, wkb
from textmodel.cells import Cell, Value
from textmodel.formats import Table

DIGITS = {"ms": 3, "us": 6, "ns": 9}
BYTES_BY_LOGICAL_TYPE: dict[str, Callable[[bytes], Cell]] = {
    "STRING": cells.string, "ENUM": cells.string, "JSON": cells.string, "UUID": cells.uuid,
    "INTERVAL": cells.interval, "GEOMETRY": wkb.geometry, "GEOGRAPHY": wkb.geometry,
}


def plain(array: pa.Array) -> pa.Array:
    """Undoes what pyarrow restores from its own metadata."""
    if isinstance(array, pa.ExtensionArray):
        return plain(array.storage)
    return array.dictionary_decode() if pa.types.is_dictionary(array.type) else array


def children(array: pa.Array) -> list[pa.Array]:
    if pa.types.is_struct(array.type):
        return [array.field(i) for i in range(array.type.num_fields)]
    return [array.keys, array.items] if pa.types.is_map(array.type) else [array.values]


def leaves(arrays: list[pa.Array]) -> Iterator[pa.Array]:
    for array in map(plain, arrays):
        yield from leaves(children(array)) if pa.types.is_nested(array.type) else [array]


def each(convert: Callable[[Any], Cell], array: pa.Array) -> list[Value]:
    return [None if value is None else convert(value) for value in array.to_pylist()]


def ticks(array: pa.Array) -> pa.Array:
    return array.view(pa.int32() if array.type.bit_width == 32 else pa.int64())


def leaf_cells(array: pa.Array, column: pq.ColumnSchema) -> list[Value]:
    kind, types = array.type, pa.types
    if types.is_null(kind) or types.is_boolean(kind):
        return each(cells.boolean, array)
    if types.is_integer(kind) or types.is_duration(kind):
        return each(cells.integer, ticks(array) if types.is_duration(kind) else array)
    if types.is_floating(kind):
        return each(lambda value: cells.floating(float(value), kind.bit_width), array)
    if types.is_decimal(kind):
        return each(lambda raw: cells.decimal(int.from_bytes(raw, "little", signed=True),
                                              kind.scale), array.view(pa.binary(kind.byte_width)))
    if types.is_date(kind):
        return each(cells.date, ticks(array))
    if types.is_time(kind):
        return each(lambda value: cells.time(value, DIGITS[kind.unit]), ticks(array))
    if types.is_timestamp(kind):
        return each(lambda value: cells.timestamp(value, DIGITS[kind.unit], bool(kind.tz)),
                    ticks(array))
    unannotated = cells.fixed if types.is_fixed_size_binary(kind) else cells.binary
    logical = str(column.logical_type).partition("(")[0].upper()
    return each(BYTES_BY_LOGICAL_TYPE.get(logical, unannotated), array.cast(pa.large_binary()))


def int96_cells(nanos: pa.Array, millis: pa.Array) -> list[Value]:
    """pyarrow's nanoseconds wrap outside the years 1677 to 2262. Its milliseconds say how often."""
    return [None if fine is None else
            cells.timestamp(coarse * 10 ** 6 + (fine - coarse * 10 ** 6) % 2 ** 64, 9, utc=False)
            for fine, coarse in zip(ticks(nanos).to_pylist(), ticks(millis).to_pylist())]


def assemble(array: pa.Array, leaf_values: Iterator[list[Value]]) -> list[Value]:
    array = plain(array)
    if not pa.types.is_nested(array.type):
        return next(leaf_values)
    parts = [assemble(child, leaf_values) for child in children(array)]
    if pa.types.is_struct(array.type):
        names = [field.name.encode() for field in array.type]
        values = [cells.record(zip(names, row)) for row in zip(*parts)]
    else:
        offsets = array.offsets.to_pylist()
        runs = [[part[start:end] for part in parts] for start, end in zip(offsets, offsets[1:])]
        values = [cells.mapping(zip(*run)) if pa.types.is_map(array.type) else cells.array(run[0])
                  for run in runs]
    return [value if valid else None for value, valid in zip(values, array.is_valid().to_pylist())]


def read_arrays(path: Path, int96_unit: str) -> list[pa.Array]:
    table = pq.ParquetFile(path, coerce_int96_timestamp_unit=int96_unit).read()
    return [column.combine_chunks() for column in table.columns]


def by_pyarrow(path: Path) -> Table:
    file = pq.ParquetFile(path)
    arrays = read_arrays(path, "ns")
    leaf_values = (
        int96_cells(leaf, coarse) if column.physical_type == "INT96" else leaf_cells(leaf, column)
        for column, leaf, coarse in zip(file.schema, leaves(arrays),
                                        leaves(read_arrays(path, "ms"))))
    return Table([name.encode() for name in file.schema_arrow.names],
                 [assemble(array, leaf_values) for array in arrays])


def by_duckdb(path: Path) -> Table:
    """DuckDB decodes the file, and hands the values over in a file of its own writing."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy.parquet")
        duckdb.connect().read_parquet(str(path), hive_partitioning=False).to_parquet(str(copy))
        return by_pyarrow(copy)


def variants_by_duckdb(path: Path) -> Table:
    """A file of Variant columns that hold only what JSON can. pyarrow does not unshred them."""
    def cell(text: str) -> Cell:
        value = json.loads(text)
        return cells.bare(
            json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":")).encode())

    table = duckdb.connect().read_parquet(str(path)).select("columns(*)::json").to_arrow_table()
    present = pq.read_table(path)
    return Table([name.encode() for name in present.column_names],
                 [[cell(text or "null") if valid else None
                   for text, valid in zip(texts.to_pylist(), stored.is_valid().to_pylist())]
                  for texts, stored in zip(table.columns, present.columns)])
