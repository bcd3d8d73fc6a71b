"""The number of CPU cores that this process may use."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_CGROUP_ROOT = Path("/sys/fs/cgroup")
_MEMBERSHIP_PATH = Path("/proc/self/cgroup")


def count_usable_cores() -> int:
    """Return the number of cores in the process's CPU affinity, capped by its container's CPU quota."""
    return min([os.process_cpu_count() or 1, *_read_cpu_quotas()])


def _read_cpu_quotas() -> Iterator[int]:
    """Yield the quota, in cores, of the process's cgroup and of each ancestor, for cgroup v1 and v2."""
    try:
        memberships = [line.split(":", 2) for line in _MEMBERSHIP_PATH.read_text().splitlines()]
    except OSError:
        return
    for _, controllers, group in memberships:
        names = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
        if not controllers or "cpu" in controllers.split(","):
            group_path = Path(group.lstrip("/"))
            for ancestor in (group_path, *group_path.parents):
                directory = _CGROUP_ROOT / controllers / ancestor
                with suppress(OSError, ValueError):  # The file is missing, or the quota is "max".
                    text = " ".join((directory / name).read_text() for name in names)
                    quota, period = map(int, text.split())
                    if quota > 0:
                        yield math.ceil(quota / period)
