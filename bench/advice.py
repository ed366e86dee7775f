#!/usr/bin/python3
"""`advise` against an exhaustive sweep, on systems with a planted bottleneck: see docs/advise.md.

It needs `scripts/setup --ros jazzy`, and an idle machine.
"""

import argparse
import json
import subprocess
import sys
import time
from itertools import combinations
from typing import Any

from lab import ROOT, export, report, run_command

SYSTEMS = {
    "slow cores": "participants: 30\nhosts: 6\nqos: default\nhost_cores: 1\ncore_speed: 0.05\n",
    "slow links": f"topology: {ROOT}/campaigns/robot.json\n"
    "robots: 5\nros_distro: jazzy\nhost_cores: 4\nlink_rate: 5Mbit\n",
    "no multicast": "participants: 18\nhosts: 6\nqos: default\nhost_cores: 2\nmulticast_loss: 100%\n",
}
# Zenoh wins all three, so two are for a user who has to stay on DDS.
WITHOUT = {"slow cores": ["--without=Zenoh"], "no multicast": ["--without=Zenoh"]}
FLEET = (
    f"topology: {ROOT}/campaigns/mobile-robot.json\nrobots: 25\nros_distro: jazzy\nhost_cores: 4\nwifi: ac\n"
)
HOSTS = 7
HOUR_S = 3600
Row = dict[str, Any]


def advise(system: str, hosts: int, *options: str) -> list[Row]:
    with run_command(system, hosts) as (command, results):
        subprocess.run([command[0], "advise", *command[2:], "--dashboard=off", *options], check=True)
        return export(results, "cure")


def sweep(system: str, cases: dict[str, list[str]], runs: int) -> dict[str, list[float]]:
    """The times of each case's runs, with `run` alone. A case that is refused or skipped has none."""
    times = {}
    for name, sets in cases.items():
        keys = {"repetitions": runs, "stop_after": 1, "timeout": "30s"} | dict(one.split("=") for one in sets)
        with run_command(system, HOSTS) as (command, results):
            flags = [f"--set={key}={value}" for key, value in keys.items()]
            if subprocess.run([*command, *flags, "--dashboard=off"], capture_output=True).returncode == 0:
                rows = export(results, "run")
                if not rows[0]["own_matches_unreachable"]:
                    times[name] = sorted(row["discovery_time_s_max"] for row in rows)
    return times


def check(name: str, options: argparse.Namespace) -> bool:
    cures = advise(SYSTEMS[name], HOSTS, f"--time={options.time}", *WITHOUT.get(name, []))
    chosen = next((row for row in cures if row["recommended"]), None)
    cases = {row["case"]: row["keys"].split() for row in cures if not row["left_out"]}
    if options.pairs:
        singles = [one for one in cases if " + " not in one and cases[one]]
        for one, other in combinations(singles, 2):
            keys = [key.split("=")[0] for key in cases[one] + cases[other]]
            if len(set(keys)) == len(keys) and f"{other} + {one}" not in cases:
                cases[f"{one} + {other}"] = cases[one] + cases[other]
    times = sweep(SYSTEMS[name], cases, options.runs)
    middle = options.runs // 2
    ranked = sorted(times, key=lambda case: times[case][middle])
    print(json.dumps({case: [round(one, 3) for one in times[case]] for case in ranked[:6]}, indent=0))
    best = times[ranked[0]]
    own = times.get(chosen["case"]) if chosen else None
    words = f"of {len(cases)} cases the best is {ranked[0]}; recommended: {chosen and chosen['case']}"
    return report(name, words, own is not None and own[middle] <= best[-1])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--system", nargs="*", choices=SYSTEMS, default=list(SYSTEMS))
    parser.add_argument("--time", default="100s")
    parser.add_argument("--runs", type=int, default=5, help="of each case in the sweep")
    parser.add_argument("--pairs", action="store_true", help="sweep every pair of cures too")
    parser.add_argument("--fleet", action="store_true", help="also advise 25 robots on Wi-Fi")
    options = parser.parse_args()
    met = [check(name, options) for name in options.system]
    if options.fleet:
        began = time.monotonic()
        cures = advise(FLEET, 26, "--time=20m")
        took_s = time.monotonic() - began
        met.append(
            report(
                "25 robots",
                f"{took_s / 60:.0f} min",
                took_s < HOUR_S and any(row["recommended"] for row in cures),
            )
        )
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
