"""A random chain of operators. DuckDB takes each step as it is drawn, so that the next is drawn
from the rows that are left."""
import json
import math
import re
from fractions import Fraction

from chain_sources import column
from chain_tests import FLOATS, draw_search, draw_test, is_nested, text_of
from query_model import LONGEST_COMPONENT
from support.needs import need_module

duckdb = need_module("duckdb")
pa = need_module("pyarrow")
pq = need_module("pyarrow.parquet")
cells = need_module("textmodel.cells")
formats = need_module("textmodel.formats")
readers = need_module("textmodel.readers")


def rounded_once(texts, are_floats, is_mean):
    """Numbers go both ways as text, since DuckDB would take a NaN from Python for a null."""
    special = [value for value in map(float, texts) if not math.isfinite(value)]
    if special:
        return repr(sum(special))
    total = sum(Fraction(float(text) if are_floats else text) for text in texts)
    return repr(float(total / len(texts) if is_mean else total))


def connect():
    db = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
    db.create_function("rounded_once", rounded_once, ["VARCHAR[]", "BOOL", "BOOL"], "VARCHAR")
    return db


def aggregate(word, value, kind):
    if word in ("min", "max", "distinct"):
        return f"count(DISTINCT {value})" if word == "distinct" else f"{word}({value})"
    if word == "sum" and kind not in FLOATS:
        scale = int(re.search(r",(\d+)\)|$", kind)[1] or 0)
        return f"sum({value})::DECIMAL(38, {scale})"
    texts = f"list({value}{'::DOUBLE' * (kind in FLOATS)}::VARCHAR) FILTER ({value} NOT NULL)"
    return f"rounded_once({texts}, {kind in FLOATS}, {word == 'mean'})::DOUBLE"


def unsigned_zeros(text):
    return re.sub(rb"-(0\.0)\b", rb"\1", text)


def json_cell(text):
    return cells.string(json.loads(text).encode()) if text.startswith(b'"') else cells.bare(text)


def cells_of(parquet, fields):
    """The table in the bytes of a Parquet file, as textmodel has it."""
    table = readers.by_pyarrow(pa.BufferReader(parquet))
    return table._replace(columns=[
        [cell and json_cell(cell.text) for cell in values] if field.is_json else values
        for field, values in zip(fields, table.columns, strict=True)])


