#!/usr/bin/python3
"""Real ROS 2 against its emulation, side by side and in turns: see docs/ros2.md.

It needs `scripts/setup --ros jazzy --ros kilted`, with the wheels, and an idle machine.
"""

import argparse
import itertools
import json
import shutil
import struct
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from lab import BIN, ROOT, export, report, run_command

ROBOT = ROOT / "tests/system/apps/robot.py"
TOPOLOGIES = ROOT / "bench/topologies"
CLASSES = ("spdp", "sedp", "type_lookup", "liveliness", "user", "other")
PERIOD_S = 3  # Of the announcements and of the heartbeats
LIMITS = {"bytes": 0.10, "packets": 0.10, "idle": 0.15, "time": 0.25} | dict.fromkeys(CLASSES, 0.15)
LIMIT_BEHIND_A_QUEUE = 0.25
LIMIT_WITH_A_VIEWER = 0.15
MOST_ON_REAL_CORES = 2  # Robots
SMALL_FLEET = 4
SENT_BY_THIS_HOST = 4
LOOPBACK_DEVICE = 772
ETHERNET_HEADER = 14

Figures = dict[str, list[float]]


class RunError(Exception):
    pass


@dataclass(frozen=True)
class Case:
    topology: Path
    distro: str
    discovery: str
    robots: int
    idles: int = 0  # Periods that follow the start
    rate: str = ""  # Of each link. The real side has the kernel's queue, and the emulation the model's

    @property
    def is_modelled(self) -> bool:
        return self.hosts > MOST_ON_REAL_CORES

    @property
    def has_viewer(self) -> bool:
        """A further robot, as a super client of all servers. Without it, nothing would cross the network."""
        return self.discovery == "server-per-robot"

    @property
    def hosts(self) -> int:
        return self.robots + self.has_viewer

    def system(self) -> dict[str, object]:
        viewer = {"groups.viewer.robots": 1, "groups.viewer.client": "super"} if self.has_viewer else {}
        return {"robots": self.robots, "ros_distro": self.distro, "discovery": self.discovery, **viewer}

    def method(self) -> dict[str, object]:
        """Both sides are timed by the wire, which costs both the same CPU time."""
        quiet_s = 2 + self.idles * PERIOD_S if self.idles else 1
        keys: dict[str, object] = {"repetitions": 1, "completion": "wire", "quiet_time": f"{quiet_s}s"}
        keys["timeout"] = "30s"
        return keys | ({"host_cores": 1} if self.is_modelled else {})

    def __str__(self) -> str:
        return (
            f"{self.topology.stem}, {self.distro}, {self.discovery}, {self.robots} robots {self.rate}".strip()
        )


def as_options(keys: dict[str, object]) -> list[str]:
    return [f"--set={key}={value}" for key, value in keys.items()] + ["--capture", "--dashboard=off"]


@dataclass(frozen=True)
class Frame:
    at_s: float
    record: bytes  # As the file has it
    size: int
    of_server: bool


def frames_on_network(capture: Path) -> Iterator[Frame]:
    """Those that this host sent to others, from a file of Linux's cooked frames."""
    data = capture.read_bytes()
    at = 24
    while at < len(data):
        seconds, micros, kept, size = struct.unpack_from("<IIII", data, at)
        direction, device = struct.unpack_from(">HH", data, at + 16)
        if direction == SENT_BY_THIS_HOST and device != LOOPBACK_DEVICE:
            prefix = data[at + 68 : at + 70]  # Of the sender, behind the headers of IP, UDP and RTPS
            yield Frame(
                seconds + micros / 1e6,
                data[at : at + 16 + kept],
                size - 16 + ETHERNET_HEADER,
                prefix == b"DS",
            )
        at += 16 + kept


def figures_of(case: Case, results: Path) -> Figures:
    (run,) = export(results, "run")
    clients = [row for row in export(results, "participant") if row["role"] != "server"]
    captures = sorted(results.glob("captures/*.pcap"))
    frames = sorted(itertools.chain.from_iterable(map(frames_on_network, captures)), key=lambda one: one.at_s)
    began_s = next(one.at_s for one in frames if not one.of_server)
    took_s = max(row["discovery_time_s"] for row in clients) - min(row["enable_time_s"] for row in clients)
    ended_s = began_s + took_s
    if case.idles:
        span_s = case.idles * PERIOD_S
        return {"idle": [sum(one.size for one in frames if 0 <= one.at_s - ended_s - 1.5 < span_s) / span_s]}
    until_complete = [one for one in frames if one.at_s <= ended_s]
    part = captures[0].read_bytes()[:24] + b"".join(one.record for one in until_complete)
    command = [str(BIN / "discobench"), "analyze", "-", "--format", "json"]
    (system,) = json.loads(subprocess.run(command, input=part, capture_output=True, check=True).stdout)
    return {
        "bytes": [run["network_bytes"]],
        "packets": [len(until_complete)],
        **{name: [system[f"bytes_sent_{name}"]] for name in CLASSES},
        "overflowed": [run["udp_drops"] > 0],
        "time": [max(row["discovery_time_s"] - row["enable_time_s"] for row in clients)],
    }


def finish(case: Case, command: list[str]) -> None:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise RunError(f"{case}: {done.stderr}")


def run_emulated(case: Case, campaign: str, keys: dict[str, object]) -> Figures:
    with run_command(campaign, case.hosts) as (command, results):
        links = {"link_rate": case.rate} if case.rate else {}
        finish(case, command + as_options(keys | links | case.method()))
        return figures_of(case, results)


