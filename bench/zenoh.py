#!/usr/bin/python3
"""Holds discobench's figures for Zenoh's clients of a router against those of a bare program, in turns.

Run `scripts/setup --tests` first, which builds the bare program. Exits with 1 if a target is missed.
"""

import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from lab import BIN, ROOT, export, local_hosts, report, run_command
from overhead import HOSTS, paired_ratio

CLIENTS = 50
ROUNDS = 40


def bare() -> tuple[float, float]:
    """The last client's time, and the bytes that the mean client had sent when it was complete."""
    roles = [("writer" if index < CLIENTS // 2 else "reader", index % HOSTS) for index in range(CLIENTS)]
    with local_hosts(HOSTS) as hosts, tempfile.NamedTemporaryFile("w") as start:
        waiting, release = os.pipe()
        output, writing = os.pipe()
        program = [
            BIN.parent / "bench/discobench-bare-zenoh",
            ROOT / "qos/zenoh/benchmark.json5",
            f"198.18.0.{HOSTS}",
        ]
        processes = [
            subprocess.Popen(
                [*hosts[host], *map(str, program), role, str(CLIENTS // 2), start.name],
                stdin=waiting,
                stdout=writing,
            )
            for role, host in [*roles, ("router", HOSTS - 1)]
        ]
        os.close(waiting)
        os.close(writing)
        with os.fdopen(output) as lines:
            try:
                if any(lines.readline() != "ready\n" for _ in processes):
                    sys.exit("a bare program did not get ready")
                Path(start.name).write_text(str(time.monotonic_ns() + 400_000_000))
                os.close(release)
                figures = [list(map(int, lines.readline().split())) for _ in roles]
            finally:
                for process in processes:
                    process.send_signal(signal.SIGKILL)
                    process.wait()
    return max(ns for ns, _ in figures) / 1e9, statistics.mean(sent for _, sent in figures)


def ours() -> tuple[float, float]:
    campaign = f"{{middleware: zenoh, discovery: server, participants: {CLIENTS}, repetitions: 1}}"
    with run_command(campaign, HOSTS) as (command, out):
        subprocess.run(command, check=True, capture_output=True)
        clients = [row for row in export(out, "participant") if row["role"] != "server"]
    return max(row["discovery_time_s"] for row in clients), statistics.mean(
        row["bytes_sent"] for row in clients
    )


if __name__ == "__main__":
    rounds = [(ours(), bare()) for _ in range(ROUNDS)]
    met = True
    for place, name in enumerate(("time", "bytes")):
        ratio = paired_ratio([one[place] for one, _ in rounds], [other[place] for _, other in rounds])
        usual = statistics.median(other[place] for _, other in rounds)
        met = (
            report(name, f"{ratio} times the bare program's {usual:.4g}", abs(ratio.mean - 1) <= 0.1) and met
        )
    sys.exit(0 if met else 1)
