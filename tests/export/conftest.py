import itertools

import pytest

from support.mounts import option_arguments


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
