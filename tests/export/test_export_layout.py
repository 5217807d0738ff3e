"""Where pages and row groups are cut, how they are encoded, and that nothing else moves them."""
import os
import zlib

import pytest

from exported import assert_same, chunks_of, events, np, pa, pq, read, save
from support.servers import Mock

TABLE = events(40_000)
SMALL = ("page_size=4K", "row_group_size=200K", "bloom=key:tags")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return save(tmp_path_factory.mktemp("events") / "events.parquet", TABLE, row_group_size=9000,
                data_page_size=3000, write_page_index=True)


@pytest.mark.concurrent
@pytest.mark.parametrize("view", [".", "where/id:ge:12345/where/status=OK"])
def test_bytes_do_not_depend_on_threads_pruning_or_memory(export, source, view):
    expected = export(source, view, *SMALL, "threads=1").read_bytes()
    for option in ("threads=2", "threads=7", "noprune", "memory=1M"):
        assert export(source, view, *SMALL, option).read_bytes() == expected, option


def test_bytes_do_not_depend_on_the_layout_of_the_source(export, source, tmp_path):
    plain = save(tmp_path / "plain.parquet", TABLE, use_dictionary=False, data_page_version="2.0")
    cuts = [0, 1, 1, 777, 20_000, len(TABLE)]
    for number, (start, end) in enumerate(zip(cuts, cuts[1:])):
        save(tmp_path / f"parts/{number}.parquet", TABLE[start:end], row_group_size=1001)
    first = export(source, ".", *SMALL)
    for other, view in ((plain, "."), (tmp_path / "parts", "_all"), (first, ".")):
        assert export(other, view, *SMALL).read_bytes() == first.read_bytes(), other


@pytest.mark.concurrent
@pytest.mark.parametrize("view", [".", "where/key:prefix:k-12"])
def test_remote_source_gives_the_same_bytes(export, source, view):
    with Mock(source.parent) as server:
        remote = export(f"{server.url}/{source.name}", view, *SMALL)
    assert remote.read_bytes() == export(source, view, *SMALL).read_bytes()


def test_data_parquet_is_the_export(export, cat, source):
    view = "where/status=FAIL/select/key,tags"
    assert cat(source, f"{view}/data.parquet", *SMALL) == export(source, view, *SMALL).read_bytes()


def test_data_parquet_through_a_mount(export, mount, source):
    root = mount(source, *SMALL)
    assert_same(read(root / "rows/5:/data.parquet"), read(source)[5:])
    assert (root / "data.parquet").read_bytes() == export(source, ".", *SMALL).read_bytes()
    assert read(root / "select/id/data.parquet").column_names == ["id"]  # with none of `bloom`


def test_row_groups_are_near_their_target(export, source):
    metadata = pq.read_metadata(export(source, ".", "page_size=2K", "row_group_size=150K"))
    groups = [metadata.row_group(n) for n in range(metadata.num_row_groups)]
    sizes = [sum(group.column(n).total_compressed_size for n in range(group.num_columns))
             for group in groups]
    assert len(sizes) > 3
    assert all(0.85 < size / (150 << 10) < 1.05 for size in sizes[:-1]), sizes


def test_pages_are_near_their_target(export, source):
    [chunk] = chunks_of(export(source, "select/key", "page_size=10K"))
    sizes = [page.header[2] for page in chunk.pages]
    assert len(sizes) > 10
    assert all(0.85 < size / (10 << 10) < 1.01 for size in sizes[:-1]), sizes


@pytest.mark.parametrize("nested", [False, True])
def test_huge_values_carry_a_page_past_its_target_by_one_row_at_most(export, tmp_path, nested):
    rng = np.random.default_rng(2)
    values = [rng.bytes(size) for size in [3] * 5000 + [30_000] * 60 + [3] * 100]
    column = [[value[:1], value[1:]] for value in values] if nested else values
    source = save(tmp_path / "huge.parquet", {"x": column})
    out = export(source, ".", "page_size=50K")
    assert max(page.header[2] for page in next(chunks_of(out)).pages) < (50 << 10) + 30_020
    assert_same(read(out), read(source))


def test_every_page_has_its_crc_and_is_indexed(export, source):
    out = export(source, ".", *SMALL)
    for leaf in range(TABLE.num_columns):
        for chunk in chunks_of(out, leaf):
            assert all(page.header[4] % 2**32 == zlib.crc32(page.body) for page in chunk.pages)
            ends = [page.offset + page.size for page in chunk.pages]
            assert [page.offset for page in chunk.pages] == [chunk.metadata[9], *ends[:-1]]
            assert ends[-1] == chunk.metadata.get(11, chunk.metadata[9]) + chunk.metadata[7]
            assert len(chunk.column_index[1]) == len(chunk.pages)


def test_each_column_gets_the_encoding_that_pays(export, source):
    out = export(source, ".", "page_size=16K")
    plain, delta, dictionary, split = 0, 5, 8, 9
    expected = {"id": [delta], "key": [plain], "status": [dictionary], "fare": [dictionary],
                "score": [split], "flag": [plain], "late": [dictionary, delta],
                "tags": [dictionary]}
    for leaf, name in enumerate(TABLE.column_names):
        [chunk] = chunks_of(out, leaf)
        assert list({page.header[5][2]: 0 for page in chunk.pages}) == expected[name], name


def test_no_larger_than_pyarrow_writes(export, source, tmp_path):
    theirs = save(tmp_path / "theirs.parquet", TABLE, compression="zstd")
    assert export(source).stat().st_size < theirs.stat().st_size


def test_row_group_larger_than_memory_is_spilled(run, export, tmp_path):
    noise = pa.array(np.random.default_rng(3).integers(0, 2**63, 500_000))
    source = save(tmp_path / "noise.parquet", {"x": noise}, compression="none")
    assert export(source, ".", "memory=1M").read_bytes() == export(source).read_bytes()

    # With nowhere to spill, the same export cannot be done: so the one above did spill.
    nowhere = {"TMPDIR": os.devnull}
    out = tmp_path / "out.parquet"
    run("export", "-o", "nocache,memory=1M", source, ".", out, env=nowhere, status=1)
    run("export", "-o", "nocache", source, ".", out, env=nowhere)


def test_unfinished_pages_of_many_columns_are_spilled(run, export, tmp_path):
    """They compress to almost nothing, so nothing else needs the temporary file."""
    values = pa.array([[n % 3] * (n % 4) if n % 7 else None for n in range(12_000)])
    source = save(tmp_path / "wide.parquet", {f"c{n}": values for n in range(30)})
    small = export(source, ".", "memory=4M", "page_size=64K")
    assert small.read_bytes() == export(source, ".", "page_size=64K").read_bytes()
    done = run("export", "-o", "nocache,memory=4M", source, ".", tmp_path / "out.parquet",
               env={"TMPDIR": os.devnull}, status=1)
    assert os.devnull.encode() in done.stderr
