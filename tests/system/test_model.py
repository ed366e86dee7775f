"""Modelled CPUs, against the kernel's own account of its control groups."""

import os
import re
import signal
from pathlib import Path

import pytest
from cgroups import MOUNT, cores_of, cpu_group_of, require_modelled_cores
from harness import MIDDLEWARES, ROOT, has_started, is_running, wait_until

LAB = ["--lab", "local:2"]
WAITING = "participants: 4\nhost_cores: 2\nslowdown: 8\nidle: 10min\nrepetitions: 1"


@pytest.fixture
def modelling(bench):
    require_modelled_cores(bench)
    return bench


def started_participants(run, count):
    def started():
        found = list(filter(has_started, run.processes("discobench-testapp")))
        return len(found) == count and found

    return wait_until(started, "the participants have started")


def test_the_kernel_limits_each_host_and_each_thread(modelling):
    run = modelling.start(WAITING, *LAB, "--set", "core_speed=0.5")
    participants = started_participants(run, 4)

    def groups_once_apart():
        groups = [cpu_group_of(pid, one) for pid in participants for one in os.listdir(f"/proc/{pid}/task")]
        return len(set(groups)) == len(groups) and groups

    groups = wait_until(groups_once_apart, "each thread has its own group")
    assert {cores_of(group) for group in groups} == {0.5 / 8}
    assert [cores_of(host) for host in {group.parent for group in groups}] == [2 * 0.5 / 8] * 2
    assert all("discobench-lab" not in str(cpu_group_of(one)) for one in run.processes("discobench-agent"))


def test_labs_with_one_process_id_have_groups_of_their_own(modelling):
    apart = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if os.geteuid() != 0:
        pytest.skip("a PID namespace needs root")
    runs = [modelling.start(WAITING, *LAB, "--dashboard=off", prefix=apart) for _ in range(2)]

    def lab_group(run):
        assert "invalid" not in run.stderr
        groups = [cpu_group_of(pid) for pid in run.processes("discobench-testapp")]
        return next((part for one in groups for part in one.parts if "discobench-lab" in part), None)

    assert len({wait_until(lambda run=run: lab_group(run), "the model is in force") for run in runs}) == 2
    for run in runs:
        os.kill(run.processes("discobench")[0], signal.SIGINT)
        run.wait(130)


@pytest.mark.quiet
def test_no_host_does_more_than_its_cores_allow(modelling):
    run = modelling.run("participants: 12\nhost_cores: 0.1\nrepetitions: 1", *LAB)
    (row,) = run.rows("run")
    for host in ["host1", "host2"]:
        used_s = sum(float(one["cpu_s"]) for one in run.rows("participant") if one["host"] == host)
        # A period's quota comes at its start, and the kernel notices an overrun only at its next tick.
        assert used_s < 0.1 * float(row["discovery_time_s_max"]) + 0.02
    assert all(30 < float(host["modelled_cpu_percent"]) < 130 for host in run.rows("host"))


@pytest.mark.quiet
@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_a_model_goes_with_security_joiners_and_links(modelling, middleware):
    discovery = "server" if middleware == "fastdds" else "unicast"
    run = modelling.run(
        f"""
        middleware: {middleware}
        participants: 4
        host_cores: 1.5
        link_delay: 10ms
        late_joiners: 1
        repetitions: 1
        cases:
          - {{security: secure-discovery}}
          - {{discovery: {discovery}, idle: 100ms, announcement_period: 5s}}
        """,
        *LAB,
    )
    for row in run.rows("run"):
        assert (row["status"], row["clock"], row["emulated"]) == ("complete", "modelled", "true")
        assert float(row["slowdown"]) >= 1 and row["saturated"] == "false" and "modelled" in row["warnings"]
        assert float(row["joiner_discovery_time_s_max"]) > 0.02
    assert ["a second off" in row["warnings"] for row in run.rows()] == [True, False]
    for per in ["point", "host", "participant", "series"]:
        assert {row["clock"] for row in run.rows(per)} == {"modelled"}
    assert {row["slowdown"] for row in run.rows()} == {"auto"}


@pytest.mark.quiet
def test_the_timeout_is_on_the_models_clock(modelling):
    campaign = "participants: 2\nhost_cores: 1\nslowdown: 10\nloss: 100%\ntimeout: 200ms\nrepetitions: 1"
    (row,) = modelling.run(campaign, *LAB, status=3).rows("run")
    assert float(row["wall_time_s"]) > 2 and "timeout after 0.2 s (modelled)" in row["reason"]


