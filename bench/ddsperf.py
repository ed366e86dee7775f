#!/usr/bin/python3
"""Runs discobench and Cyclone DDS's ddsperf in turn, with the same QoS, sizes, cores and network.

Each discobench run stands between two of ddsperf. Its figure over the earlier one's is a pair's
ratio, and the later one's over the earlier one's is the noise. Exits with 1 if a median ratio misses
its target.
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys

from lab import ROOT, export, local_hosts, run_command

MOST_LATENCY = 1.05
LEAST_THROUGHPUT = 0.95
PATIENCE_S = 60

# ddsperf's own choices: one instance of a keyed type, reliable, keep last 1 for pings, and keep all for
# data, which it batches until a datagram is full. It reports each second, and the second one counts.
CAMPAIGN = """
test: {test}
middleware: cyclonedds
sample_size: {size}
instances: 1
pin_cpu: true
warmup: 0.5s
duration: 1s
repetitions: 1
"""
KEYS = {"latency": "history: 1\n", "throughput": "history: all\nbatch: 1MiB\n"}

# What discobench adds to qos/cyclonedds/benchmark.xml in these tests.
PLACEMENT = """<CycloneDDS><Domain id="any">
<General><Interfaces><NetworkInterface name="eth0"/></Interfaces>
<AllowMulticast>false</AllowMulticast></General>
<Discovery><ParticipantIndex>0</ParticipantIndex>
<Peers><Peer Address="198.18.0.1:7410"/><Peer Address="198.18.0.2:7410"/></Peers></Discovery>
</Domain></CycloneDDS>"""


def run_ddsperf(hosts: list[list[str]], test: str, size: int) -> float:
    """The median latency in microseconds, or the samples per second."""
    environment = {**os.environ, "CYCLONEDDS_URI": f"file://{ROOT}/qos/cyclonedds/benchmark.xml,{PLACEMENT}"}
    sending, receiving = ("ping", "pong") if test == "latency" else ("pub", "sub")

    def start(host: list[str], *mode: str) -> subprocess.Popen[str]:
        command = [*host, "ddsperf", "-D", "2.1", *mode]
        return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)

    with start(hosts[1], receiving) as receiver, start(hosts[0], sending, "size", str(size)) as sender:
        output = sender.communicate(timeout=PATIENCE_S)[0] + receiver.communicate(timeout=PATIENCE_S)[0]
    figure = r"50% ([\d.]+)us" if test == "latency" else r"rate ([\d.]+) kS/s"
    found = re.search(rf"^\[\d+\] 2\.\d+ .* size {size} .*?{figure}", output, re.MULTILINE)
    if not found:
        sys.exit(f"ddsperf printed no figure for its second second:\n{output}")
    return float(found[1]) * (1 if test == "latency" else 1000)


def run_discobench(test: str, size: int) -> float:
    with run_command(CAMPAIGN.format(test=test, size=size) + KEYS[test], 2) as (command, out):
        done = subprocess.run([*command, "--dashboard", "off"], capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(done.stderr + done.stdout)
        (point,) = export(out, "point")
    return float(point["latency_p50_us" if test == "latency" else "samples_per_s"])


def spread(ratios: list[float]) -> str:
    low, middle, high = statistics.quantiles(ratios, n=4, method="inclusive")
    return f"{middle:.3f} ({low:.2f} to {high:.2f})"


def compare(hosts: list[list[str]], test: str, size: int, pairs: int) -> bool:
    """Prints a row, and says whether it meets its target."""
    theirs = [run_ddsperf(hosts, test, size)]
    ours = []
    for _ in range(pairs):
        ours.append(run_discobench(test, size))
        theirs.append(run_ddsperf(hosts, test, size))
    ratios = [one / other for one, other in zip(ours, theirs, strict=False)]
    noise = [later / earlier for later, earlier in zip(theirs[1:], theirs, strict=False)]
    ratio = statistics.median(ratios)
    met = ratio <= MOST_LATENCY if test == "latency" else ratio >= LEAST_THROUGHPUT
    form = "{:.1f} us" if test == "latency" else "{:,.0f}/s"
    figures = [form.format(statistics.median(values)) for values in (ours, theirs)]
    cells = [test, str(size), *figures, spread(ratios), spread(noise), "met" if met else "MISSED"]
    print("| " + " | ".join(cells) + " |", flush=True)
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=15, help="for each test and size; each takes 5 s")
    parser.add_argument("--tests", nargs="+", choices=list(KEYS), default=list(KEYS))
    parser.add_argument("--sizes", nargs="+", type=int, default=[32, 1024, 63000], help="in bytes")
    options = parser.parse_args()
    if options.pairs < 2:
        parser.error("--pairs must be at least 2")
    if not shutil.which("ddsperf"):
        parser.error("ddsperf is missing: install the package cyclonedds-tools")
    print("| Test | Bytes | discobench | ddsperf | Ratio (quartiles) | ddsperf over itself | Target |")
    print("|---|---|---|---|---|---|---|")
    cores = sorted(os.sched_getaffinity(0), reverse=True) * 2  # As `pin_cpu` picks them
    with local_hosts(2) as entries:
        hosts = [
            [*entry, "taskset", "--cpu-list", str(core)] for entry, core in zip(entries, cores, strict=False)
        ]
        met = [compare(hosts, test, size, options.pairs) for test in options.tests for size in options.sizes]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
