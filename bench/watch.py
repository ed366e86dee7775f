#!/usr/bin/python3
"""Holds `discobench watch` to its targets: the packets a second that one core follows, and its memory over a
day of churn. docs/captures.md has the figures."""

import os
import re
import socket
import struct
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

from captures import FILE_HEADER, STORM, captured, records_of, timed
from lab import BIN, report

WATCH = [str(BIN / "discobench"), "watch"]
TARGET_PER_S = 200_000
SPAN_S = 15
COOKED_RECORD = 12 + 16  # What precedes a record's IP packet, after its second
ETHERNET = b"\2" * 12 + b"\x08\x00"


def metric(name: str) -> int:
    with urllib.request.urlopen("http://127.0.0.1:9470/metrics") as page:
        return int(
            float(re.findall(rf"^discobench_watch_{name} (.*)", page.read().decode(), re.MULTILINE)[0])
        )


def cpu_s(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def send(packets: list[bytes], count: int) -> float:
    """Sends them round and round, a little faster than the target. Returns the seconds that it took."""
    frames = [bytearray(ETHERNET + packet) for packet in packets]
    began = time.monotonic()
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0) as wire:
        wire.bind(("watched", 0))
        for number in range(count):
            frame = frames[number % len(frames)]
            frame[18] = number // len(frames) % 255 + 1  # Its IP number, so that no round is a copy
            wire.send(frame)
            if number % 1000 == 0:
                time.sleep(max(0, began + number / (1.02 * TARGET_PER_S) - time.monotonic()))
    return time.monotonic() - began


def keeps_up(storm: Path) -> bool:
    """In a network namespace of its own, on a link that leads nowhere. The sender has another core."""
    link = "ip link add watched mtu 65535 type veth peer name end mtu 65535"
    subprocess.run(
        f"{link}; for name in lo end watched; do ip link set $name up; done", shell=True, check=True
    )
    packets = [rest[COOKED_RECORD:] for _, rest in records_of(storm.read_bytes()) if b"RTPS" in rest]
    own_core, watch_core = sorted(os.sched_getaffinity(0))[:2]
    os.sched_setaffinity(0, {own_core})
    command = ["taskset", "-c", str(watch_core), *WATCH, "--interface=watched", f"--out={storm.parent}/saved"]
    with (storm.parent / "log").open("w+") as log, subprocess.Popen(command, stderr=log) as watch:
        try:
            while "dashboard" not in Path(log.name).read_text() and watch.poll() is None:
                time.sleep(0.1)
            sent = TARGET_PER_S * SPAN_S
            took_s = send(packets, sent)
            share = cpu_s(watch.pid) / took_s
            time.sleep(2)
            read, dropped, saves = map(metric, ["packets_total", "frames_dropped_total", "saves_total"])
        finally:
            watch.terminate()
    return report(
        f"{sent / took_s:.0f} packets a second",
        f"{read} of {sent} read, {dropped} dropped, {saves} saves, {share:.0%} of a core",
        sent / took_s >= TARGET_PER_S and read == sent,
    )


def churn(capture: bytes, hours: int, into: Path) -> int:
    """Every 10 s the capture's participants come under new GUIDs. Every other time they say no goodbye.
    Returns how many came."""
    records = records_of(capture)
    prefixes = {found[1] for _, rest in records if (found := re.search(b"RTPS....(.{12})", rest, re.DOTALL))}
    status_info = b"\x71\x00\x04\x00\x00\x00\x00\x03"
    first_goodbye = next(place for place, (_, rest) in enumerate(records) if status_info in rest)
    rounds = hours * 360
    with into.open("wb") as file:
        file.write(capture[:FILE_HEADER])
        for number in range(rounds):
            kept = records[:first_goodbye] if number % 2 else records
            piece = b"".join(struct.pack("<I", seconds + 10 * number) + rest for seconds, rest in kept)
            for prefix in prefixes:
                piece = piece.replace(prefix, prefix[:2] + struct.pack(">H", number) + prefix[4:])
            file.write(piece)
    return rounds * len(prefixes)


def memory_is_flat(folder: Path) -> bool:
    capture = captured("participants: 4\nscenarios: {s: [{leave: 3}]}")

    def peak(hours: int) -> int:
        came = churn(capture, hours, folder / "churn.pcap")
        options = ["--dashboard=off", f"--out={folder}/saved{hours}", "--room=20MB"]
        took_s, memory, said = timed([*WATCH, str(folder / "churn.pcap"), *options])
        assert said.count(" join: ") == came and said.count(" expiry: ") >= came // 2 - 8
        print(f"{hours} h of churn: {came} participants, {memory / 2**20:.1f} MiB, {took_s:.0f} s")
        return memory

    hour, day = peak(1), peak(24)
    return report("memory after a day", f"{day / hour:.2f} times that after an hour", day < 1.1 * hour)


def main() -> bool:
    if len(sys.argv) > 1:
        return keeps_up(Path(sys.argv[1]))
    with tempfile.TemporaryDirectory() as scratch:
        storm = Path(scratch, "storm.pcap")
        storm.write_bytes(captured(STORM))
        live = subprocess.run(
            ["unshare", "--map-root-user", "--net", sys.executable, __file__, storm], check=False
        )
        return memory_is_flat(Path(scratch)) and live.returncode == 0


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
