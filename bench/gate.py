#!/usr/bin/python3
"""Usage: bench/gate.py [TRIES]
Holds deploy/ci-gate-pair to its targets: it passes a build against itself, and fails one that is 25% slower,
each in 19 of 20 tries. docs/compare.md has the figures."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from lab import BIN, ROOT, export, report

# Enough to saturate two cores. With fewer, timers set the time, and a slower library hardly changes it.
CAMPAIGN = "participants: 32\nrepetitions: 8\n"


def build_of(folder: Path, percent: int) -> Path:
    """Cyclone DDS with bench/slower.c, so that both sides pay for being wrapped."""
    library, program = folder / f"slower{percent}.so", folder / f"slower{percent}"
    source = ROOT / "bench/slower.c"
    subprocess.run(
        ["cc", "-shared", "-fPIC", f"-DSLOWER_PERCENT={percent}", source, "-o", library], check=True
    )
    program.write_text(f'#!/bin/sh\nLD_PRELOAD="{library}" exec "{BIN}/discobench-testapp-cyclonedds" "$@"\n')
    program.chmod(0o755)
    return program


def tried(folder: Path, percent: int, wanted: int, tries: int) -> bool:
    old, new = build_of(folder, 0), build_of(folder, percent)
    statuses: Counter[int] = Counter()
    times: dict[str, list[float]] = {"old": [], "new": []}
    began = time.monotonic()
    for seed in range(1, tries + 1):
        (folder / "gate.yaml").write_text(f"{CAMPAIGN}seed: {seed}\n")
        command = [ROOT / "deploy/ci-gate-pair", folder / "gate.yaml", old, new]
        environment = {**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}"}
        statuses[
            subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=False).returncode
        ] += 1
        for row in export(folder / "gate-results", "run"):
            times[row["middleware"]].append(row["discovery_time_s_max"])
    ratio = statistics.median(times["new"]) / statistics.median(times["old"])
    effort = f"{len(times['new']) / tries:.0f} repetitions and {(time.monotonic() - began) / tries:.0f} s"
    return report(
        f"{percent}% planted, and {ratio:.3f} times as long over all runs",
        f"statuses {dict(statuses)}, in {effort} a try",
        20 * statuses[wanted] >= 19 * tries,
    )


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 20
    with tempfile.TemporaryDirectory() as scratch:
        met = [tried(Path(scratch), 0, 0, count), tried(Path(scratch), 25, 4, count)]
    sys.exit(0 if all(met) else 1)
