"""Small questions put to a tree, through a mount or through `parquetfs ls` and `cat`."""
import json

from support.mounts import option_arguments


def listing(run, source, path="", *options):
    """The names in a directory of the tree, as a set."""
    done = run("ls", *option_arguments(options), source, path or ".")
    return set(done.stdout.decode().splitlines())


def refusal(run, source, path, *options):
    """What `parquetfs cat` says when it fails, as it must."""
    return run("cat", *option_arguments(options), source, path, status=1).stderr.decode()


def status(mounted):
    return json.loads((mounted / ".parquetfs/status.json").read_bytes())


def status_after(run, source, path, *options):
    """The bytes of a file, and status.json just after they were read."""
    out = run("cat", *option_arguments(options), source, path, ".parquetfs/status.json").stdout
    start = out.rindex(b'{\n  "version"')
    return out[:start], json.loads(out[start:])
