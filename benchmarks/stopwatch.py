"""Runs a command and writes its exit status, wall time, CPU time and peak memory to a file descriptor.

This is a separate, small process because a child inherits its parent's peak resident memory.
"""

import ctypes
import os
import sys
import time
from contextlib import suppress

PR_SET_CHILD_SUBREAPER = 36


def main(report_fd: int, command: list[str]) -> None:
    os.set_inheritable(report_fd, False)
    if sys.platform == "linux":  # Become the parent of orphaned workers, to include their resource usage.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    start_time = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    wall_seconds = time.perf_counter() - start_time
    usages = [usage]
    with suppress(ChildProcessError):
        while True:
            usages.append(os.wait4(-1, 0)[2])
    cpu_seconds = sum(usage.ru_utime + usage.ru_stime for usage in usages)
    peak_bytes = max(usage.ru_maxrss for usage in usages) * (1 if sys.platform == "darwin" else 1024)
    os.write(
        report_fd,
        f"{os.waitstatus_to_exitcode(status)} {wall_seconds} {cpu_seconds} {peak_bytes / 1e6}".encode(),
    )


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
