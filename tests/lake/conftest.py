"""What the tests of Delta Lake and Iceberg tables may ask for, and are held to."""
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.needs import need
from support.servers import reserve_port


@pytest.fixture(scope="module", autouse=True)
def no_real_store():
    """A log may name any bucket. Unless a test serves one, asking for it finds a closed port."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{reserve_port()}")
        yield


@pytest.fixture(scope="session")
def pyiceberg():
    """Runs pyiceberg's own Python with these arguments, and gives what it prints. It can import
    from tests/, tests/lake and scripts/lib, and has pyarrow and SQLAlchemy."""
    python = Path(sys.prefix, "iceberg/bin/python")
    need(python.is_file(), "needs pyiceberg: see docs/testing.md")
    here = Path(__file__).parent
    folders = os.pathsep.join(map(str, [here, here.parent, here.parents[1] / "scripts/lib"]))

    def pyiceberg(*args):
        return subprocess.run([python, *map(str, args)], env={**os.environ, "PYTHONPATH": folders},
                              stdout=subprocess.PIPE, check=True).stdout

    return pyiceberg
