"""The benchmark's tables. As a program: tables.py NAME PATH ROWS."""
import sys
from pathlib import Path
from typing import Any, Callable

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pyarrow.parquet.encryption as pe

from bench.encryption import KEY

WORDS = ("error ok retry user cart order paid failed timeout login page view search item "
         "서울 café").split()
PROSE = ("the of and a to in is was that for on with as by at from which, however, century. "
         'people. government "quoted" naïve 東京 information university development\n').split(" ")
GROUP_ROWS = 500_000
PARTITIONS = 100
ROWS_IN_A_PART = 100
PICTURE_BYTES = 30_000
EMBEDDING_FLOATS = 384


def choose(rng: Any, values: list[Any], rows: int, weights: list[float] | None = None) -> pa.Array:
    return pa.array(values).take(rng.choice(len(values), rows, p=weights))


def sentences(rng: Any, words: list[str], lengths: Any) -> pa.Array:
    offsets = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    return pc.binary_join(pa.ListArray.from_arrays(offsets, choose(rng, words, offsets[-1])), " ")


def cents(values: Any) -> pa.Array:
    return pa.array(values).cast(pa.decimal128(19, 0)).view(pa.decimal128(15, 2))


def events(rows: int) -> pa.Table:
    """An event log: sorted ids and times, an unsorted key, a category, prices, noise and text."""
    rng = np.random.default_rng(7)
    micros = 1_700_000_000_000_000 + np.cumsum(rng.integers(0, 900_000, rows))
    return pa.table({
        "id": np.arange(rows),
        "ts": pa.array(micros, pa.timestamp("us")),
        "user_id": rng.integers(0, 1_000_000, rows, dtype=np.int32),
        "message_id": pc.binary_join_element_wise(
            "M", pa.array(rng.permutation(rows)).cast(pa.string()), "-"),
        "status": choose(rng, ["OK", "FAIL", "RETRY"], rows, [0.9, 0.07, 0.03]),
        "fare": pa.array(np.round(rng.gamma(2, 9, rows), 2), mask=rng.random(rows) < 0.05),
        "score": rng.random(rows),
        "flag": rng.random(rows) < 0.3,
        "body": pc.binary_join_element_wise(
            *(pa.array(WORDS).take(rng.integers(0, len(WORDS), rows)) for _ in range(7)), " "),
    })


