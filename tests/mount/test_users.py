"""Ordinary users, and what allow_other lets them read."""
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from mounted import PATIENCE, shell, write_table
from support.needs import need, need_fuse, need_program
from support.servers import Mock
from support.small_tables import add, commit, write_ids

NOBODY = 65534
AS_NOBODY = f"setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups"
SECRET = b"secret"


@pytest.fixture
def public():
    """A directory that everybody can reach, unlike pytest's own."""
    need_fuse()
    need(os.getuid() == 0, "needs root, to act as another user")
    need_program("setpriv")
    before = os.umask(0o022)
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        os.chmod(name, 0o755)
        (Path(name) / "source").mkdir()
        yield Path(name)
        subprocess.run(["fusermount3", "-uzq", Path(name) / "mnt"], timeout=PATIENCE)
    os.umask(before)


def test_an_ordinary_user_mounts_and_root_cannot_look(public, program):
    """In a private namespace, with a /dev/fuse of the usual mode, which containers often lack."""
    need(shell("unshare -m true").returncode == 0, "needs a private mount namespace")
    table = write_table(public / "t.parquet")
    shutil.copy(program, public)
    for name in ["dev", "home"]:
        (public / name).mkdir()
    os.chown(public / "home", NOBODY, NOBODY)
    done = shell('unshare -m bash -ec "$SCRIPT"', public, HOME=public / "home", SCRIPT=f"""
        mount -t tmpfs none dev
        mknod -m 666 dev/fuse c 10 229
        mount --bind dev/fuse /dev/fuse
        unset XDG_CACHE_HOME
        {AS_NOBODY} ./parquetfs t.parquet home/mnt
        trap '{AS_NOBODY} fusermount3 -u home/mnt' EXIT
        {AS_NOBODY} tac home/mnt/data.csv | tac
        ls home/mnt || true""")
    assert (done.returncode, done.stdout) == (0, table.csv()), done.stderr
    assert done.stderr.endswith(b"'home/mnt': Permission denied\n")


@pytest.mark.parametrize("option", ["ro", "allow_root"])
def test_only_the_owner_sees_a_mount(option, public, run):
    run("-o", option, write_table(public / "t.parquet", rows=10).path, public / "mnt")
    done = shell(f"{AS_NOBODY} cat mnt/data.csv", public)
    assert done.stdout == b"" and b"Permission denied" in done.stderr


def test_with_allow_other_everybody_reads_a_public_file(public, run):
    table = write_table(public / "source/t.parquet", rows=10)
    run("-o", "allow_other", public / "source", public / "mnt")
    done = shell(f"{AS_NOBODY} cat mnt/t.parquet/data.csv mnt/_all/data.csv", public)
    assert done.stdout == table.csv() * 2, done.stderr


WAYS_TO_HIDE = {
    "mode": "chmod 640 source/d/t.parquet",
    "group shut out": f"chgrp {NOBODY} source/d/t.parquet && chmod 604 source/d/t.parquet",
    "directory": "chmod 750 source/d",
    "above the source": "chmod 700 source",
    "acl": f"setfacl -m u:{NOBODY}:- source/d/t.parquet",
    "acl of a directory": f"setfacl -m u:{NOBODY}:- source/d",
    "link": "mkdir -m 700 own && mv source/d/t.parquet own && ln -s $PWD/own/t.parquet source/d",
}


@pytest.mark.parametrize("way", WAYS_TO_HIDE)
def test_with_allow_other_nobody_reads_more_than_they_could(way, public, run):
    need_program("setfacl")
    (public / "source/d").mkdir()
    write_table(public / "source/d/t.parquet", rows=10, edition=SECRET.decode())
    assert SECRET in run("cat", public / "source", "_all/data.csv").stdout  # now it is cached
    run("-o", "allow_other,skip_bad_files,ttl=0", public / "source", public / "mnt")
    assert shell(WAYS_TO_HIDE[way], public).returncode == 0
    assert shell(f"{AS_NOBODY} cat source/d/t.parquet", public).returncode == 1

    script = """for view in d/t.parquet d/_all _all; do
                    cat mnt/$view/{data.csv,stats.txt,schema.json,files.txt,error.txt}
                done; cat mnt/.parquetfs/errors.log"""
    for reader in ["", AS_NOBODY]:  # What the owner reads first must not show through.
        done = shell(f'{reader} bash -c "$SCRIPT"', public, SCRIPT=script)
    assert SECRET not in done.stdout and b"cents" not in done.stdout
    assert b"every user may read" in done.stdout


@pytest.mark.parametrize("scheme", ["", "file://"])
@pytest.mark.parametrize("name", ["t.parquet", "source"])
def test_allow_other_refuses_a_private_source_at_once(name, scheme, public, run):
    write_table(public / "t.parquet", rows=10)
    (public / name).chmod(0o700)
    done = run("-o", "allow_other", f"{scheme}{public / name}", public / "mnt", status=1)
    assert b"every user may read" in done.stderr


@pytest.mark.parametrize("is_remote", [False, True])
def test_with_allow_other_a_log_cannot_lead_to_a_private_file(is_remote, public, run):
    write_ids(public / "own.parquet", [987654])
    (public / "own.parquet").chmod(0o600)
    commit(public / "source", add(f"file://{public}/own.parquet", 1))
    with Mock(public / "source") as server:
        source = server.url if is_remote else public / "source"
        assert b"987654" in run("cat", "-o", "external_paths", source).stdout
        run("-o", "allow_other,external_paths", source, public / "mnt")
        done = shell(f"{AS_NOBODY} cat mnt/data.csv mnt/.parquetfs/errors.log", public)
    assert b"987654" not in done.stdout and b"every user may read" in done.stdout


def test_allow_other_refuses_a_source_in_another_mount(public, run):
    """Its modes say 0555, yet only its owner can enter it."""
    run(public / "source", public / "mnt")
    done = run("-o", "allow_other", public / "mnt", public / "second", status=1)
    assert b"its own rules of access" in done.stderr
