"""metadata.json, layout.txt, pages.txt and dictionary.csv, against other readers of the file."""
import csv
import io
import itertools
import json
import re

import pytest

from support.needs import need_module

pa = need_module("pyarrow")
pq = need_module("pyarrow.parquet")

FIXTURES = ["sample", "nested.v2", "pages.duckdb", "pages.polars", "codecs.lz4", "types"]


def chunks_of(footer):
    return [footer.row_group(group).column(leaf)
            for group in range(footer.num_row_groups) for leaf in range(footer.num_columns)]


@pytest.mark.parametrize("name", FIXTURES)
def test_metadata_is_what_pyarrow_reads(cat, data, name):
    path = data / f"{name}.parquet"
    footer, ours = pq.read_metadata(path), json.loads(cat(path, "metadata.json"))
    assert (ours["created_by"], ours["num_rows"]) == (footer.created_by, footer.num_rows)
    assert {pair["key"].encode(): pair["value"].encode()
            for pair in ours.get("key_value_metadata", [])} == (footer.metadata or {})
    assert [e["name"] for e in ours["schema"] if "type" in e] == [c.name for c in footer.schema]

    entries = [c["meta_data"] for group in ours["row_groups"] for c in group["columns"]]
    assert [(".".join(e["path_in_schema"]), e["type"], set(e["encodings"]), e["num_values"],
             e["total_compressed_size"], e["total_uncompressed_size"], e["data_page_offset"],
             e.get("dictionary_page_offset")) for e in entries] == [
        (c.path_in_schema, c.physical_type, set(c.encodings), c.num_values, c.total_compressed_size,
         c.total_uncompressed_size, c.data_page_offset, c.dictionary_page_offset)
        for c in chunks_of(footer)]


def test_metadata_shows_bounds_as_values_and_any_bytes_as_utf8(cat, tmp_path):
    table = pa.table({"day": pa.array([19753], pa.date32())}, metadata={b"k\xff": b"\x1b\xc2\x9b"})
    pq.write_table(table, tmp_path / "t.parquet", sorting_columns=[pq.SortingColumn(0, True)])
    text = cat(tmp_path / "t.parquet", "metadata.json").decode()
    assert text.replace("\n", "").isprintable()
    ours = json.loads(text)
    assert {"key": "k\ufffd", "value": "\x1b\x9b"} in ours["key_value_metadata"]
    group, = ours["row_groups"]
    assert group["sorting_columns"] == [{"column_idx": 0, "descending": True, "nulls_first": False}]
    assert group["columns"][0]["meta_data"]["statistics"]["max_value"] == "2024-01-31"


@pytest.mark.parametrize("name", FIXTURES)
def test_the_layout_places_each_chunk_and_the_footer(cat, data, name):
    path = data / f"{name}.parquet"
    footer, text = pq.read_metadata(path), cat(path, "layout.txt").decode()

    def offsets(what):
        return [int(offset) for offset in re.findall(rf"^ +(\d+) .* {what}$", text, re.M)]

    assert offsets("chunk of .*") == [
        c.dictionary_page_offset or c.data_page_offset for c in chunks_of(footer)]
    assert offsets("footer") == [path.stat().st_size - 8 - footer.serialized_size]
    assert offsets("magic PAR1") == [0, path.stat().st_size - 4]
    assert "overlaps" not in text


def headers_by_fastparquet(path, chunk):
    encoding = need_module("fastparquet.cencoding")
    content = encoding.NumpyIO(need_module("numpy").frombuffer(path.read_bytes(), "uint8").copy())
    offset = start = chunk.dictionary_page_offset or chunk.data_page_offset
    while offset < start + chunk.total_compressed_size:
        content.seek(offset)
        header = encoding.from_buffer(content, "PageHeader")
        yield offset, header
        offset = content.tell() + header.compressed_page_size


@pytest.mark.parametrize("options, source", [
    ({"write_page_index": True}, "index"), ({"data_page_version": "2.0"}, "headers")])
def test_pages_lists_each_header_and_the_bounds_of_its_rows(cat, tmp_path, options, source):
    path, values = tmp_path / "t.parquet", [n * 7 % 100 for n in range(60)]
    pq.write_table(pa.table({"x": values}), path, max_rows_per_page=20, **options)
    headers = list(headers_by_fastparquet(path, pq.read_metadata(path).row_group(0).column(0)))
    pages, bounds = cat(path, "row_groups/0/columns/x/pages.txt").decode().split(
        f"From the page {source}:")

    assert re.findall(r"(\d+)  (dictionary|data).* (\d+) +(\d+) B +(\d+) B", pages) == [
        (str(offset), "data" if number else "dictionary", "20" if number else "60",
         str(header.compressed_page_size), str(header.uncompressed_page_size))
        for number, (offset, header) in enumerate(headers)]
    assert [[int(n) for n in re.findall(r"\d+", line)]
            for line in bounds.splitlines() if re.match(r" +\d", line)] == [
        [offset, row, 0, min(values[row:row + 20]), max(values[row:row + 20])]
        for row, (offset, _) in zip(itertools.count(0, 20), headers[1:])]


def test_a_dictionary_is_its_entries_in_order_as_csv(cat, run, tmp_path):
    words = ["b,c", "", 'say "hi"', *(f"word {n}" for n in range(5000))]
    values = [None, *words, *words]
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"word": values, "plain": values, "list": [[v] for v in values]}), path,
                   use_dictionary=["word", "list.list.element"])
    for column in ("word", "list"):
        text = cat(path, f"row_groups/0/columns/{column}/dictionary.csv").decode()
        assert list(csv.reader(io.StringIO(text))) == [[column], *([word] for word in words)]
    assert cat(path, "row_groups/0/columns/word/dictionary.csv", "noheader").startswith(b'"b,c"\n')
    assert b"dictionary.csv" in run("ls", path, "row_groups/0/columns/word").stdout
    assert b"dictionary.csv" not in run("ls", path, "row_groups/0/columns/plain").stdout


@pytest.mark.parametrize("report", ["stats.txt", "stats.json",
                                    "row_groups/0/columns/s/dictionary.csv"])
def test_a_report_that_would_be_vast_names_its_limit(run, tmp_path, report):
    wide = pa.struct([(f"f{n}", pa.int8()) for n in range(200)])
    table = pa.table({"n" * 10_000: pa.nulls(5000, wide),
                      "s": [n.to_bytes(4, "big") + bytes(96) for n in range(5000)]})
    pq.write_table(table, tmp_path / "t.parquet", store_schema=False)
    done = run("cat", "-o", "max_page=1M", tmp_path / "t.parquet", report, status=1)
    assert b"the report is over the limit of 1.0 MiB (-o max_page)" in done.stderr
