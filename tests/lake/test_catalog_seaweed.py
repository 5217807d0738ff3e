"""A real REST catalog, SeaweedFS, with files in MinIO, and pyiceberg as writer and oracle."""
import json
import os
from pathlib import Path

from support.seaweed import Seaweed


def test_tables_read_as_pyiceberg_reads_them(pyiceberg, run, mount, minio, tmp_path):
    minio.send("PUT", "/lake")
    with Seaweed(tmp_path) as weed:
        weed.make_table_bucket("lake")
        writer = Path(__file__).with_name("catalog_writer.py")
        expected = json.loads(
            pyiceberg(writer, weed.url, "lake", minio.url, minio.KEY, minio.SECRET))
        assert [row["id"] for row in expected["sales/orders"]] == [1, 3, 4, 5]
        source, option = f"iceberg+{weed.url}", "catalog_prefix=lake"
        root = mount(source, option)

        # It answers a name that breaks its rules with a 500, which must not be retried.
        assert not (root / ".git").exists() and not (root / "sales/No.such").exists()
        assert json.loads((root / ".parquetfs/status.json").read_text())["retries"] == 0
        assert sorted(os.listdir(root / "sales")) == ["empty", "eu", "orders"]
        assert os.listdir(root / "sales/eu") == ["returns"]
        for name, rows in expected.items():
            lines = (root / name / "sort/id/data.jsonl").read_text().splitlines()
            assert list(map(json.loads, lines)) == rows
        assert len((root / "sales/orders/history.jsonl").read_text().splitlines()) == 3
        assert (root / "sales/orders/versions/-1/count.txt").read_text() == "5\n"
        word = f"{source}/sales/orders/where/city=city 1/count.txt"
        assert run("cat", "-o", option, word).stdout == b"3\n"
        assert b"OK (3 files, 5 rows" in run("verify", "-o", option, source).stdout
        assert b"-o catalog_prefix" in run("ls", source, status=1).stderr
