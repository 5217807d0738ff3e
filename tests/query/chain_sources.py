"""Random tables for chains of operators. Each is written as Parquet, and loaded into DuckDB as the
table `source`, with `_row`, `_file`, and `_n` for the position."""
import datetime as dt
import json
import math
from decimal import Decimal
from typing import NamedTuple

from support.needs import need_module

pa = need_module("pyarrow")
pq = need_module("pyarrow.parquet")

ROWS = 500
WORDS = ["ok", "OK", "fail", "time out", "timeout", "Timeout", "a,b", "50%", "a/b", "x.y", 'q"q',
         "caf\u00e9", "CAFE\u0301", "서울", "z" * 40, ""]
DOUBLES = [math.nan, -math.nan, math.inf, -math.inf, 0.0, -0.0, 0.1, 0.2, -0.3, 1.5, 1e100, -1e100]


class Field(NamedTuple):
    """A name that a path can take, and SQL for its value."""
    name: str
    sql: str
    items: str = ""  # a list of the values that a test sees, where there can be several
    members: str = ""  # a list of what `has` finds
    places: str = ""  # a list of the values at which the name ends, if it goes through a list
    is_json: bool = False  # the value is JSON text, which is shown as the value that it spells


def column(name, **more):
    return Field(name, f'"{name}"', **more)


class Source(NamedTuple):
    path: object
    root: str  # of the table, in the tree
    columns: list
    reached: list = []
    group_rows: int = 0  # if it has row_groups/


