"""Any view of any frame, once exported, is to its library what the same view of the source is."""
import itertools
import random

import pytest

from meant import assert_same_pandas, assert_same_polars, pd, pl, pq, save_all
from random_frames import View, pandas_columns, pandas_indexes, polars_columns, random_view, some
from support.needs import need_module

ROWS = 60
LAYOUTS = [[], ["page_size=64"], ["page_size=64", "row_group_size=256", "codec=snappy"]]


def write(rng, folder, frame, files):
    """Gives the paths of the files, among which the rows are shared unevenly."""
    cuts = [0, *sorted(rng.sample(range(10, ROWS - 9, 10), files - 1)), ROWS]
    rows = getattr(frame, "iloc", frame)
    save_all(folder, [rows[start:stop] for start, stop in itertools.pairwise(cuts)],
             row_group_size=rng.choice([7, 25, ROWS]))
    return sorted(folder.iterdir())


def exports(rng, export, paths, names):
    """The whole table and then random views of it, each with its export."""
    for view in View([], list(range(ROWS)), None), *(random_view(rng, ROWS, names) for _ in "ab"):
        path = "/".join([paths[0].name if len(paths) == 1 else "_all", *view.steps])
        options = rng.choice(LAYOUTS)
        print(path, *options)  # pytest shows it after a failure.
        yield view, export(paths[0].parent, path, *options)


def stored_levels(path):
    """The column that holds each level of the index. An unnamed range has none."""
    entries = pq.read_schema(path).pandas_metadata["index_columns"]
    return [entry["name"] if isinstance(entry, dict) else entry for entry in entries]


def narrowed(frame, view, levels):
    frame = frame.iloc[view.rows]
    if view.names:
        frame = frame[[name for name in view.names if name not in levels]]
    lost = [n for n, name in enumerate(levels) if name not in (view.names or filter(None, levels))]
    return frame.reset_index(drop=True) if len(lost) == len(levels) else (
        frame.droplevel(lost) if lost else frame)


def comparable(frame):
    """With no rows, pyarrow reads no dictionary, even from its own files, and so no categories."""
    if len(frame):
        return frame
    categorical = dict.fromkeys(frame.select_dtypes("category"), object)
    return frame.astype(categorical).reset_index(drop=True)


@pytest.mark.parametrize("files", [1, 3])
@pytest.mark.parametrize("index", pandas_indexes(ROWS))
@pytest.mark.bulk
def test_pandas(export, tmp_path, index, files):
    rng = random.Random(f"{index} {files}")
    frame = pd.DataFrame({"id": range(ROWS), **pandas_columns(rng, ROWS)})
    paths = write(rng, tmp_path, frame.set_axis(pandas_indexes(ROWS)[index]), files)
    parts = [pd.read_parquet(path) for path in paths]
    source, levels = pd.concat(parts), stored_levels(paths[0])
    for view, out in exports(rng, export, paths, [*frame, *filter(None, levels)]):
        found, expected = pd.read_parquet(out), narrowed(source, view, levels)
        if levels == [None] and any(view.rows == list(part.id) for part in parts):
            # An unnamed range is kept for one whole file, and may be for all of its rows.
            if not view.steps or not found.index.equals(expected.index):
                expected = expected.set_axis(source.index[view.rows])
        assert_same_pandas(comparable(found), comparable(expected))


@pytest.mark.parametrize("files", [1, 3])
@pytest.mark.parametrize("seed", range(10))
@pytest.mark.bulk
def test_polars(export, tmp_path, seed, files):
    rng = random.Random(f"{seed} {files}")
    frame = pl.DataFrame({"id": range(ROWS), **polars_columns(rng, ROWS)})
    paths = write(rng, tmp_path, frame, files)
    source = pl.read_parquet(paths)
    for view, out in exports(rng, export, paths, frame.columns):
        expected = source.filter(pl.col("id").is_in(view.rows)).select(view.names or frame.columns)
        assert_same_polars(pl.read_parquet(out), expected)


@pytest.mark.parametrize("files", [1, 3])
@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", None])
def test_geopandas(export, tmp_path, crs, files):
    gpd, shapely = need_module("geopandas"), need_module("shapely")

    def shape(rng):
        points = [(rng.uniform(-80, 80), rng.uniform(-80, 80)) for _ in range(3)]
        return rng.choice([shapely.Point(points[0]), shapely.LineString(points),
                           shapely.Polygon(points), shapely.MultiPoint(points)])

    rng = random.Random(f"{crs} {files}")
    frame = gpd.GeoDataFrame({
        "id": range(ROWS), "took": pd.to_timedelta(range(ROWS), unit="s"),
        "geometry": gpd.GeoSeries(some(rng, ROWS, shape), crs=crs),
        "other": gpd.GeoSeries(some(rng, ROWS, shape), crs="EPSG:27700"),
        "third": gpd.GeoSeries(some(rng, ROWS, shape), crs=crs)})
    paths = write(rng, tmp_path, frame, files)
    source = pd.concat(map(gpd.read_parquet, paths))
    for view, out in exports(rng, export, paths, list(frame)):
        expected = narrowed(source, view, [None])
        shapes = list(expected.select_dtypes("geometry"))
        found = gpd.read_parquet(out) if shapes else pd.read_parquet(out)
        assert [found[name].crs for name in shapes] == [source[name].crs for name in shapes]
        assert_same_pandas(pd.DataFrame(found).reset_index(drop=True), pd.DataFrame(expected))
