"""Slow lookups in one directory."""
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from mounted import PATIENCE
from support.servers import Mock

FILES = 8


def libfuse_version(process):
    found = re.search(r"libfuse3\.so\.(\d+)\.(\d+)", Path(f"/proc/{process.pid}/maps").read_text())
    return tuple(map(int, found.groups()))


@pytest.mark.concurrent
def test_lookups_overlap_where_libfuse_lets_them(start, data, tmp_path):
    """With an older libfuse the kernel sends them in turn, and only their answers are checked."""
    names = [f"{number}.parquet" for number in range(FILES)]
    for name in names:
        shutil.copy2(data / "sample.parquet", tmp_path / name)
    with Mock(tmp_path) as server, ThreadPoolExecutor(FILES) as pool:
        mount = start(server.url + "/")
        together = FILES if libfuse_version(mount.process) >= (3, 17) else 1
        everyone, waiting = threading.Barrier(together, timeout=PATIENCE / 2), set(names)

        def meet(mock, request):
            if request.path[1:] in waiting:
                waiting.remove(request.path[1:])
                everyone.wait()

        server.intercept = meet
        inodes = set(pool.map(lambda name: (mount.path / name).stat().st_ino, names))
    assert (len(inodes), waiting, everyone.broken) == (FILES, set(), False)
