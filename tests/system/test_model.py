"""Modelled cores, on the lockstep clock. Other load makes it slower and no less right, so few need quiet."""

import contextlib
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import MIDDLEWARES, ROOT, has_started, is_running, wait_until, with_zenoh

LAB = ["--lab", "local:2"]
WAITING = "participants: 4\nhost_cores: 2\nslowdown: 1\nidle: 10min\nrepetitions: 1"


def started_participants(run, count):
    def started():
        found = list(filter(has_started, run.processes("discobench-testapp")))
        return len(found) == count and found

    return wait_until(started, "the participants have started")


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_idle_time_is_jumped_over_and_has_all_its_announcements(bench, middleware):
    campaign = f"middleware: {middleware}\nparticipants: 2\nannouncement_period: 1s\nrepetitions: 1\n"
    (real,) = bench.run(campaign + "idle: 4s", *LAB).rows("run")
    (modelled,) = bench.run(campaign + "idle: 200s\nhost_cores: 1", *LAB).rows("run")
    assert float(modelled["slowdown"]) < 0.5 and float(modelled["machine_speed"]) > 0
    column = "idle_packets_sent_per_s_max"
    assert float(modelled[column]) == pytest.approx(float(real[column]), rel=0.3)


def test_a_number_caps_the_pace(bench):
    (row,) = bench.run("participants: 2\nhost_cores: 1\nslowdown: 3\nrepetitions: 1", *LAB).rows("run")
    assert float(row["slowdown"]) > 2.9


def test_no_host_does_more_than_its_cores_allow(bench):
    run = bench.run("participants: 12\nhost_cores: 0.1\nrepetitions: 1", *LAB)
    (row,) = run.rows("run")
    for host in ["host1", "host2"]:
        used_s = sum(float(one["cpu_s"]) for one in run.rows("participant") if one["host"] == host)
        # `cpu_s` also has the waking of parked threads, which is not charged, and a host may be a turn ahead.
        assert used_s < 1.4 * 0.1 * float(row["discovery_time_s_max"]) + 0.02
    assert all(10 < float(host["modelled_cpu_percent"]) < 130 for host in run.rows("host"))


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_a_model_goes_with_security_joiners_and_links(bench, middleware):
    discovery = "server" if middleware == "fastdds" else "unicast"
    run = bench.run(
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
        assert float(row["slowdown"]) > 0 and row["saturated"] == "false" and "modelled" in row["warnings"]
        assert float(row["joiner_discovery_time_s_max"]) > 0.02
    assert ["a second off" in row["warnings"] for row in run.rows()] == [True, False]
    for per in ["point", "host", "participant", "series"]:
        assert {row["clock"] for row in run.rows(per)} == {"modelled"}
    assert {row["slowdown"] for row in run.rows()} == {"auto"}


def test_the_timeout_is_on_the_models_clock(bench):
    campaign = "participants: 2\nhost_cores: 1\nslowdown: 10\nloss: 100%\ntimeout: 200ms\nrepetitions: 1"
    (row,) = bench.run(campaign, *LAB, status=3).rows("run")
    assert float(row["wall_time_s"]) > 2 and "timeout after 0.2 s (modelled)" in row["reason"]


def test_an_ordinary_user_on_a_core_that_others_keep_busy_gets_an_answer(unprivileged):
    workspace, user = unprivileged
    one_core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    with (
        subprocess.Popen([*one_core, "sh", "-c", "while :; do :; done"]) as busy,
        contextlib.ExitStack() as stack,
    ):
        stack.callback(busy.kill)
        campaign = "participants: 12\nmiddleware: cyclonedds\nhost_cores: 8\nrepetitions: 1"
        run = workspace.run(campaign, *LAB, **user | {"prefix": [*one_core, *user.get("prefix", [])]})
    (row,) = run.rows("run")
    # Two announcements may be needed, 0.1 s apart.
    assert float(row["discovery_time_s_max"]) < 0.35 and "other programs" not in row["warnings"]


def test_a_program_that_spins_does_not_hold_the_clock(bench):
    source = bench.write("spin.c", "int main(void) { for (;;); }")
    for name, flags in [("tapped", []), ("static", ["-static"])]:
        subprocess.run(["gcc", source, *flags, "-o", bench.path / name], check=True)
    app = bench.script("launch", "./tapped & ./static & exec ddsperf sub")
    campaign = "participants: 2\napp: own\nhost_cores: 4\nquiet_time: 500ms\nrepetitions: 1"
    run = bench.run(campaign, "--app", f"own={app}", *LAB)
    assert all(20 < float(host["modelled_cpu_percent"]) < 60 for host in run.rows("host"))


def test_a_program_that_resets_its_signals_still_wakes(bench):
    reset = "import signal, time; signal.signal(signal.SIGURG, signal.SIG_IGN); time.sleep(2)"
    app = bench.script("launch", f"/usr/bin/python3 -c '{reset}' && exec ddsperf sub")
    campaign = "participants: 2\napp: own\nhost_cores: 1\nquiet_time: 500ms\ntimeout: 9s\nrepetitions: 1"
    (row,) = bench.run(campaign, "--app", f"own={app}", *LAB).rows("run")
    assert 2 < float(row["discovery_time_s_max"]) < 3


def test_a_participant_that_is_stopped_does_not_hold_the_clock(bench):
    run = bench.start(WAITING.replace("10min", "3s\ntimeout: 3s"), *LAB)
    os.kill(started_participants(run, 4)[0], signal.SIGSTOP)
    run.wait(0)
    assert "a signal stopped it" in run.stderr


def test_a_lab_that_is_stopped_ends_the_attempt(bench):
    run = bench.start(WAITING.replace("10min", "5s"), *LAB, "--host-timeout=3s")
    started_participants(run, 4)
    os.kill(run.processes("discobench-lab")[0], signal.SIGSTOP)
    run.wait(0)
    assert "discobench-lab" in run.stderr and "invalid" in run.stderr


def test_the_factor_blocks_no_pairing_but_the_clock_does(bench):
    campaign = "participants: 2\nmiddleware: cyclonedds\nrepetitions: 1\n"
    auto, given, slowed = (
        bench.run(campaign + keys, *LAB).out
        for keys in ["host_cores: 1", "host_cores: 1\nslowdown: 5", "slowdown: 5"]
    )
    paired = bench.discobench("compare", auto, given, status=5)
    assert "(modelled)" in paired.stdout and "slowdown differs: auto in the base" in paired.stderr
    assert "nothing was compared" in bench.discobench("compare", given, slowed, status=5).stdout


@pytest.mark.parametrize("victim", ["discobench", "discobench-lab"])
@pytest.mark.parametrize("app", [[], ["--app", "own=ddsperf sub", "--set", "app=own"]])
def test_nothing_outlives_a_killed_run(bench, victim, app):
    run = bench.start(WAITING, *LAB, *app)
    wait_until(lambda: len(run.processes("ddsperf")) == 4, "they run") if app else started_participants(
        run, 4
    )
    processes = run.processes()
    run.process.send_signal(signal.SIGSTOP)
    if victim == "discobench-lab":
        os.kill(run.processes(victim)[0], signal.SIGKILL)
    run.process.kill()
    wait_until(lambda: not any(map(is_running, processes)), "the lab's processes end")


def test_a_model_that_cannot_be_had_is_refused_at_its_key(bench):
    inventory = bench.write("hosts.ini", "localhost\n")
    for key in ["host_cores: 1", "link_delay: 1ms"]:
        message = bench.refused(f"participants: 2\n{key}", "--lab", inventory)
        assert f"campaign.yaml:2: {key.split(':')[0]}: only the local lab" in message


def test_a_model_too_large_for_the_memory_is_refused(bench):
    assert "of memory" in bench.refused("participants: 20000\nhost_cores: 1", *LAB)


@pytest.mark.quiet
@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="the real runs need 2 cores")
@pytest.mark.full
def test_the_self_check_prints_each_cases_error(bench):
    cases = bench.write("cases.yaml", "participants: 10\nmiddleware: [fastdds, cyclonedds]\nrepetitions: 1")
    printed = bench.discobench("check-model", cases).stdout
    rows = re.findall(r"^middleware=(\w+) +1, 1 .* [-+]\d+%", printed, re.MULTILINE)
    assert rows == MIDDLEWARES


