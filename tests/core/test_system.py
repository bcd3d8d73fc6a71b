import os

import pytest

from lexlem_cli.core import system


@pytest.mark.parametrize(
    ("membership", "files", "expected_core_count"),
    [
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/pod/box", {"pod/box/cpu.max": "max 100000", "pod/cpu.max": "50000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        (
            "3:cpu,cpuacct:/box",
            {"cpu,cpuacct/cpu.cfs_quota_us": "200000", "cpu,cpuacct/cpu.cfs_period_us": "100000"},
            2,
        ),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_cgroup_quota_limits_core_count(tmp_path, monkeypatch, membership, files, expected_core_count):
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(system, "_CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(system, "_MEMBERSHIP_PATH", tmp_path / "membership")
    monkeypatch.setattr(os, "process_cpu_count", lambda: 64)
    assert system.count_usable_cores() == expected_core_count
