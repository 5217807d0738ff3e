"""A time or a step back gives what was current then or a refusal, whatever pyiceberg expired."""
import datetime
import json

import pytest

# The moves are those of moves_of_iceberg.py. With them, the steps back that must be served.
GAMES = {
    "A B C D xB": 1, "A B =A xB": 0, "A B C =A xC": 0, "A B =A C xA": 0, "A bB C =B xC": 0,
    "A B bC D =C xD": 0, "A bB C =B bD =D xB": 0, "A bB =B bC =C xB": 0, "A +BC xB": 0,
    "A B =A C": 3, "A bB C =B D": 3, "A B xA C =B D": 3, "A B C xA =B D": 1,
    "A B C xA tC =B": 2}


@pytest.fixture(scope="module")
def played(tmp_path_factory, pyiceberg):
    return json.loads(pyiceberg("-m", "moves_of_iceberg", tmp_path_factory.mktemp("moves"),
                                *(f"{version}:{moves}" for version in "12" for moves in GAMES)))


@pytest.mark.parametrize("moves", GAMES)
@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.bulk
def test_no_neighbour_stands_in_for_an_expired_snapshot(run, played, version, moves):
    source, past = played[f"{version}:{moves}"]
    for steps, (time_ms, letters) in enumerate(reversed(past)):
        time = datetime.datetime(1970, 1, 1) + datetime.timedelta(milliseconds=time_ms + 1)
        for name in time.isoformat(), f"-{steps}" if steps else "newest":
            done = run("cat", source, f"versions/{name}/sort/letter/data.csv", status=None)
            if done.returncode and steps > GAMES[moves]:
                assert b"history.txt" in done.stderr or b"as old as" in done.stderr
            else:
                assert done.stdout.decode().split() == ["letter", *letters], done.stderr
