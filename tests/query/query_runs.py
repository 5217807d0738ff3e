"""Running many queries in one process, and counting the bytes that one reads."""
import json

from support.mounts import option_arguments


def cells_of(run, source, views, column="_row", options=()):
    """For each view, the lines of one of its columns."""
    paths = [f"{view}/select/{column}/data.tsv" for view in views]
    text = run("cat", *option_arguments(["nocache", *options]), source, *paths).stdout.decode()
    found = []
    for line in text.split("\n")[:-1]:
        if line == column:
            found.append([])
        else:
            found[-1].append(line)
    assert len(found) == len(paths)
    return found


def rows_of(run, source, views, column="_row", options=()):
    return [list(map(int, cells)) for cells in cells_of(run, source, views, column, options)]


def check_rows(run, source, expected, column="_row", also_unpruned=True):
    """`expected` has the rows of each view, which pruning must not change."""
    for options in [(), ("noprune",)] if also_unpruned else [()]:
        found = rows_of(run, source, expected, column, options)
        wrong = [(view, rows[:9], expected[view][:9]) for view, rows in zip(expected, found)
                 if rows != expected[view]]
        assert not wrong, f"{source.name} {options}: (view, found, expected) {wrong[:5]}"


def read_in_all(run, source, path, *options):
    """A file's text, and the bytes that were read from the source."""
    out = run("cat", *option_arguments(options), source, path, ".parquetfs/status.json").stdout
    start = out.rindex(b"{")
    return out[:start], json.loads(out[start:])["bytes_read"]


def read_counting(run, source, path, *options):
    """The same, less the bytes of the footer."""
    text, total = read_in_all(run, source, path, *options)
    return text, total - read_in_all(run, source, "count.txt", *options)[1]
