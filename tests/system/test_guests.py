"""A lab of separate machines: three releases of Debian and two architectures, none with discobench.
The machines are emulated, so this tests behaviour, and no time."""

import os
import subprocess
import time
from collections import Counter

import pytest
from guests import Guest
from harness import ROOT, wait_until, with_bundle
from testbed import SSH_PORT, Testbed

pytestmark = [
    pytest.mark.full,
    pytest.mark.quiet,
    with_bundle,
    pytest.mark.skipif(os.uname().machine != "x86_64", reason="it cross-compiles for arm64"),
]
SYSTEMS = [(suite, "amd64") for suite in ("bullseye", "bookworm", "trixie")] * 2 + [("bookworm", "arm64")]
SWEEP = """
middleware: [fastdds, cyclonedds]
cases: [{participants: [7, 14]}, {participants: 7, security: secure-discovery}]
repetitions: 2
timeout: 5min
"""


def test_seven_guests_complete_a_sweep_despite_a_wrong_clock_and_a_reboot(bench):
    subprocess.run([ROOT / "scripts/bundle", "--arch", "arm64"], check=True)
    bed = Testbed(bench, 0, sshd=False)
    guests = [Guest(bed, number, *system) for number, system in enumerate(SYSTEMS, 1)]
    bed.inventory.write_text(
        "".join(
            f"{one.name} ansible_host={one.address} ansible_user=root ansible_port={SSH_PORT}\n"
            for one in guests
        )
    )
    for guest in guests:
        guest.await_login()
    late, rebooted = guests[1], guests[2]
    late.shell("date --set='-60 seconds'")
    assert time.time() - int(late.shell("date +%s")) > 55

    run = bed.start(SWEEP, "--host-timeout=5min")

    def has_runs(count):
        assert run.process.poll() is None, run.stderr
        return run.stderr.count(" complete") >= count

    wait_until(lambda: has_runs(4), "a third of the sweep is done", 3600)
    rebooted.reset()
    assert run.process.wait(3600) == 0, run.stderr
    runs = run.rows("run", "--all-attempts")
    assert Counter(row["run"] for row in runs if row["status"] == "complete") == {
        str(n): 1 for n in range(1, 13)
    }
    # A guest that gets no CPU for a while counts as frozen, and that run is tried again too.
    (lost,) = (row for row in runs if row["status"] != "complete" and "was frozen" not in row["reason"])
    assert lost["status"] == "invalid" and rebooted.name in lost["reason"]
    sent = Counter(line.split(": ")[1] for line in run.stderr.splitlines() if "sending it the bundle" in line)
    assert sent == {guest.name: 1 + (guest is rebooted) for guest in guests}  # Its disk is its memory

    hosts = {row["host"]: row for row in run.rows("host")}
    assert [hosts[guest.name]["architecture"] for guest in guests] == ["x86_64"] * 6 + ["aarch64"]
    assert (
        len({row["kernel"] for row in hosts.values()}) == 4
        and len({row["system"] for row in hosts.values()}) == 3
    )
    assert "share one machine" not in run.stderr
    assert all(
        0 < float(row["discovery_time_s"]) < 55
        for row in run.rows("participant")
        if row["host"] == late.name and row["security"] == "none"
    )

    # Without the ARM guest it is another lab. And each host has the bundle by now.
    fewer = bed.run(
        "{participants: 7, repetitions: 1, timeout: 5min}", "--host-timeout=5min", "--limit=*amd64*"
    )
    assert "sending it the bundle" not in fewer.stderr
    said = bench.discobench("compare", run.out, fewer.out, status=5).stderr
    assert "their architectures" in said and "aarch64 and x86_64" in said

    # The tap loads into a program of Debian 11.
    keys = "{participants: 2, app: perf, repetitions: 1, timeout: 5min}"
    old = bed.run(keys, "--host-timeout=5min", "--limit=bullseye*", "--app=perf=ddsperf -i {domain} sub")
    assert all(int(row["bytes_sent_sedp"]) > 0 for row in old.rows("participant"))
