"""What some columns of many small row groups cost, counted at the server."""
import random
import subprocess

import pytest

from support.browsing import status_after
from support.needs import need_module
from support.servers import Mock

GROUPS, GROUP_ROWS = 1500, 200
ROWS = GROUPS * GROUP_ROWS


def write(path, groups, filler_bytes):
    chance, ids = random.Random(1), range(groups * GROUP_ROWS)
    table = need_module("pyarrow").table({
        "id": ids,
        "left": [chance.randbytes(filler_bytes) for _ in ids],
        "tenth": [number % 10 for number in ids],
        "right": [chance.randbytes(filler_bytes) for _ in ids],
        "kind": [chance.choice("abz") for _ in ids]})
    need_module("pyarrow.parquet").write_table(
        table, path, row_group_size=GROUP_ROWS, use_dictionary=["kind"], compression="none")
    return table


def lines(name, values):
    return "".join(f"{value}\n" for value in [name, *values]).encode()


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("small") / "a.parquet"
    return path, write(path, GROUPS, 8)


@pytest.fixture
def served(source, mount):
    """A server whose counts start after the footer was read, and a mount of its file."""
    def served(*options, path=source[0]):
        server.root = path.parent
        root = mount(f"{server.url}/{path.name}", *options)
        assert (root / "count.txt").read_bytes()
        server.reset()
        return server, root

    with Mock(source[0].parent) as server:
        yield served


def output(command, root):
    return subprocess.run(command, shell=True, cwd=root, capture_output=True, check=True,
                          timeout=60).stdout


@pytest.mark.concurrent
@pytest.mark.parametrize("options", [[], ["memory=16M"]])
def test_a_column_shares_requests_and_fetches_nothing_twice(served, source, options):
    server, root = served(*options)
    assert output("cat columns/id/column.csv", root) == lines("id", range(ROWS))
    assert server.requests <= GROUPS / 3
    assert server.bytes_sent <= source[0].stat().st_size


@pytest.mark.parametrize("column, value", [("tenth", 3), ("kind", "c")],
                         ids=["plain", "dictionary"])
def test_so_does_a_filter(served, source, column, value):
    server, root = served()
    assert (int(output(f"cat where/{column}={value}/count.txt", root))
            == source[1][column].to_pylist().count(value))
    assert server.requests <= GROUPS / 5


@pytest.mark.parametrize("command, expected", [
    ("head -n 3 columns/id/column.csv", lines("id", range(2))),
    ("cat where/id=250000/select/tenth/data.csv", lines("tenth", [0])),
    ("cat rows/200000:210000/select/id/data.csv", lines("id", range(200_000, 210_000))),
], ids=["head", "lookup", "slice"])
def test_a_short_read_fetches_no_gaps(served, command, expected):
    server, root = served()
    assert output(command, root) == expected
    assert server.bytes_sent <= max(server.requests, 1) * (8 * GROUP_ROWS + 200)


def test_larger_row_groups_are_not_bridged(served, tmp_path):
    write(tmp_path / "b.parquet", 250, 160)  # of 69,000 bytes
    server, root = served(path=tmp_path / "b.parquet")
    assert output("cat columns/id/column.csv", root) == lines("id", range(250 * GROUP_ROWS))
    assert server.bytes_sent <= 1.05 * 8 * 250 * GROUP_ROWS


def test_gaps_take_no_read_past_max_measure(served):
    server, root = served("max_measure=3M")
    assert (root / "columns/id/column.csv").stat().st_size == len(lines("id", range(ROWS)))
    assert server.bytes_sent <= 3 * 2**20


def test_a_local_file_reads_no_gaps(run, source):
    footer = status_after(run, source[0], "count.txt")[1]["bytes_read"]
    column = status_after(run, source[0], "columns/id/column.csv")[1]["bytes_read"] - footer
    assert column <= 1.05 * 8 * ROWS
