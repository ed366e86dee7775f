#!/usr/bin/python3
"""How far from their planned instants a scenario's actions land. Exits with 1 if one is over 10 ms off."""

import json
import os
import select
import statistics
import subprocess
import sys
import time
from pathlib import Path

from lab import children, export, report, run_command

CYCLES = 20
FOR_S = 0.2
CAMPAIGN = f"""
participants: 6
middleware: cyclonedds
qos: benchmark
repetitions: 1
probe_interval: 1ms
scenarios:
  all:
    - {{crash: host3, for: {FOR_S}, times: {CYCLES}}}
    - {{leave: host3, for: {FOR_S}, times: {CYCLES}}}
    - {{outage: host1, for: {FOR_S}, times: {CYCLES}}}
"""


def watch_exits(manager: int) -> list[float]:
    """When the kernel told of each participant's end, on CLOCK_MONOTONIC."""
    while len(participants := children(children(children([manager])))) < 6 + 4 * CYCLES:
        time.sleep(0.1)
    handles = {os.pidfd_open(pid) for pid in participants}
    exits = []
    while handles:
        ended = select.select(list(handles), [], [])[0]
        exits.append(time.monotonic())
        handles -= set(ended)
    return exits


def captured(capture: Path, display_filter: str) -> list[float]:
    """The frames' instants, on CLOCK_MONOTONIC."""
    offset = time.time() - time.monotonic()
    command = [
        "tshark",
        "-n",
        "-r",
        str(capture),
        "-Y",
        display_filter,
        "-T",
        "fields",
        "-e",
        "frame.time_epoch",
    ]
    return [
        float(line) - offset for line in subprocess.check_output(command, stderr=subprocess.DEVNULL).split()
    ]


def next_after(instants: list[float], planned: float) -> float:
    return min(instant for instant in instants if instant > planned - FOR_S / 4) - planned


def main() -> int:
    with run_command(CAMPAIGN, 3) as (command, out):
        options = ["--capture", "--log-level=trace", "--dashboard=off"]
        with subprocess.Popen(
            [*command, *options], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as run:
            exits = watch_exits(run.pid)
        # The manager's plan for each step's return.
        spans = json.loads((out / "logs/run1-attempt1.json").read_text())["observation"]["measured"]
        returns = [int(span["from_ns"]) / 1e9 for span in spans[-3 * CYCLES :]]
        crashes, leaves, outages = (returns[first : first + CYCLES] for first in range(0, 3 * CYCLES, CYCLES))
        goodbyes = captured(
            out / "captures/run1-attempt1-host3.pcap", "ip.src == 198.18.0.3 && rtps.param.status_info"
        )
        pings = captured(
            out / "captures/run1-attempt1-host2.pcap", "ip.src == 198.18.0.1 && rtps.version >= 0x0280"
        )
        offsets = {
            "crash, until the process is gone": [next_after(exits, at - FOR_S) for at in crashes],
            "leave, until the first goodbye": [next_after(goodbyes, at - FOR_S) for at in leaves],
            "outage, from the last ping": [
                max(ping for ping in pings if ping < at - FOR_S / 2) - (at - FOR_S) for at in outages
            ],
            "outage's end, until the first ping": [next_after(pings, at) for at in outages],
            "a successor's start, by its own clock": [
                row["start_delay_s"] for row in export(out, "participant") if row["role"] == "newcomer"
            ],
        }
    met = []
    for name, all_s in offsets.items():
        sizes_ms = [1e3 * abs(offset) for offset in all_s]
        figure = f"median {statistics.median(sizes_ms):.2f} ms, worst {max(sizes_ms):.2f} ms"
        met.append(report(name, figure, max(sizes_ms) <= 10))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
