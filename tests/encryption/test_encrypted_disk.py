"""Nothing decrypted reaches the disk, or other users, unasked."""
import contextlib
import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from encrypted import SECRET, people, pq, rows_of, write_direct, write_wrapped
from support.mounts import mounting
from support.needs import need, need_fuse
from support.servers import Mock

TABLE = people(20_000)


def cached_files():
    return [path for path in Path(os.environ["XDG_CACHE_HOME"]).rglob("*") if path.is_file()]


def scratch_bytes(process):
    contents = []
    for link in Path(f"/proc/{process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):  # A scan that has ended closes its files.
            if os.readlink(link).endswith("(deleted)"):
                contents.append(link.read_bytes())
    return contents


@pytest.mark.parametrize("name", ["sort/ssn/data.jsonl", "group/ssn/data.jsonl", "data.parquet"])
def test_scratch_files_are_encrypted(program, tmp_path_factory, keys, tmp_path, name):
    """The plain file shows that the secret would be found."""
    need_fuse()
    need(os.getuid() == 0, "needs root, to see the files of a process that holds keys")
    pq.write_table(TABLE, tmp_path / "plain.parquet")
    write_direct(TABLE, tmp_path / "encrypted.parquet")
    with mounting(program, tmp_path_factory) as start:
        plain = start(tmp_path / "plain.parquet", "codec=none")
        encrypted = start(tmp_path / "encrypted.parquet", "codec=none", keys.file())
        assert (encrypted.path / name).read_bytes() == (plain.path / name).read_bytes()
        assert any(SECRET in content for content in scratch_bytes(plain.process))
        contents = scratch_bytes(encrypted.process)
        assert contents and not any(SECRET in content for content in contents)


def test_a_process_with_keys_dumps_no_core(program, keys, tmp_path):
    need(resource.getrlimit(resource.RLIMIT_CORE)[1] != 0, "needs core dumps to be allowed")
    path = write_direct(TABLE, tmp_path / "t.parquet")

    def allow_dumps():
        resource.setrlimit(resource.RLIMIT_CORE, (resource.getrlimit(resource.RLIMIT_CORE)[1],) * 2)

    with subprocess.Popen([program, "cat", "-o", keys.file(), path], stdout=subprocess.PIPE,
                          cwd=tmp_path, preexec_fn=allow_dumps) as process:
        process.stdout.read(1)
        process.send_signal(signal.SIGQUIT)
        _, ending = os.waitpid(process.pid, 0)
    assert os.WTERMSIG(ending) == signal.SIGQUIT and not os.WCOREDUMP(ending)


def test_the_cache_holds_only_what_the_server_sent(run, keys, tmp_path):
    path = write_direct(TABLE, tmp_path / "t.parquet", layout={"compression": "none"})
    value = TABLE["ssn"][0].as_py()
    views = ["data.jsonl", f"where/ssn={value.upper()}/count.txt"]
    run("cat", "-o", keys.file(), path, *views)
    assert cached_files() == []

    with Mock(tmp_path) as server:
        run("cat", "-o", keys.file(), f"{server.url}/t.parquet", *views)
        assert sum(file.stat().st_size for file in cached_files()) > path.stat().st_size * 0.9
        assert not any(SECRET in file.read_bytes().lower() for file in cached_files())
        server.reset()
        done = run("cat", "-o", keys.file(), f"{server.url}/t.parquet", "data.jsonl")
        assert rows_of(done.stdout) == TABLE.to_pylist() and server.requests == 1
        assert b"key is missing" in run("cat", f"{server.url}/t.parquet", status=1).stderr


@pytest.mark.parametrize("name", ["out.parquet", "out.csv"])
def test_export_decrypts_only_if_told_to(run, keys, tmp_path, name):
    source, out = tmp_path / "source", tmp_path / name
    source.mkdir()
    pq.write_table(TABLE, source / "0.parquet")
    write_direct(TABLE, source / "1.parquet")
    for path in (source, source / "1.parquet"):
        done = run("export", "-o", keys.file(), "-o", "skip_bad_files", path, out, status=1)
        assert b"add -o decrypt" in done.stderr and not out.exists()
    run("export", "-o", keys.file(), source / "0.parquet", tmp_path / f"plain.{name}")
    run("export", "-o", keys.file(), "-o", "decrypt", source / "1.parquet", out)
    assert out.read_bytes() == (tmp_path / f"plain.{name}").read_bytes()


def test_with_no_keys_the_plain_columns_are_exported(export, tmp_path):
    path = write_wrapped(people(10), tmp_path / "t.parquet", plaintext_footer=True)
    assert pq.read_table(export(path, "select/id"))["id"].to_pylist() == list(range(10))


def test_allow_other_decrypts_only_if_told_to(run, mount, keys, tmp_path):
    need(os.getuid() == 0, "needs root, for allow_other")
    write_direct(people(10), tmp_path / "t.parquet")
    with Mock(tmp_path) as server:
        done = run("-o", "allow_other", "-o", keys.file(), f"{server.url}/t.parquet",
                   tmp_path / "mnt", status=1)
        assert b"add -o decrypt" in done.stderr
        with pytest.raises(PermissionError):
            (mount(server.url, "allow_other", keys.file()) / "t.parquet/data.csv").read_bytes()
        root = mount(server.url, "allow_other", "decrypt", keys.file())
        assert (root / "t.parquet/count.txt").read_text() == "10\n"
