"""The table of options, the man page and the completions name the same options."""
import re
from pathlib import Path

import pytest

from mounted import shell
from support.needs import need_program

ROOT = Path(__file__).resolve().parents[2]
BASH = ROOT / "packaging/parquetfs.bash"


def found(pattern, path):
    """Each name, with "=" if it takes a value."""
    matches = re.findall(pattern, (ROOT / path).read_text(), re.MULTILINE)
    return sorted(name + ("=" if value else "") for name, value in matches)


def complete(line):
    done = shell('source "$F"; COMP_POINT=${#COMP_LINE}; _parquetfs; echo "${COMPREPLY[@]}"',
                 F=BASH, COMP_LINE=line)
    assert done.stderr == b""
    return sorted(done.stdout.decode().split())


@pytest.fixture
def options():
    names = found(r'^    \{"(\w+)", (?:NULL|(read_\w+)), AT\(', "fs/cli/option_table.c")
    assert len(names) == (ROOT / "fs/cli/option_table.c").read_text().count(", AT(") > 30
    return names


def test_the_man_page(options):
    listed = found(r"^\*([a-z_]+)\*(=.*)?\n\t", "docs/parquetfs.1.scd")
    assert listed == sorted(options + ["ls", "cat", "verify", "export"])


def test_the_help(options, run):
    shown = re.findall(r"(?<= )([a-z_]+=?)", run("-h").stdout.decode().split("Among them:")[1])
    assert shown and set(shown) <= set(options)


def test_zsh(options):
    assert found(r"^        '(\w+)\[.*\](:)?", "packaging/_parquetfs") == options
    assert shell(f"{need_program('zsh')} -n packaging/_parquetfs", ROOT).returncode == 0


def test_bash(options):
    assert complete("parquetfs -o ") == options
    assert complete("parquetfs cat -o nocache,spr") == ["nocache,spreadsheet"]
    assert complete("parquetfs -o ttl=1,mem") == ["1,memory="]  # Bash keeps "ttl=".
    assert complete("parquetfs -o sizes=e") == ["exact"]
    assert complete("parquetfs veri") == ["verify"]


@pytest.mark.parametrize("name", ["binary", "sizes", "schema", "codec"])
def test_the_choices(name, run):
    refusal = run("-o", f"{name}=?", "a", "b", status=2).stderr.decode()
    choices = re.split(", | or ", refusal.strip().split("expected ")[1])
    assert complete(f"parquetfs -o {name}=") == sorted(choices)
    assert f"*{name}*={'|'.join(choices)}\n" in (ROOT / "docs/parquetfs.1.scd").read_text()
    assert f":({' '.join(choices)})'" in (ROOT / "packaging/_parquetfs").read_text()
