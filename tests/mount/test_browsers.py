"""Programs that look at a mount without reading its files. None makes it decode a table."""
import os
import pty
import select
import subprocess
import time

import pytest

from mounted import GUESS, PATIENCE, eventually, forms_of, need_programs_in, shell, status_of
from support.plain_writer import write_parquet

SHELLS = ["bash", "dash", "sh", "busybox sh", "zsh -f"]
GLOBS = "for f in * columns/*/values.txt data.js*; do test -e $f && test -s $f; done && echo $f"

# A script, and some of what it prints.
BROWSERS = {
    **{f"{command} -lR": b" 4096 " for name in ["ls", "dir", "vdir"]
       for command in forms_of(name).values()},
    **{f"{command} . -name '*.csv' -mtime -9999": b"./columns/id/column.csv"
       for command in forms_of("find").values()},
    **{f"{command} -s .": b"\t.\n" for command in forms_of("du").values()},
    **{f"{command} -s data.jsonl && echo yes": b"yes"
       for command in ["/usr/bin/test", *forms_of("test").values()]},
    **{f"{name} -c '{GLOBS}'": b"data.jsonl" for name in SHELLS},
    f"""printf '#!/bin/sh\\n%s' '{GLOBS}' >"$OUT" && chmod +x "$OUT" && "$OUT" """: b"data.jsonl",
    "/usr/bin/[ -f data.csv ] && echo yes": b"yes",
    "fish -Nc 'test -s data.jsonl; and echo */*/values.txt'": b"columns/id/values.txt",
    "fish -Nc 'complete -C \"cat data.\"'": b"data.jsonl",
    "busybox sh -c 'ls -lR; true'": b" 4096 ",
    "ls -l $(yes data.csv | head -n 900)": b" 4096 ",
    "du -a data.csv": b"0\tdata.csv",
    "find . -ls": b" 4096 ",
    "tree -s": b" 4096]",
    "exa -lRB": b" 4096 ",
    "lsd -lR --size bytes": b"4096 ",
}


@pytest.fixture
def root(table, mount):
    """A mount of which, when the test ends, only the footer must have been read."""
    path = mount(table.path)
    yield path
    assert status_of(path)["bytes_read"] == table.layout.footer_bytes + 8


@pytest.mark.parametrize("script", BROWSERS)
def test_only_the_footer_is_read(script, root, tmp_path):
    need_programs_in(script)
    done = shell(script, root, OUT=tmp_path / "out")
    assert (done.returncode, done.stderr) == (0, b"")
    assert BROWSERS[script] in done.stdout


class Terminal:
    """An interactive program. Use it in a `with`."""

    def __init__(self, command, cwd):
        need_programs_in(" ".join(map(str, command)))
        self.ours, theirs = pty.openpty()
        env = {**os.environ, "TERM": "xterm", "LINES": "40", "COLUMNS": "160", "PS1": "ready> "}
        self.process = subprocess.Popen(["setsid", "--ctty", *command], cwd=cwd, env=env,
                                        stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.kill()
        os.close(self.ours)

    def type_until(self, keys, text):
        os.write(self.ours, keys)
        shown, deadline = b"", time.monotonic() + PATIENCE
        while text not in shown:
            assert select.select([self.ours], [], [], max(deadline - time.monotonic(), 0))[0], shown
            shown += os.read(self.ours, 65536)


@pytest.mark.parametrize("command, start", [
    (["bash", "--norc"], b""),
    (["bash", "--norc"], b". /usr/share/bash-completion/bash_completion\n"),
    (["zsh", "-f"], b"autoload compinit; compinit -D -u\n"),
    (["busybox", "sh"], b""),
], ids=["bash", "bash-completion", "zsh", "busybox"])
def test_tab_completion(command, start, root):
    with Terminal(command, root) as terminal:
        terminal.type_until(start + b"echo $((6 * 7))nd\n", b"42nd")
        terminal.type_until(b"wc data.j\t", b"sonl")
        terminal.type_until(b"columns/id/v\t", b"alues.txt")


def test_browsing_in_mc(root):
    with Terminal(["mc", "-u", root, root / "columns/id"], root) as terminal:
        terminal.type_until(b"", b"values.txt")
        terminal.type_until(b"cd row_groups/0/columns/id\r", b"pages.txt")


def test_copying_in_mc(table, mount, tmp_path):
    view = mount(table.path) / "row_groups/1"
    with Terminal(["mc", "-u", view, tmp_path], view) as terminal:
        terminal.type_until(b"", b" %d" % GUESS)
        terminal.type_until(b"\x13data.csv", b"data.csv")  # Ctrl-S searches.
        terminal.type_until(b"\x1b[15~", b"Copy file")  # F5
        os.write(terminal.ours, b"\r")
        copy = tmp_path / "data.csv"
        eventually(lambda: copy.exists() and copy.read_bytes() == table.csv(6000, 12_000),
                   "the copy is whole")


@pytest.mark.parametrize("test", [
    *(f"""{name} -c 'test -s "$FILE"'""" for name in [*SHELLS, "fish -N"]),
    *(f'{command} -s "$FILE"' for command in ["/usr/bin/test", *forms_of("test").values()]),
    '[ -z "$(find "$FILE" -empty)" ]'])
def test_an_empty_result_tests_as_empty(test, table, mount):
    need_programs_in(test)
    root = mount(table.path)
    files = ["where/status=NONE/data.jsonl", "rows/9:9/data.jsonl", ".parquetfs/errors.log",
             "where/status=OK/data.jsonl", "where/status=NONE/data.csv"]
    assert [shell(test, FILE=root / file).returncode for file in files] == [1, 1, 1, 0, 0]


def test_a_test_for_emptiness_reads_no_further_than_the_first_row(table, mount):
    root = mount(table.path)
    assert shell("test -s where/note:ge:a/data.jsonl", root).returncode == 0
    assert status_of(root)["bytes_read"] < table.path.stat().st_size / 4


def test_an_empty_dictionary_with_no_header_tests_as_empty(table, mount, tmp_path):
    source = tmp_path / "source"
    source.mkdir()
    write_parquet(source / "t.pq", {"none": [None], "one": ["a"]}, dictionary=["none", "one"])
    columns = mount(source, "noheader") / "_all/row_groups/0/columns"
    assert [shell(f"test -e {name}/dictionary.csv && test ! -s {name}/dictionary.csv",
                  columns).returncode for name in ["none", "one"]] == [0, 1]
