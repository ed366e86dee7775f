"""Campaigns and machines that cannot work. bench/refusals.py times the answers."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from cgroups import ControlGroup
from harness import wait_until

SMALL = "participants: 2\nrepetitions: 1\nmiddleware: cyclonedds\n"


def write_robot(bench, nodes=20):
    def node(number):
        return {
            "node_name": f"node{number}",
            "publishers": [{"topic_name": f"topic{number}", "msg_type": "text"}],
            "subscribers": [{"topic_name": f"topic{(number + 1) % nodes}", "msg_type": "text"}],
        }

    bench.write("robot.json", json.dumps({"nodes": [node(number) for number in range(nodes)]}))


@pytest.mark.parametrize(("limit", "words"), [("--nproc=25", "nproc"), ("--nofile=20", "nofile")])
def test_limits_too_low_for_the_lab_itself_are_named(unprivileged, limit, words):
    workspace, user = unprivileged
    assert words in workspace.refused(SMALL, "--lab=local:3", prefix=["prlimit", limit], **user)


def test_a_search_over_hundreds_of_robots_plans_only_its_ends(bench):
    write_robot(bench)
    campaign = "topology: robot.json\nros_endpoints: true\nsearch: {budget: 5s, to: 600}"
    assert (
        bench.run(campaign, "--dry-run", prefix=["prlimit", "--cpu=20"]).stdout.count("expected matches") == 2
    )


def test_a_long_sweep_that_does_not_fit_is_refused_before_it_is_planned(bench):
    run = bench.run(
        "participants: {from: 3, to: 10002}", "--dry-run", prefix=["prlimit", "--cpu=20"], status=2
    )
    assert "participants: 10002 would put" in run.stderr and run.stdout == ""


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=lambda stop: stop.name)
def test_planning_can_be_interrupted(bench, stop):
    asked = bench.path / "asked"
    wrapper = bench.script(
        "wrapper",
        f'[[ $1 != resolve ]] || echo >> "{asked}"\nexec "{bench.bin}/discobench-testapp-fastdds" "$@"',
    )
    run = bench.start(
        "participants: 2\nlease: {from: 10, to: 9000, step: 1}", "--dry-run", f"--testapp=fastdds={wrapper}"
    )
    wait_until(asked.exists, "it resolves the points")
    run.process.send_signal(stop)
    run.wait(130)
    assert len(asked.read_text()) < 8000


@pytest.mark.quiet
def test_participants_go_first_when_memory_runs_out(bench):
    group = ControlGroup(bench, "memory", name="discobench:test")
    group.set(("memory.limit_in_bytes", "200M"), ("memory.max", "200M"))
    assert "of memory" in bench.refused("participants: 100", "--lab=local:2", prefix=group.prefix)
    if Path("/proc/swaps").read_text().count("\n") > 1:
        pytest.skip("with swap, memory does not run out")
    # Each participant takes far more than the estimate, and less than the manager or an agent has mapped.
    # The shell makes its ballast alone: were a helper of its killed for memory, it would go on without any.
    hog = 'printf -v ballast %12000000s; "$APP" "$@"; exit'
    options = bench.wrapped("cyclonedds", f"APP={bench.bin}/discobench-testapp-cyclonedds; {hog}")
    run = bench.run(SMALL, "--lab=local:2", "--set=participants=30", *options, prefix=group.prefix, status=1)
    assert [(row["status"], row["reason"][:14]) for row in run.rows("run", "--all-attempts")] == [
        ("invalid", "memory ran out")
    ] * 3


def test_output_to_a_full_disk_fails_with_that_cause(bench):
    run = bench.run(SMALL, "--lab=local:2", "--set=participants=[2, 12]")
    for arguments in [
        ["export", run.out, "--per=participant", "--format=json"],
        ["export", run.out, "--per=threshold"],
        ["compare", run.out, "--by=participants=2,12"],
        ["report", run.out],
        ["run", "campaign.yaml", "--dry-run"],
        ["run", "campaign.yaml", "--out=again"],
        ["doctor", "--lab=local:1", "--listen-for=1s"],
        ["--help"],
    ]:
        with open("/dev/full", "w") as full:
            done = subprocess.run(
                [bench.bin / "discobench", *arguments],
                cwd=bench.path,
                stdout=full,
                stderr=subprocess.PIPE,
                text=True,
            )
        assert (done.returncode, "No space left on device" in done.stderr) == (1, True), arguments
    assert (bench.path / "again/report.html").exists()


@pytest.mark.parametrize("size", ["4k", "24k", "64k", "200k"])
def test_results_on_a_full_disk_fail_with_that_cause(bench, size):
    os.mkdir(bench.path / "small")
    mount = f"mount -t tmpfs -o size={size} none small"
    mount += ' && exec "$0" run campaign.yaml --lab=local:2 --out=small/out'
    bench.write("campaign.yaml", SMALL.replace("repetitions: 1", "repetitions: 8"))
    command = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", mount, bench.bin / "discobench"]
    done = subprocess.run(command, cwd=bench.path, capture_output=True, text=True)
    error = done.stderr[done.stderr.rindex("error: ") :]
    assert done.returncode == 1 and ("No space left" in error or "disk is full" in error), done.stderr


def test_messages_fit_the_mistake(bench):
    assert "only in the campaign's file" in bench.refused(SMALL, "--set", "cases=[{loss: 1}]")
    assert "'020' has a leading zero" in bench.refused("participants: [020, 4]")
    assert (
        "unknown command 'expot'\n hint: did you mean 'export'?" in bench.discobench("expot", status=2).stderr
    )
    write_robot(bench)
    for robots in [400, 4000]:
        message = bench.refused(f"topology: robot.json\nrobots: {robots}\nhosts: 2", "--lab=local:2")
        assert "campaign.yaml:2: robots: " in message and "fewer robots" in message
    write_robot(bench, nodes=1)
    alone = "topology: robot.json\nrobots: 3\nros_endpoints: false"
    assert "no match crosses participants" in bench.refused(alone)
