#!/usr/bin/python3
"""Holds discobench against a bare program that a shell loop starts, in turns.

Each trial gets emulated hosts that have just been built, as a campaign does.
Run `scripts/setup --tests` first, which builds the bare program. Exits with 1 if a target is missed.
"""

import argparse
import contextlib
import math
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

from lab import BIN, ROOT, export, local_hosts, memory_bytes, report, run_command

Outcome = TypeVar("Outcome")

HOSTS = 7
# For each of a host's ids: the bare program in the background, with the shell's own input.
LOOP = """exec 3<&0; id=0
for role in $3; do "$0" "$1" "$2" $id ${role%:*} ${role#*:} "$4" <&3 & id=$((id + 1)); done
wait"""


class Trial(NamedTuple):
    time_s: float
    private_bytes: float


class Ratio(NamedTuple):
    """A geometric mean, with its 95% interval by the bootstrap."""

    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.mean:.3f} ({self.low:.3f} to {self.high:.3f})"


@contextlib.contextmanager
def bare_programs(
    hosts: list[list[str]], count: int, start_file: Path, qos: Path = ROOT / "qos/fastdds/benchmark.xml"
) -> Iterator[tuple[int, Iterator[str]]]:
    """Gets them ready. Gives the descriptor that holds them back, and their lines."""
    waiting, release = os.pipe()
    output, writing = os.pipe()
    loops = []
    for number, host in enumerate(hosts):
        readers = count // 2
        roles = " ".join(
            f"writer:{readers}" if index < count - readers else f"reader:{count - readers}"
            for index in range(number, count, len(hosts))
        )
        words = [
            BIN.parent / "bench/discobench-bare",
            qos,
            f"198.18.0.{number + 1}",
        ]
        command = [*host, "sh", "-c", LOOP, *map(str, words), roles, str(start_file)]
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


def bare_trial(count: int) -> Trial:
    with (
        local_hosts(HOSTS) as hosts,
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
    with run_command(text, HOSTS) as (command, out):
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode not in [0, 3]:
            sys.exit(done.stderr)
        yield out


def our_trial(count: int) -> Trial:
    with campaign(f"participants: {count}\nrepetitions: 1") as out:
        (run,) = export(out, "run")
    return Trial(run["discovery_time_s_max"], run["private_bytes_median"])


def in_turns(rounds: int, *trials: Callable[[], Outcome]) -> list[list[Outcome]]:
    """Each round has one of each, and begins with the next one."""
    outcomes: list[list[Outcome]] = [[] for _ in trials]
    for number in range(rounds):
        for place in range(number, number + len(trials)):
            outcomes[place % len(trials)].append(trials[place % len(trials)]())
    return outcomes


def paired_ratio(these: list[float], those: list[float]) -> Ratio:
    logs = [math.log(this / that) for this, that in zip(these, those, strict=True)]
    draws = random.Random(1)
    means = sorted(math.exp(statistics.fmean(draws.choices(logs, k=len(logs)))) for _ in range(10_000))
    return Ratio(math.exp(statistics.fmean(logs)), means[250], means[-251])


def discovery(rounds: int) -> list[bool]:
    trials = in_turns(rounds, lambda: bare_trial(50), lambda: our_trial(50), lambda: bare_trial(50))
    bare, ours, control = ([trial.time_s for trial in some] for some in trials)
    bare_bytes, our_bytes, _ = (statistics.median(trial.private_bytes for trial in some) for some in trials)
    ratio = paired_ratio(ours, bare)
    memory = our_bytes / bare_bytes
    return [
        report(
            "discovery time",
            f"{ratio} times the bare {statistics.median(bare):.2f} s; "
            f"bare against bare {paired_ratio(control, bare)}",
            ratio.high < 1.1,
        ),
        report("private memory", f"{memory:.3f} times the bare {bare_bytes / 2**20:.2f} MiB", memory <= 1.15),
    ]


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
    parser.add_argument("--rounds", type=int, default=96, help="of discovery")
    parser.add_argument("--only", choices=["discovery", "turnaround"])
    options = parser.parse_args()
    met = []
    if options.only in [None, "discovery"]:
        met += discovery(options.rounds)
    if options.only in [None, "turnaround"]:
        met += turnaround()
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