@pytest.mark.quiet
@pytest.mark.full
def test_the_demos_curve_is_not_saturated(bench):
    points = bench.run(Path(ROOT, "campaigns/modelled.yaml")).rows()
    assert len(points) > 3
    assert all((point["runs_complete"], point["runs_saturated"]) == (point["runs"], "0") for point in points)


def test_a_successor_recovers_on_the_models_clock(bench):
    campaign = "participants: 4\nmiddleware: cyclonedds\nhost_cores: 1\nrepetitions: 1\n"
    run = bench.run(campaign + "scenarios: {reboot: [{crash: host2, for: 500ms}]}", *LAB)
    (step,) = run.rows("step")
    assert step["recovered"] == "true" and step["clock"] == "modelled"
    assert (
        0.5 + float(step["recovery_time_s"]) <= float(step["span_s"]) < 1.5 + float(step["recovery_time_s"])
    )


@pytest.mark.parametrize("middleware", [*MIDDLEWARES, pytest.param("zenoh", marks=with_zenoh)])
def test_steps_and_the_probe_are_on_the_models_clock_on_wifi(bench, middleware):
    campaign = f"""
        middleware: {middleware}
        participants: 4
        host_cores: 1
        wifi: n
        link_delay: 2ms
        probe_interval: 50ms
        repetitions: 1
        scenarios: {{roam: [{{outage: host2, for: 1s}}, {{leave: 1, for: 20s}}, {{join: 1}}]}}
        """
    run = bench.run(campaign, *LAB)
    outage, leave, join = run.rows("step")
    assert [step["recovered"] for step in (outage, leave, join)] == ["true"] * 3
    assert 1 <= float(outage["probe_gap_s"]) < 2.5 and float(leave["span_s"]) > 20
    assert 2000 < float(run.rows("run")[0]["probe_latency_p50_us"]) < 4000
