"""Quotas, freezes, other programs and drops: each is measured, and goes wherever the figure goes."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from cgroups import ControlGroup, cpu_quota
from harness import by_default, has_started, wait_until

LAB = ["--lab", "local:3"]
SMALL = "participants: 8\nreceive_buffer: 208 kB\nrepetitions: 1\n"
TIMES = by_default([1, 10], 1)
RMEM_MAX = Path("/proc/sys/net/core/rmem_max")
OTHERS, FROZEN = "other programs took", "was frozen"


def start_neighbours(bench):
    for _ in range((len(os.sched_getaffinity(0)) + 1) // 2):
        loop = bench.cleanup.enter_context(subprocess.Popen(["sh", "-c", "while :; do :; done"]))
        bench.cleanup.callback(loop.kill)


def assert_travels(bench, run, words, calm):
    """`run` has written its JUnit to run.xml. `calm` is a campaign without the disturbance."""
    assert words in run.stderr and words in run.stdout
    assert words in (run.out / "report.html").read_text()
    for per in ["point", "run", "host", "participant", "series"]:
        assert all(words in row["warnings"] for row in run.rows(per)), per
    assert words in "".join(ElementTree.parse(bench.path / "run.xml").find(".//testcase").itertext())
    command = [bench.bin / "discobench", "compare", calm.out, run.out, "--junit", bench.path / "compare.xml"]
    compared = subprocess.run(command, capture_output=True, text=True).stderr
    assert re.search(f"(in the new|on both sides), .*{words}", compared)
    assert words in "".join(ElementTree.parse(bench.path / "compare.xml").find(".//testcase").itertext())
    return compared


@pytest.mark.parametrize("times", TIMES)
def test_a_cpu_quota(bench, times):
    # Eight participants can do all their work within the quota of two or three periods.
    system = [SMALL, *LAB, "--set=participants=18"]
    calm = bench.run(*system)
    group = cpu_quota(bench, 0.25)
    run = bench.run(*system, f"--set=repetitions={times}", "--junit=run.xml", prefix=group.prefix)
    compared = assert_travels(bench, run, "a CPU quota of 0.25 cores throttled", calm)
    assert re.search("CPU quotas: .* in the base, 0.25 cores in the new", compared)
    assert len(run.rows("run", "--all-attempts")) == times
    # The kernel's own count covers the whole campaign, of which the timed parts are some.
    stat = dict(line.split() for line in (group.path / "cpu.stat").read_text().splitlines())
    kernel_s = int(stat.get("throttled_time", 0)) / 1e9 + int(stat.get("throttled_usec", 0)) / 1e6
    hosts = [row for row in run.rows("host") if row["host"] == "host1"]
    assert 0 < sum(float(row["cpu_throttled_s"]) for row in hosts) <= kernel_s
    assert {row["cpu_quota_cores"] for row in hosts} == {"0.25"}
    command = [*group.prefix, bench.bin / "discobench", "doctor", "--lab=local:1", "--listen-for=1s"]
    assert "a CPU quota allows 0.25 of its" in subprocess.run(command, capture_output=True, text=True).stdout


def test_a_stall_under_a_quota_is_put_down_to_it(bench):
    campaign = "participants: 24\nsecurity: authentication-only\nrepetitions: 1\ntimeout: 1.5s"
    (row,) = bench.run(campaign, *LAB, prefix=cpu_quota(bench, 0.2).prefix, status=3).rows("run")
    assert (row["cause"], row["saturated"]) == ("cpu-quota", "true")


@pytest.mark.parametrize("times", TIMES)
def test_a_busy_neighbour(bench, times):
    calm = bench.run(SMALL, *LAB, "--set=participants=4")
    start_neighbours(bench)
    run = bench.run(SMALL, *LAB, f"--set=repetitions={times}", "--set=participants=4", "--junit=run.xml")
    assert_travels(bench, run, OTHERS, calm)
    assert "was saturated" not in run.stdout
    assert run.rows()[0]["runs_disturbed"] == str(times)
    for number in range(1, times + 1):
        readings = {
            (h["cpu_busy_percent"], h["cpu_others_percent"])
            for h in run.rows("host")
            if h["run"] == str(number)
        }
        ((busy, others),) = readings  # One for the machine
        assert 20 <= float(others) <= float(busy)


@pytest.mark.quiet
@pytest.mark.full
@pytest.mark.skipif(int(RMEM_MAX.read_text()) < 2**20, reason="this kernel grants no buffer of 1 MiB")
@pytest.mark.parametrize("middleware", ["fastdds", "cyclonedds"])
def test_an_idle_machine_gives_no_warning(bench, middleware):
    run = bench.run(
        f"participants: 10\nrepetitions: 30\nreceive_buffer: 1MiB\nmiddleware: {middleware}", *LAB
    )
    assert [row["warnings"] for row in run.rows("run", "--all-attempts")] == [""] * 30


def frozen_once(bench, freeze, **keywords):
    """`freeze` gets the campaign and a participant that has started, while the run waits for the next one."""
    run = bench.start("participants: 2\ndiscovery: server\nrepetitions: 1\nstagger: 2s", *LAB, **keywords)
    participant = wait_until(
        lambda: next(filter(has_started, run.processes("discobench-testapp")), None), "a participant starts"
    )
    freeze(run, participant)
    first, second = run.wait().rows("run", "--all-attempts")
    assert (first["status"], second["status"]) == ("invalid", "complete")
    assert FROZEN in first["reason"] and first["reason"] in run.stderr
    assert first["discovery_time_s_max"] == ""
    return first["reason"]


def stop_for_a_while(processes):
    for number in [signal.SIGSTOP, signal.SIGCONT]:
        for pid in processes:
            os.kill(pid, number)
        time.sleep(1.2 * (number == signal.SIGSTOP))  # The length of the freeze


@pytest.mark.parametrize("times", TIMES)
def test_a_stopped_participant(bench, times):
    for _ in range(times):
        assert "a signal stopped it" in frozen_once(bench, lambda _, one: stop_for_a_while([one]))


def test_all_processes_stopped(bench):
    frozen_once(bench, lambda run, _: stop_for_a_while([run.process.pid, *run.processes()]))


def test_a_paused_container(bench):
    group = ControlGroup(bench, "freezer")

    def pause(*_):
        group.set(("freezer.state", "FROZEN"), ("cgroup.freeze", 1))
        time.sleep(1.5)  # The length of the freeze
        group.set(("freezer.state", "THAWED"), ("cgroup.freeze", 0))

    assert "was paused" in frozen_once(bench, pause, prefix=group.prefix)


def test_drops_come_with_their_count_their_share_and_a_remedy(bench):
    campaign = "participants: 12\nrepetitions: 1\ntopics: 30\nwriters_per_topic: 1\nreaders_per_topic: 3\n"
    calm = bench.run(campaign, *LAB)
    run = bench.start(campaign + "receive_buffer: 8 KiB\ntimeout: 3s", *LAB, "--junit=run.xml")
    assert run.process.wait() in (0, 3)
    dropped, received = (
        sum(int(h[c]) for h in run.rows("host")) for c in ["udp_drops", "udp_packets_received"]
    )
    assert_travels(bench, run, f"the kernel dropped {dropped} datagrams", calm)
    share = re.search(r"datagrams \(([\d.]+)%\).*: set `receive_buffer: ", run.rows()[0]["warnings"])[1]
    assert float(share) == pytest.approx(100 * dropped / (dropped + received), rel=0.01)


def test_a_capture_on_one_side_is_named(bench):
    calm = bench.run(SMALL, *LAB)
    compared = assert_travels(
        bench, bench.run(SMALL, *LAB, "--capture", "--junit=run.xml"), "packets were captured", calm
    )
    assert "in the new, packets were captured" in compared


def test_latency_within_one_machine_names_pin_cpu(bench):
    run = bench.run(
        "test: latency\nhosts: [1, 2]\npin_cpu: [false, true]\nsample_count: 50\nwarmup: 0s\nrepetitions: 1",
        *LAB,
    )
    several_cores = len(os.sched_getaffinity(0)) > 1
    assert ["`pin_cpu: true`" in row["warnings"] for row in run.rows()] == [several_cores, False] * 2


def test_an_idle_time_within_one_announcement_period_is_warned_of(bench):
    planned = bench.run("participants: 2\nannouncement_period: 2s\nidle: [0s, 1s, 6s]", *LAB, "--dry-run")
    assert re.search(r"warning: `idle` is shorter than `announcement_period`.*\(point 2\)", planned.stderr)
