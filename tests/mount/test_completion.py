"""Tab, typed into real shells. Each line is then run, to see which words the shell made of it."""
import os
import shutil
from pathlib import Path

import pytest

from mounted import PATIENCE
from support.mock_http import stall
from support.plain_writer import write_parquet
from support.servers import Mock
from test_browsers import Terminal

pytestmark = pytest.mark.bulk
PACKAGING = Path(__file__).resolve().parents[2] / "packaging"
ODD = ["two words", "it's", 'say "hi"!', "$(touch ran)", "`touch ran`", "back\\slash", "größe"]
STARTS = {
    "bash": (["bash", "--norc"], f". {PACKAGING}/parquetfs.bash"),
    "zsh": (["zsh", "-f"], f"fpath+=({PACKAGING}); autoload compinit; compinit -D -u"),
}
# Ctrl-A goes to the start of the line, where `words` then takes the place of the program.
RUN = "\x01words \n"
WORDS = r"""words() { shift; printf '%s\n' "$@" >typed; echo $((6 * 7))nd; }"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory, data):
    folder = tmp_path_factory.mktemp("completion")
    (folder / "lake/k=1").mkdir(parents=True)
    for name in "t.parquet", "lake/k=1/a:b.parquet", "a b.parquet":
        shutil.copy(data / "sample.parquet", folder / name)
    write_parquet(folder / "odd.parquet", {name: [1] for name in [*ODD, "x y", "x$y", "a=b"]})
    return folder


@pytest.fixture(scope="module", params=STARTS)
def terminal(request, folder, program):
    command, start = STARTS[request.param]
    path = f"PATH={program.parent}{os.pathsep}{os.environ['PATH']}"
    with Terminal(["env", path, "LC_ALL=C.UTF-8", f"HOME={folder}", "F=t.parquet", *command],
                  folder) as terminal:
        terminal.type_until(f"bindkey -e; {start}; {WORDS}; words x\n".encode(), b"42nd")
        yield terminal


@pytest.fixture
def words_of(terminal, folder):
    def words_of(keys):
        terminal.type_until(f"parquetfs {keys}{RUN}".encode(), b"42nd")
        assert not (folder / "ran").exists()
        return (folder / "typed").read_text().splitlines()

    return words_of


@pytest.mark.parametrize("keys, words", [
    ("cat t.par\tcolu\tsta\tval\tnext", "cat|t.parquet|columns/status/values.txt|next"),
    ("cat t.parquet/where/status=od\t", "cat|t.parquet/where/status=od"),
    ("export t.parquet/where/status=od\t", "export|t.parquet/where/status=od"),
    ("cat t.parquet/colu\tsta\tval\t", "cat|t.parquet/columns/status/values.txt"),
    ("t.parquet/wh\tstat\t=OK/cou\t", "t.parquet/where/status=OK/count.txt"),
    ("ls -l t.parquet where/fare:ge:5/sel\tid,mes\t,addr.c\t",
     "ls|-l|t.parquet|where/fare:ge:5/select/id,message_id,addr.city"),
    ("cat t.parquet where/status:not:cont\tx/or/fa\t:notn\t",
     "cat|t.parquet|where/status:not:contains:x/or/fare:notnull/"),
    ("cat t.parquet select/id/where/fa\t", "cat|t.parquet|select/id/where/fare"),
    ("cat -o noheader t.parquet count.txt data.t\t",
     "cat|-o|noheader|t.parquet|count.txt|data.tsv"),
    ("cat lake k\ta\tcou\t", "cat|lake|k=1/a:b.parquet/count.txt"),
    ("cat lak\t_a\twhere/k\t", "cat|lake/_all/where/k"),
    ("cat a\\ b.parquet/cou\t", "cat|a b.parquet/count.txt"),
    ("cat 'a b.parquet' cou\t", "cat|a b.parquet|count.txt"),
    ('cat "a b.parquet"/cou\t', "cat|a b.parquet/count.txt"),
    ("cat $F cou\t", "cat|t.parquet|count.txt"),
    ("cat ~/t.parquet/cou\t", "cat|HOME/t.parquet/count.txt"),
    ("export t.parquet whe\tid=1 lak\tout.csv", "export|t.parquet|where/id=1|lake/out.csv"),
    ("export t.parquet lak\tout.csv", "export|t.parquet|lake/out.csv"),
    ("t.parquet lak\tmnt", "t.parquet|lake/mnt"),
    ("cat t.parquet la\t", "cat|t.parquet|layout.txt"),
    ("cat odd.parquet columns/a\t", "cat|odd.parquet|columns/a%3Db/"),
    ("cat odd.parquet columns/x\\ \t", "cat|odd.parquet|columns/x y/"),
])
def test_tab_goes_on_into_the_tree(keys, words, words_of, folder):
    assert words_of(keys) == words.replace("HOME", str(folder)).split("|")


@pytest.mark.parametrize("name", ODD)
def test_names_stay_text(name, words_of):
    start = "\\" * (not name[0].isalpha()) + name[0]
    assert words_of(f"cat odd.parquet columns/{start}\tval\t")[-1] == f"columns/{name}/values.txt"
    assert words_of(f"cat odd.parquet/select/x\\ y,{start}\t")[-1].endswith(f"/x y,{name}")


@pytest.mark.parametrize("quote", "'\"")
@pytest.mark.parametrize("name", ODD)
def test_names_stay_text_in_an_open_quote(name, quote, words_of):
    start = "\\" * (quote == '"' and not name[0].isalpha()) + name[0]
    keys = f"cat odd.parquet {quote}columns/{start}\t"
    # Bash closes the quote after any completion, and zsh only at the end of a path.
    assert words_of(keys + "val\t")[-1] == f"columns/{name}/values.txt"


def test_a_command_in_the_line_is_not_run(terminal, words_of):
    terminal.type_until(b'parquetfs cat "$(touch ran)" `touch ran` x\t\x15words x\n', b"42nd")
    assert words_of("x") == ["x"]


def test_the_names_are_shown(terminal, words_of):
    terminal.type_until(b"parquetfs cat t.parquet where/\t\t", b"message_id")
    assert words_of("\x15parquetfs x") == ["x"]


def test_a_remote_source_completes_and_a_stalled_one_is_given_up(words_of, folder):
    with Mock(folder) as server:
        source = f"{server.url}/t.parquet"
        assert words_of(f"cat {server.url}/t.p\tcou\t") == ["cat", f"{source}/count.txt"]
        server.intercept = stall
        assert words_of(f"cat -o timeout={10 * PATIENCE} {source} cou\t")[-1] == "cou"
