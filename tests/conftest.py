"""What every test may ask for, and what every test is held to. docs/testing.md describes both."""
import collections
import itertools
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.mounts import is_mounted, mounting, option_arguments
from support.needs import need, need_fuse
from support.servers import Minio, Mock

ROOT = Path(__file__).resolve().parent.parent
TIMEOUT_SECONDS = 120
CLOUD_VARIABLES = ("AWS_", "HF_", "HUGGING", "GOOGLE_", "GCE_", "CLOUDSDK_", "STORAGE_EMULATOR_",
                   "AZURE_", "IDENTITY_", "MSI_", "IMDS_", "PYICEBERG_", "ICEBERG_")
SANITIZERS = ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS")


def pytest_configure():
    # No test may reach a real account, or send a loopback request through a proxy.
    for name in list(os.environ):
        if name.startswith(CLOUD_VARIABLES) or name.lower().endswith("_proxy"):
            del os.environ[name]
    # Nor may it, or a peer, ask a real metadata address, even on a cloud's own machine.
    os.environ.update(PARQUETFS_IGNORE_DMI="1", AWS_EC2_METADATA_DISABLED="true",
                      NO_GCE_CHECK="true")
    # If a test forgets to override an endpoint, its requests end at a closed port.
    os.environ.update(https_proxy="http://127.0.0.1:1", no_proxy="127.0.0.1,localhost")
    # The peers' programs lie beside their Python. They come last, so that the system's own
    # programs are the ones tested on a mount. Debian keeps nginx in sbin.
    folders = [os.environ["PATH"], str(Path(sys.executable).parent), "/usr/sbin", "/sbin"]
    os.environ["PATH"] = os.pathsep.join(folders)


def refuse_skip_in_ci(report):
    if report.skipped and os.environ.get("CI") == "true" and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"CI runs every test, but this one was skipped: {report.longrepr[2]}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    refuse_skip_in_ci((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    refuse_skip_in_ci((yield).get_result())


def pytest_terminal_summary(terminalreporter):
    """One line for each thing that is lacking, where -rs would give one for each test."""
    skipped = terminalreporter.stats.get("skipped", [])
    for reason, count in collections.Counter(report.longrepr[2] for report in skipped).items():
        terminalreporter.write_line(f"{reason} ({count} tests or files)", yellow=True)


@pytest.fixture(scope="session", autouse=True)
def sanitizer_reports(tmp_path_factory):
    """A function that fails if a sanitizer has spoken. Reports go to files: a daemon has no stderr,
    and a test that expects a failure would not notice the exit status."""
    folder = tmp_path_factory.mktemp("sanitizers")
    for name in SANITIZERS:
        os.environ[name] = f"{os.environ.get(name, '')}:log_path={folder}/report"

    def check():
        reports = []
        for path in folder.iterdir():
            reports.append(path.read_text(errors="replace"))
            path.unlink()
        if reports:
            pytest.fail("\n".join(reports), pytrace=False)

    yield check
    check()


def private_home(patch, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    patch.setenv("HOME", str(home))
    patch.setenv("XDG_CACHE_HOME", str(home / ".cache"))


@pytest.fixture(scope="session", autouse=True)
def isolated_session(tmp_path_factory):
    """Keeps fixtures that outlive a test away from the user's cache and credentials too."""
    with pytest.MonkeyPatch.context() as patch:
        private_home(patch, tmp_path_factory)
        yield


@pytest.fixture(autouse=True)
def isolated_test(monkeypatch, tmp_path_factory, sanitizer_reports):
    private_home(monkeypatch, tmp_path_factory)
    yield
    sanitizer_reports()


@pytest.fixture(scope="session")
def program():
    path = Path(os.environ.get("PARQUETFS", ROOT / "build/parquetfs")).resolve()
    assert path.is_file(), f"{path} is not built: run scripts/test"
    return path


@pytest.fixture(scope="session")
def data():
    return ROOT / "tests/data"


@pytest.fixture(scope="session")
def corpus():
    path = Path(os.environ.get("PARQUETFS_CORPUS", ROOT.parent / "shared/corpus")).resolve()
    need(path.is_dir(), f"needs a corpus at {path}, or at $PARQUETFS_CORPUS")
    return path


@pytest.fixture(scope="session")
def run(program):
    def run(*args, status=0, env=None, **popen):
        """Runs the program. `env` adds to the environment; `status=None` accepts any exit."""
        done = subprocess.run(
            [program, *(arg if isinstance(arg, bytes) else str(arg) for arg in args)],
            env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
            capture_output=True, timeout=TIMEOUT_SECONDS, **popen)
        assert done.returncode >= 0 and status in (None, done.returncode), (
            f"{args} ended with status {done.returncode}: {done.stderr.decode(errors='replace')}")
        return done

    return run


@pytest.fixture(scope="session")
def cat(run):
    def cat(source, path, *options):
        return run("cat", *option_arguments(options), source, path).stdout

    return cat


@pytest.fixture
def export(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    numbers = itertools.count()

    def export(source, view=".", *options):
        """Exports a view, checks that `verify` finds nothing to say, and gives the new file."""
        out = folder / f"{next(numbers)}.parquet"
        done = run("export", *option_arguments(options), source, view, out)
        assert (done.stdout, done.stderr) == (b"", b"")
        run("verify", out)
        return out

    return export


@pytest.fixture
def daemon(run, tmp_path):
    """Mounts in the background from `tmp_path`."""
    need_fuse()
    root = tmp_path / "mnt"

    def daemon(source, *options):
        run(*option_arguments(options), source, root, cwd=tmp_path)
        return root

    yield daemon
    if is_mounted(root):
        subprocess.run(["fusermount3", "-uz", root], check=True, timeout=60)


@pytest.fixture
def mount(program, tmp_path_factory):
    need_fuse()
    with mounting(program, tmp_path_factory) as start:
        yield lambda source, *options: start(source, *options).path


@pytest.fixture(scope="module")
def minio(tmp_path_factory):
    with Minio(tmp_path_factory.mktemp("minio")) as server, pytest.MonkeyPatch.context() as patch:
        for name, value in server.environment.items():
            patch.setenv(name, value)
        yield server


@pytest.fixture(params=["local", "web", "s3"])
def publish(request, tmp_path):
    """Call it once tmp_path is filled. It gives a SOURCE for that, in each kind of store."""
    if request.param == "local":
        yield lambda: str(tmp_path)
    elif request.param == "web":
        with Mock(tmp_path) as server:
            yield lambda: server.url
    else:
        def upload():
            minio.put_folder(f"lake/{tmp_path.name}", tmp_path)
            return f"s3://lake/{tmp_path.name}"

        minio = request.getfixturevalue("minio")
        yield upload
