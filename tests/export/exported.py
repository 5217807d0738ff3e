"""Tables to export, and ways to look at the result that share no code with the program."""
import io
import re
from collections import namedtuple

from support.needs import need_module

duckdb = need_module("duckdb")
np = need_module("numpy")
pa = need_module("pyarrow")
pl = need_module("polars")
pq = need_module("pyarrow.parquet")


def events(rows):
    """A column for each encoding, and nested ones. `late` outgrows a dictionary halfway."""
    rng = np.random.default_rng(1)
    words = np.array("error ok retry user cart 서울 café".split())
    lengths = rng.integers(0, 4, rows)
    offsets = np.concatenate([[0], lengths.cumsum()]).astype(np.int32)
    numbers = np.arange(rows)
    return pa.table({
        "id": numbers,
        "key": [f"k-{n}" for n in rng.permutation(rows)],
        "status": rng.choice(["OK", "FAIL", "RETRY"], rows, p=[0.8, 0.15, 0.05]),
        "fare": pa.array(rng.integers(0, 50, rows) / 4, mask=rng.random(rows) < 0.1),
        "score": rng.random(rows),
        "flag": rng.random(rows) < 0.3,
        "late": np.where(numbers < rows // 2, rng.integers(0, 5, rows) * 10**15, numbers),
        "tags": pa.ListArray.from_arrays(offsets, pa.array(rng.choice(words, lengths.sum())),
                                         mask=pa.array((lengths == 0) & (numbers % 2 == 0))),
    })


def save(path, table, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table if isinstance(table, pa.Table) else pa.table(table), path, **options)
    return path


def read(path, **options):
    return pq.ParquetFile(path, page_checksum_verification=True, **options).read()


def assert_same(actual, expected, source=""):
    """The same types and values. Floats are compared as text, where NaN is NaN and -0 is not 0."""
    assert actual.schema.equals(expected.schema), f"{source}: the schema differs"
    assert actual.num_rows == expected.num_rows, source
    for name, ours, theirs in zip(actual.column_names, actual.columns, expected.columns):
        if pa.types.is_dictionary(ours.type):
            ours, theirs = ours.cast(ours.type.value_type), theirs.cast(ours.type.value_type)
        if re.search("float|double", str(ours.type)):
            same = repr(ours.to_pylist()) == repr(theirs.to_pylist())
        else:
            same = ours.equals(theirs)
        assert same, f"{source}: column {name} differs"


def by_duckdb(path):
    with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as database:
        rows = database.read_parquet(str(path), hive_partitioning=False)
        return rows.types, rows.select("columns(*)::varchar").fetchall()


def by_polars(path):
    return pl.read_parquet(path, hive_partitioning=False)


def attempt(reader, path):
    try:
        return reader(path)
    except (Exception, pl.exceptions.PanicException):
        return None


def assert_peers_agree(source, out, misread=False, with_duckdb=True):
    """Gives how many of the three could read the source. If it is `misread`, DuckDB and Polars
    have only to read the export."""
    table, frame = attempt(read, source), attempt(by_polars, source)
    rows = attempt(by_duckdb, source) if with_duckdb else None
    if table is not None:
        assert_same(read(out), table, source)
    if rows is not None:
        same = by_duckdb(out) == rows
        assert same or misread, f"{source}: DuckDB finds a difference"
    if frame is not None:
        after = by_polars(out)
        same = after.schema == frame.schema and after.equals(frame)
        assert same or misread, f"{source}: Polars finds a difference"
    return sum(found is not None for found in (table, rows, frame))


def read_varint(stream):
    value = shift = 0
    while (byte := stream.read(1)[0]) >= 0x80:
        value |= (byte & 0x7F) << shift
        shift += 7
    return value | byte << shift


def read_thrift(stream, kind=12):
    """A value in the compact protocol. A struct is a dict, by the ids in parquet.thrift."""
    if kind in (1, 2):
        return stream.read(1) == b"\1"
    if kind == 3:
        return stream.read(1)[0]
    if kind in (4, 5, 6):
        value = read_varint(stream)
        return (value >> 1) ^ -(value & 1)
    if kind in (7, 8):
        return stream.read(8 if kind == 7 else read_varint(stream))
    if kind == 9:
        count, item = divmod(stream.read(1)[0], 16)
        count = read_varint(stream) if count == 15 else count
        return [read_thrift(stream, item) for _ in range(count)]
    fields, number = {}, 0
    while header := stream.read(1)[0]:
        step, kind = divmod(header, 16)
        number = number + step if step else read_thrift(stream, 5)
        fields[number] = kind == 1 if kind in (1, 2) else read_thrift(stream, kind)
    return fields


def thrift_at(content, offset):
    """The struct that starts there, and where it ends."""
    stream = io.BytesIO(content)
    stream.seek(offset)
    return read_thrift(stream), stream.tell()


def footer_of(path):
    content = path.read_bytes()
    return thrift_at(content, len(content) - 8 - int.from_bytes(content[-8:-4], "little"))[0]


Page = namedtuple("Page", "offset size first_row header body")
Chunk = namedtuple("Chunk", "metadata statistics column_index pages")


def chunks_of(path, leaf=0):
    """A leaf's chunk in each row group, with the data pages that its offset index lists."""
    content = path.read_bytes()
    for group in footer_of(path)[4]:
        entry = group[1][leaf]
        pages = []
        for location in thrift_at(content, entry[4])[0][1]:
            header, start = thrift_at(content, location[1])
            pages.append(Page(*location.values(), header, content[start:start + header[3]]))
        index = thrift_at(content, entry[6])[0] if 6 in entry else None
        yield Chunk(entry[3], entry[3][12], index, pages)
