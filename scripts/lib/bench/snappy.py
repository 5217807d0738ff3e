"""Our snappy decoder beside the library's, each called directly, on one thread."""
import ctypes
import ctypes.util
import io
import subprocess
import time
from pathlib import Path
from typing import Callable, Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from bench import report
from bench.measure import Bench, Sample, Trial
from bench.report import MIB, Row

MODULE = "core/parquet/encoding/libsnappy_decoder.so"
COLUMNS = {"events.snappy.parquet": ["id", "ts", "message_id", "score", "body"],
           "lineitem.parquet": ["comment"], "long-text.parquet": ["text"]}
SLACK = bytes(64)  # which our decoder may read and write past the end
REPEATS = 10

Decoder = Callable[[bytes, int, "ctypes.Array[ctypes.c_char]", int], bool]


class Bytes(ctypes.Structure):
    _fields_ = [("data", ctypes.c_char_p), ("size", ctypes.c_size_t)]


def our_decoder(build: Path) -> Decoder:
    subprocess.run(["ninja", "-C", build, MODULE], check=True, stdout=subprocess.DEVNULL)
    decode = ctypes.CDLL(str(build / MODULE)).pq_snappy_decode
    decode.restype = ctypes.c_bool
    return lambda block, size, out, room: bool(decode(Bytes(block, size), out,
                                                      ctypes.c_size_t(room)))


def library_decoder() -> Decoder:
    decode = ctypes.CDLL(ctypes.util.find_library("snappy")).snappy_uncompress
    return lambda block, size, out, room: not decode(block, ctypes.c_size_t(size), out,
                                                     ctypes.byref(ctypes.c_size_t(room)))


def pages_of(path: Path, column: str) -> list[bytes]:
    """The column's first row group, PLAIN and not compressed, in pieces of a page's usual size."""
    file = io.BytesIO()
    pq.write_table(pq.ParquetFile(path).read_row_group(0, [column]), file, compression="none",
                   use_dictionary=False)
    stored = file.getvalue()
    return [stored[start:start + MIB] for start in range(0, len(stored), MIB)]


def decoding(decode: Decoder, pages: list[bytes]) -> Trial:
    out = ctypes.create_string_buffer(MIB + len(SLACK))
    blocks = [(pa.compress(page, "snappy", asbytes=True) + SLACK, page) for page in pages]
    for block, page in blocks:
        if not decode(block, len(block) - len(SLACK), out, len(page)) or (
                out.raw[:len(page)] != page):
            raise RuntimeError("a snappy block was decoded wrongly")

    def trial() -> Sample:
        started = time.perf_counter()
        for block, page in blocks * REPEATS:
            decode(block, len(block) - len(SLACK), out, len(page))
        return Sample((time.perf_counter() - started) / REPEATS)

    return trial


def snappy(bench: Bench) -> Iterator[Row]:
    ours, library = our_decoder(bench.program.parent), library_decoder()
    for name, columns in COLUMNS.items():
        for column in columns:
            pages = pages_of(bench.table(name), column)
            work = f"snappy, `{column}` of {name}, {report.size(sum(map(len, pages)))}"
            yield report.speed_row(work, *bench.race(
                decoding(ours, pages), {"libsnappy": decoding(library, pages)}), 1)
