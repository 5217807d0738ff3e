import subprocess

import pytest

from mounted import PATIENCE, write_table
from support.mounts import is_mounted, mounting
from support.needs import need_fuse


@pytest.fixture(scope="session")
def table(tmp_path_factory):
    return write_table(tmp_path_factory.mktemp("table") / "table.parquet")


@pytest.fixture
def start(program, tmp_path_factory):
    """As `mount`, but it gives the Mount, for tests that need the process."""
    need_fuse()
    with mounting(program, tmp_path_factory) as start:
        yield start


@pytest.fixture
def mountpoint(tmp_path):
    """A missing directory, for tests that mount by hand. It is unmounted afterwards."""
    need_fuse()
    path = tmp_path / "mnt"
    yield path
    if is_mounted(path):
        subprocess.run(["fusermount3", "-uz", path], check=True, timeout=PATIENCE)
