"""What the tests of mounts share: tables whose text is known, and ways to watch a mount."""
import errno
import json
import os
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from support.needs import need_program
from support.plain_writer import Layout, write_parquet

GUESS = 4096
PATIENCE = 60
HEADER = b"id,status,cents,note\n"
UUTILS = "/usr/lib/cargo/bin/coreutils"
LACKS = {"busybox": {"dir", "vdir"}, "toybox": {"dir", "vdir"}, "uutils": {"grep", "find"},
         "multi-call uutils": {"grep", "find"}}
PROGRAMS = set("""7z borg bsdtar busybox bzip2 coreutils cpio curl exa file fish fossil gawk git
    java jq lsd lua5.4 lz4 mawk mc mksquashfs mlr nginx node original-awk pax perl php rclone rg
    rsync ruby sqlite3 svn tclsh toybox tree wget xz zip zsh zstd""".split())


@dataclass
class Table:
    path: Path
    lines: list
    layout: Layout

    def csv(self, first=None, end=None):
        return HEADER + b"".join(self.lines[first:end])


def write_table(path, rows=24_000, edition="a", **options):
    """By default it is too large for stat to measure. Its text is made here, not by parquetfs."""
    records = [(n, ("OK", "FAIL", "RETRY")[n * n % 7 % 3], n * 7919 % 100_003,
                f"{edition} note {n * 2654435761 % 2**32:x} " + "z" * (20 + n % 17))
               for n in range(rows)]
    names = HEADER.decode().strip().split(",")
    settings = {"row_group_rows": 6000, "page_rows": 1024, "dictionary": ["status"], **options}
    layout = write_parquet(path, dict(zip(names, zip(*records))), **settings)
    return Table(path, [",".join(map(str, record)).encode() + b"\n" for record in records], layout)


def shell(script, cwd=None, **variables):
    env = {**os.environ, "LC_ALL": "C", **{name: str(value) for name, value in variables.items()}}
    return subprocess.run(["bash", "-c", script], cwd=cwd, env=env, capture_output=True,
                          stdin=subprocess.DEVNULL, timeout=PATIENCE)


def listed_size(path):
    """The size that `ls -l` shows, which is the guess until something has measured the file."""
    done = shell('ls -ln "$FILE"', FILE=path)
    assert done.returncode == 0, done.stderr
    return int(done.stdout.split()[4])


def forms_of(name):
    """A command for each implementation of a basic program, by the implementation's name."""
    forms = {"gnu": name, "busybox": f"busybox {name}", "toybox": f"toybox {name}",
             "uutils": f"{UUTILS}/{name}", "multi-call uutils": f"coreutils {name}"}
    return {form: command for form, command in forms.items() if name not in LACKS.get(form, ())}


def need_programs_in(script):
    """Skips unless the machine has each program of PROGRAMS that the script names."""
    for name in PROGRAMS.intersection(re.findall(r"[\w.-]+", script)):
        need_program(name)


def errno_of(action, *args):
    """The name of the errno with which `action` fails, or None."""
    try:
        action(*args)
    except OSError as error:
        return errno.errorcode[error.errno]
    return None


def eventually(condition, what, patience=PATIENCE):
    deadline = time.monotonic() + patience
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.005)


def status_of(root):
    return json.loads((root / ".parquetfs/status.json").read_bytes())


def errors_of(root):
    return (root / ".parquetfs/errors.log").read_text()


def memory_of(process, field):
    """VmRSS or VmHWM, in bytes."""
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(field))


def is_sanitized(process):
    """A sanitizer's own memory hides the program's."""
    image = Path(f"/proc/{process.pid}/exe").read_bytes()
    return b"__asan_init" in image or b"__tsan_init" in image


def one_line(done):
    """The only thing that a failed command printed."""
    lines = done.stderr.decode().splitlines()
    assert len(lines) == 1 and lines[0].startswith("parquetfs: ") and not done.stdout, done
    return lines[0]
