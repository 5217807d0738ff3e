"""The rows of the benchmark's table."""
from typing import Callable, NamedTuple

from bench.measure import Sample

KIB, MIB, MB = 2 ** 10, 2 ** 20, 10 ** 6
HEADER = "| Work | Target | parquetfs | Peers | |\n| --- | --- | --- | --- | --- |"


class Row(NamedTuple):
    work: str
    target: str
    ours: str
    peers: str = ""
    met: bool = False

    def markdown(self) -> str:
        verdict = "met" if self.met else "**missed**"
        return f"| {self.work} | {self.target} | {self.ours} | {self.peers} | {verdict} |"


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.1f} ms"


def size(count: float) -> str:
    return f"{count / MB:.2f} MB" if count >= MB else f"{count / KIB:.0f} KiB"


def memory(count: float) -> str:
    return f"{count / MIB:.0f} MiB"


def listed(peers: dict[str, Sample], show: Callable[[Sample], str]) -> str:
    return ", ".join(f"{name} {show(sample)}" for name, sample in peers.items())


def times(peers: dict[str, Sample]) -> str:
    return listed(peers, lambda sample: duration(sample.seconds))


def speedup(ours: Sample, peers: dict[str, Sample]) -> float:
    return min(sample.seconds for sample in peers.values()) / ours.seconds


def speed_row(work: str, ours: Sample, peers: dict[str, Sample], factor: float) -> Row:
    rival = "the fastest peer" if len(peers) > 1 else next(iter(peers))
    ratio = speedup(ours, peers)
    return Row(work, f"{factor:g}× {rival}", f"{duration(ours.seconds)} ({ratio:.2f}×)",
               times(peers), ratio >= factor)


def time_row(work: str, seconds: float, limit: float,
             peers: dict[str, Sample] | None = None) -> Row:
    return Row(work, f"under {duration(limit)}", duration(seconds), times(peers or {}),
               seconds < limit)


def ratio_row(work: str, seconds: float, base_seconds: float, limit: float, base: str) -> Row:
    ratio = seconds / base_seconds
    return Row(work, f"within {limit:g}× {base}",
               f"{duration(seconds)} ({ratio:.2f}× {duration(base_seconds)})", met=ratio <= limit)


def bytes_row(work: str, count: float, limit: float, peers: dict[str, Sample] | None = None) -> Row:
    return Row(work, f"at most {size(limit)}", size(count),
               listed(peers or {}, lambda sample: size(sample.bytes_read)), count <= limit)


def memory_row(work: str, ours: Sample, limit: int, peers: dict[str, Sample] | None = None) -> Row:
    return Row(f"{work}: peak memory", f"under {memory(limit)}", memory(ours.peak_bytes),
               listed(peers or {}, lambda sample: memory(sample.peak_bytes)),
               ours.peak_bytes < limit)
