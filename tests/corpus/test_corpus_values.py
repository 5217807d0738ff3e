"""Other writers' files give the values that other readers find. scripts/corpus does the same."""
import pytest

from support.needs import need_module

need_module("pyarrow")
need_module("duckdb")
check = need_module("corpus.check")
oracle = need_module("corpus.oracle")


def test_every_file_agrees_with_a_peer_or_is_rightly_refused(program, corpus):
    paths = oracle.parquet_files(corpus)
    assert paths
    faults = [f"{path}: {fault or outcome}"
              for path, outcome, fault in check.judge_all(program, paths)
              if fault or outcome.startswith("unchecked")]
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("spoil, words", [
    (lambda table: table.columns[0].reverse(), "data.csv differs at line 2"),
    (lambda table: table.columns[0].pop(), "differs"),
    (lambda table: [column.append(None) for column in table.columns], "data.csv differs at line 8"),
], ids=["changed", "extra row", "lost row"])
def test_the_runner_notices_a_difference(program, data, spoil, words):
    expectation = oracle.expect(data / "tiny.parquet")
    assert check.fault(program, data / "tiny.parquet", expectation) is None
    spoil(expectation.table)
    assert words in check.fault(program, data / "tiny.parquet", expectation)


def test_the_runner_holds_a_refusal_to_its_words(program, data, tmp_path):
    refusal = oracle.Expectation("this test", refusal="encrypt")
    assert "should be refused" in check.fault(program, data / "tiny.parquet", refusal)
    (tmp_path / "encrypted.parquet").write_text("id,name\n1,not Parquet at all\n")
    assert "without saying" in check.fault(program, tmp_path / "encrypted.parquet", refusal)