class Chain:
    """`path` leads to a view whose rows DuckDB has in `state`, in the order of `_n`."""

    def __init__(self, db, source, read):
        """`read` gives the bytes at a path. It is asked only which rows a sample took."""
        self.db, self.source, self.read = db, source, read
        self.path, self.operators = source.root, []
        self.shown, self.identity = source.columns, [column("id")]
        self.fields = [*source.columns, *source.reached, column("_row"), column("_file")]
        db.execute("CREATE OR REPLACE TABLE state AS FROM source")

    def type_of(self, sql):
        return self.db.sql(f"SELECT {sql} FROM state").types[0]

    def texts(self, values, kind):
        """Those of the distinct values in some lists, in the values' order."""
        return [text for text, in self.db.execute(
            f"SELECT {text_of('x', kind)} FROM (SELECT DISTINCT unnest({values}) AS x FROM state)"
            " WHERE x NOT NULL ORDER BY x").fetchall()]

    def count(self):
        return self.db.execute("SELECT count(*) FROM state").fetchone()[0]

    def table(self, fields=None):
        fields = fields or self.shown
        listed = ", ".join(f'{field.sql} AS "{field.name}"' for field in fields)
        rows, file = self.db.sql(f"SELECT {listed} FROM state ORDER BY _n"), pa.BufferOutputStream()
        pq.write_table(rows.to_arrow_table(), file)
        return cells_of(file.getvalue(), fields)

    def comparable(self, text):
        """A group holds both zeros, and may show either."""
        return unsigned_zeros(text) if "group" in self.operators else text

    def take(self, operator, text, rows="state", order="_n"):
        """Takes a step to `rows`, unless its text is too long for a name. Says whether it did."""
        if max(map(len, text.split("/"))) > LONGEST_COMPONENT:
            return False
        self.path += f"/{operator}/{text}"
        self.operators.append(operator)
        self.db.execute("CREATE OR REPLACE TABLE state AS SELECT * REPLACE"
                        f" (row_number() OVER (ORDER BY {order}) - 1 AS _n) FROM {rows}")
        return True

    def keep(self, operator, text, condition):
        self.take(operator, text, f"state WHERE {condition}")

    def keep_positions(self, operator, text, positions):
        self.keep(operator, text, f"_n IN (SELECT unnest('{list(positions)}'::BIGINT[]))")

    def where(self, rng):
        count = rng.choice([1, 1, 2, 3])
        texts, conditions = zip(*(draw_test(rng, self, count == 1) for _ in range(count)))
        self.keep("where", "/or/".join(texts), " OR ".join(f"({one})" for one in conditions))

    def search(self, rng):
        if drawn := draw_search(rng, self):
            self.keep("search", *drawn)

    def select(self, rng):
        is_overlapping = any(one.name.startswith(f"{other.name}.")
                             for one in self.shown for other in self.shown)
        if len(self.shown) > 1 and not is_overlapping and rng.random() < 0.3:
            dropped = rng.sample(self.shown, rng.randint(1, min(3, len(self.shown) - 1)))
            self.take("select", ",".join(f"-{field.name}" for field in dropped))
            self.shown = [field for field in self.shown if field not in dropped]
        else:
            self.shown = rng.sample(self.fields, rng.randint(1, min(4, len(self.fields))))
            self.take("select", ",".join(field.name for field in self.shown))

    def columns(self, rng):
        if "select" not in self.operators and "columns" not in self.operators:
            field = rng.choice(self.shown)
            if "." not in field.name:
                self.shown = [field]
                self.take("columns", field.name)

    def row_groups(self, rng):
        size = self.source.group_rows
        if size and not {"row_groups", "sort", "group"} & set(self.operators):
            number = rng.randrange(4)
            self.keep("row_groups", str(number), f"_row // {size} = {number}")

    def rows(self, rng):
        positions, form = range(self.count()), rng.random()
        if positions and form < 0.25:
            listed = [rng.randrange(-len(positions), len(positions))
                      for _ in range(rng.choice([1, 3, 30]))]
            self.keep_positions("rows", ",".join(map(str, listed)), [positions[n] for n in listed])
            return
        reach = len(positions) + 2
        ends = [rng.choice([None, None, rng.randint(-reach, reach)]) for _ in "ab"]
        ends = ([None, rng.randint(1, 40)] if form < 0.5 else
                [*ends, rng.choice([1, 2, 3, 17])] if form < 0.75 else ends)
        self.keep_positions("rows", ":".join("" if end is None else str(end) for end in ends),
                            positions[slice(*ends)])

    def sample(self, rng):
        """Any rows will do that are as many as were asked for, and in the view's order."""
        size = rng.randint(1, self.count() * 5 // 4 + 2)
        text = f"{size}{rng.choice(['', f':{rng.randrange(99)}'])}"
        path = (f"{self.path}/sample/{text}/select/"
                f"{','.join(field.name for field in self.identity)}/data.jsonl")
        lines = self.comparable(formats.jsonl(self.table(self.identity))).splitlines()
        position_of = {line: position for position, line in enumerate(lines)}
        positions = list(map(position_of.get, self.comparable(self.read(path)).splitlines()))
        assert None not in positions and positions == sorted(set(positions)), path
        assert len(positions) == min(size, len(lines)), path
        self.keep_positions("sample", text, positions)

    def keys(self, rng, counts, others=()):
        ordered = [field for field in self.fields
                   if not field.is_json and self.type_of(field.sql).id != "map"]
        return rng.sample([*ordered, *others], min(rng.choice(counts), len(ordered)))

    def sort(self, rng):
        members = [field._replace(sql=f"{field.items}[1]") for field in self.fields
                   if field.is_json and field.items and not field.members]
        keys = {field: rng.choice(["", ":asc", ":desc", ":desc"])
                for field in self.keys(rng, [1, 1, 2, 3], members)}
        order = "".join(f"{field.sql} {way[1:]} NULLS LAST, " for field, way in keys.items())
        # By a join, since DuckDB turns -0.0 into 0.0 in a column that it sorts by.
        ranks = f"SELECT _n, row_number() OVER (ORDER BY {order} _n) AS _rank FROM state"
        self.take("sort", ",".join(field.name + way for field, way in keys.items()),
                  f"(SELECT state.* REPLACE (_rank AS _n) FROM state JOIN ({ranks}) USING (_n))")

    def group(self, rng):
        keys = [field for field in self.keys(rng, [0, 1, 1, 1, 2, 3]) if field.name != "count"]
        folds = {}
        for field in self.keys(rng, [0, 1, 2, 4] if keys else [2, 4]):
            kind = str(self.type_of(field.sql))
            is_number = kind in FLOATS or re.match("DECIMAL|U?[A-Z]*INT(EGER)?$", kind)
            word = rng.choice(["distinct", *["min", "max"] * (not is_nested(kind)),
                               *["sum", "sum", "mean", "mean"] * bool(is_number)])
            if all(key.name != f"{field.name}_{word}" for key in keys):
                folds[f"{field.name}:{word}"] = aggregate(word, field.sql, kind)
        values = {**{field.name: field.sql for field in keys}, "count": "count(*)",
                  **{text.replace(":", "_"): sql for text, sql in folds.items()}}
        listed = ", ".join(f'{sql} AS "{name}"' for name, sql in values.items())
        grouping = ", ".join(str(number + 1) for number in range(len(keys))) or "()"
        if self.take("group", ",".join([*(field.name for field in keys), *folds]),
                     f"(SELECT {listed}, 0 AS _n FROM state GROUP BY {grouping})",
                     ", ".join(["count DESC", *(f'"{key.name}" NULLS LAST' for key in keys)])):
            self.shown = self.fields = list(map(column, values))
            self.identity = self.fields[:max(len(keys), 1)]


STEPS = {Chain.where: 8, Chain.search: 2, Chain.select: 3, Chain.columns: 1, Chain.row_groups: 1,
         Chain.rows: 4, Chain.sample: 2, Chain.sort: 5, Chain.group: 4}


def draw_chain(rng, db, source, read):
    chain = Chain(db, source, read)
    for step in rng.choices(list(STEPS), list(STEPS.values()), k=rng.randint(1, 5)):
        step(chain, rng)
    return chain
