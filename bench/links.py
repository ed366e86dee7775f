#!/usr/bin/python3
"""Holds modelled links against ping and iperf3. Exits with 1 if one is more than 5% from what was stated."""

import contextlib
import json
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator

from lab import children, entrances, report, run_command

Hosts = list[list[str]]

# A rate counts whole Ethernet frames, and iperf3 only their payload.
UDP_PAYLOAD = 1448 / (1448 + 42)
TCP_PAYLOAD = 1448 / 1514


@contextlib.contextmanager
def linked_hosts(keys: str) -> Iterator[Hosts]:
    """Four hosts, for as long as two participants idle on them."""
    with (
        run_command(f"participants: 2\nidle: 10min\n{keys}", 4) as (command, _),
        subprocess.Popen(
            [*command, "--log-level=error"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as run,
    ):
        try:
            time.sleep(3)
            yield entrances(children([run.pid])[0])
        finally:
            run.terminate()


def address_of(host: list[str]) -> str:
    (interface,) = json.loads(
        subprocess.check_output([*host, "ip", "-json", "-4", "address", "show", "eth0"])
    )
    return str(interface["addr_info"][0]["local"])


def one_way_ms(hosts: Hosts) -> float:
    said = subprocess.check_output([*hosts[0], "ping", "-A", "-c", "200", address_of(hosts[1])], text=True)
    return statistics.mean(map(float, re.findall(r"time=([\d.]+)", said)[1:])) / 2


def megabits(hosts: Hosts, pairs: int, *options: str) -> float:
    """What the receivers of that many pairs get in all, at once."""
    with contextlib.ExitStack() as stack:

        def start(host: list[str], *arguments: str) -> subprocess.Popen[bytes]:
            return stack.enter_context(
                subprocess.Popen([*host, "iperf3", *arguments], stdout=subprocess.PIPE)
            )

        for pair in range(pairs):
            start(hosts[2 * pair], "--server", "--one-off")
        time.sleep(0.5)
        arguments = ["--time=5", "--omit=1", "--json", "--reverse", *options]
        clients = [
            start(hosts[2 * pair + 1], "--client", address_of(hosts[2 * pair]), *arguments)
            for pair in range(pairs)
        ]
        ends = [json.loads(client.communicate()[0])["end"] for client in clients]
    return float(sum(end["sum_received"]["bits_per_second"] for end in ends)) / 1e6


def held(name: str, seen: float, stated: float) -> bool:
    return report(
        name, f"{seen:.3g} for {stated:.3g}, {seen / stated - 1:+.1%}", abs(seen / stated - 1) <= 0.05
    )


def main() -> int:
    met = []
    for keys, delay_ms in [
        ("link_delay: 3ms", 3),
        ("link_delay: 20ms\nlink_jitter: 5ms", 20),
        ("link_delay: 1ms\nslowdown: 10", 10),
    ]:
        with linked_hosts(keys) as hosts:
            met.append(held("ping, ms one way; " + keys.replace("\n", ", "), one_way_ms(hosts), delay_ms))
    for keys, pairs, rate in [
        ("link_rate: 50Mbit", 1, 50),
        ("link_rate: 50Mbit", 2, 100),
        ("link_rate: 50Mbit\nmedium: shared", 2, 50),
        ("link_rate: 1Gbit\nslowdown: 10", 1, 100),
    ]:
        name = f"Mbit/s of {pairs} at once; " + keys.replace("\n", ", ")
        with linked_hosts(keys) as hosts:
            met.append(held(f"TCP, {name}", megabits(hosts, pairs) / TCP_PAYLOAD, rate))
            udp = megabits(hosts, pairs, "--udp", "--length=1448", f"--bitrate={1.2 * rate / pairs}M")
            met.append(held(f"UDP, {name}", udp / UDP_PAYLOAD, rate))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
