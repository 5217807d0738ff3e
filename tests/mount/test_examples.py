"""The examples of the README, the man page and --help, run as they are written on the sample."""
import os
import re
import shutil
from pathlib import Path

import pytest

from mounted import shell

ROOT = Path(__file__).resolve().parents[2]
FILES = ["events.parquet", "parts/0.parquet", "lake/events/0.parquet",
         "lake/sales/year=2024/0.parquet"]


@pytest.fixture
def follow(data, tmp_path, mountpoint, program):
    for name in FILES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(data / "sample.parquet", tmp_path / name)
    shutil.copy(data / "encrypted/tiny.gcm.parquet", tmp_path / "encrypted.parquet")
    shutil.copy(data / "encrypted/keys.txt", tmp_path)

    def follow(commands):
        assert len(commands) >= 5
        for command in commands:
            words = command.split("#")[0].split()
            if words[1] == "export":
                (tmp_path / words[-1]).unlink(missing_ok=True)
            done = shell("set -o pipefail; " + command.replace("s3://", "./"), tmp_path,
                         PATH=f"{program.parent}{os.pathsep}{os.environ['PATH']}")
            assert done.returncode == 0, (command, done.stderr)
            if "/where/" in command and "cat" in words[:2]:
                assert re.search(rb"[1-9]", done.stdout), f"{command} finds no row"

    return follow


def test_the_readme(follow):
    """The mount that scripts/run would make is made here, since the script builds."""
    lines = re.findall(r"^    (\S.*)", (ROOT / "README.md").read_text(), re.MULTILINE)
    follow(["parquetfs events.parquet mnt",
            *(line for line in lines if not line.startswith("scripts/"))])


def test_the_man_page(follow):
    block = (ROOT / "docs/parquetfs.1.scd").read_text().split("```")[1]
    follow([line for line in block.splitlines() if line])


def test_the_help(follow, run):
    lines = run("--help").stdout.decode().split("\n\n")[0].splitlines()[1:]
    follow([line.strip().split("  ")[0] for line in lines])
