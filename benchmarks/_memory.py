import re
from pathlib import Path

import psutil


def peak_bytes(process: psutil.Process) -> int:
    """The most memory that a running process has had resident. Linux only."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0]) * 1024
