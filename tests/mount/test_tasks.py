"""docs/tasks.md, run from top to bottom in one shell. Each command must print what the page shows.

With PARQUETFS_REWRITE_TASKS=1 the page is given the output instead; read the diff."""
import os
import re
import subprocess
from pathlib import Path

from mounted import PATIENCE, need_programs_in, shell
from support.mounts import is_mounted
from support.needs import need_fuse
from support.servers import Mock

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs/tasks.md"
STEP = re.compile(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)  # a command, and its output


def run_in_one_shell(commands, folder, **variables):
    """The output and the exit status of each."""
    script = "".join(f"{{ {command}\n}} 2>&1; printf '\\0%d\\0' $?\n" for command in commands)
    try:
        parts = shell(script, folder, **variables).stdout.decode().split("\0")
    finally:
        if is_mounted(folder / "tasks/mnt"):
            subprocess.run(["fusermount3", "-uz", folder / "tasks/mnt"], timeout=PATIENCE)
    return parts[:-1:2], [int(status) for status in parts[1::2]]


def test_the_page_shows_what_its_commands_print(program, data, tmp_path):
    page = PAGE.read_text()
    commands = [command for command, _ in STEP.findall(page)]
    assert len(commands) > 20
    need_fuse()
    need_programs_in(" ".join(commands))
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/data").symlink_to(data)
    with Mock(data / "tasks") as server:
        outputs, statuses = run_in_one_shell(
            commands, tmp_path, URL=f"{server.url}/rides.parquet",
            PATH=f"{program.parent}{os.pathsep}{os.environ['PATH']}")

    remaining = iter(outputs)
    real = STEP.sub(lambda step: f"$ {step[1]}\n{next(remaining)}", page)
    if os.environ.get("PARQUETFS_REWRITE_TASKS"):
        PAGE.write_text(real)
    assert page.splitlines() == real.splitlines()
    for command, output, status in zip(commands, outputs, statuses):
        assert bool(status) == ("parquetfs: " in output), command
