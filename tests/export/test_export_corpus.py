"""Every file of the corpus that we can read survives an export."""
from concurrent.futures import ThreadPoolExecutor

import pytest

from exported import assert_peers_agree, pq
from support import crafted
from support.needs import need_module

known = need_module("corpus.known")
oracle = need_module("corpus.oracle")
readers = need_module("textmodel.readers")

pytestmark = pytest.mark.filterwarnings("ignore:Extension type")

# Polars or DuckDB misreads these, mostly for their legacy lists, and so finds other values in the
# export: those that pyarrow finds in both.
MISREAD = {
    "old_list_structure", "repeated_no_annotation", "repeated_primitive_no_list", "one_level_list",
    "json_convertedtype", "map-composite-value", "UnannotatedListOfGroups",
    "UnannotatedListOfPrimitives", "AvroSingleFieldGroupInList", "ThriftSingleFieldGroupInList",
}

# DuckDB reads unset memory for a Variant in these, so its answer changes with each run, or it
# crashes. With MALLOC_PERTURB_ set, it does so on the originals too.
ERRATIC = {"case-083", "case-085", "case-127", "case-129", "case-137"}


def compare(source, out):
    """Gives how many peers have checked the export."""
    if source.match(known.LEGACY_CALENDAR_FILES):
        assert readers.by_pyarrow(out) == known.corrected(source), source
        return 1
    return assert_peers_agree(source, out, misread=source.stem in MISREAD,
                              with_duckdb=source.stem not in ERRATIC)


@pytest.mark.parametrize("folder", ["parquet-testing", "shredded-variant", "wild"])
@pytest.mark.bulk
def test_corpus(run, corpus, tmp_path, folder):
    sources = oracle.parquet_files(corpus / folder)

    def round_trip(number):
        source, out = sources[number], tmp_path / f"{number}.parquet"
        before = run("cat", source, "data.jsonl", status=None)
        if before.returncode:
            return None
        run("export", source, ".", out)
        run("verify", out)
        same = run("cat", out, "data.jsonl").stdout == before.stdout
        assert same, source
        return out

    with ThreadPoolExecutor(4) as pool:
        outs = dict(zip(sources, pool.map(round_trip, range(len(sources)))))
    compared = [source for source, out in outs.items() if out and compare(source, out)]
    assert len(compared) > 0.8 * len(sources)


def test_optional_keys_become_required_so_that_pyarrow_reads_the_map(export, corpus):
    out = export(corpus / "wild/velox/row_map_array.parquet")
    assert pq.read_table(out).to_pylist() == [
        {"c": {"c0": 1, "c1": [("a", [1]), ("b", [2, None])]}}]


def test_a_null_key_fails_an_export_but_not_a_sort(run, cat, tmp_path):
    source = tmp_path / "t.parquet"
    schema = [{**crafted.group(), 6: 1}, {**crafted.group(), 3: crafted.REPEATED},
              crafted.leaf(repetition=crafted.OPTIONAL)]
    source.write_bytes(crafted.file(
        crafted.data_page(crafted.levels((1, 0)) + crafted.levels((1, 1))), schema))
    said = run("export", source, ".", tmp_path / "out.parquet", status=1).stderr
    assert b"the map g has a null key" in said
    assert cat(source, "sort/_row/data.jsonl") == cat(source, "data.jsonl")
