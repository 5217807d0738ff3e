"""The programs that are spared measuring, and their forms and arguments that are not. Each runs on
a file that nothing has read yet, against the same on a plain copy."""
import hashlib
import itertools
import json

import pytest

from mounted import (GUESS, HEADER, forms_of, listed_size, need_programs_in,
                     shell, status_of, write_table)
from support.mounts import mounting
from support.needs import need_fuse
from support.servers import Mock

# The text of ROWS rows is over 1 MiB, which is the most that one request to the mount asks for.
ROWS, GROUP_ROWS = 20_000, 4000
CHECKSUMS = ["md5sum", "sha1sum", "sha224sum", "sha256sum", "sha384sum", "sha512sum", "b2sum"]
FILTERS = {"cut": ["-d, -f2,4 data.csv"], "paste": ["data.csv data.jsonl"], "nl": ["data.csv"],
           "uniq": ["-c data.csv"], "base64": ["data.csv"],
           **{name: ["data.csv"] for name in CHECKSUMS}}
COUNTERS = {"wc": ["-l data.csv", "data.csv --lines"]}


def in_forms(forms, uses):
    return [f"{command} {arguments}" for name in uses for arguments in uses[name]
            for form, command in forms_of(name).items() if form in forms]


OF_ANY_SOURCE = [
    *in_forms(["gnu"], COUNTERS),
    "rg FAIL data.jsonl",
    "rg -inA1 --color=never -e 'cents.:[0-9]9' data.jsonl",
    "lz4 -c data.csv",
]

OF_A_REMOTE_SOURCE = [
    *in_forms(["gnu", "uutils"], FILTERS),
    *in_forms(["uutils"], COUNTERS),
    "coreutils wc -l data.csv",
    'md5sum -c "$PLAIN/sums"',
    "xz -0 -T2 -c data.csv",
    "bzip2 -1c data.csv",
    "sed -n '2p; /FAIL/,+1 { s|n\\|N|$|gp; = }' data.csv",
    "sed -Ee 1d -e 's/z+$//;y/,/;/' data.csv",
    "awk -F, -v n=3 '{ sum += $n } END { print NR, sum }' data.csv",
    "gawk -F, 'NR == FNR { seen[$3]; next } $1 in seen' data.csv data.csv",
    "mawk -F, 'NR == FNR { seen[$3]; next } $1 in seen' data.csv data.csv",
    "gawk -v 'RS=z+\\n' '{ print length }' data.csv",
    "mawk -v 'RS=z+\\n' '{ print length }' data.csv",
]

STREAMERS = OF_ANY_SOURCE + OF_A_REMOTE_SOURCE

# They take the start of a file, and so need not meet its damage.
SAMPLERS = ["file data.csv", "file data.jsonl", "file -b --mime data.csv"]

OTHERS = [
    *in_forms(["busybox", "toybox"], {
        "cut": ["-d, -f2 data.csv"], "sed": ["-n 2p data.csv"], "md5sum": ["data.csv"]}),
    *in_forms(["gnu", "uutils"], {"wc": ["data.csv", "-c data.csv", "-lw data.csv", "-m data.csv",
                                         "-w data.csv", "-l data.csv data.jsonl"]}),
    *(f"sed {arguments} data.csv" for arguments in [
        "-n '$p'", "-n '2,$p'", "'N;s/\\n/,/'", "-n -e p -e 's/a/b/;/a/{n;p}'", "-en -e p", "-i p",
        '-f "$PLAIN/script.sed" -e p', "--expression='$p' -e p"]),
    "gawk '{ while ((getline) > 0) n++ } END { print n }' data.csv",
    "gawk '{ n++ } ENDFILE { print n }' data.csv",
    """gawk 'BEGIN { PROCINFO["data.csv", "RETRY"] = 1 } 1' data.csv""",
    """gawk '@load "filefuncs"; END { stat(FILENAME, s); print s["size"] }' data.csv""",
    'gawk -f "$PLAIN/script.awk" data.csv',
    "busybox awk 1 data.csv",
    '"$PLAIN/original-awk/awk" 1 data.csv',
    '"$PLAIN/busybox/cut" -d, -f2 data.csv',
    '"$PLAIN/perl/cut" data.csv',
    *(f'"$PLAIN/{box}-copies/"{use} data.csv' for box in ("busybox", "toybox")
      for use in ("cut -f1", "sed -n p", "md5sum", "wc -l")),
    '"$PLAIN/toybox-copies/file" data.csv',
    "toybox file data.csv",
    "file data.parquet",
    "file -s data.csv",
    "rg FAIL data.csv",
    "rg --max-filesize 5K FAIL data.jsonl",
    "xz -0lc data.csv",
    "lz4 --content-size -c data.csv",
    "jq -s length data.jsonl",
    "sort data.csv",
    "gzip -1nc data.csv",
    "zstd -c data.csv",
]


class Views:
    """Gives views that no test has had, so that one mount serves them all."""

    def __init__(self, table, plain):
        self.table, self.plain = table, plain
        self.numbers = itertools.count()
        names = HEADER.decode().strip().split(",")
        self.records = [
            json.dumps(dict(zip(names, (int(id), status, int(cents), note))),
                       separators=(",", ":")).encode() + b"\n"
            for id, status, cents, note in (line.decode()[:-1].split(",") for line in table.lines)]

    def fresh(self, root, rows=ROWS):
        """Also puts a copy of the view's text in `plain`."""
        first = next(self.numbers)
        text = self.table.csv(first, first + rows)
        (self.plain / "data.csv").write_bytes(text)
        (self.plain / "data.jsonl").write_bytes(b"".join(self.records[first:first + rows]))
        (self.plain / "sums").write_text(f"{hashlib.md5(text).hexdigest()}  data.csv\n")
        return root / (f"rows/{first}:{first + rows}" if rows else f"where/id=-{first + 1}")

    def run(self, command, folder):
        done = shell(command, folder, PLAIN=self.plain)
        return done.returncode, done.stderr, done.stdout

    def check(self, command, root, rows=ROWS):
        view = self.fresh(root, rows)
        assert listed_size(view / ("data.jsonl" if "jsonl" in command else "data.csv")) == GUESS
        expected = self.run(command, self.plain)
        assert rows < ROWS or (expected[0] == 0 and expected[2])
        assert self.run(command, view) == expected


