"""The local lab: its isolation, its clocks, and what it leaves behind."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, Gate, command_line, inside_network_of, is_running, wait_until

SMALL = "participants: 6\nrepetitions: 1\n"
ENDLESS = "participants: 8\nrepetitions: 10000\n"

# Runs a command where no further user namespace may be made, and where there is only loopback.
WITHOUT_NAMESPACES = [
    *["unshare", "--user", "--map-root-user", "--net", "sh", "-c"],
    'PATH=$PATH:/usr/sbin; ip link set lo up && echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"',
    "sh",
]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda stop: stop.name)
def test_stopping_the_manager_leaves_no_process_and_every_finished_run(unprivileged, stop):
    workspace, user = unprivileged
    run = workspace.start(ENDLESS, **user)
    run.await_output("[3/")
    wait_until(lambda: run.processes("discobench-testapp"), "participants run")
    run.process.send_signal(signal.SIGSTOP)
    processes = run.processes()
    assert len(run.processes("discobench-agent")) == 7
    run.process.send_signal(stop)
    run.process.send_signal(signal.SIGCONT)
    run.wait(-signal.SIGKILL if stop == signal.SIGKILL else 130)
    wait_until(lambda: not any(map(is_running, processes)), "the lab's processes end")

    runs = run.rows("run")
    assert len(runs) >= run.stderr.count("complete in") >= 3
    assert {row["status"] for row in runs} == {"complete"}
    assert len(run.rows("participant")) == 8 * len(runs)


def test_hosts_have_no_way_out_and_participants_see_nothing_of_ours(bench):
    gate = Gate(bench)
    wrapper = bench.wrapped(
        "fastdds", f'cat /proc/$$/environ > "{bench.path}/environment$INDEX"; {gate.shell}'
    )
    ambient = {**os.environ, "ROS_DISCOVERY_SERVER": "127.0.0.1:11811"}
    run = bench.start(SMALL, "--lab", "local:2", *wrapper, "--testapp-env", "fastdds:GIVEN=a b", env=ambient)
    gate.await_arrival()
    ip = shutil.which("ip", path=os.environ["PATH"] + ":/usr/sbin")
    for process in run.processes("discobench-agent") + run.processes("discobench-lab"):
        assert os.readlink(f"/proc/{process}/ns/net") != os.readlink("/proc/self/ns/net")
        routes = subprocess.check_output([*inside_network_of(process), ip, "route"], text=True)
        assert {line.split()[0] for line in routes.splitlines()} <= {"198.18.0.0/16", "224.0.0.0/4"}
    gate.open()
    run.wait()
    assert (bench.path / "environment0").read_bytes() == b"GIVEN=a b\0"


@pytest.mark.skipif(not os.path.exists("/etc/machine-id"), reason="this machine has no id to share")
def test_each_host_has_a_machine_id_of_its_own(unprivileged):
    workspace, user = unprivileged
    gate = Gate(workspace)
    run = workspace.start(SMALL, "--lab", "local:3", *workspace.wrapped("fastdds", gate.shell), **user)
    gate.await_arrival()
    ids = {Path(f"/proc/{pid}/root/etc/machine-id").read_text() for pid in run.processes("discobench-agent")}
    assert len(ids | {Path("/etc/machine-id").read_text()}) == 4
    gate.open()
    run.wait()


def test_an_agents_threads_do_not_grow_with_its_participants(bench):
    def threads_with(participants):
        run = bench.start(
            f"participants: {participants}\ndomains: {participants // 2}\nidle: 1h", "--lab", "local:1"
        )
        wait_until(
            lambda: (
                len(run.processes("discobench-testapp")) == participants
                and command_line(run.processes("discobench-testapp")[-1])[1:] == ["run"]
            ),
            "all run",
        )
        (agent,) = run.processes("discobench-agent")
        threads = len(os.listdir(f"/proc/{agent}/task"))
        run.process.send_signal(signal.SIGINT)
        run.wait(130)
        return threads

    assert threads_with(60) <= threads_with(2) + 4  # gRPC's pool comes and goes


@pytest.mark.parametrize(("participants", "niceness"), [(4, 0), (160, 9)])
def test_only_a_crowd_runs_at_a_lower_priority_than_its_agents(bench, participants, niceness):
    gate = Gate(bench)
    wrapper = bench.wrapped("fastdds", f'nice > "{bench.path}/nice$$"; {gate.shell}; exit')
    campaign = f"participants: {participants}\ndomains: {participants // 2}\n"
    run = bench.start(campaign, "--lab", "local:2", *wrapper)
    gate.await_arrival()
    run.process.send_signal(signal.SIGINT)
    run.wait(130)
    written = {file.read_text() for file in bench.path.glob("nice*")} - {""}
    assert written == {f"{min(19, os.nice(0) + niceness)}\n"}


def test_the_offsets_of_clocks_that_are_hours_apart_are_found_within_their_error(bench):
    bench.own_programs()
    (bench.bin / "discobench-agent").rename(bench.bin / "real-agent")
    bench.script(
        "bin/discobench-agent",
        f"""
        [[ $* =~ --name=host([0-9]+) ]]
        lead=$((BASH_REMATCH[1] * 7200))
        exec unshare --time --monotonic=$lead --fork --kill-child "{bench.bin}/real-agent" "$@"
        """,
    )
    run = bench.run(SMALL, "--lab", "local:3")
    for number, host in enumerate(run.rows("host"), start=1):
        assert abs(float(host["clock_offset_s"]) - number * 7200) <= float(host["clock_error_s"]) + 1e-9
        assert 0 < float(host["clock_error_s"]) < 5
    assert all(0 < float(p["discovery_time_s"]) < 120 for p in run.rows("participant"))


def test_without_user_namespaces_the_default_lab_is_loopback_and_says_so(bench):
    temporary = bench.path / "tmp"
    temporary.mkdir()
    run = bench.run(
        SMALL + "middleware: [fastdds, cyclonedds]",
        prefix=WITHOUT_NAMESPACES,
        env={**os.environ, "TMPDIR": str(temporary)},
    )
    assert "user.max_user_namespaces" in run.stderr
    for point in run.rows():
        assert (point["lab"], point["hosts"], point["runs_complete"]) == ("loopback", "1", "1")
        assert "one host on loopback" in point["warnings"]
        assert point["domain"] != "0"  # This machine's own programs share its loopback
    assert list(temporary.iterdir()) == []


def test_without_user_namespaces_an_explicit_lab_fails(bench):
    run = bench.run(SMALL, "--lab", "local:3", prefix=WITHOUT_NAMESPACES, status=1)
    assert "forbids user namespaces" in run.stderr and "sysctl" in run.stderr
    assert not run.out.exists()


def test_a_foreign_participant_makes_the_run_invalid(bench):
    gate = Gate(bench)
    run = bench.start(SMALL, "--lab", "local:2", *bench.wrapped("fastdds", gate.shell))
    gate.await_arrival()
    announce = """
