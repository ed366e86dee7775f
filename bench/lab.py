"""What the benchmarks share: the programs, a local lab for other programs, and readings of processes."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
BIN = Path(os.environ.get("DISCOBENCH_BIN", ROOT / "build/release/bin"))


def children(parents: list[int]) -> list[int]:
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat") as stat:
            if int(stat.read().rpartition(")")[2].split()[1]) in parents:
                found.append(int(name))
    return sorted(found)


def entrances(lab: int) -> list[list[str]]:
    """The start of a command for each host of a discobench-lab process."""
    agents = sorted(children([lab]), key=lambda pid: Path(f"/proc/{pid}/cmdline").read_bytes())
    own_user = os.readlink(f"/proc/{lab}/ns/user") != os.readlink("/proc/self/ns/user")
    user = ["--user", "--preserve-credentials"] if own_user else []
    return [["nsenter", f"--target={agent}", "--net", *user] for agent in agents]


@contextlib.contextmanager
def local_hosts(count: int) -> Iterator[list[list[str]]]:
    """Builds the lab `local:count`, and gives the start of a command for each of its hosts."""
    command = [str(BIN / "discobench-lab"), str(count), "--log-level=off"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as lab_process:
        assert lab_process.stdout is not None
        if complaint := lab_process.stdout.read():
            sys.exit(f"cannot build the lab: {complaint.decode()}")
        yield entrances(lab_process.pid)


@contextlib.contextmanager
def run_command(campaign: str, hosts: int) -> Iterator[tuple[list[str], Path]]:
    """The command that runs a campaign's text on `local:hosts`, and its temporary results folder."""
    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder, "campaign.yaml"), Path(folder, "results")
        file.write_text(campaign)
        yield [str(BIN / "discobench"), "run", str(file), "--out", str(out), "--lab", f"local:{hosts}"], out


def export(folder: Path, per: str) -> list[dict[str, Any]]:
    command = [str(BIN / "discobench"), "export", str(folder), "--per", per, "--format", "json"]
    rows: list[dict[str, Any]] = json.loads(subprocess.check_output(command))
    return rows


def memory_bytes(pid: int, *labels: str) -> int:
    """The sum of some lines of smaps_rollup, such as "Pss:"; 0 if the process is gone."""
    try:
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    except OSError:
        return 0
    return sum(1024 * int(line.split()[1]) for line in lines if line.startswith(labels))


def report(name: str, figure: str, met: bool) -> bool:
    print(f"{name}: {figure}{'' if met else '  MISSED'}", flush=True)
    return met
