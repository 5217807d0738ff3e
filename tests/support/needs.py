"""Skip, visibly, a test that needs what this machine lacks. With CI=true a skip is a failure."""
import importlib
import os
import shutil

import pytest


def need(condition, why):
    """Skip the test, or the module being imported, unless `condition` holds."""
    if not condition:
        pytest.skip(why, allow_module_level=True)


def need_fuse():
    need(os.access("/dev/fuse", os.R_OK | os.W_OK) and shutil.which("fusermount3"),
         "needs /dev/fuse and fusermount3")


def need_module(name):
    """The module `name`, imported."""
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        need(False, f"needs the Python module {name}: see docs/testing.md")


def need_program(name):
    """The path of the program `name`."""
    path = shutil.which(name)
    need(path, f"needs the program {name}: see docs/testing.md")
    return path