def test_a_machine_that_falls_behind_gives_no_figure(modelling):
    campaign = "participants: 24\nhost_cores: 8\nslowdown: 1\nrepetitions: 1"
    one_core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    run = modelling.run(campaign, *LAB, prefix=one_core, status=1)
    assert "did not keep up with the model at a slowdown of 1" in run.stderr
    assert "cannot supply all modelled cores at once" in run.stderr
    assert {(row["status"], row["discovery_time_s_max"]) for row in run.rows("run")} == {("invalid", "")}


@pytest.mark.quiet
def test_the_factor_blocks_no_pairing_but_the_clock_does(modelling):
    campaign = "participants: 2\nmiddleware: cyclonedds\nrepetitions: 1\n"
    auto, given, slowed = (
        modelling.run(campaign + keys, *LAB).out
        for keys in ["host_cores: 1", "host_cores: 1\nslowdown: 5", "slowdown: 5"]
    )
    paired = modelling.discobench("compare", auto, given, status=5)
    assert "(modelled)" in paired.stdout and "slowdown differs: auto in the base" in paired.stderr
    assert "nothing was compared" in modelling.discobench("compare", given, slowed, status=5).stdout


@pytest.mark.parametrize("victim", ["discobench", "discobench-lab"])
def test_no_group_outlives_a_killed_run(modelling, victim):
    run = modelling.start(WAITING, *LAB)
    group = cpu_group_of(started_participants(run, 4)[0])
    (top,) = (folder for folder in group.parents if folder.name.startswith("discobench-lab"))
    processes = run.processes()
    run.process.send_signal(signal.SIGSTOP)
    if victim == "discobench-lab":
        os.kill(run.processes(victim)[0], signal.SIGKILL)
    run.process.kill()
    wait_until(lambda: not any(map(is_running, processes)), "the lab's processes end")
    if victim == "discobench-lab":
        modelling.run("participants: 2\nrepetitions: 1", *LAB)
    wait_until(lambda: not top.exists(), "its groups are gone")


def test_a_model_that_cannot_be_had_is_refused_at_its_key(bench):
    inventory = bench.write("hosts.ini", "localhost\n")
    for key in ["host_cores: 1", "link_delay: 1ms"]:
        message = bench.refused(f"participants: 2\n{key}", "--lab", inventory)
        assert f"campaign.yaml:2: {key.split(':')[0]}: only the local lab" in message


def test_a_model_too_large_for_the_memory_is_refused(modelling):
    assert "of memory" in modelling.refused("participants: 20000\nhost_cores: 1", *LAB)


@pytest.mark.skipif((MOUNT / "cgroup.controllers").exists(), reason="see test_second_kernel.py")
def test_an_ordinary_user_on_version_1_gets_the_remedy(unprivileged):
    workspace, user = unprivileged
    message = workspace.refused("participants: 2\nhost_cores: 1", **user)
    assert "host_cores: this machine has control groups of version 1" in message and "as root" in message


@pytest.mark.quiet
@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="the real runs need 2 cores")
@pytest.mark.full
def test_the_self_check_prints_each_cases_error(modelling):
    cases = modelling.write(
        "cases.yaml", "participants: 10\nmiddleware: [fastdds, cyclonedds]\nrepetitions: 1"
    )
    printed = modelling.discobench("check-model", cases).stdout
    rows = re.findall(r"^middleware=(\w+) +1, 1 .* [-+]\d+% .* [-+]\d+%$", printed, re.MULTILINE)
    assert rows == MIDDLEWARES


@pytest.mark.quiet
@pytest.mark.full
def test_the_demos_curve_is_not_saturated(modelling):
    points = modelling.run(Path(ROOT, "campaigns/modelled.yaml")).rows()
    assert len(points) > 3
    assert all((point["runs_complete"], point["runs_saturated"]) == (point["runs"], "0") for point in points)


@pytest.mark.quiet
def test_a_successor_recovers_on_the_models_clock(modelling):
    campaign = "participants: 4\nmiddleware: cyclonedds\nhost_cores: 1\nslowdown: 3\nrepetitions: 1\n"
    run = modelling.run(campaign + "scenarios: {reboot: [{crash: host2, for: 500ms}]}", *LAB)
    (step,) = run.rows("step")
    assert step["recovered"] == "true" and step["clock"] == "modelled"
    assert (
        0.5 + float(step["recovery_time_s"]) <= float(step["span_s"]) < 1.5 + float(step["recovery_time_s"])
    )
