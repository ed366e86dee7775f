#!/usr/bin/python3
"""Measures what the manager, its monitor and the agents use, in large runs with the dashboard open.

`cpu` is a run of 100 participants, `memory` one of 3,000 on 12 hosts, and `agents` one on 120 hosts.
Exits with 1 if a target is missed.
"""

import argparse
import contextlib
import ctypes
import json
import re
import subprocess
import sys
import time
import urllib.request
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lab import children, export, memory_bytes, report, run_command


def cpu_s(pid: int) -> float:
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) != 0:
        return 0
    with contextlib.suppress(OSError):
        return time.clock_gettime(clock.value)
    return 0


@dataclass
class Usage:
    """Memory is the largest seen. CPU is from the first look at the timed phase to the last."""

    manager_pss: int = 0
    all_pss: int = 0
    manager_cpu_s: float = 0
    all_cpu_s: float = 0
    participants_cpu_s: float = 0
    timed_s: float = 0
    slowest_answer_s: float = 0
    late_heartbeats: bool = False
    processes: set[int] = field(default_factory=set)
    run: dict[str, Any] = field(default_factory=dict)
    rows: int = 0


def watch(manager: subprocess.Popen[bytes], address: str, count: int) -> Usage:
    """Asks for the state each second, as the dashboard's page does."""
    usage = Usage()
    first: list[float] = []
    supervisors: list[int] = []
    agents: list[int] = []
    participants: list[int] = []
    revision = ""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    while manager.poll() is None:
        asked = time.monotonic()
        if not agents:
            supervisors = children([manager.pid])
            agents = children(supervisors)
        if not first:
            participants = children(agents)
        harness = [manager.pid, *supervisors, *agents]
        usage.processes.update(harness, participants)
        now = [asked, cpu_s(manager.pid), sum(map(cpu_s, harness)), sum(map(cpu_s, participants))]
        usage.manager_pss = max(usage.manager_pss, memory_bytes(manager.pid, "Pss:"))
        usage.all_pss = max(usage.all_pss, sum(memory_bytes(pid, "Pss:") for pid in harness))
        requested = time.monotonic()
        try:
            with opener.open(address + f"api/state?revision={revision}") as answer:
                state = json.load(answer)
        except OSError:
            break  # The campaign has ended
        usage.slowest_answer_s = max(usage.slowest_answer_s, time.monotonic() - requested)
        revision = state["revision"]
        usage.late_heartbeats = any(one["kind"] == "KIND_LATE_HEARTBEAT" for one in state["live"]["problems"])
        if state["live"].get("attempt", {}).get("phase") == "measuring" and len(participants) == count:
            first = first or now
            usage.timed_s, usage.manager_cpu_s, usage.all_cpu_s, usage.participants_cpu_s = (
                b - a for a, b in zip(first, now, strict=True)
            )
        time.sleep(max(0, asked + 1 - time.monotonic()))
    return usage


def measure(count: int, domains: int, hosts: int) -> Usage:
    campaign = f"participants: {count}\ndomains: {domains}\nrepetitions: 1\ntimeout: 10 min"
    with run_command(campaign, hosts) as (command, out):
        log = out.with_name("log")
        with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as manager:
            while not (address := re.search(r"http://127\S+/", log.read_text())) and manager.poll() is None:
                time.sleep(0.05)
            usage = watch(manager, address[0], count) if address else Usage()
        if manager.returncode != 0:
            sys.exit(log.read_text())
        (usage.run,) = export(out, "run")
        usage.rows = sum(row["complete"] for row in export(out, "participant"))
    left = sum(Path(f"/proc/{pid}").exists() for pid in usage.processes)
    print(
        f"{usage.run['participants']} participants on {hosts} hosts: {usage.rows} complete in the export, "
        f"in {usage.run['discovery_time_s_max']:.1f} s of {usage.run['wall_time_s']:.1f} s; "
        f"starts up to {usage.run['start_delay_s_max']:.1f} s late; "
        f"clocks within {1000 * usage.run['clock_error_s']:.2f} ms; {left} processes left\n"
        f"  manager and monitor: {usage.manager_pss / 2**20:.0f} MiB PSS, "
        f"{100 * usage.manager_cpu_s / usage.timed_s:.2f}% of a core; "
        f"with the agents: {usage.all_pss / 2**20:.0f} MiB, {100 * usage.all_cpu_s / usage.timed_s:.2f}%; "
        f"slowest answer of the dashboard: {usage.slowest_answer_s:.2f} s"
    )
    if left or usage.rows != usage.run["participants"]:
        sys.exit("participants are missing from the export, or processes are left")
    if usage.late_heartbeats or usage.run["attempt"] != 1:
        sys.exit("an agent's heartbeat was late, or the lab failed")
    return usage


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["cpu", "memory", "agents"])
    only = parser.parse_args().only
    met = []
    if only in [None, "cpu"]:
        usage = measure(100, 1, 7)
        share = 100 * usage.all_cpu_s / usage.participants_cpu_s
        met.append(report("CPU of the harness", f"{share:.2f}% of the participants'", share < 1))
    if only in [None, "memory"]:
        pss = measure(3000, 100, 12).all_pss / 2**20
        met.append(report("memory of the harness", f"{pss:.0f} MiB PSS", pss < 500))
    if only in [None, "agents"]:
        measure(600, 30, 120)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
