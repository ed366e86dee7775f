"""Interrupted campaigns lose nothing, and go on where they were."""

import os
import random
import shlex
import signal
import sqlite3
import subprocess
from pathlib import Path

import pytest
from harness import Campaign, Gate, has_started, is_running, wait_until


def resume(bench, *options, prefix=()):
    out = bench.path / "results"
    command = [
        *prefix,
        bench.bin / "discobench",
        "run",
        "--verbose",
        "campaign.yaml",
        "--lab",
        "local:3",
        "--out",
        out,
        "--resume",
        *options,
    ]
    run = Campaign(bench, command, out)
    bench.cleanup.callback(run.process.wait)
    bench.cleanup.callback(run.process.kill)
    return run


def assert_each_run_once(run, points, repetitions):
    rows = run.rows("run", "--all-attempts")
    assert [row["run"] for row in rows] == [str(number + 1) for number in range(points * repetitions)]
    assert len({(row["point"], row["repetition"]) for row in rows}) == len(rows)
    assert {row["status"] for row in rows} == {"complete"}
    assert len(run.rows("participant")) == sum(int(row["participants"]) for row in rows)
    assert sqlite3.connect(run.out / "results.db").execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_killed_at_twenty_random_moments_a_campaign_ends_with_each_run_once(bench):
    bench.write("campaign.yaml", "participants: [3, 4, 6]\nrepetitions: 15\n")
    moments = random.Random(20)
    for _ in range(20):
        run = resume(bench)
        # Half of the moments count from the program's start, and half from the end of a run.
        if moments.random() < 0.5:
            run.await_output("complete in")
        with pytest.raises(subprocess.TimeoutExpired):
            run.process.wait(moments.uniform(0, 0.3))
        run.process.send_signal(signal.SIGSTOP)
        processes = run.processes()
        run.process.kill()
        run.wait(-signal.SIGKILL)
        wait_until(lambda left=processes: not any(map(is_running, left)), "the lab's processes end")
    assert_each_run_once(resume(bench).wait(), points=3, repetitions=15)


@pytest.mark.quiet
@pytest.mark.full
def test_a_hundred_kills_of_the_manager_or_an_agent_lose_no_run_of_a_scenario(bench):
    campaign = """
        participants: 6
        middleware: [fastdds, cyclonedds]
        repetitions: 12
        probe_interval: 10ms
        lease: 30s
        scenarios:
          mixed: [{outage: host2, for: 300ms}, {crash: 1, for: 200ms}, {leave: 1, for: 200ms}, {join: 1}]
    """
    bench.write("campaign.yaml", campaign)
    moments = random.Random(100)
    networks_before = networks()
    in_steps = 0
    for _ in range(100):
        run = resume(bench, "--dashboard", "off")
        wait_until(lambda run=run: any(map(has_started, run.processes("discobench-testapp"))), "a run begins")
        live = run.out / "logs/live.json"
        if awaits_a_step := moments.random() < 0.3:
            wait_until(lambda live=live: '"label"' in live.read_text(), "a step begins")
        with pytest.raises(subprocess.TimeoutExpired):
            run.process.wait(moments.uniform(0, 0.3 if awaits_a_step else 3.2))
        in_steps += '"label"' in live.read_text()
        processes = run.processes()
        if moments.random() < 0.5:
            os.kill(moments.choice(run.processes("discobench-agent")), signal.SIGKILL)
            wait_until(
                lambda run=run: run.process.poll() is not None or "invalid" in run.stderr, "it is noticed"
            )
        if run.process.poll() is None:
            run.process.send_signal(signal.SIGSTOP)
            processes += run.processes()
            run.process.kill()
        run.process.wait()
        wait_until(lambda left=processes: not any(map(is_running, left)), "the lab's processes end")
    assert in_steps >= 20
    run = resume(bench).wait()
    rows = run.rows("run")
    assert [(row["run"], row["status"]) for row in rows] == [(str(n), "complete") for n in range(1, 25)]
    assert len({(row["point"], row["repetition"]) for row in rows}) == 24
    assert [(row["run"], row["recovered"]) for row in run.rows("step")] == [
        (row["run"], "true") for row in rows for _ in range(4)
    ]
    assert networks() <= networks_before  # No link is left, cut or whole


def networks():
    return {os.path.realpath(link).rpartition("/")[2] for link in Path("/proc").glob("[0-9]*/ns/net")}


def test_a_changed_campaign_is_not_resumed(bench):
    profile = "<profiles><participant profile_name='a'><rtps><name>{}</name></rtps></participant></profiles>"
    bench.write("my.xml", profile.format("one"))
    bench.write("campaign.yaml", "participants: 2\nrepetitions: 1\nqos: my.xml\n")
    first = resume(bench).wait().rows("run")
    assert "`lease` of point 1 was '20', and is now '30'" in resume(bench, "--set", "lease=30").wait(2).stderr
    bench.write("my.xml", profile.format("two"))
    assert "QoS" in resume(bench).wait(2).stderr
    bench.write("my.xml", profile.format("one"))
    bench.write(
        "campaign.yaml",
        "# Comments and spelling are no change\nParticipants: 2\nrepetitions: 1\nqos: my.xml\n",
    )
    assert resume(bench).wait().rows("run") == first


def test_a_full_disk_stops_the_campaign_with_its_stored_runs_intact(bench):
    bench.write("campaign.yaml", "participants: 4\nrepetitions: 60\n")
    (bench.path / "results").mkdir()
    small_disk = (
        'mount -t tmpfs -o size=200k none results && "$@"; status=$?; cp -r results kept; exit $status'
    )
    run = resume(
        bench, prefix=["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", small_disk, "sh"]
    ).wait(1)
    assert "disk is full" in run.stderr or "No space left" in run.stderr
    run.out.rmdir()
    (bench.path / "kept").rename(run.out)
    finished = run.stderr.count("complete in")
    assert 0 < finished < 60
    assert_each_run_once(run, points=1, repetitions=finished)


def test_the_command_to_go_on_has_every_flag_and_no_secret(bench):
    gate = Gate(bench)
    options = ["--junit", "junit.xml", "--dashboard", "off", "--log-level", "debug", "--capture"]
    options += ["--lab", "local:2", "--set", "repetitions=1", *bench.wrapped("fastdds", gate.shell)]
    run = bench.start("participants: 2", *options, "--testapp-env", "fastdds:TOKEN=hunter2")
    gate.await_arrival()
    run.process.send_signal(signal.SIGINT)
    command = shlex.split(run.wait(130).stdout.splitlines()[-1])
    expected = ["discobench", "run", "--resume", "--out", str(run.out), "--verbose", *options]
    assert sorted(command) == sorted([*expected, "--testapp-env", "fastdds:TOKEN=..."])
    assert "<error" in (bench.path / "junit.xml").read_text()

    gate.open()
    assert "has the dots that stand for its value" in bench.discobench(*command[1:], status=2).stderr
    bench.discobench(*(word.replace("...", "hunter2") for word in command[1:]))
    assert [row["status"] for row in run.rows("run")] == ["complete"]
    assert "<error" not in (bench.path / "junit.xml").read_text()