def processes_in(topology: Path) -> int:
    nodes = json.loads(topology.read_text())["nodes"]
    alone = sum(node.get("number", 1) for node in nodes if "process" not in node)
    return alone + len({node["process"] for node in nodes if "process" in node})


def run_real(case: Case, keep_capture: Path | None = None) -> Figures:
    """All processes load ROS 2 first, and then start together, as the emulation's do."""
    python = ROOT / f"build/ros/{case.distro}/venv/bin/python"
    with tempfile.NamedTemporaryFile() as gate, run_command("app: robot", case.hosts) as (command, results):
        due = case.hosts * processes_in(case.topology)
        app = f"{python} {ROBOT} {case.topology} {{robot}} --gate {gate.name} {due}"
        if case.rate:
            queue = f"tc qdisc replace dev eth0 root tbf rate {case.rate} burst 3028 limit 1514000"
            app = f"sh -c '{queue} && exec {app}'"
        finish(case, [*command, f"--app=robot={app}", *as_options(case.system() | case.method())])
        if keep_capture:
            shutil.copy(next(results.glob("captures/*-host1.pcap")), keep_capture)
            return {}
        return figures_of(case, results)


def campaign_from_capture(case: Case, folder: Path) -> str:
    """Of one real robot alone, for long enough to show its periods."""
    capture, campaign = folder / "robot.pcap", folder / "robot.yaml"
    run_real(replace(case, robots=1, idles=3), capture)
    finish(case, [str(BIN / "discobench"), "analyze", str(capture), "--campaign", str(campaign)])
    return campaign.read_text().replace('"robot.json"', str(folder / "robot.json"))


def spread(values: list[float], form: str = ".4g") -> str:
    return f"{median(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def compare(case: Case, real: Figures, emulated: Figures) -> dict[str, float]:
    """Gives the error of each figure that counts."""
    print(case)
    payload = sum(median(real[one] or [0]) for one in CLASSES)
    errors = {}
    for figure, limit in LIMITS.items():
        if real[figure] and (figure not in CLASSES or median(real[figure]) > payload / 10):
            error = errors[figure] = median(emulated[figure]) / median(real[figure]) - 1
            words = f"{error:+.1%}; real {spread(real[figure])}, emulated {spread(emulated[figure])}"
            report(f"  {figure}", words, abs(error) <= limit)
    if runs := len(real["overflowed"]):
        counts = f"real {sum(real['overflowed'])}, emulated {sum(emulated['overflowed'])}"
        print(f"  runs in which a receive buffer overflowed, of {runs}: {counts}")
    return errors


def measure(case: Case, options: argparse.Namespace) -> dict[str, float]:
    usual_runs = 5 if case.robots <= SMALL_FLEET else 3  # Small fleets vary most, and cost least
    runs = usual_runs if options.runs is None else options.runs
    real: Figures = defaultdict(list)
    emulated: Figures = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        campaign, keys = f"topology: {case.topology}", case.system()
        if options.from_capture:
            campaign, keys = campaign_from_capture(case, Path(folder)), {"robots": case.robots}
        if case.has_viewer:
            keys["groups.viewer.topology"] = case.topology
        keys |= dict(one.split("=") for one in options.set)
        for turn in [case] * runs + [replace(case, idles=1)] * options.idle_runs:
            for side, figures in ((real, run_real(turn)), (emulated, run_emulated(turn, campaign, keys))):
                for name, values in figures.items():
                    side[name] += values
    return compare(case, real, emulated)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--topology", nargs="+", type=Path, default=sorted(TOPOLOGIES.glob("*.json")))
    parser.add_argument("--distro", nargs="+", default=["jazzy", "kilted"])
    parser.add_argument("--discovery", nargs="+", default=["multicast", "server"])
    parser.add_argument("--robots", nargs="+", type=int, default=[2, 4, 8])
    parser.add_argument("--rate", nargs="+", default=[""], help="of the links, such as 10Mbit")
    parser.add_argument("--runs", type=int, help="by default 5 for up to 4 robots, and else 3")
    parser.add_argument("--idle-runs", type=int, default=1)
    parser.add_argument("--from-capture", action="store_true", help="emulate a capture of one real robot")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="for the emulation")
    options = parser.parse_args()
    if any(options.rate):
        LIMITS.update(dict.fromkeys(LIMITS, LIMIT_BEHIND_A_QUEUE))
    elif options.discovery == ["server-per-robot"]:
        LIMITS.update(bytes=LIMIT_WITH_A_VIEWER, packets=LIMIT_WITH_A_VIEWER)
    met = True
    errors: Figures = defaultdict(list)
    for topology, distro, discovery, robots, rate in itertools.product(
        options.topology, options.distro, options.discovery, options.robots, options.rate
    ):
        try:
            for figure, error in measure(
                Case(topology.resolve(), distro, discovery, robots, rate=rate), options
            ).items():
                errors[figure].append(error)
        except RunError as error:
            met = report("a run failed", str(error), False)
    print("The errors of all cases")
    for figure, values in errors.items():
        within = sum(abs(one) <= LIMITS[figure] for one in values)
        words = f"{spread(values, '+.1%')}; {within} of {len(values)} within {LIMITS[figure]:.0%}"
        met &= report(f"  {figure}", words, within == len(values))
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
