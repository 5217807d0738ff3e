"""The files that remote tests read, and the servers that hold them."""
import dataclasses
import os
import random
import shutil
import time
from pathlib import Path

import pytest

from support.needs import need_module
from support.servers import Mock, MockS3

ROWS = 60_000


@dataclasses.dataclass
class Events:
    """A file several times the size of the tail, and its text as Python writes it."""
    path: Path
    columns: dict

    def csv(self, names=None, rows=slice(None)):
        names = names or list(self.columns)
        records = zip(*(self.columns[name][rows] for name in names))
        return "".join(",".join(map(str, record)) + "\n" for record in [names, *records]).encode()

    def chunk_bytes(self, name):
        footer = need_module("pyarrow.parquet").read_metadata(self.path)
        return sum(footer.row_group(group).column(list(self.columns).index(name))
                   .total_compressed_size for group in range(footer.num_row_groups))


def write_events(path, seed, indexed):
    chance = random.Random(seed)
    columns = {
        "id": list(range(ROWS)),
        "key": [f"M-{number:06}" for number in chance.sample(range(ROWS), ROWS)],
        "noise": [chance.getrandbits(62) for _ in range(ROWS)],
        "note": [f"n{chance.getrandbits(96):024x}" for _ in range(ROWS)],
    }
    indexes = {"write_page_index": True, "bloom_filter_options": {"key": {"ndv": ROWS // 4}}}
    need_module("pyarrow.parquet").write_table(
        need_module("pyarrow").table(columns), path, row_group_size=ROWS // 4, compression="none",
        use_dictionary=False, data_page_size=8192, write_batch_size=250,
        **(indexes if indexed else {}))
    return Events(path, columns)


@pytest.fixture(scope="session")
def events(tmp_path_factory):
    return write_events(tmp_path_factory.mktemp("events") / "events.parquet", 1, indexed=True)


@pytest.fixture(scope="session")
def other_events(tmp_path_factory):
    """Other values in a file of the same size."""
    return write_events(tmp_path_factory.mktemp("events") / "events.parquet", 2, indexed=True)


@pytest.fixture(scope="session")
def unindexed_events(tmp_path_factory):
    return write_events(tmp_path_factory.mktemp("events") / "events.parquet", 1, indexed=False)


@pytest.fixture(scope="session")
def sample_csv(data):
    return (data / "expected/sample.csv").read_bytes()


@pytest.fixture
def site(tmp_path, events, data):
    """A folder with events.parquet, and sample.parquet, which is smaller than the tail."""
    folder = tmp_path / "served" / "site"
    folder.mkdir(parents=True)
    shutil.copy(events.path, folder)
    shutil.copy(data / "sample.parquet", folder)
    os.utime(folder / "events.parquet", (time.time() - 60,) * 2)  # A new file is waited for.
    return folder


@pytest.fixture
def server(site):
    with Mock(site) as mock:
        yield mock


@pytest.fixture
def url(server):
    return f"{server.url}/events.parquet"


@pytest.fixture
def bucket(site, monkeypatch):
    """The mock's bucket `site`, and keys in the environment."""
    with MockS3(site.parent) as mock:
        monkeypatch.setenv("AWS_ENDPOINT_URL", mock.url)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "AKIAIOSFODNN7EXAMPLE")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "the-secret-access-key")
        yield mock


@pytest.fixture
def cache():
    return Path(os.environ["XDG_CACHE_HOME"]) / "parquetfs"


@pytest.fixture
def refusal(run):
    def refusal(source, *options, path="data.csv"):
        """What the program says when it fails to read a path."""
        done = run("cat", *(f"-o{option}" for option in options), source, path, status=None)
        assert done.returncode != 0
        return done.stderr.decode()

    return refusal
