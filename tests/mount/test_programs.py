"""Real programs, each on a file that nothing has read yet, against the same on a plain copy."""
import sys

import pytest

from mounted import GUESS, shell
from support.needs import need_module, need_program


def python(code):
    return f'"$PYTHON" -I -c \'import os, sys; out = sys.stdout.buffer\n{code}\''


COMMANDS = {
    "cat to a pipe": "cat data.csv | cat",
    "cat to a file": 'cat data.csv >"$OUT" && cat "$OUT"',
    "busybox cat to a pipe": "busybox cat data.csv | cat",
    "busybox cat to a file": 'busybox cat data.csv >"$OUT" && cat "$OUT"',
    "busybox cat after cat": "cat data.csv >/dev/null && busybox cat data.csv",
    "cp": 'cp data.csv "$OUT" && cat "$OUT"',
    "head": "head data.csv",
    "head -n -1": "head -n -1 data.csv",
    "head -c -1": "head -c -1 data.csv",
    "tail -n": "tail -n 3 data.csv",
    "tail -c": "tail -c 100 data.csv",
    "tac": "tac data.csv",
    "wc -l": "wc -l data.csv",
    "wc -c of stdin": "wc -c <data.csv",
    "wc -c of one file": "wc -c data.csv",
    # wc takes the width of its columns from an earlier stat.
    "wc -c of two files": 'wc -c data.csv "$PLAIN" | tr -d " "',
    "grep": "grep FAIL data.csv",
    "rg": "rg FAIL data.csv",
    "sed": "sed -n '2p;$p' data.csv",
    "awk": "awk -F, '{ sum += $3 } END { print NR, sum }' data.csv",
    "sort": "sort -t, -k3n data.csv",
    "cmp": 'cmp data.csv "$PLAIN" && echo same',
    "cmp -s": 'cmp -s data.csv "$PLAIN" && echo same',
    "diff -q": 'diff -q data.csv "$PLAIN" && echo same',
    "tar": 'tar cf "$OUT" data.csv && tar xOf "$OUT"',
    "gzip": "gzip -1 -c data.csv | gzip -d",
    "zip": 'zip -q1 "$OUT.zip" data.csv && busybox unzip -p "$OUT.zip"',
    "rsync": 'rsync data.csv "$OUT" && cat "$OUT"',
    "mlr": "mlr --csv stats1 -a count,sum -f cents data.csv",
    "sqlite3": "sqlite3 :memory: '.import --csv data.csv t' 'select count(*), sum(cents) from t'",
    "node": "node -e 'process.stdout.write(require(\"fs\").readFileSync(\"data.csv\"))' | cat",
    "python read": python('out.write(open("data.csv", "rb").read())'),
    "python copyfile": python(
        'import shutil; out.write(open(shutil.copyfile("data.csv", os.environ["OUT"]), "rb")'
        '.read())'),
    "python mmap": python(
        'import mmap; out.write(mmap.mmap(os.open("data.csv", 0), 0, prot=mmap.PROT_READ))'),
    "python sendfile": python(
        'fd = os.open("data.csv", 0)\nwhile os.sendfile(1, fd, None, 1 << 20): pass'),
    "python tarfile": python(
        'import tarfile\nwith tarfile.open(os.environ["OUT"], "w") as tar: tar.add("data.csv")'
    ) + ' && tar xOf "$OUT"',
    "pandas": python('import pandas; print(pandas.read_csv("data.csv").to_csv())'),
    "pyarrow": python('import pyarrow.csv as c; c.write_csv(c.read_csv("data.csv"), out)'),
    "polars": python('import polars; print(polars.read_csv("data.csv").write_csv())'),
    "duckdb": python('import duckdb; print(duckdb.read_csv("data.csv").fetchall())'),
}
TAKE_THE_SIZE_FIRST = {"diff -q", "python tarfile"}
MODULES = {"pandas", "pyarrow", "polars", "duckdb"}


def need_tools(name):
    if name in MODULES:
        need_module(name)
    elif not name.startswith("python"):
        need_program(name.split()[0])
    if name == "zip":
        need_program("busybox")


@pytest.mark.parametrize("name", COMMANDS)
def test_a_program_gets_what_it_gets_from_a_plain_copy(name, table, mount, tmp_path):
    need_tools(name)
    exact = name in TAKE_THE_SIZE_FIRST
    root = mount(table.path, "nocache", "sizes=exact" if exact else "sizes=auto")
    views = [(root, table.csv())]
    if name not in MODULES:  # They are slow to start, and open files as Python does.
        views.append((root / "rows/5:25", table.csv(5, 25)))
        assert len(table.csv(5, 25)) < GUESS

    for number, (view, text) in enumerate(views):
        plain = tmp_path / str(number) / "data.csv"
        plain.parent.mkdir()
        plain.write_bytes(text)
        if not exact:
            assert (view / "data.csv").stat().st_size == GUESS
        expected, got = (
            shell("set -o pipefail; " + COMMANDS[name], cwd=folder, PLAIN=plain,
                  PYTHON=sys.executable, OUT=plain.with_name(out))
            for folder, out in [(plain.parent, "expected"), (view, "got")])
        assert expected.returncode == 0 and expected.stdout, expected.stderr
        assert (got.returncode, got.stderr) == (0, expected.stderr)
        assert got.stdout == expected.stdout
