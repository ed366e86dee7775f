"""Interrupted campaigns lose nothing, and go on where they were."""

import random
import signal
import sqlite3
import subprocess

import pytest
from harness import Campaign, is_running, wait_until


def resume(bench, *options, prefix=()):
    out = bench.path / "results"
    command = [
        *prefix,
        bench.bin / "discobench",
        "run",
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
