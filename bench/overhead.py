#!/usr/bin/python3
"""Holds discobench against a bare program that a shell loop starts, in turns on the same emulated hosts.

Run `scripts/setup --tests` first, which builds the bare program. Exits with 1 if a target is missed.
"""

import argparse
import contextlib
import datetime
import math
import os
import random
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lab import BIN, ROOT, export, local_hosts, memory_bytes, report

HOSTS = 7
# For each of a host's ids: the bare program in the background, with the shell's own input.
LOOP = """exec 3<&0; id=0
for role in $4; do "$0" "$1" "$2" $id $role "$3" "$5" <&3 & id=$((id + 1)); done
wait"""


class Trial(NamedTuple):
    time_s: float
    private_bytes: float


@contextlib.contextmanager
def bare_programs(
    hosts: list[list[str]], count: int, start_file: Path
) -> Iterator[tuple[int, Iterator[str]]]:
    """Gets them ready. Gives the descriptor that holds them back, and their lines."""
    waiting, release = os.pipe()
    output, writing = os.pipe()
    loops = []
    for number, host in enumerate(hosts):
        roles = " ".join(
            "writer" if index < count // 2 else "reader" for index in range(number, count, len(hosts))
        )
        words = [
            BIN.parent / "bench/discobench-bare",
            ROOT / "qos/fastdds/benchmark.xml",
            f"198.18.0.{number + 1}",
        ]
        command = [*host, "sh", "-c", LOOP, *map(str, words), str(count // 2), roles, str(start_file)]
        loops.append(subprocess.Popen(command, stdin=waiting, stdout=writing, process_group=0))
    os.close(waiting)
    os.close(writing)
    with os.fdopen(output) as lines:
        try:
            if any(lines.readline() != "ready\n" for _ in range(count)):
                sys.exit("a bare program did not get ready")
            yield release, lines
        finally:
            for loop in loops:
                os.killpg(loop.pid, signal.SIGKILL)
                loop.wait()
            lines.read()  # Ends when the last of them has


def bare_trial(hosts: list[list[str]], count: int) -> Trial:
    with (
        tempfile.NamedTemporaryFile("w") as start,
        bare_programs(hosts, count, Path(start.name)) as (release, lines),
    ):
        print(time.monotonic_ns() + 100_000_000, file=start, flush=True)
        os.close(release)
        finished = [[int(word) for word in next(lines).split()] for _ in range(count)]
        private = statistics.median(
            memory_bytes(pid, "Private_Clean:", "Private_Dirty:") for pid, _ in finished
        )
        return Trial(max(ns for _, ns in finished) / 1e9, private)


@contextlib.contextmanager
def campaign(text: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder, "campaign.yaml"), Path(folder, "results")
        file.write_text(text)
        command = [str(BIN / "discobench"), "run", str(file), "--out", str(out), "--lab", f"local:{HOSTS}"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode not in [0, 3]:
            sys.exit(done.stderr)
        yield out


def our_trial(count: int) -> Trial:
    with campaign(f"participants: {count}\nrepetitions: 1") as out:
        (run,) = export(out, "run")
    return Trial(run["discovery_time_s_max"], run["private_bytes_median"])


def interval(ratios: list[float]) -> tuple[str, float]:
    """The geometric mean with its 95% interval, by the bootstrap; and that interval's upper end."""
    logs = [math.log(ratio) for ratio in ratios]
    draws = random.Random(1)
    means = sorted(math.exp(statistics.fmean(draws.choices(logs, k=len(logs)))) for _ in range(10_000))
    return f"{statistics.geometric_mean(ratios):.3f} ({means[250]:.3f} to {means[-251]:.3f})", means[-251]


def discovery(hosts: list[list[str]], rounds: int) -> list[bool]:
    trials: dict[str, list[Trial]] = {"bare": [], "ours": [], "control": []}
    for number in range(rounds):
        names = list(trials)
        for name in names[number % 3 :] + names[: number % 3]:
            trials[name].append(our_trial(50) if name == "ours" else bare_trial(hosts, 50))
    bare = trials["bare"]
    ours, upper = interval([a.time_s / b.time_s for a, b in zip(trials["ours"], bare, strict=True)])
    control, _ = interval([a.time_s / b.time_s for a, b in zip(trials["control"], bare, strict=True)])
    memory = {name: statistics.median(trial.private_bytes for trial in trials[name]) for name in trials}
    ratio = memory["ours"] / memory["bare"]
    seconds = statistics.median(trial.time_s for trial in bare)
    return [
        report(
            "discovery time",
            f"{ours} times the bare {seconds:.2f} s; bare against bare {control}",
            upper < 1.1,
        ),
        report(
            "private memory", f"{ratio:.3f} times the bare {memory['bare'] / 2**20:.2f} MiB", ratio <= 1.15
        ),
    ]


def our_readying_s(count: int) -> float:
    """From when the manager begins the run until the last agent has all of its participants ready."""
    with campaign(f"participants: {count}\ndomains: {count // 20}\nrepetitions: 1\ntimeout: 1ms") as out:
        logs = "".join(log.read_text() for log in out.glob("logs/host*.log"))
        last = max(re.findall(r"^(\S+ \S+) info: run 1, attempt 1: ready$", logs, re.MULTILINE))
        return datetime.datetime.fromisoformat(last).timestamp() - float(
            export(out, "run")[0]["started_unix_s"]
        )


def readying(hosts: list[list[str]], rounds: int) -> list[bool]:
    pairs = []
    for _ in range(rounds):
        began = time.monotonic()
        with bare_programs(hosts, 1000, Path(os.devnull)) as (release, _):
            bare = time.monotonic() - began
        os.close(release)
        pairs.append((our_readying_s(1000), bare))
    ratio = statistics.median(ours / bare for ours, bare in pairs)
    seconds = statistics.median(bare for _, bare in pairs)
    return [report("getting 1,000 ready", f"{ratio:.3f} times the loop's {seconds:.2f} s", ratio <= 1)]


def turnaround() -> list[bool]:
    """All of a campaign's time that is not timed: holding, stopping, storing, preparing and starting."""
    with campaign("participants: 50\nrepetitions: 8") as out:
        runs = export(out, "run")
    gap = statistics.median(
        later["started_unix_s"] - run["started_unix_s"] - run["discovery_time_s_max"]
        for run, later in zip(runs, runs[1:], strict=False)
    )
    return [report("between runs", f"{gap:.3f} s", gap < 1)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--rounds", type=int, default=30, help="of discovery; a sixth as many of getting ready"
    )
    parser.add_argument("--only", choices=["discovery", "readying", "turnaround"])
    options = parser.parse_args()
    met = []
    with local_hosts(HOSTS) as hosts:
        if options.only in [None, "discovery"]:
            met += discovery(hosts, options.rounds)
        if options.only in [None, "readying"]:
            met += readying(hosts, max(1, options.rounds // 6))
    if options.only in [None, "turnaround"]:
        met += turnaround()
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
