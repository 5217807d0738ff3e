"""Categoricals and Polars' Enums: comparisons by their order, and exports that keep it."""
import operator

import pytest

from meant import (assert_same_pandas, assert_same_polars, bounds, column, fields, pa, pd, pl, pq,
                   save, save_all, stats_text)
from support.browsing import refusal
from support.needs import need_module

SIZES = ["small", "medium", "unused", "large"]
VALUES = ["large", "small", "medium", None] * 5
GE_MEDIUM = ["large", "medium"] * 5


def sizes(values=VALUES, categories=SIZES, ordered=True):
    return pd.DataFrame({"id": range(len(values)),
                         "size": pd.Categorical(values, categories, ordered)})


def each_once(categories, ordered=True):
    return sizes(list(categories)[::-1], list(categories), ordered)


def exported(export, source, view, *options):
    return pd.read_parquet(export(source, view, *options))["size"]


@pytest.fixture(scope="module", params=["pandas", "polars", "fastparquet"])
def ordered(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("ordered") / f"{request.param}.parquet"
    if request.param == "polars":
        series = pl.Series(VALUES, dtype=pl.Enum(SIZES))
        return save(path, pl.DataFrame({"id": range(20), "size": series}), row_group_size=3)
    if request.param == "fastparquet":
        need_module("fastparquet")
        # It cannot write categories of pandas' own string type.
        frame = sizes(categories=pd.Index(SIZES, dtype=object))
        return save(path, frame, engine="fastparquet", row_group_offsets=3)
    return save(path, sizes(), row_group_size=3)


def test_reports(cat, ordered):
    field = fields(cat, ordered)["size"]
    assert (field["type"], field["categorical"], field["ordered"]) == ("string", True, True)
    assert field.get("categories") == (SIZES if ordered.stem == "polars" else None)
    assert "ordered" in stats_text(cat, ordered)
    assert column(cat, ordered, "size") == VALUES


@pytest.mark.parametrize("word", ["lt", "le", "gt", "ge", "eq"])
def test_comparisons_go_by_the_order(cat, ordered, word):
    frame = sizes()
    for label in SIZES:
        expected = frame.id[getattr(operator, word)(frame["size"], label)].tolist()
        assert column(cat, ordered, "id", f"where/size:{word}:{label}") == expected


def test_range(cat, ordered):
    assert column(cat, ordered, "size", "where/size:range:medium..large") == GE_MEDIUM


def test_only_an_ordered_comparison_needs_a_category(run, cat, ordered):
    assert "huge" in refusal(run, ordered, "where/size:ge:huge/count.txt")
    assert column(cat, ordered, "size", "where/size:in:huge,small") == ["small"] * 5
    assert column(cat, ordered, "size", "where/size:prefix:me") == ["medium"] * 5


@pytest.mark.parametrize("view, kept", [
    (".", slice(None)), ("select/size", slice(None)), ("where/id=2", slice(2, 3)),
    ("where/size=large", slice(None, None, 4)), ("where/size:null", slice(3, None, 4))])
def test_export_keeps_every_category_in_order(cat, export, ordered, view, kept):
    out = export(ordered, view)
    found = pd.read_parquet(out)["size"]
    assert (list(found.cat.categories), found.cat.ordered) == (SIZES, True)
    assert pq.read_table(out)["size"].to_pylist() == VALUES[kept]
    assert column(cat, out, "size", "where/size:ge:medium") == [
        value for value in VALUES[kept] if value in GE_MEDIUM]


def test_an_unordered_categorical_compares_as_text(cat, export, tmp_path):
    source = save(tmp_path / "t.parquet", sizes(ordered=False))
    field = fields(cat, source)["size"]
    assert (field["categorical"], field["ordered"]) == (True, False)
    assert column(cat, source, "size", "where/size:ge:medium") == ["small", "medium"] * 5
    assert_same_pandas(pd.read_parquet(export(source, "rows/:1")), sizes(ordered=False)[:1])


@pytest.mark.parametrize("lists, merged", [
    (["sml", "sml"], "sml"), (["sm", "ml"], "sml"), (["ml", "sm"], "sml"), (["sl", "sml"], "sml"),
    (["sm", "lx", "ml"], "smlx")])
def test_the_orders_of_files_merge(cat, export, tmp_path, lists, merged):
    save_all(tmp_path, map(each_once, lists))
    values = [label for labels in lists for label in labels[::-1]]
    assert column(cat, tmp_path, "size", "_all/where/size:ge:m") == [v for v in values if v != "s"]
    found = exported(export, tmp_path, "_all")
    assert (list(found), list(found.cat.categories), found.cat.ordered) == (
        values, list(merged), True)


@pytest.mark.parametrize("lists", [["sml", "lms"], ["sm", "ml", "ls"], ["sm", "sl"], ["sm", "lx"]],
                         ids=["reversed", "circle", "open", "apart"])
def test_orders_that_do_not_merge(run, cat, export, tmp_path, lists):
    save_all(tmp_path, map(each_once, lists))
    values = [label for labels in lists for label in labels[::-1]]
    assert "size" in refusal(run, tmp_path, "_all/where/size:ge:m/count.txt")
    assert column(cat, tmp_path, "size", "_all/where/size=m") == ["m"] * values.count("m")
    found = exported(export, tmp_path, "_all")
    assert (list(found), set(found.cat.categories), found.cat.ordered) == (
        values, set(values), False)


def test_order_is_not_stored_without_a_dictionary(run, export, tmp_path):
    source = save(tmp_path / "t.parquet", sizes(), use_dictionary=False)
    assert "size" in refusal(run, source, "where/size:ge:medium/count.txt")
    found = exported(export, source, "rows/:3")
    assert (list(found), found.cat.ordered) == (VALUES[:3], False)


def test_pyarrow_does_not_store_the_order_of_numbers(run, cat, export, tmp_path):
    source = save(tmp_path / "t.parquet", sizes([1, 3, 2], [3, 2, 1]))
    assert "size" in refusal(run, source, "where/size:ge:2/count.txt")
    assert column(cat, source, "id", "where/size=2") == [2]
    assert_same_pandas(pd.read_parquet(export(source, "rows/:2")), pd.read_parquet(source)[:2])


def test_merged_categories_widen_the_index(export, tmp_path):
    lists = [[f"{prefix}{n}" for n in range(100)] for prefix in "abc"]
    save_all(tmp_path, [each_once(labels, ordered=False) for labels in lists])
    assert pq.read_schema(tmp_path / "0.parquet").field("size").type.index_type == pa.int8()
    found = exported(export, tmp_path, "_all")
    assert list(found) == [label for labels in lists for label in labels[::-1]]
    assert list(found.cat.categories) == sum(lists, [])


def test_an_index_that_still_fits_is_kept(export, tmp_path):
    save_all(tmp_path, [sizes(), sizes()])
    assert pq.read_schema(export(tmp_path, "_all")).field("size").type == (
        pq.read_schema(tmp_path / "0.parquet").field("size").type)


def test_order_survives_many_categories_and_row_groups(export, tmp_path):
    frame = each_once([f"label {n * 7919 % 3000}" for n in range(3000)])
    out = export(save(tmp_path / "t.parquet", frame), "rows/:2000", "page_size=1K",
                 "row_group_size=2K")
    assert pq.read_metadata(out).num_row_groups > 1
    assert_same_pandas(pd.read_parquet(out), frame[:2000])


def test_a_categorical_merges_with_plain_strings(export, tmp_path):
    save_all(tmp_path, [sizes(["large"]), pd.DataFrame({"id": [1], "size": ["huge"]})])
    found = exported(export, tmp_path, "_all")
    assert list(found) == ["large", "huge"]
    assert not getattr(found.dtype, "ordered", False)


def polars_frame(values, dtype):
    return pl.DataFrame({
        "id": range(len(values)),
        "flat": pl.Series(values, dtype=dtype),
        "list": pl.Series([[value] * (n % 3) for n, value in enumerate(values)],
                          dtype=pl.List(pl.String)).cast(pl.List(dtype)),
    }).with_columns(struct=pl.struct("id", "flat"))


@pytest.mark.parametrize("dtype", [pl.Categorical(), pl.Enum(SIZES)], ids=["categorical", "enum"])
@pytest.mark.parametrize("view, ids", [
    (".", range(20)), ("where/id=-1", []), ("where/id=2", [2]), ("rows/:2", [0, 1]),
    ("where/flat:null", range(3, 20, 4))])
def test_polars_reads_any_view(export, tmp_path, dtype, view, ids):
    frame = polars_frame(VALUES, dtype)
    out = export(save(tmp_path / "t.parquet", frame), view)
    assert_same_polars(pl.read_parquet(out), frame.filter(pl.col("id").is_in(list(ids))))


@pytest.mark.parametrize("enum", [False, True])
def test_polars_reads_50000_categories(export, tmp_path, enum):
    labels = [f"category number {n * 7919 % 50000}" for n in range(50000)]
    frame = polars_frame(labels[::-1], pl.Enum(labels) if enum else pl.Categorical())
    out = export(save(tmp_path / "t.parquet", frame), "rows/1:", "page_size=16K")
    assert_same_polars(pl.read_parquet(out), frame[1:])


def test_polars_reads_a_column_that_one_file_lacks(export, tmp_path):
    frame = polars_frame(VALUES, pl.Enum(SIZES))
    frames = [frame.select("id"), frame]
    out = export(save_all(tmp_path, frames), "_all")
    assert_same_polars(pl.read_parquet(out), pl.concat(frames, how="diagonal"))


def test_enums_merge(export, tmp_path):
    lists = [[f"c{999 - n}" for n in span] for span in (range(200), range(199, 400))]
    save_all(tmp_path, [polars_frame(labels, pl.Enum(labels)) for labels in lists])
    merged = pl.Enum(lists[0] + lists[1][1:])
    assert_same_polars(pl.read_parquet(export(tmp_path, "_all")),
                       pl.concat([polars_frame(labels, merged) for labels in lists]))


def test_enums_that_contradict_each_other_claim_no_order(export, tmp_path):
    lists = [["a", "b"], ["b", "a"]]
    save_all(tmp_path, [polars_frame(labels, pl.Enum(labels)) for labels in lists])
    found = pl.read_parquet(export(tmp_path, "_all"))["flat"]
    assert found.to_list() == ["a", "b", "b", "a"] and found.dtype != pl.Enum


def test_awkward_labels_of_an_enum(cat, export, tmp_path):
    labels = ["z;1", "", "3;a;b", "서울", 'say "a"', "a"]
    frame = polars_frame(labels[::-1], pl.Enum(labels))
    source = save(tmp_path / "t.parquet", frame)
    assert fields(cat, source)["flat"]["categories"] == labels
    assert column(cat, source, "flat", "where/struct.flat:gt:3;a;b") == labels[:2:-1]
    assert_same_polars(pl.read_parquet(export(source, "rows/1:")), frame[1:])


def test_a_label_that_is_not_in_the_dictionary_leaves_the_order_unknown(run, cat, tmp_path):
    """pyarrow goes on with plain pages when the categories change, and keeps the first's count."""
    frames = sizes(["small", "medium"], SIZES[:2]), sizes(["large", "small"])
    first, second = map(pa.Table.from_pandas, frames)
    grown = save(tmp_path / "grown.parquet", pa.concat_tables([first, second]))
    done = run("cat", grown, "where/size:ge:medium/count.txt", status=1)
    assert b"not in its dictionary" in done.stderr
    shrunk = save(tmp_path / "shrunk.parquet", pa.concat_tables([second, first]))
    assert column(cat, shrunk, "size", "where/size:ge:medium") == ["large", "medium"]


@pytest.mark.parametrize("engine", ["pyarrow", "fastparquet"])
def test_directories_do_not_record_the_order(run, cat, tmp_path, engine):
    frame = sizes(VALUES[:3], pd.Index(SIZES, dtype=object))
    frame.to_parquet(tmp_path, engine=engine, partition_cols=["size"])
    done = run("cat", tmp_path, "_all/where/size:ge:medium/count.txt", status=1)
    assert b"directories do not record it" in done.stderr
    assert column(cat, tmp_path, "id", "_all/where/size:in:medium,large") == [0, 2]


def test_bounds_in_the_order_of_bytes_are_not_given(cat, tmp_path):
    source = save(tmp_path / "t.parquet", sizes())
    assert bounds(cat, source, "size") == (None, None)
    assert "not by the order of the categories" in " ".join(stats_text(cat, source).split())


def test_categories_that_are_not_listed_keep_their_codes_in_every_row_group(export, tmp_path):
    values = [n // 1000 % 3 for n in range(6000)]
    source = save(tmp_path / "t.parquet", pd.DataFrame({"n": pd.Categorical(values)}))
    out = export(source, ".", "row_group_size=1K", "page_size=1K")
    assert pq.read_metadata(out).num_row_groups > 1
    assert list(pd.read_parquet(out, engine="fastparquet").n) == values


def test_an_enum_outlasts_a_first_file_with_no_rows(export, tmp_path):
    frame = pl.DataFrame({"size": pl.Series(["large"], dtype=pl.Enum(SIZES))})
    save_all(tmp_path, [frame[:0], frame])
    assert_same_polars(pl.read_parquet(export(tmp_path, "_all", "schema=first")), frame)


def test_a_sort_and_a_group_go_by_the_categories(cat, export, ordered):
    for view, expected in [("sort/size", ["small"] * 5 + ["medium"] * 5 + ["large"] * 5),
                           ("sort/size:desc/rows/4:6", ["large", "medium"]),
                           ("sort/id/rows/:4/where/size:ge:medium", ["large", "medium"]),
                           ("group/size", ["small", "medium", "large"]),
                           ("group/size/sort/size:desc/rows/:2", ["large", "medium"])]:
        found = cat(ordered, f"{view}/where/size:notnull/columns/size/values.txt")
        assert found.decode().split() == expected, view
    assert cat(ordered, "group/size:min,size:max").endswith(b"20,small,large\n")
    out = export(ordered, "sort/size")
    assert cat(out, "where/size:ge:medium/count.txt") == b"10\n"
    assert not pq.read_metadata(out).row_group(0).sorting_columns


def test_a_sort_refuses_an_order_that_cannot_be_known(run, tmp_path):
    for name, categories in [("a", ["x", "y"]), ("b", ["y", "x"])]:
        save(tmp_path / f"{name}.parquet", each_once(categories))
    assert b"order cannot be known" in run("cat", tmp_path, "_all/sort/size", status=1).stderr
    assert run("cat", tmp_path, "_all/group/size").stdout == b"size,count\nx,2\ny,2\n"


def test_categories_within_a_column_are_not_ordered_by_their_bytes(run, cat, tmp_path):
    source = tmp_path / "t.parquet"
    frame = pl.DataFrame({"size": pl.Series(["large", "small"], dtype=pl.Enum(SIZES))})
    frame.select(box=pl.struct("size"), all=pl.concat_list("size")).write_parquet(source)
    for view in ["sort/box", "sort/all", "group/box:min", "group/all:max"]:
        assert b"ordered categorical within" in run("cat", source, view, status=1).stderr, view
    assert cat(source, "sort/box.size/columns/box.size/values.txt") == b"small\nlarge\n"
    assert cat(source, "group/all/count.txt") == b"2\n"