def nested(rows: int) -> pa.Table:
    """Half of the events, with a struct, a list of words and a list of structs."""
    table = events(rows).slice(0, rows // 2).combine_chunks()
    names = ["status", "fare"]
    ride = pa.StructArray.from_arrays([table[name].chunk(0) for name in names], names)
    offsets = np.minimum(np.arange(len(table) + 1) * 3 // 2, len(table)).astype(np.int32)
    return pa.table({"id": table["id"], "ride": ride, "words": pc.split_pattern(table["body"], " "),
                     "history": pa.ListArray.from_arrays(offsets, ride)})


def wide(rows: int) -> pa.Table:
    rng = np.random.default_rng(8)
    return pa.table({f"f{i}": rng.integers(0, 1000, rows, dtype=np.int32) for i in range(1000)})


def lineitem(rows: int) -> pa.Table:
    """Shaped like TPC-H's largest table: keys, decimals, dates, flags and a short comment."""
    rng = np.random.default_rng(9)
    quantity = rng.integers(1, 51, rows)
    shipped = rng.integers(8036, 10561, rows, dtype=np.int32)
    return pa.table({
        "orderkey": np.arange(rows) // 4 * 4 + 1,
        "partkey": rng.integers(1, 200_000, rows),
        "suppkey": rng.integers(1, 10_000, rows),
        "linenumber": (np.arange(rows) % 4 + 1).astype(np.int32),
        "quantity": cents(quantity * 100),
        "extendedprice": cents(quantity * rng.integers(90_000, 210_000, rows)),
        "discount": cents(rng.integers(0, 11, rows)),
        "tax": cents(rng.integers(0, 9, rows)),
        "returnflag": choose(rng, ["A", "N", "R"], rows),
        "linestatus": choose(rng, ["F", "O"], rows),
        **{name: pa.array(shipped + rng.integers(0, days, rows, dtype=np.int32), pa.date32())
           for name, days in [("shipdate", 1), ("commitdate", 60), ("receiptdate", 30)]},
        "shipinstruct": choose(rng, ["DELIVER IN PERSON", "COLLECT COD", "NONE"], rows),
        "shipmode": choose(rng, ["AIR", "FOB", "MAIL", "RAIL", "REG AIR", "SHIP", "TRUCK"], rows),
        "comment": sentences(rng, PROSE[:-1], rng.integers(2, 8, rows)),
    })


def taxi(rows: int) -> pa.Table:
    """Shaped like a month of taxi trips: two times, small codes and many amounts as doubles."""
    rng = np.random.default_rng(10)
    pickup = 1_704_067_200 + np.arange(rows) + rng.integers(0, 3600, rows)
    miles = np.round(rng.gamma(1.5, 2, rows), 2)
    fare = np.round(3 + miles * 3.5, 1)
    tip = np.round(fare * rng.choice([0, 0.15, 0.2, 0.25], rows), 2)
    missing = rng.random(rows) < 0.04
    return pa.table({
        "vendor": rng.integers(1, 3, rows, dtype=np.int32),
        "pickup": pa.array(pickup * 10 ** 6, pa.timestamp("us")),
        "dropoff": pa.array((pickup + rng.integers(60, 3600, rows)) * 10 ** 6, pa.timestamp("us")),
        "passengers": pa.array(rng.integers(1, 7, rows), mask=missing),
        "miles": miles,
        "rate_code": pa.array(rng.integers(1, 4, rows), mask=missing),
        "forwarded": choose(rng, ["N", "Y", None], rows, [0.95, 0.01, 0.04]),
        "from_zone": rng.integers(1, 266, rows, dtype=np.int32),
        "to_zone": rng.integers(1, 266, rows, dtype=np.int32),
        "payment": rng.integers(0, 5, rows),
        "fare": fare,
        "extra": rng.choice([0, 1, 2.5, 3.5], rows),
        "tax": np.full(rows, 0.5),
        "tip": tip,
        "tolls": rng.choice([0, 6.94], rows, p=[0.93, 0.07]),
        "total": np.round(fare + tip + 1.5, 2),
        "congestion": pa.array(rng.choice([0, 2.5], rows), mask=missing),
    })


def long_text(rows: int) -> pa.Table:
    """Documents of about 2 kB, with commas, quotes, line breaks and letters beyond ASCII."""
    rng = np.random.default_rng(11)
    return pa.table({"id": np.arange(rows), "title": sentences(rng, WORDS, np.full(rows, 3)),
                     "text": sentences(rng, PROSE, rng.integers(20, 640, rows))})


def documents(rows: int) -> pa.Table:
    """A corpus of about 800 bytes a document."""
    rng = np.random.default_rng(16)
    return pa.table({"id": np.arange(rows), "title": sentences(rng, WORDS, np.full(rows, 3)),
                     "text": sentences(rng, PROSE, rng.integers(20, 240, rows))})


def integers(rows: int) -> pa.Table:
    rng = np.random.default_rng(17)
    return pa.table({f"c{i}": rng.integers(-2 ** 63, 2 ** 63, rows) for i in range(6)})


def embeddings(rows: int) -> pa.Table:
    """Vectors of unit length, as a sentence encoder gives them."""
    vectors = np.random.default_rng(18).standard_normal((rows, EMBEDDING_FLOATS), np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    offsets = np.arange(rows + 1, dtype=np.int32) * EMBEDDING_FLOATS
    return pa.table({"id": np.arange(rows),
                     "embedding": pa.ListArray.from_arrays(offsets, vectors.ravel())})


def pictures(rows: int) -> pa.Table:
    """In Hugging Face's layout. They are noise after a JPEG's first bytes, so do not compress."""
    rng = np.random.default_rng(14)
    cells = [{"bytes": b"\xff\xd8\xff\xe0" + rng.bytes(PICTURE_BYTES - 4), "path": f"{row}.jpg"}
             for row in range(rows)]
    return pa.table({"image": cells, "label": rng.integers(0, 10, rows)})


def captions(rows: int) -> pa.Table:
    """A listing has to read the second column, since every page of it has nulls."""
    rng = np.random.default_rng(15)
    sparse = pa.array(np.arange(rows), mask=rng.random(rows) < 0.05)
    return pa.table({"text": pa.array(np.arange(rows)).cast("str"), "sparse": sparse.cast("str")})


def write_tenfold(path: Path, rows: int) -> None:
    table = events(rows)
    with pq.ParquetWriter(path, table.schema) as writer:
        for copy in range(10):
            writer.write_table(table.set_column(0, "id", pc.add(table["id"], copy * rows)),
                               row_group_size=GROUP_ROWS)


def write_parts(path: Path, files: int) -> None:
    table = events(files * ROWS_IN_A_PART)
    for number in range(files):
        folder = path / f"day={number * PARTITIONS // files}"
        folder.mkdir(parents=True, exist_ok=True)
        pq.write_table(table.slice(number * ROWS_IN_A_PART, ROWS_IN_A_PART),
                       folder / f"part-{number}.parquet")


def write_large_pages(path: Path, rows: int) -> None:
    """Two strings of 1 kB in each row, which DuckDB's defaults put in pages of 100 MiB."""
    duckdb.sql("COPY (SELECT repeat(md5(i::VARCHAR), 32) AS a, repeat(md5((-1 - i)::VARCHAR), 32)"
               f" AS b FROM range({max(1, rows * 245_760 // 5_000_000)}) t(i)) TO '{path}'"
               " (FORMAT parquet)")


def write_two_tables(path: Path, rows: int) -> None:
    """The integers' pages are of 1 MiB, as pyarrow wrote them until it limited their rows."""
    path.mkdir()
    pq.write_table(events(rows // 2), path / "events.parquet", row_group_size=rows // 10)
    rng = np.random.default_rng(13)
    columns = {f"c{i}": rng.integers(0, 2 ** 40, rows * 2 // 5) for i in range(60)}
    pq.write_table(pa.table(columns), path / "integers.parquet", max_rows_per_page=2 ** 20)


def write_taxi_by_polars(path: Path, rows: int) -> None:
    pl.DataFrame(taxi(max(1, rows // 2))).write_parquet(path)


def write_documents(path: Path, rows: int) -> None:
    """DuckDB's defaults put the text in pages of 100 MiB."""
    duckdb.from_arrow(documents(max(1, rows * 3 // 50))).to_parquet(str(path))


def file(table: Callable[[int], pa.Table], divisor: int = 1, group_rows: int = GROUP_ROWS,
         **options: Any) -> Callable[[Path, int], None]:
    return lambda path, rows: pq.write_table(table(max(1, rows // divisor)), path,
                                             row_group_size=group_rows, **options)


# Each takes the number of events, 5 million in a real run, and scales itself by that.
WRITERS: dict[str, Callable[[Path, int], None]] = {
    "events.snappy.parquet": file(events),
    "events.encrypted.parquet": file(
        events, encryption_properties=pe.create_encryption_properties(KEY.encode())),
    "events.one-group.parquet": file(events, group_rows=2 ** 26),
    "events.indexed.parquet": file(
        events, compression="zstd", write_page_index=True,
        bloom_filter_options={"message_id": {"ndv": GROUP_ROWS, "fpp": 0.01}}),
    "events.tenfold.parquet": write_tenfold,
    "nested.parquet": file(nested),
    "wide.parquet": file(wide, 250, group_rows=200),
    "lineitem.parquet": file(lineitem, 2),
    "taxi.parquet": file(taxi, 2, compression="zstd"),
    "taxi.polars.parquet": write_taxi_by_polars,
    "documents.parquet": write_documents,
    "integers.parquet": file(integers),
    "embeddings.parquet": file(embeddings, 125),
    "long-text.parquet": file(long_text, 40, group_rows=20_000),
    "pictures.parquet": file(pictures, 500, group_rows=100),
    "captions.few.parquet": file(captions, 50),
    "captions.many.parquet": lambda path, rows: file(captions)(path, 2 * rows),
    "large-pages.parquet": write_large_pages,
    "two-tables": write_two_tables,
    "parts.few": lambda path, rows: write_parts(path, max(1, rows // 5000)),
    "parts.many": lambda path, rows: write_parts(path, max(10, rows // 500)),
}

if __name__ == "__main__":
    WRITERS[sys.argv[1]](Path(sys.argv[2]), int(sys.argv[3]))
