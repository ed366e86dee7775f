#!/usr/bin/python3
"""Forecasts to twice the largest size against runs at that size, and the estimates of the real time.

See docs/forecast.md. The sweeps are drawn at random. It needs Zenoh, and an idle machine.
"""

import random
import re
import subprocess
import sys
from collections import Counter, defaultdict

from lab import ROOT, export, report, run_command

ROBOT = f"topology: {ROOT}/campaigns/robot.json\n"
LAYOUTS = {
    "fastdds": ["multicast", "unicast", "server"],
    "cyclonedds": ["multicast", "unicast"],
    "zenoh": ["multicast", "server"],
}
SWEEPS = 30
SEED = 2  # The method was chosen on the sweeps of seed 1. Whoever tunes on these takes the next
MOST_DECLINED = 0.25
LEAST_HELD = 0.9
WIDEST = 2


def draw(chance: random.Random) -> tuple[str, list[int], str]:
    """The key of a sweep's size, its sizes, and its other keys."""
    middleware = chance.choice(list(LAYOUTS))
    keys = f"timeout: 30s\nmiddleware: {middleware}\ndiscovery: {chance.choice(LAYOUTS[middleware])}\n"
    keys += chance.choice(["", "host_cores: 1\n", "host_cores: 2\n", "host_cores: 4\n"])
    keys += chance.choice(["", "link_rate: 1Gbit\n", "link_rate: 100Mbit\n", "wifi: ac\n"])
    if chance.random() < 0.5:
        keys += chance.choice(["topics: 1\n", "topics: 4\n", "topics_per_participant: 0.25\n"])
        return "participants", chance.choice([[8, 12, 16, 20], [12, 16, 24, 32], [14, 21, 28, 35]]), keys
    keys += ROBOT + chance.choice(["", "composition: robot\n"])
    return "robots", chance.choice([[3, 4, 5, 6], [3, 4, 6, 8]]), keys


def run(campaign: str, hosts: int) -> tuple[list[dict[str, object]], list[dict[str, object]], list[float]]:
    """Its points, its forecasts, and its estimates over the real time: before any run, and after one."""
    with run_command(campaign, hosts) as (command, results):
        log = subprocess.run(
            [*command, "--verbose", "--dashboard=off"], capture_output=True, text=True
        ).stderr
        took_s = [row["wall_time_s"] for row in export(results, "run")]
        said = [re.findall(rf"{lead}.* about (\d+) (s|min)", log)[0] for lead in ("to take", r"\[1/.* #1: ")]
        said_s = [int(number) * (60 if unit == "min" else 1) for number, unit in said]
        return (
            export(results, "point"),
            export(results, "forecast"),
            [said_s[0] / sum(took_s), said_s[1] / sum(took_s[1:])],
        )


def main() -> int:
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    widest = 1.0
    past_capacity = 0
    estimates = []
    chance = random.Random(SEED)
    for key, sizes, keys in [draw(chance) for _ in range(SWEEPS)]:
        twice = 2 * sizes[-1]
        hosts = twice + 1 if key == "robots" else 7
        _, forecasts, ratios = run(f"{keys}{key}: {sizes}\nforecast: {twice}\n", hosts)
        (point,), _, more = run(f"{keys}{key}: {twice}\n", hosts)
        estimates += [ratios, more]
        print(
            " ".join(keys.replace(str(ROOT), "").split()),
            f"to {twice}; estimates",
            [f"{one:.2f}" for one in ratios + more],
            flush=True,
        )
        for row in forecasts:
            column = str(row["column"])
            if row["declined"]:
                print(f"  {column}: {row['declined']}")
                outcomes[column]["declined"] += 1
                past_capacity += str(row["declined"]).startswith("past a")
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
            f"{counts['declined']} of {counts.total()}, {past_capacity} of them past a capacity",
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
