#!/usr/bin/python3
"""Forecasts to twice the largest size against runs at that size, and the estimates of the real time.

See docs/forecast.md. None of these sweeps was used to choose the method.
It needs `scripts/setup --ros jazzy`, and an idle machine.
"""

import re
import subprocess
import sys
from collections import Counter, defaultdict

from lab import ROOT, export, report, run_command

ROBOT = f"topology: {ROOT}/campaigns/robot.json\n"
MOBILE = f"topology: {ROOT}/campaigns/mobile-robot.json\nros_distro: jazzy\n"
SWEEPS = [
    ("participants", [8, 12, 16, 20], "middleware: cyclonedds\ntopics: 4\n"),
    ("participants", [10, 14, 18, 24], "qos: default\nhost_cores: 4\ntopics_per_participant: 0.25\n"),
    ("participants", [14, 21, 28, 35], "middleware: zenoh\nhost_cores: 1\n"),
    ("participants", [12, 18, 24, 32], "discovery: server\nclient: super\n"),
    ("participants", [10, 15, 20, 25], "discovery: unicast\nhost_cores: 4\nlink_rate: 100Mbit\n"),
    ("participants", [12, 16, 24, 32], "discovery: server\ntopics: 3\nhost_cores: 2\nwifi: ac\n"),
    ("robots", [3, 4, 5, 6], ROBOT + "middleware: zenoh\ndiscovery: server\nhost_cores: 4\n"),
    ("robots", [3, 4, 5, 6], ROBOT + "ros_distro: jazzy\ncomposition: robot\nhost_cores: 4\n"),
    ("robots", [3, 4, 5, 6], MOBILE + "middleware: zenoh\nnode_services: false\nhost_cores: 2\nwifi: n\n"),
    ("robots", [3, 4, 5, 6], ROBOT + "middleware: cyclonedds\ndiscovery: hub\nhost_cores: 2\n"),
]
MOST_DECLINED = 0.25
LEAST_HELD = 0.9
WIDEST = 2


def run(campaign: str, hosts: int) -> tuple[list[dict[str, object]], list[dict[str, object]], list[float]]:
    """Its points, its forecasts, and its estimates over the real time: before any run, and after one."""
    with run_command(campaign, hosts) as (command, results):
        log = subprocess.run(
            [*command, "--verbose", "--dashboard=off"], capture_output=True, text=True
        ).stderr
        took_s = [row["wall_time_s"] for row in export(results, "run")]
        said_s = [float(re.findall(rf"{lead}.* about (\d+) s", log)[0]) for lead in ("to take", r"\[1/")]
        return (
            export(results, "point"),
            export(results, "forecast"),
            [said_s[0] / sum(took_s), said_s[1] / sum(took_s[1:])],
        )


def main() -> int:
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    widest = 1.0
    estimates = []
    for key, sizes, keys in SWEEPS:
        twice = 2 * sizes[-1]
        hosts = twice + 1 if key == "robots" else 7
        _, forecasts, ratios = run(f"{keys}{key}: {sizes}\nforecast: {twice}\n", hosts)
        (point,), _, more = run(f"{keys}{key}: {twice}\n", hosts)
        estimates += [ratios, more]
        print(
            " ".join(keys.replace(str(ROOT), "").split()),
            f"to {twice}; estimates",
            [f"{one:.2f}" for one in ratios + more],
        )
        for row in forecasts:
            column = str(row["column"])
            if row["declined"]:
                print(f"  {column}: {row['declined']}")
                outcomes[column]["declined"] += 1
                continue
            low, high, real = (
                float(str(one or "inf")) for one in (row["forecast_low"], row["forecast_high"], point[column])
            )
            print(f"  {column}: {real:.3g} against {low:.3g} to {high:.3g}")
            outcomes[column]["held" if low <= real <= high else "missed"] += 1
            widest = max(widest, high / low)
    for column, counts in outcomes.items():
        print(column, dict(counts))
    counts = sum(outcomes.values(), Counter())
    made = counts["held"] + counts["missed"]
    after_one = [after for _, after in estimates]
    print(f"estimates before any run: {min(estimates)[0]:.2f} to {max(estimates)[0]:.2f} times the real time")
    met = [
        report(
            "declined",
            f"{counts['declined']} of {counts.total()}",
            counts["declined"] <= MOST_DECLINED * counts.total(),
        ),
        report("held", f"{counts['held']} of {made}", counts["held"] >= LEAST_HELD * made),
        report("the widest interval", f"a factor of {widest:.2f}", widest <= WIDEST),
        report(
            "estimates after one run",
            f"{min(after_one):.2f} to {max(after_one):.2f} times the real time",
            all(0.5 <= one <= 2 for one in after_one),
        ),
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
