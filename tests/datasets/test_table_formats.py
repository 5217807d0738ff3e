"""Folders whose log, and not their listing, says which files count."""
import pytest

from lakes import column, unprivileged, write
from support.browsing import listing, refusal
from support.servers import Mock, Reply

COMMIT = "_delta_log/00000000000000000000.json"


def put(folder, names, text="{}"):
    """A name that ends in a slash is an empty directory."""
    for name in names.split():
        (folder / name.rpartition("/")[0]).mkdir(parents=True, exist_ok=True)
        if not name.endswith("/"):
            (folder / name).write_text(text)


@pytest.mark.parametrize("log, name", [
    (COMMIT, "Delta Lake"),
    ("_delta_log/00000000000000000010.checkpoint.parquet", "Delta Lake"),
    (".hoodie/hoodie.properties", "Hudi"),
    ("_spark_metadata/0", "Spark stream"),
    ("_spark_metadata/9.compact", "Spark stream"),
    ("metadata/00001-9c1f.metadata.json", "Iceberg"),
    ("metadata/v2.gz.metadata.json", "Iceberg"),
    ("metadata/v2.metadata.json.gz", "Iceberg"),
    ("metadata/final.metadata.json metadata/snap-1-1-9c1f.avro", "Iceberg")])
@pytest.mark.bulk
def test_a_union_that_meets_a_table_is_refused(run, cat, publish, tmp_path, log, name):
    write(tmp_path, "lake/table/data/k=1/f.parquet", x=[1])
    put(tmp_path / "lake/table", log)
    root = publish()
    for source, below in [("", "."), ("", "lake/table/data/k=1"), ("lake/table/data/k=1", ".")]:
        assert listing(run, f"{root}/{source}", f"{below}/_all") == {"error.txt"}
        assert name in refusal(run, f"{root}/{source}", f"{below}/_all/data.csv")
    refusal(run, root, "lake/table/_all/data.csv")  # It is Hudi's, or its log is no sound one.
    assert cat(root, "lake/table/data/k=1/f.parquet/data.csv") == b"x\n1\n"


@pytest.mark.parametrize("stray, text", [
    ("metadata/x.metadata.json", ""), ("metadata/v1.metadata.json", ""),
    ("metadata/report.pdf.metadata.json", '{"author": "me"}'), ("metadata/notes.json", "{}"),
    ("_delta_log/ .hoodie/ _spark_metadata/", ""),
    ("_delta_log/notes.txt .hoodie/config.json _spark_metadata/.keep", "")])
def test_a_name_is_no_evidence(cat, publish, tmp_path, stray, text):
    write(tmp_path, "a/b/c/f.parquet", x=[1])
    put(tmp_path, stray, text)
    put(tmp_path / "a/b/c/beneath", stray, text)
    root = publish()
    if "v1" in stray and root.startswith("http"):  # This index gives no sizes.
        assert b"Iceberg" in cat(root, "a/b/c/_all/error.txt")
    else:
        assert column(cat, f"{root}/a/b/c", "x") == column(cat, root, "x", "a/b/c/_all") == [1]


@pytest.mark.parametrize("log", ["_spark_metadata/", "_delta_log/"])
@pytest.mark.parametrize("source", [".", "k=1", "k=1/j=1"])
def test_files_that_await_the_first_commit_are_refused(run, tmp_path, log, source):
    write(tmp_path, "k=1/j=1/f.parquet", x=[1])
    put(tmp_path, log)
    assert "never committed" in refusal(run, tmp_path / source, "_all/count.txt")


def test_a_table_whose_files_lie_elsewhere_is_not_passed_over(run, tmp_path):
    write(tmp_path, "f.parquet", x=[1])
    put(tmp_path / "clone", COMMIT)
    assert "Delta Lake" in refusal(run, tmp_path, "_all/count.txt")


def test_a_table_is_found_however_far_above(run, publish, tmp_path):
    deep = "/".join(f"k{level}=1" for level in range(15))
    write(tmp_path, f"{deep}/f.parquet", x=[1])
    put(tmp_path, COMMIT)
    assert "15 levels above" in refusal(run, f"{publish()}/{deep}", "_all/count.txt")


def test_a_closed_log_above_counts(program, tmp_path):
    write(tmp_path, "data/f.parquet", x=[1])
    put(tmp_path, COMMIT)
    (tmp_path / "_delta_log").chmod(0)
    try:
        done = unprivileged(program, "cat", tmp_path / "data", "_all/count.txt")
    finally:
        (tmp_path / "_delta_log").chmod(0o700)
    assert done.returncode == 1 and b"Delta Lake" in done.stderr


def test_hudi_is_found_where_the_index_hides_dot_names(run, tmp_path):
    name = "425388c7-0_1-4-0_20231030232758468.parquet"
    write(tmp_path, name, x=[1])
    put(tmp_path, ".hoodie/hoodie.properties")
    page = Reply(200, {"Content-Type": "text/html"}, f'<a href="{name}">it</a>'.encode())
    with Mock(tmp_path) as server:
        server.intercept = lambda _, request: page if request.path == "/" else None
        assert "Hudi" in refusal(run, server.url, "_all/count.txt")


def test_the_search_costs_a_request_for_each_format_and_level(cat, tmp_path):
    write(tmp_path, "a/b/k=1/f.parquet", x=[1])
    put(tmp_path, "metadata/x.metadata.json _delta_log/")
    asked = []
    with Mock(tmp_path) as server:
        server.intercept = lambda _, request: asked.append(request.path)
        assert cat(f"{server.url}/a/b/", "_all/count.txt") == b"1\n"
    assert len([path for path in asked if not path.startswith("/a/b/")]) == 2 * 4


@pytest.mark.parametrize("below", [".", "link", "link/k=1"])
def test_a_link_into_a_table_format_is_refused(run, tmp_path, below):
    write(tmp_path, "table/data/k=1/f.parquet", x=[1])
    put(tmp_path, f"table/{COMMIT} lake/")
    (tmp_path / "lake/link").symlink_to("../table/data")
    assert "Delta Lake" in refusal(run, tmp_path / "lake", f"{below}/_all/count.txt")


def test_a_neighbour_or_a_plain_metadata_folder_is_no_reason_to_refuse(cat, tmp_path):
    write(tmp_path, "plain/metadata/f.parquet", x=[1])
    put(tmp_path, f"delta/{COMMIT} plain/metadata/notes.json")
    assert column(cat, tmp_path, "x", "plain/_all") == [1]


def test_a_partition_of_a_real_delta_table_is_refused(run, corpus):
    partition = corpus / "datasets/delta-special-partition/x=A%2FA"
    assert "Delta Lake" in refusal(run, partition, "_all/count.txt")
