#!/usr/bin/python3
"""How completion by the wire differs from the library's own, in the same runs: see docs/apps.md."""

import statistics
import subprocess
from collections import defaultdict

from lab import ROOT, export, run_command

SYSTEMS = {
    "20 participants": "participants: 20\n",
    "3 robots": f"topology: {ROOT}/campaigns/mobile-robot.json\nrobots: 3\n"
    "placement: spread\nqos: benchmark\n",
}


def compare(name: str, middleware: str) -> None:
    campaign = f"{SYSTEMS[name]}middleware: {middleware}\ncompletion: [library, wire]\nrepetitions: 9"
    with run_command(campaign, 7) as (command, out):
        subprocess.run(command, check=True, capture_output=True)
        rows = export(out, "participant")
    runs = defaultdict(list)
    for row in rows:
        if row["completion"] == "wire":
            runs[row["run"]].append((row["discovery_time_s"], row["library_discovery_time_s"]))
    each = sorted(1000 * (wire - own) for run in runs.values() for wire, own in run)
    last = sorted(max(wire for wire, _ in run) / max(own for _, own in run) for run in runs.values())
    cpu, memory = (
        [
            statistics.median(row[column] for row in rows if row["completion"] == kind)
            for kind in ("wire", "library")
        ]
        for column in ("cpu_s_total", "rss_bytes")
    )
    print(
        f"{name}, {middleware}: last participant {statistics.median(last):.3f}"
        f" ({last[0]:.3f} to {last[-1]:.3f}) times;"
        f" each participant {statistics.median(each):+.1f} ms ({each[0]:+.1f} to {each[-1]:+.1f});"
        f" CPU {cpu[0] / cpu[1]:.2f} times; memory {(memory[0] - memory[1]) / 1024:+.0f} KiB",
        flush=True,
    )


if __name__ == "__main__":
    for system in SYSTEMS:
        for vendor in ("fastdds", "cyclonedds"):
            compare(system, vendor)
