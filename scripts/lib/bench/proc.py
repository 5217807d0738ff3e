"""What the kernel has counted for a process."""
from pathlib import Path


def proc_number(process: int | str, file: str, key: str) -> int:
    lines = Path(f"/proc/{process}/{file}").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{key}:"))