@pytest.fixture(scope="module")
def views(tmp_path_factory):
    plain = tmp_path_factory.mktemp("plain")
    shell("""mkdir busybox original-awk perl
             ln -s "$(command -v busybox)" busybox/cut
             for box in busybox toybox; do
                 mkdir $box-copies
                 for name in cut sed md5sum wc file; do
                     cp "$(command -v $box)" $box-copies/$name
                 done
             done
             ln -s "$(command -v original-awk)" original-awk/awk
             printf '#!/usr/bin/perl\\nprint -s shift // die $!' >perl/cut
             chmod +x perl/cut
             echo '$p' >script.sed
             echo 1 >script.awk""", plain)
    path = tmp_path_factory.mktemp("served") / "table.parquet"
    return Views(write_table(path, ROWS + GROUP_ROWS, row_group_rows=GROUP_ROWS), plain)


@pytest.fixture(scope="module")
def share(program, tmp_path_factory):
    """As `mount`, but for all the tests here."""
    need_fuse()
    with mounting(program, tmp_path_factory) as start:
        yield lambda source, *options: start(source, *options).path


@pytest.fixture(scope="module")
def server(views):
    """It also has damaged.parquet, whose second row group cannot be read."""
    content = bytearray(views.table.path.read_bytes())
    content[views.table.layout.first_data_page[1, "note"] + 500] ^= 0xFF
    views.table.path.with_name("damaged.parquet").write_bytes(content)
    with Mock(views.table.path.parent) as mock:
        yield mock


@pytest.fixture(scope="module")
def local(views, share):
    return share(views.table.path)


@pytest.fixture(scope="module")
def remote(server, share):
    return share(f"{server.url}/table.parquet")


@pytest.fixture(scope="module")
def unmeasurable(server, share):
    """A program that waits for the size fails here."""
    return share(f"{server.url}/table.parquet", "max_measure=200K", "nocache")


@pytest.fixture(scope="module")
def damaged(server, share):
    return share(f"{server.url}/damaged.parquet")


@pytest.mark.parametrize("command", STREAMERS + SAMPLERS)
def test_it_gets_what_it_gets_from_a_plain_copy(command, views, local, remote):
    need_programs_in(command)
    root = remote if command in OF_A_REMOTE_SOURCE else local
    views.check(command, root)
    views.check(command, root, rows=20)  # which are shorter than the guess
    views.check(command.replace("data.csv", "data.jsonl"), root, rows=0)


@pytest.mark.parametrize("command", STREAMERS + SAMPLERS)
def test_it_reads_a_file_that_cannot_be_measured(command, views, unmeasurable):
    need_programs_in(command)
    views.check(command, unmeasurable)


@pytest.mark.parametrize("command", STREAMERS)
def test_a_streamer_does_not_take_damage_for_the_end(command, views, damaged):
    need_programs_in(command)
    status, errors, _ = views.run(command, views.fresh(damaged))
    assert status != 0 and errors


@pytest.mark.parametrize("command", OTHERS)
def test_any_other_form_waits_for_the_size(command, views, unmeasurable):
    need_programs_in(command)
    _, errors, output = views.run(command, views.fresh(unmeasurable))
    cause = b"can't open file" if "original-awk" in command else b"File too large"
    assert cause in errors + output


def test_a_program_that_awk_runs_has_its_own_role(views, remote):
    need_programs_in("gawk")
    views.check("""gawk 'NR == 2 { system("tail -n 1 " FILENAME) } END { print NR }' data.csv""",
                remote)


@pytest.fixture(scope="module")
def many_files(views, tmp_path_factory):
    """More than a streamer that stops early reads ahead."""
    folder = tmp_path_factory.mktemp("many")
    for number in range(40):
        (folder / f"{number}.parquet").write_bytes(views.table.path.read_bytes())
    return folder


@pytest.mark.parametrize("command, options, measures", [
    ("file _all/data.jsonl", [], False),
    ("jq -n input _all/data.jsonl", ["streamers=+jq"], False),
    ("rg -m1 FAIL _all/data.jsonl", [], False),
    ("sed 1q _all/data.jsonl", [], True),
    ("md5sum _all/data.jsonl", [], True),
    ("sed 1q _all/data.jsonl", ["streamers=+sed"], False),
    ("file _all/data.jsonl", ["streamers=+sed"], False),
    ("file _all/data.jsonl", ["streamers=sed"], True),
    ("stat _all/data.jsonl", ["listers=+stat"], False),
])
def test_who_measures_a_local_file(command, options, measures, many_files, views, mount):
    need_programs_in(command)
    root = mount(many_files, "nocache", *options)
    assert shell(command, root).returncode == 0
    assert (listed_size(root / "_all/data.jsonl") != GUESS) == measures
    assert measures or status_of(root)["bytes_read"] < 20 * views.table.path.stat().st_size


def test_ripgrep_streams_a_table_that_it_walks(views, mount, server):
    need_programs_in("rg")
    done = shell("rg -c FAIL", mount(f"{server.url}/table.parquet", "max_measure=200K"))
    count = sum(b"FAIL" in line for line in views.table.lines)
    assert (done.stdout, done.stderr) == (b"data.jsonl:%d\n" % count, b"")