def drifting(rng, pool, rows, kind=None):
    """Values that move through the pool, so that statistics can prune, with ties and nulls."""
    gap = rng.randrange(rows)
    return pa.array([None if gap <= row < gap + rows // 6 or rng.random() < 0.05
                     else pool[(row * len(pool) // rows + rng.choice([0, 0, 1, 2])) % len(pool)]
                     for row in range(rows)], kind)


def phrase(rng):
    return " ".join(rng.choices(WORDS, k=rng.randint(1, 3)))


def flat_table(rng, rows):
    def some(draw, *ends):
        return sorted([*(draw() for _ in range(20)), *ends], reverse=rng.random() < 0.3)

    def decimals(precision, scale, most):
        return (some(lambda: Decimal(f"{rng.randint(-most, most)}e-{scale}")),
                pa.decimal128(precision, scale))

    start = dt.datetime(1969, 12, 1)
    pools = {
        "small": (range(-3, 4), pa.int8()),
        "big": (some(lambda: rng.getrandbits(64) - 2 ** 63, -2 ** 63, 2 ** 63 - 1), pa.int64()),
        "unsigned": (some(lambda: rng.getrandbits(64), 0, 2 ** 64 - 1), pa.uint64()),
        "odd": (DOUBLES, pa.float64()),
        "real": (some(lambda: rng.uniform(-1, 1) * 10 ** rng.randint(-3, 12)), pa.float64()),
        "single": ([-2.5, -0.0, 0.0, 0.1, 0.7, 3.0, math.nan], pa.float32()),
        "price": decimals(9, 2, 999),
        "huge": decimals(38, 6, 10 ** 30),
        "flag": ([False, True] * 3, pa.bool_()),
        "day": (some(lambda: start.date() + dt.timedelta(rng.randrange(90))), pa.date32()),
        "ts": (some(lambda: start + dt.timedelta(rng.uniform(0, 90))), pa.timestamp("us")),
        "word": (sorted(WORDS), pa.string()),
    }
    return pa.table({"id": range(rows), "body": [phrase(rng) for _ in range(rows)],
                     **{name: drifting(rng, pool, rows, kind)
                        for name, (pool, kind) in pools.items()}})


def write(rng, table, path, group_rows):
    pq.write_table(table, path, row_group_size=group_rows, max_rows_per_page=group_rows // 5,
                   write_page_index=rng.random() < 0.8, use_dictionary=rng.random() < 0.6,
                   data_page_version=rng.choice(["1.0", "2.0"]),
                   bloom_filter_options={name: {"ndv": 50} for name in ("id", "word")
                                         if name in table.column_names})


def load(db, table, file_name):
    db.register("loaded", table.append_column("_row", pa.array(range(len(table)), pa.int64())))
    db.execute(f"CREATE TABLE source AS SELECT *, '{file_name}' AS _file, _row AS _n FROM loaded")


def one_file(rng, db, folder, table, group_rows):
    write(rng, table, folder / "t.parquet", group_rows)
    load(db, table, "t.parquet")
    return Source(folder / "t.parquet", ".", list(map(column, table.column_names)), [], group_rows)


def flat(rng, db, folder):
    return one_file(rng, db, folder, flat_table(rng, ROWS), 100)


def large(rng, db, folder):
    """Its keys alone are several times the least memory that can be asked for."""
    rows = 12_000
    keys = [f"{rng.randrange(rows):x}-" * 60 for _ in range(rows)]
    return one_file(rng, db, folder, pa.table({
        "id": range(rows), "key": keys, "real": [rng.lognormvariate(0, 9) for _ in range(rows)],
        "word": drifting(rng, WORDS, rows)}), 2500)


def maybe(rng, value):
    return None if rng.random() < 0.12 else value


def several(rng, draw):
    return maybe(rng, [maybe(rng, draw()) for _ in range(rng.randrange(4))])


def document(rng, row):
    members = {"kind": rng.choice(WORDS[:6]), "labels": rng.sample(WORDS[:6], rng.randrange(3)),
               "user": {"id": row // 40}}
    kept = {key: maybe(rng, value) for key, value in members.items() if rng.random() < 0.85}
    return maybe(rng, json.dumps(kept, separators=(",", ":")))


def members_of(name):
    def member(path, items):
        return Field(f"{name}.{path}", f"nullif(({name} -> '$.{path}')::VARCHAR, 'null')",
                     items.format(f"({name} ->> '$.{path}')"), is_json=True)

    labels = member("labels", "{}::JSON::VARCHAR[]")
    return [member("kind", "[{}]"), member("user.id", "[{}::BIGINT]"),
            labels._replace(members=labels.items)]


def nested_table(rng):
    def message(row):
        return {"role": maybe(rng, WORDS[row // 100 + rng.randrange(2)]),
                "score": maybe(rng, rng.choice(DOUBLES)),
                "parts": several(rng, lambda: row // 30 + rng.randrange(3))}

    def each(draw, kind):
        return pa.array([draw(row) for row in range(ROWS)], kind)

    text, number = pa.string(), pa.int32()
    return pa.table({
        "id": range(ROWS), "word": drifting(rng, WORDS, ROWS),
        "addr": each(lambda row: maybe(rng, {"city": maybe(rng, rng.choice(WORDS)),
                                             "zip": maybe(rng, row // 50)}),
                     pa.struct({"city": text, "zip": number})),
        "tags": each(lambda row: several(rng, lambda: rng.choice(WORDS[row // 50:][:4])),
                     pa.list_(text)),
        "messages": each(lambda row: several(rng, lambda: message(row)), pa.list_(pa.struct(
            {"role": text, "score": pa.float64(), "parts": pa.list_(number)}))),
        "attrs": each(lambda row: maybe(rng, [(key, maybe(rng, rng.choice(WORDS))) for key in
                                              rng.sample(["lang", "os", "ui"], rng.randrange(4))]),
                      pa.map_(text, text)),
        "doc": each(lambda row: document(rng, row), text),
    })


def with_nested_fields(source):
    members = {"tags": "tags", "attrs": "map_keys(attrs)"}
    role, score, parts = (f"[m.{name} FOR m IN messages]" for name in ("role", "score", "parts"))
    numbers = f"flatten({parts})"
    return source._replace(
        columns=[field._replace(members=members.get(field.name, "")) for field in source.columns],
        reached=[Field("addr.city", "addr.city"), Field("addr.zip", "addr.zip"),
                 Field("attrs.lang", "attrs['lang']"),
                 Field("messages.role", role, role, places=role),
                 Field("messages.score", score, score, places=score),
                 Field("messages.parts", parts, numbers, numbers, parts),
                 *members_of("doc")])


def nested(rng, db, folder):
    return with_nested_fields(one_file(rng, db, folder, nested_table(rng), 100))


def variant(rng, db, folder):
    load(db, pa.table({"id": range(ROWS), "word": drifting(rng, WORDS, ROWS),
                       "v": [document(rng, row) or "{}" for row in range(ROWS)]}), "t.parquet")
    shredding = rng.choice(["kind VARCHAR", "labels VARCHAR[], user STRUCT(id BIGINT)", "x INT"])
    db.execute(f"COPY (SELECT id, word, v::JSON::VARIANT AS v FROM source) TO '{folder}/t.parquet'"
               f" (SHREDDING {{v: 'STRUCT({shredding})'}})")
    return Source(folder / "t.parquet", ".",
                  [column("id"), column("word"), column("v", is_json=True)], members_of("v"))


def partitioned(rng, db, folder, table, wider):
    """Files that lack some columns and have others in narrower types, under two partition keys."""
    narrow = table.schema
    wide = pa.schema([(field.name, wider.get(field.name, field.type)) for field in narrow])
    places = [(year, region) for year in ("2023", "2024") for region in (None, "eu", "us")]
    ends = [0, *sorted(rng.choices(range(ROWS), k=len(places) - 1)), ROWS]
    parts = []
    for (year, region), first, end in zip(places, ends, ends[1:]):
        name = f"year={year}/region={region or '__HIVE_DEFAULT_PARTITION__'}/part.parquet"
        (folder / name).parent.mkdir(parents=True)
        part = table[first:end].cast(rng.choice([narrow, wide]) if parts else wide)
        part = part.drop_columns(rng.sample(table.column_names[1:], 2 if parts else 0))
        write(rng, part, folder / name, 40)
        for key, value in {"year": year, "region": region, "_file": name}.items():
            part = part.append_column(key, pa.array([value] * len(part), pa.string()))
        parts.append(part.append_column("_row", pa.array(range(len(part)), pa.int64())))
    db.register("loaded", pa.concat_tables(parts, promote_options="permissive"))
    db.execute("CREATE TABLE source AS SELECT *, id AS _n FROM loaded")
    return Source(folder, "_all", list(map(column, [*table.column_names, "year", "region"])))


def flat_dataset(rng, db, folder):
    table = flat_table(rng, ROWS).drop_columns(["unsigned", "huge", "flag", "day"])
    return partitioned(rng, db, folder, table, {"small": pa.int32(), "single": pa.float64(),
                                                "price": pa.decimal128(20, 4)})


def nested_dataset(rng, db, folder):
    wider = {"addr": pa.struct({"city": pa.string(), "zip": pa.int64()})}
    return with_nested_fields(partitioned(rng, db, folder, nested_table(rng), wider))
