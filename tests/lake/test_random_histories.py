"""deltalake and pyiceberg write random histories, and every version must have a model's rows.
PARQUETFS_SEEDS=0:100 runs more of them."""
import os
import pickle
import random
import re

import pytest

from support.needs import need_module
from textmodel import formats

compare_rows = need_module("lakehouse.check").compare_rows
history_questions = need_module("history_questions")
readers = need_module("textmodel.readers")

SEEDS = range(*map(int, os.environ.get("PARQUETFS_SEEDS", "0:2").split(":")))
STEPS, FILTERS = 14, 5


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("histories")


@pytest.fixture(scope="module")
def iceberg_histories(root, pyiceberg):
    return dict(zip(SEEDS, pickle.loads(
        pyiceberg("-m", "history_of_iceberg", root, STEPS, *SEEDS))))


def questions_about(versions, current, chance, scratch):
    """Pairs of a version's directory and the questions for it."""
    places = [(f"versions/{name}", table, FILTERS if name == names[0] else 0)
              for names, table in versions for name in names]
    return [(place, list(history_questions.Questions(table, chance, scratch).draw(filters)))
            for place, table, filters in [*places, (".", current, 4 * FILTERS)]]


def check(run, source, asked, *options):
    """One process answers them all. Each answer starts with its count, which is like no row."""
    views = [(f"{place}/{question.view}", question) for place, questions in asked
             for question in questions]
    text = run("cat", "-onocache", *options, source,
               *(f"{view}/{name}" for view, _ in views for name in ("count.txt", "data.jsonl")),
               status=None)
    assert text.returncode == 0, f"{source}: {text.stderr.decode()}"
    answers = re.findall(rb"(\d+)\n((?:{.*\n)*)", text.stdout)
    assert len(answers) == len(views)
    for (view, question), (count, rows) in zip(views, answers):
        lines, what = rows.splitlines(), " ".join([*options, f"{source} '{view}'"])
        if question.view == ".":
            whole = lines
        wanted = whole[question.part] if question.lines is None else question.lines
        compare_rows(what, lines, wanted)
        assert lines == wanted or not question.is_ordered, what
        assert int(count) == len(lines), what


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", ["delta", "iceberg"])
@pytest.mark.bulk
def test_every_version_has_the_rows_of_the_model(request, run, export, minio, root, tmp_path, kind,
                                                 seed):
    folder, chance = root / f"{kind}{seed}", random.Random(seed)
    versions, current = (
        need_module("history_of_delta").write(folder, chance, STEPS) if kind == "delta"
        else request.getfixturevalue("iceberg_histories")[seed])
    asked = questions_about(versions, current, chance, tmp_path / "model.parquet")
    check(run, folder, asked)
    check(run, folder, asked, "-onoprune")
    # parquet-rs does flag a page of lists as all null if it has as many nulls as rows.
    verified = run("verify", folder, status=None)
    for line in verified.stdout.splitlines() or [verified.stderr]:
        assert b": OK (" in line or b"says that it holds only nulls" in line
    compare_rows("the export", formats.jsonl(readers.by_pyarrow(export(folder))).splitlines(),
                 asked[-1][1][0].lines)
    minio.put_folder(f"lake/{folder.name}", folder)
    check(run, f"s3://lake/{folder.name}", asked)
    check(run, f"s3://lake/{folder.name}", asked[-1:], "-onoprune")
