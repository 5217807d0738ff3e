import pytest

from support.mounts import option_arguments
from support.needs import need_module


@pytest.fixture
def keys(tmp_path_factory):
    return need_module("encrypted").Keys(tmp_path_factory.mktemp("keys"))


@pytest.fixture
def refusal(run):
    def refusal(source, path, *options):
        """The error of a read that must fail before any row."""
        done = run("cat", *option_arguments(options), source, path, status=1)
        assert done.stdout == b""
        return done.stderr.decode()

    return refusal
