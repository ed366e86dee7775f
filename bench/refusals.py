#!/usr/bin/python3
"""Times the answers to campaigns and limits that are hard to plan. Exits with 1 if one takes 2 s."""

import subprocess
import sys
import time

from lab import ROOT, report, run_command

# Each has its name, the start of its command, its campaign and its lab's hosts.
CASES: list[tuple[str, list[str], str, int]] = [
    ("25 threads for the lab", ["prlimit", "--nproc=25"], "participants: 4", 3),
    (
        "a search up to 2,500 robots",
        [],
        f"topology: {ROOT}/campaigns/robot.json\nplacement: spread\nsearch: {{budget: 10s, to: 2500}}",
        3,
    ),
    ("a sweep of 10,000 sizes", [], "participants: {from: 2, to: 10001}", 3),
    ("a search of 10,000 sizes", [], "search: {budget: 10s, to: 10001}", 3),
    ("200 robots of two computers", [], f"topology: {ROOT}/campaigns/two-computers.json\nrobots: 200", 400),
]


def main() -> int:
    met = []
    for name, prefix, text, hosts in CASES:
        with run_command(text, hosts) as (command, _):
            began = time.monotonic()
            done = subprocess.run([*prefix, *command, "--dry-run"], capture_output=True, check=False)
            seconds = time.monotonic() - began
        met.append(report(name, f"status {done.returncode} after {seconds:.2f} s", seconds < 2))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
