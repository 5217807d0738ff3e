"""schema.json, against schemas that pyarrow was told to write."""
import json

from support.needs import need_module

pa = need_module("pyarrow")
pq = need_module("pyarrow.parquet")

TYPES = [
    (pa.bool_(), "boolean"), (pa.int8(), "int8"), (pa.uint16(), "uint16"), (pa.int64(), "int64"),
    (pa.uint64(), "uint64"), (pa.float16(), "float16"), (pa.float32(), "float"),
    (pa.float64(), "double"), (pa.decimal128(10, 2), "decimal(10,2)"), (pa.date32(), "date"),
    (pa.time32("ms"), "time(ms)"), (pa.timestamp("ns"), "timestamp(ns)"),
    (pa.timestamp("us", "Asia/Seoul"), "timestamp(us,utc)"), (pa.string(), "string"),
    (pa.binary(), "binary"), (pa.binary(3), "fixed(3)"), (pa.uuid(), "uuid"), (pa.json_(), "json"),
    (pa.null(), "null"),
]
NESTED = pa.schema([
    pa.field("a.b", pa.struct([pa.field("x/y", pa.int32(), nullable=False)])),
    pa.field("tags", pa.list_(pa.string()), nullable=False),
    pa.field("m", pa.map_(pa.string(), pa.float64())),
])


def write(path, schema, **options):
    pq.write_table(pa.Table.from_batches([], schema), path, **options)
    return path


def field(name, kind, physical=None, nullable=True, path=None, **more):
    return {"name": name, "path": path or name, "type": kind, "physical_type": physical,
            "nullable": nullable, **more}


def test_each_type_is_named_as_people_say_it(cat, tmp_path):
    path = write(tmp_path / "t.parquet", pa.schema([(name, kind) for kind, name in TYPES]))
    stored = pq.read_metadata(path).schema
    fields = json.loads(cat(path, "schema.json"))["fields"]
    assert [(f["type"], f["physical_type"]) for f in fields] == [
        (name, column.physical_type) for (_, name), column in zip(TYPES, stored)]


def test_nesting_has_fixed_keys_and_indentation(cat, tmp_path):
    expected = {"fields": [
        field("a.b", "struct", path="a%2Eb",
              fields=[field("x/y", "int32", "INT32", nullable=False, path="x%2Fy")]),
        field("tags", "list", nullable=False, fields=[field("element", "string", "BYTE_ARRAY")]),
        field("m", "map", fields=[field("key", "string", "BYTE_ARRAY", nullable=False),
                                  field("value", "double", "DOUBLE")]),
    ]}
    text = cat(write(tmp_path / "t.parquet", NESTED), "schema.json").decode()
    assert text == json.dumps(expected, indent=2) + "\n"


def test_the_writers_choices_make_no_difference(cat, tmp_path):
    other = write(tmp_path / "b.parquet", NESTED, use_compliant_nested_type=False, version="1.0")
    assert cat(write(tmp_path / "a.parquet", NESTED), "schema.json") == cat(other, "schema.json")


def test_a_field_taken_from_a_nullable_struct_is_nullable(cat, tmp_path):
    path = write(tmp_path / "t.parquet", NESTED)
    assert json.loads(cat(path, "select/a%2Eb.x%2Fy/schema.json"))["fields"] == [
        field("a.b.x/y", "int32", "INT32", path="a%2Eb.x%2Fy")]
