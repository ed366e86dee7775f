#!/usr/bin/python3
"""Holds the model of the air against ns-3: see docs/model.md. It needs Debian's libns3-dev."""

import argparse
import itertools
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from lab import BIN, ROOT, report

LIBRARIES = ("core", "network", "mobility", "propagation", "wifi")
LIMIT = 0.10
STANDARDS = ("a", "n", "ac")
STATIONS = (2, 10, 40)
PAYLOADS = (100, 300, 1400)


def cases() -> list[tuple[object, ...]]:
    """ns-3 is slow, so the standards take turns: each meets every number of stations and every payload."""
    return [
        (STANDARDS[(row + column) % len(STANDARDS)], stations, payload, cast, load)
        for row, stations in enumerate(STATIONS)
        for column, payload in enumerate(PAYLOADS)
        for cast, load in itertools.product(["unicast", "multicast"], ["burst", "steady"])
    ]


def figure(program: Path, case: tuple[object, ...], runs: int) -> float:
    words = [str(program), *map(str, case)]
    return median(float(subprocess.check_output([*words, str(seed + 1)])) for seed in range(runs))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=9)
    options = parser.parse_args()
    met = []
    with tempfile.TemporaryDirectory() as folder:
        ns3 = Path(folder, "ns3")
        libraries = [f"-lns3-{name}" for name in LIBRARIES]
        subprocess.run(
            ["g++", "-std=c++17", "-O1", ROOT / "bench/air_ns3.cc", "-o", ns3, *libraries], check=True
        )
        for case in cases():
            theirs = figure(ns3, case, options.runs)
            ours = figure(BIN.parent / "bench/discobench-air", case, options.runs)
            words = f"{ours / theirs - 1:+.1%}; ns-3 {theirs:.4g}, the model {ours:.4g}"
            met.append(report(" ".join(map(str, case)), words, abs(ours / theirs - 1) <= LIMIT))
    return 0 if report("within 10%", f"{sum(met)} of {len(met)}", sum(met) >= 0.9 * len(met)) else 1


if __name__ == "__main__":
    sys.exit(main())
