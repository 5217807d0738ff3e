"""Work that gives no bytes to stop at, such as a sort or a rare filter, stops when told to."""
import json
import signal
import subprocess

import pytest

from support.mounts import PATIENCE_SECONDS, wait_until
from support.needs import need_module

pa = need_module("pyarrow")
pq = need_module("pyarrow.parquet")

LINKS = 4000
SLOW = "_all/where/x:prefix:none"  # Of a float, so that every value must be written as text.


@pytest.fixture(scope="module")
def endless(tmp_path_factory):
    """Two billion rows, as links to one file. Each counts, since it is in its own partition."""
    folder = tmp_path_factory.mktemp("endless")
    pq.write_table(pa.table({"x": [1 / 3] * 500_000}), folder / "_model.pq", use_dictionary=False,
                   compression="zstd")
    for number in range(LINKS):
        (folder / f"k={number}").mkdir()
        (folder / f"k={number}/f.parquet").hardlink_to(folder / "_model.pq")
    return folder


@pytest.mark.concurrent
@pytest.mark.parametrize("name", [f"{SLOW}/data.csv", f"{SLOW}/count.txt",
                                  f"{SLOW}/rows/-1:/data.csv", "_all/sort/x/data.csv",
                                  "_all/group/x/head.txt", "_all/profile.txt"])
def test_a_killed_reader_stops_the_scan(mount, endless, name):
    root = mount(endless)

    def status():
        return json.loads((root / ".parquetfs/status.json").read_text())

    assert (root / "_all/count.txt").read_text() == f"{LINKS * 500_000}\n"
    footers = status()["bytes_read"]
    with subprocess.Popen(["cat", root / name], stdout=subprocess.DEVNULL) as reader:
        wait_until(lambda: status()["bytes_read"] > footers)
        reader.send_signal(signal.SIGINT)
        assert reader.wait(PATIENCE_SECONDS) == -signal.SIGINT
    wait_until(lambda: status()["scans"] == 0)
    chunk = pq.read_metadata(endless / "_model.pq").row_group(0).column(0)
    assert status()["bytes_read"] - footers < LINKS / 4 * chunk.total_compressed_size
