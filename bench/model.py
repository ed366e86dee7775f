#!/usr/bin/python3
"""Holds the model against real cores and a real queue, and measures its cost. Exits with 1 on a miss."""

import argparse
import contextlib
import itertools
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from statistics import mean, median, stdev
from typing import Any

from lab import BIN, export, report, run_command

Row = dict[str, Any]

CORES = """
cases:
  - {middleware: [fastdds, cyclonedds], participants: [16, 24, 32, 40]}
  - {middleware: fastdds, discovery: server, participants: 40}
  - {middleware: zenoh, participants: [32, 56]}
  - {middleware: zenoh, discovery: multicast, participants: 16}
"""

SECURITY = """
middleware: [fastdds, cyclonedds]
security: secure-discovery
participants: [6, 10]
"""

QUEUE = """
cases:
  - {middleware: [fastdds, cyclonedds], participants: 16, link_rate: [1.5Mbit, 3Mbit, 6Mbit]}
  - {middleware: zenoh, discovery: multicast, participants: 16, link_rate: [300kbit, 450kbit, 600kbit]}
"""

PERIODIC = """
middleware: [fastdds, cyclonedds, zenoh]
participants: 6
announcement_period: 1s
repetitions: 1
scenarios: {idle: [{wait: 5500ms}, {wait: 8s}]}
cases: [{}, {host_cores: 1}]
"""

BUSY = """
host_cores: 2
repetitions: 3
middleware: [fastdds, cyclonedds]
participants: 56
"""

IDLE = """
host_cores: 2
repetitions: 1
middleware: [fastdds, cyclonedds]
participants: 70
idle: [1s, 61s]
"""

BESIDE_LOAD = """
host_cores: 1
repetitions: 1
middleware: [fastdds, cyclonedds, zenoh]
participants: 35
"""


def check_model(cases: str, rounds: int, *options: str) -> list[Row]:
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
        print(f"repetitions: {rounds}{cases}", file=file, flush=True)
        command = [str(BIN / "discobench"), "check-model", file.name, "--format=json", *options]
        rows: list[Row] = json.loads(subprocess.check_output(command))
    return rows


def held(row: Row, figure: str, limit: float) -> bool:
    error = row[f"{figure}_error_percent"]
    words = f"{error:+.0f}%; real {row[f'real_{figure}']:.4g}, complete {row['complete']}"
    return report(f"{row['case']}, {figure}", words, abs(error) <= limit)


def runs_of(campaign: str, hosts: int) -> list[Row]:
    """Each with the CPU time of its participants."""
    with run_command(campaign, hosts) as (command, out):
        subprocess.run([*command, "--log-level=error"], stdout=subprocess.DEVNULL, check=True)
        runs, participants = export(out, "run"), export(out, "participant")
    for run in runs:
        run["cpu_s"] = sum(one["cpu_s_total"] for one in participants if one["run"] == run["run"])
    return sorted(runs, key=lambda run: run["point"])


def cores(rounds: int) -> bool:
    rows = check_model(CORES, rounds)
    met = [held(row, "time", 20) for row in rows]
    for row in rows:
        held(row, "bytes", float("inf"))
    error = mean(abs(row["time_error_percent"]) for row in rows)
    return report("mean size of the errors in time", f"{error:.1f}%", error <= 10) and all(met)


def security(rounds: int) -> bool:
    met = []
    for row in check_model(SECURITY, rounds):
        low, real, high = row["modelled_time_low"], row["real_time"], row["modelled_time_high"]
        words = (
            f"real {real:.3g} s, modelled {row['modelled_time']:.3g} s, stated {low:.3g} s to {high:.3g} s"
        )
        met.append(report(row["case"], words, low <= real <= high))
    return all(met)


def queue(rounds: int, *options: str) -> bool:
    met = [
        held(row, figure, 25 if "zenoh" in row["case"] else 15)
        for row in check_model(QUEUE, rounds, *options)
        for figure in ["time", "bytes"]
    ]
    return all(met)


def queue_alone(rounds: int) -> bool:
    return queue(rounds, "--only-links")


def periodic(_rounds: int) -> bool:
    """The first wait lets the last heartbeats of discovery die away."""
    with run_command(PERIODIC, 2) as (command, out):
        subprocess.run([*command, "--log-level=error"], stdout=subprocess.DEVNULL, check=True)
        steps = sorted((one for one in export(out, "step") if one["line"] == 2), key=lambda one: one["point"])
    met = []
    for real, modelled in zip(steps[:3], steps[3:], strict=True):
        theirs, ours = real["bytes_sent"], modelled["bytes_sent"]
        met.append(report(f"{real['middleware']}, bytes while idle", f"{ours} for {theirs}", ours == theirs))
    return all(met)


def cost(_rounds: int) -> bool:
    ratios: dict[str, list[float]] = defaultdict(list)
    for run in runs_of(BUSY, 7):
        ratios[run["middleware"]].append(run["wall_time_s"] * len(os.sched_getaffinity(0)) / run["cpu_s"])
    met = [
        report(f"{name}, wall time over CPU time for each core", f"{median(all_):.2f}", median(all_) <= 1.5)
        for name, all_ in ratios.items()
    ]
    runs = runs_of(IDLE, 7)
    for short, long in zip(runs[::2], runs[1::2], strict=True):
        share = (long["wall_time_s"] - short["wall_time_s"]) / (long["idle_s"] - short["idle_s"])
        met.append(report(f"{long['middleware']}, real over idle time", f"{share:.1%}", share < 0.1))
    return all(met)


@contextlib.contextmanager
def busy_programs(count: int) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for _ in range(count):
            stack.callback(stack.enter_context(subprocess.Popen(["sh", "-c", "while :; do :; done"])).kill)
        yield


def beside_load(rounds: int) -> bool:
    runs: dict[str, dict[int, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for count in [0, 2] * rounds:
        with busy_programs(count):
            for run in runs_of(BESIDE_LOAD, 7):
                runs[run["middleware"]][count].append(run)
    met = []
    for name, sides in runs.items():
        time, wall = (
            median(run[column] for run in sides[2]) / median(run[column] for run in sides[0])
            for column in ["discovery_time_s_max", "wall_time_s"]
        )
        words = f"{time - 1:+.0%}, in {wall:.1f} times the real time"
        met.append(report(f"{name}, beside two busy programs", words, abs(time - 1) <= 0.2))
    return all(met)


def drift(rounds: int) -> bool:
    """Whether a correction for `machine_speed` would narrow the spread. It has no target."""
    runs = runs_of(BESIDE_LOAD.replace("repetitions: 1", f"repetitions: {rounds}"), 7)
    for name, group in itertools.groupby(runs, lambda run: run["middleware"]):
        pairs = [(run["discovery_time_s_max"], run["machine_speed"]) for run in group]
        plain, corrected = [time for time, _ in pairs], [time * speed for time, speed in pairs]
        words = f"{stdev(plain) / mean(plain):.1%}, and corrected {stdev(corrected) / mean(corrected):.1%}"
        report(f"{name}, deviation of the times", words, True)
    return True


def main() -> int:
    parts = {one.__name__: one for one in [cores, security, queue_alone, periodic, cost, beside_load, drift]}
    parts["queue"] = queue
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    met = [parts[name](options.rounds) for name in options.only]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
