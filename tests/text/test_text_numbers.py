"""Numbers and times are spelled as Python and NumPy spell them."""
import decimal
import json
import random

import pytest

from support.needs import need_module

np = need_module("numpy")
pa = need_module("pyarrow")


def spelled(value):
    """Python's repr, except for its words for what is not finite."""
    return json.dumps(float(value))


def with_neighbours(values):
    with np.errstate(over="ignore"):
        return np.concatenate([np.nextafter(values, -np.inf), values, np.nextafter(values, np.inf)])


def test_doubles(lines):
    rng = np.random.default_rng(1)
    short = rng.integers(-10 ** 17, 10 ** 17, 30000) // 10 ** rng.integers(0, 17, 30000)
    values = np.concatenate([
        np.frombuffer(rng.bytes(8 * 20000), np.float64),
        with_neighbours(short / 10.0 ** rng.integers(0, 8, 30000)),
        with_neighbours(np.array([float(f"1e{power}") for power in range(-323, 309)])),
        with_neighbours(np.ldexp(1.0, np.arange(-1074, 1024))),
        [0.0, -0.0, np.inf, -np.inf],
    ])
    assert lines(values) == list(map(spelled, values))


@pytest.mark.parametrize("values", [
    np.arange(65536, dtype=np.uint16).view(np.float16),
    np.frombuffer(np.random.default_rng(2).bytes(4 * 30000), np.float32),
    with_neighbours(np.ldexp(np.float32(1), np.arange(-149, 128, dtype=np.int32))),
], ids=["every float16", "float", "float at powers of two"])
def test_narrow_floats_have_their_own_shortest_digits(lines, values):
    assert lines(values) == [spelled(np.format_float_scientific(value)) for value in values]


@pytest.mark.parametrize("as_integer", [False, True])
@pytest.mark.parametrize("precision, scale", [
    (2, 0), (9, 9), (15, 2), (18, 18), (19, 1), (38, 0), (38, 18), (38, 38), (76, 40)])
def test_decimals(lines, precision, scale, as_integer):
    rng = random.Random(precision)
    # In rising size, so that some batches fit 64 bits and some do not.
    unscaled = [rng.randrange(1 - 10 ** digits, 10 ** digits)
                for digits in range(precision + 1) for _ in range(100)]
    unscaled += [10 ** precision - 1, 1 - 10 ** precision]
    values = [decimal.Decimal(f"{number}e-{scale}") for number in unscaled]
    kind = (pa.decimal128 if precision <= 38 else pa.decimal256)(precision, scale)
    assert lines(pa.array(values, kind), store_decimal_as_integer=as_integer) == [
        f"{value:f}" for value in values]


@pytest.mark.parametrize("zone", [None, "Asia/Seoul"])
@pytest.mark.parametrize("unit, digits", [("ms", 3), ("us", 6), ("ns", 9)])
def test_timestamps(lines, unit, digits, zone):
    rng = np.random.default_rng(digits)
    limit = min(6 * 10 ** (10 + digits), 2 ** 63 - 1)
    around_the_epoch = np.sort(rng.integers(-3, 3, 2000) * 86400 * 10 ** digits
                               + rng.integers(-2, 2, 2000))
    ticks = np.concatenate([around_the_epoch, rng.integers(-limit, limit, 5000)])
    expected = np.datetime_as_string(ticks.view(f"M8[{unit}]"), timezone="UTC" if zone else "naive")
    assert lines(pa.array(ticks, pa.timestamp(unit, zone))) == list(expected)
