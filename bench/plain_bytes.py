#!/usr/bin/python3
"""Holds the bytes of `qos: default` against a plain Fast DDS program's, which the kernel counts.

Run `scripts/setup --tests` first, which builds that program. Exits with 1 if they differ by over 10%.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from lab import export, local_hosts, report
from overhead import HOSTS, bare_programs, campaign, in_turns, paired_ratio

IP_AND_UDP_HEADERS = 28


def payload_sent(pid: int) -> int:
    """In the network namespace of a process. Its files have a line of names above each line of numbers."""
    text = "".join(Path(f"/proc/{pid}/net/{name}").read_text() for name in ["snmp", "netstat"])
    lines = [line.split() for line in text.splitlines()]
    counts = {
        names[0] + name: int(number)
        for names, numbers in zip(lines[::2], lines[1::2], strict=True)
        for name, number in zip(names[1:], numbers[1:], strict=True)
    }
    return counts["IpExt:OutOctets"] - IP_AND_UDP_HEADERS * counts["Udp:OutDatagrams"]


def plain_bytes(count: int) -> float:
    """From the start until the last one has its matches."""
    with (
        local_hosts(HOSTS) as hosts,
        tempfile.NamedTemporaryFile("w") as start,
        bare_programs(hosts, count, Path(start.name), Path("plain")) as (release, lines),
    ):
        agents = [int(host[1].removeprefix("--target=")) for host in hosts]
        before = sum(map(payload_sent, agents))
        print(time.monotonic_ns() + 100_000_000, file=start, flush=True)
        os.close(release)
        for _ in range(count):
            next(lines)
        return sum(map(payload_sent, agents)) - before


def our_bytes(count: int) -> float:
    with campaign(f"participants: {count}\nrepetitions: 1\nqos: default") as out:
        return float(sum(one["bytes_sent_total"] for one in export(out, "participant")))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=24)
    parser.add_argument("--participants", type=int, default=35)
    options = parser.parse_args()
    count = options.participants
    ours, plain = in_turns(options.rounds, lambda: our_bytes(count), lambda: plain_bytes(count))
    ratio = paired_ratio(ours, plain)
    figure = f"{ratio} times the plain program's {statistics.median(plain) / 2**20:.1f} MiB"
    return 0 if report("bytes sent", figure, 0.9 <= ratio.mean <= 1.1) else 1


if __name__ == "__main__":
    sys.exit(main())
