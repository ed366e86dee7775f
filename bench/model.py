#!/usr/bin/python3
"""Holds modelled CPUs against real ones, and against themselves. Exits with 1 if a target is missed."""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict

from lab import BIN, export, report, run_command

AGAINST_REAL = """
cases:
  - {middleware: [fastdds, cyclonedds], participants: [16, 24, 32]}
  - {middleware: fastdds, discovery: server, participants: [16, 32, 48]}
  - {middleware: [fastdds, cyclonedds], security: secure-discovery, participants: [6, 8, 10, 14, 18]}
"""

AGAINST_ITSELF = """
middleware: [fastdds, cyclonedds]
cases:
  - {participants: 40, host_cores: 1, slowdown: [5, 10]}
  - {participants: 40, host_cores: 2, slowdown: [9, 18]}
"""

BUSY = """
host_cores: 1
repetitions: 3
middleware: [fastdds, cyclonedds]
participants: [56, 84]
"""


def against_real(rounds: int) -> bool:
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as cases:
        print(f"repetitions: {rounds}{AGAINST_REAL}", file=cases, flush=True)
        table = subprocess.check_output(
            [BIN / "discobench", "check-model", cases.name, "--slowdown=3"], text=True
        )
    print(table)
    errors = [abs(int(error)) for error in re.findall(r" ([-+]\d+)%", table)]
    figure = f"{statistics.median(errors)}% in the median, {max(errors)}% at most"
    return report("error against real cores", figure, max(errors) <= 15)


def against_itself(rounds: int) -> bool:
    with run_command(f"repetitions: {rounds}{AGAINST_ITSELF}", 7) as (command, out):
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        points = export(out, "point")
    met = []
    for one, doubled in zip(points[::2], points[1::2], strict=True):
        name = f"{one['middleware']} on hosts of {one['host_cores']} cores, 2K over K"
        for column in ["discovery_time_s_max", "packets_sent_total_median"]:
            ratio = doubled[column] / one[column]
            figure = f"{doubled[column]:.4g} / {one[column]:.4g} = {ratio:.2f}"
            met.append(report(f"{name}, {column}", figure, abs(ratio - 1) <= 0.15))
    return all(met)


def cost(_rounds: int) -> bool:
    with run_command(BUSY, 7) as (command, out):
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        runs, participants = export(out, "run"), export(out, "participant")
    cores = int(subprocess.check_output(["nproc"]))
    cpu_s: dict[int, float] = defaultdict(float)
    for one in participants:
        cpu_s[one["run"]] += one["cpu_s_total"]
    ratios: dict[str, list[float]] = defaultdict(list)
    for run in runs:
        ratios[f"{run['middleware']}, {run['participants']} participants"].append(
            run["wall_time_s"] / (cpu_s[run["run"]] / cores)
        )
    met = []
    for name, found in ratios.items():
        figure = ", ".join(f"{ratio:.2f}" for ratio in found)
        met.append(
            report(f"{name}, wall time over CPU time for each core", figure, statistics.median(found) <= 1.5)
        )
    return all(met)


def main() -> int:
    parts = {part.__name__: part for part in [against_real, against_itself, cost]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    met = [part(options.rounds) for name, part in parts.items() if options.only in {None, name}]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
