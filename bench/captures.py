#!/usr/bin/python3
"""Holds `discobench analyze` to its targets: its speed against tshark's, its growth with endpoints, its
memory, and the bytes of a system that is run again from its capture.
docs/captures.md has the figures."""

import csv
import io
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from lab import BIN, ROOT, export, report, run_command

ROBOT = f"topology: {ROOT}/campaigns/mobile-robot.json\n"
AS_IT_COMES = "qos: default\n"
STORM = "participants: 50"
FILE_HEADER = 24


def timed(command: list[str]) -> tuple[float, int, str]:
    """Its seconds, its peak memory in bytes, and its output."""
    with tempfile.NamedTemporaryFile("r") as peak:
        began = time.monotonic()
        measured = ["/usr/bin/time", "--format=%M", f"--output={peak.name}", *command]
        output = subprocess.run(measured, check=True, capture_output=True, text=True)
        return time.monotonic() - began, 1024 * int(peak.read()), output.stdout or output.stderr


def analyze(*arguments: str | Path) -> list[str]:
    return [str(BIN / "discobench"), "analyze", *map(str, arguments)]


def captured(campaign: str) -> bytes:
    """The capture of a run on one host."""
    with run_command(f"{campaign}\nhosts: 1\nrepetitions: 1\n{AS_IT_COMES}", 1) as (command, out):
        subprocess.run([*command, "--capture"], check=True, capture_output=True)
        (capture,) = (out / "captures").iterdir()
        return capture.read_bytes()


def records_of(capture: bytes) -> list[tuple[int, bytes]]:
    """Each record's second, and the rest of it."""
    records, at = [], FILE_HEADER
    while at < len(capture):
        seconds, _, size = struct.unpack_from("<3I", capture, at)
        records.append((seconds, capture[at + 4 : at + 16 + size]))
        at += 16 + size
    return records


def repeated(capture: bytes, packets: int, into: Path) -> Path:
    """The capture again and again, 5 s apart, up to that many packets."""
    records = records_of(capture)
    span = records[-1][0] - records[0][0] + 5
    with into.open("wb") as file:
        file.write(capture[:FILE_HEADER])
        for number in range(packets):
            seconds, rest = records[number % len(records)]
            file.write(struct.pack("<I", seconds + number // len(records) * span) + rest)
    return into


def growth_with_endpoints(folder: Path) -> bool:
    """All are on one topic, each with a deadline of its own."""

    def seconds(count: int) -> float:
        file = folder / "deadlines.pcap"
        subprocess.run(
            [sys.executable, "-B", ROOT / "tests/system/pcaps.py", "deadlines", file, str(count)], check=True
        )
        runs = [timed(analyze(file, "--per", "system")) for _ in range(5)]
        (system,) = csv.DictReader(io.StringIO(runs[0][2]))
        assert int(system["matches"]) == count // 2 * (count // 2 + 1)
        return statistics.median(run[0] for run in runs)

    few, many = seconds(20_000), seconds(200_000)
    return report(
        "20,000 and 200,000 endpoints",
        f"{few:.2f} and {many:.2f} s: {many / few:.1f} times",
        many <= 15 * few,
    )


def speed_and_memory(folder: Path) -> bool:
    storm = captured(STORM)
    million, several = (repeated(storm, count, folder / f"{count}.pcap") for count in (10**6, 4 * 10**6))
    ours_s, memory, table = timed(analyze(million, "--per", "system"))
    fields = ["-T", "fields", "-e", "rtps.guidPrefix.src", "-e", "udp.length"]
    theirs_s, theirs_memory, lines = timed(
        ["tshark", "-n", "-r", str(million), "-Y", "rtps && !icmp", *fields]
    )
    (system,) = csv.DictReader(io.StringIO(table))
    sizes = [int(line.split()[1]) - 8 for line in lines.splitlines()]
    counted = (int(system["packets_sent"]), int(system["bytes_sent"]))
    later = timed(analyze(several, "--per", "system"))[1]
    return all(
        [
            report(
                "packets and bytes",
                f"{counted}, tshark {len(sizes), sum(sizes)}",
                counted == (len(sizes), sum(sizes)),
            ),
            report(
                "speed",
                f"{ours_s:.2f} s, tshark {theirs_s:.1f} s: {theirs_s / ours_s:.0f} times",
                theirs_s >= 20 * ours_s,
            ),
            report(
                "memory",
                f"{memory / 2**20:.0f} MiB, tshark {theirs_memory / 2**20:.0f} MiB",
                memory < 100 * 2**20,
            ),
            report("memory with four times the packets", f"{later / memory:.2f} times", later < 1.1 * memory),
        ]
    )


def round_trip(folder: Path, middleware: str) -> bool:
    def run(system: str) -> tuple[float, set[int]]:
        campaign = f"{system}hosts: 3\nmiddleware: {middleware}\nstagger: 200ms\nrepetitions: 9"
        with run_command(campaign, 3) as (command, out):
            subprocess.run([*command, "--capture"], check=True, capture_output=True)
            if not (folder / f"{middleware}.json").exists():
                first = sorted((out / "captures").iterdir())[0].name.rpartition("host")[0]
                timed(
                    analyze(
                        *(out / "captures").glob(f"{first}host*"), "--topology", folder / f"{middleware}.json"
                    )
                )
            runs, participants = export(out, "run"), export(out, "participant")
        matches = {sum(one["matches"] for one in participants if one["run"] == row["run"]) for row in runs}
        return statistics.median(row["system_bytes_sent"] for row in runs), matches

    (known_bytes, known_matches), (again_bytes, again_matches) = (
        run(ROBOT),
        run(f"topology: {folder}/{middleware}.json\n"),
    )
    return report(
        f"{middleware}, run again from its capture",
        f"matches {again_matches} against {known_matches}, bytes {again_bytes / known_bytes:.3f} times",
        again_matches == known_matches and abs(again_bytes / known_bytes - 1) <= 0.2,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        met = [round_trip(Path(scratch), middleware) for middleware in ("fastdds", "cyclonedds")]
        sys.exit(
            0 if all([*met, growth_with_endpoints(Path(scratch)), speed_and_memory(Path(scratch))]) else 1
        )
