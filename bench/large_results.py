#!/usr/bin/env python3
"""Times `discobench export` and `discobench report` on results of RTI's size, and on ten times that.

The results are synthetic: one small real run, whose records are multiplied and scaled.
"""

import argparse
import copy
import json
import os
import random
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lab import BIN

SIZES = range(15, 3000, 30)  # 100 sizes, of 1,500 participants on average
LEVELS = ["none", "authentication-only", "secure-discovery", "secure-discovery-sign"]
HOSTS = 12
MOST_EXPORT_S = 2
MOST_REPORT_BYTES = 10_000_000
MOST_GROWTH = 12  # "About ten"


@dataclass
class Cost:
    seconds: float
    peak_bytes: int


def measure(*arguments: str | Path) -> Cost:
    began = time.perf_counter()
    process = subprocess.Popen([BIN / "discobench", *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"discobench {arguments[0]} failed")
    return Cost(time.perf_counter() - began, usage.ru_maxrss * 1024)


def make_seed(folder: Path) -> Path:
    campaign = folder / "seed.yaml"
    campaign.write_text(f"name: synthetic\nmiddleware: cyclonedds\nparticipants: {HOSTS}\nrepetitions: 1\n")
    options = ["--lab", f"local:{HOSTS}", "--dashboard", "off", "--log-level", "error"]
    measure("run", campaign, "--out", folder / "seed", *options)
    return folder / "seed/results.db"


def multiply_points(campaign: dict[str, Any]) -> None:
    (model,) = campaign["points"]
    campaign.update(axes=["participants", "security"], points=[])
    for level in LEVELS:
        for size in SIZES:
            point = copy.deepcopy(model)
            point["id"] = len(campaign["points"]) + 1
            point["settings"].update(participants=size, security=level)
            campaign["points"].append(point)


def multiply(seed: Path, folder: Path, repetitions: int) -> tuple[int, int]:
    """Gives the number of runs, and of participant rows."""
    folder.mkdir()
    chance = random.Random(1)
    with closing(sqlite3.connect(shutil.copy(seed, folder))) as database, database:
        campaign = json.loads(database.execute("SELECT record FROM campaign").fetchone()[0])
        model = database.execute("SELECT record FROM runs").fetchone()[0]
        multiply_points(campaign)
        database.execute("CREATE TEMP TABLE models AS SELECT * FROM participants")
        database.execute("DELETE FROM runs")
        database.execute("DELETE FROM participants")
        changed = {"run": ":run", "index": "n", "discovery_time_s": ":time * (1 + n * 7919 % 997 / 997.0)"}
        columns = [row[0] for row in database.execute("SELECT name FROM pragma_table_info('participants')")]
        values = ", ".join(changed.get(column, f'"{column}"') for column in columns)
        copy_rows = f"""
            INSERT INTO participants
            WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < :size)
            SELECT {values} FROM numbers CROSS JOIN models ON "index" = n % {HOSTS}"""
        number = 0
        for repetition in range(1, repetitions + 1):
            for point in campaign["points"]:
                number += 1
                size = point["settings"]["participants"]
                point["settings"]["repetitions"] = repetitions
                scale = (
                    size
                    / HOSTS
                    * (1 + LEVELS.index(point["settings"]["security"]))
                    * chance.uniform(0.9, 1.1)
                )
                run = {**json.loads(model), "id": number, "point": point["id"], "repetition": repetition}
                for spread in run["metrics"].values():
                    spread.update({part: value * scale for part, value in spread.items()})
                record = (number, point["id"], repetition, json.dumps(run))
                database.execute("INSERT INTO runs VALUES (?, 1, ?, ?, 'complete', ?)", record)
                least = run["metrics"]["discovery_time_s"]["min"]
                database.execute(copy_rows, {"run": number, "size": size, "time": least})
        database.execute("UPDATE campaign SET record = ?", (json.dumps(campaign),))
        return number, database.execute("SELECT count(*) FROM participants").fetchone()[0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="each time is the median of this many")
    parser.add_argument("--keep", type=Path, help="copy the smaller results to this new folder")
    options = parser.parse_args()
    times: dict[str, list[float]] = {"export": [], "report": []}
    report_bytes = []
    with tempfile.TemporaryDirectory() as scratch:
        seed = make_seed(Path(scratch))
        for repetitions in (1, 10):
            folder = Path(scratch) / f"times-{repetitions}"
            print("{:,} runs, {:,} participant rows".format(*multiply(seed, folder, repetitions)))
            for command, seconds in times.items():
                costs = [measure(command, folder) for _ in range(options.rounds)]
                seconds.append(statistics.median(cost.seconds for cost in costs))
                peak_bytes = max(cost.peak_bytes for cost in costs)
                print(f"  {command}: {seconds[-1]:.2f} s, {peak_bytes / 2**20:.0f} MiB")
            report_bytes.append((folder / "report.html").stat().st_size)
            print(f"  report.html: {report_bytes[-1] / 1e6:.1f} MB", flush=True)
            if options.keep and repetitions == 1:
                shutil.copytree(folder, options.keep)
    targets = {
        f"export under {MOST_EXPORT_S} s": times["export"][0] < MOST_EXPORT_S,
        f"report under {MOST_REPORT_BYTES / 1e6:.0f} MB": report_bytes[0] < MOST_REPORT_BYTES,
    }
    for command, (small, large) in times.items():
        targets[f"{command} takes {large / small:.1f} times as long, {MOST_GROWTH} at most"] = (
            large / small <= MOST_GROWTH
        )
    for target, met in targets.items():
        print(f"{'met' if met else 'MISSED'}: {target}")
    return 0 if all(targets.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