import socket, time
sender = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
for _ in range(100_000):
    sender.sendto(b"RTPS\\x02\\x03\\x01\\x10a foreigner!", ("239.255.0.1", 7400))
    print(flush=True) if _ == 0 else time.sleep(0.001)
"""
    agent = run.processes("discobench-agent")[0]
    stranger = bench.cleanup.enter_context(
        subprocess.Popen(
            [*inside_network_of(agent), "/usr/bin/python3", "-c", announce], stdout=subprocess.PIPE
        )
    )
    bench.cleanup.callback(stranger.kill)
    stranger.stdout.readline()
    gate.open()
    run.wait(1)
    attempts = run.rows("run", "--all-attempts")
    assert [(row["attempt"], row["status"], row["discovery_time_s_max"]) for row in attempts] == [
        (attempt, "invalid", "") for attempt in "123"
    ]
    assert "1 foreign participant" in attempts[0]["reason"]
    assert run.rows()[0]["runs"] == "0"


@pytest.mark.quiet
@pytest.mark.full
def test_a_small_campaign_completes_for_an_ordinary_user(unprivileged):
    workspace, user = unprivileged
    points = workspace.run((ROOT / "campaigns/small.yaml").read_text(), **user).rows()
    assert len(points) > 3 and all(point["runs_complete"] == point["repetitions"] for point in points)
