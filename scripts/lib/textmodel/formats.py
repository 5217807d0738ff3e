"""Columns of cells as the lines of data.csv, data.tsv and data.jsonl."""
import re
from typing import Callable, Iterable, NamedTuple, Sequence

from textmodel import cells
from textmodel.cells import Value

TSV_ESCAPES = {b"\\": b"\\\\", b"\t": b"\\t", b"\r": b"\\r", b"\n": b"\\n"}


class Table(NamedTuple):
    names: list[bytes]
    columns: list[list[Value]]
    stated_rows: int = 0  # only for a table of no columns

    def rows(self) -> Iterable[Sequence[Value]]:
        return zip(*self.columns) if self.columns else [()] * self.stated_rows

    def header_and_rows(self) -> list[Sequence[Value]]:
        return [[cells.string(name) for name in self.names], *self.rows()]


def csv_field(value: Value, alone: bool) -> bytes:
    if value is None:
        return b'""' if alone else b""
    if re.search(b'[,"\r\n]', value.text) or not value.text:
        return b'"' + value.text.replace(b'"', b'""') + b'"'
    return value.text


def tsv_field(value: Value) -> bytes:
    if value is None:
        return b"\\N"
    return re.sub(b"[\\\\\t\r\n]", lambda match: TSV_ESCAPES[match[0]], value.text)


def csv(table: Table) -> bytes:
    return b"".join(b",".join(csv_field(value, len(row) == 1) for value in row) + b"\n"
                    for row in table.header_and_rows())


def tsv(table: Table) -> bytes:
    return b"".join(b"\t".join(map(tsv_field, row)) + b"\n" for row in table.header_and_rows())


def jsonl(table: Table) -> bytes:
    return b"".join(cells.record(zip(table.names, row)).json + b"\n" for row in table.rows())


FORMATS: dict[str, Callable[[Table], bytes]] = {"csv": csv, "tsv": tsv, "jsonl": jsonl}
