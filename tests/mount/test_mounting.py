"""The command that mounts: how it starts, fails and ends."""
import os
import signal
import subprocess
from pathlib import Path

import pytest

from mounted import PATIENCE, errno_of, eventually, one_line, shell
from support.mounts import Mount, is_mounted
from support.needs import need, need_program
from support.servers import Mock


def test_it_returns_once_the_mount_is_ready(table, mountpoint, run):
    done = run(table.path.name, mountpoint, cwd=table.path.parent)
    assert (done.stdout, done.stderr) == (b"", b"")
    assert (mountpoint / "data.csv").read_bytes() == table.csv()
    assert f"{table.path} {mountpoint} fuse.parquetfs ro," in Path("/proc/mounts").read_text()
    subprocess.run(["fusermount3", "-u", mountpoint], check=True, timeout=PATIENCE)


def test_it_mounts_with_its_standard_streams_closed(table, mountpoint, program):
    done = shell('"$P" "$S" "$M" <&- >&- 2>&-', P=program, S=table.path, M=mountpoint)
    assert done.returncode == 0
    assert (mountpoint / "count.txt").read_bytes() == b"24000\n"


def test_a_source_with_commas_and_spaces(table, tmp_path, mount):
    path = tmp_path / "a,allow_other b\\c.parquet"
    path.write_bytes(table.path.read_bytes())
    root = mount(path)
    assert (root / "count.txt").read_bytes() == b"24000\n"
    [line] = [line for line in Path("/proc/mounts").read_text().splitlines() if str(root) in line]
    assert "allow_other" not in line.split()[3]


BAD_SOURCES = {
    "missing": (None, "No such file"),
    "empty": (lambda good: b"", "empty"),
    "truncated": (lambda good: good[:len(good) // 2], "truncated"),
    "csv": (lambda good: b"id,name\n1,one\n2,two\n", "not a Parquet file"),
}


@pytest.mark.parametrize("kind", BAD_SOURCES)
def test_a_bad_source_fails_with_one_line_and_leaves_nothing(kind, table, tmp_path, run):
    make, words = BAD_SOURCES[kind]
    source = tmp_path / "bad.parquet"
    if make:
        source.write_bytes(make(table.path.read_bytes()))
    for args in [(source, tmp_path / "new/mnt"), ("ls", source), ("cat", source, "data.csv")]:
        line = one_line(run(*args, status=1))
        assert str(source) in line and words in line.replace(str(source), "")
    assert not (tmp_path / "new").exists()


def test_a_mountpoint_that_is_a_file(table, run):
    assert "not a directory" in one_line(run(table.path, table.path, status=1))


def test_a_mountpoint_that_would_hide_the_source(table, run):
    assert "hides it" in one_line(run(table.path, table.path.parent, status=1))


def test_mounting_twice(table, mount, run):
    root = mount(table.path)
    assert f"fusermount3 -u {root}" in one_line(run(table.path, root, status=1))


def test_a_full_cache_disk_does_not_fail_data_parquet(table, tmp_path, program, cat):
    need(shell("unshare -m true").returncode == 0, "needs a private mount namespace")
    done = shell("""mkdir full && unshare -m sh -c 'mount -t tmpfs -o size=4k none full &&
                    exec "$P" cat -o cache_dir=full "$S" data.parquet >out.parquet'""",
                 tmp_path, P=program, S=table.path)
    assert done.returncode == 0, done.stderr
    assert cat(tmp_path / "out.parquet", "data.csv") == cat(table.path, "data.csv")


def test_a_missing_device(table, tmp_path, program):
    need(shell("unshare -m true").returncode == 0, "needs a private mount namespace")
    done = shell("""unshare -m sh -c 'mount -t tmpfs none /dev && exec "$P" "$S" mnt'""",
                 tmp_path, P=program, S=table.path)
    line = one_line(done)
    assert done.returncode == 1 and "/dev/fuse" in line and "parquetfs ls and cat" in line
    assert not (tmp_path / "mnt").exists()


def test_a_dead_mount_is_explained_and_the_cache_is_still_good(table, mountpoint, program, run):
    mount = Mount(program, table.path, mountpoint, [])
    mount.wait_until_ready()
    assert (mountpoint / "data.csv").read_bytes() == table.csv()
    mount.process.kill()
    mount.process.wait()

    remedy = one_line(run(table.path, mountpoint, status=1)).split("clear it with: ")[1]
    assert shell(remedy).returncode == 0
    run(table.path, mountpoint)
    assert shell("tail -n 2 data.csv", mountpoint).stdout == b"".join(table.lines[-2:])


def test_auto_unmount_leaves_no_dead_mount(table, mountpoint, program):
    need(os.getuid() == 0, "needs root: fusermount3 3.14 cannot look into another user's mount")
    mount = Mount(program, table.path, mountpoint, ["auto_unmount"])
    mount.wait_until_ready()
    assert (mountpoint / "count.txt").read_bytes() == b"24000\n"
    folder = f"/proc/{mount.process.pid}/fd"
    held = [os.path.basename(os.path.realpath(f"{folder}/{fd}"))
            for fd in sorted(os.listdir(folder), key=int)]
    mount.process.kill()
    mount.process.wait()
    eventually(lambda: not is_mounted(mountpoint), "it is unmounted")
    # In the other order the mount stays, but only now and then.
    assert [name for name in held if name.startswith(("socket:", "fuse"))][-1] == "fuse"


def test_the_usual_options_of_fuse(table, mountpoint, run):
    run("-s", "-o", "uid=1234,gid=5678,default_permissions", table.path, mountpoint)
    status = (mountpoint / "head.csv").stat()
    assert (status.st_uid, status.st_gid) == (1234, 5678)
    assert (mountpoint / "head.csv").read_bytes() == table.csv(0, 20)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_unmounts_though_a_file_is_open(number, table, start):
    mount = start(table.path, "sizes=stream")
    with open(mount.path / "data.csv", "rb", buffering=0) as file:
        assert file.read(3) == b"id,"
        mount.process.send_signal(number)
        assert mount.process.wait(PATIENCE) == 0
        assert not is_mounted(mount.path)
        assert errno_of(file.read, 3) == "ENOTCONN"
        errno_of(file.close)
    assert mount.said() == ""


def test_after_a_lazy_unmount_an_open_file_is_finished(table, start):
    mount = start(table.path)
    with open(mount.path / "data.csv", "rb") as file:
        subprocess.run(["fusermount3", "-uz", mount.path], check=True, timeout=PATIENCE)
        assert file.read() == table.csv()
    eventually(lambda: mount.process.poll() == 0, "the program ends")


def test_an_unmount_that_overtakes_a_request_is_a_clean_end(table, program, mountpoint):
    """The race is too rare to wait for, so strace gives the kernel's answer to the second read."""
    strace = [need_program("strace"), "-E", "ASAN_OPTIONS=detect_leaks=0", "-P", "/dev/fuse",
              "-e", "trace=read", "-e", "inject=read:error=ECONNABORTED:when=2"]
    mount = Mount(program, table.path, mountpoint, [], wrapper=strace)
    try:
        mount.wait_until_ready()
        shell('ls "$M"', M=mountpoint)
        assert mount.process.wait(PATIENCE) == 0
        assert "(INJECTED)" in mount.said() and "parquetfs: " not in mount.said()
    finally:
        mount.close()


def test_the_table_of_mounts_shows_no_secret(table, mount):
    with Mock(table.path.parent) as server:
        address = server.url.replace("//", "//me:secret@") + "/table.parquet?signature=secret"
        root = mount(address)
        assert f"{server.url}/table.parquet {root} " in Path("/proc/mounts").read_text()
