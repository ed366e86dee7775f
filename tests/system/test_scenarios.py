"""Crashes, goodbyes, outages and churn."""

import json
import os
import shutil
import signal

import pytest
from capture import captured_run, fields
from harness import MIDDLEWARES, has_started, wait_until
from test_topology import ROBOT
from testbed import Testbed

LAB = ["--lab", "local:3"]
LEASE_S = 3
BASE = f"participants: 6\nrepetitions: 1\nlease: {LEASE_S}s\nannouncement_period: 400ms\ntimeout: 60s\n"


def playing(steps, middleware="cyclonedds", more=""):
    return BASE + f"middleware: {middleware}\nscenarios:\n  test: [{steps}]\n{more}"


def figures(step, *columns):
    return [float(step[column]) if step[column] else None for column in columns]


def rtps_of(capture):
    """Each datagram's instant, source and sender."""
    rows = fields(capture, "rtps", "frame.time_epoch", "ip.src", "rtps.guidPrefix.src")
    return [(float(at), source, prefix.split(",")[0]) for at, source, prefix in rows]


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_a_crash_is_noticed_after_the_lease_and_a_goodbye_at_once(bench, middleware):
    run, capture = captured_run(
        bench, playing("{crash: host3}, {leave: host2}", middleware), middleware, *LAB
    )
    crash, leave = run.rows("step")
    assert [crash["recovered"], crash["recovery_time_s"], crash["matches_stale"]] == ["true", "", "0"]
    assert figures(crash, "matches_lost") + figures(leave, "matches_lost") == [4, 2]
    assert run.rows("run")[0]["status"] == "complete" and "lost peers" not in run.rows()[0]["warnings"]
    assert [(row["host"], row["exit"]) for row in run.rows("participant") if row["ended_in_step"] == "1"] == [
        ("host3", "")
    ] * 2

    # The lease runs from the victims' last datagram. The first goodbye ties the two clocks together.
    datagrams = rtps_of(capture)
    disposals = [
        float(at)
        for (at,) in fields(capture, "ip.src == 198.18.0.2 && rtps.param.status_info", "frame.time_epoch")
    ]
    last_heard = max(at for at, source, _ in datagrams if source == "198.18.0.3")
    run_start = disposals[0] - float(leave["time_s"])
    noticed = run_start + float(crash["time_s"]) + float(crash["detection_time_s"])
    assert noticed - last_heard == pytest.approx(LEASE_S, abs=0.45)
    assert float(leave["detection_time_s"]) <= disposals[-1] - disposals[0] + 0.45


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_a_short_outage_loses_nothing_and_a_long_one_recovers(bench, middleware):
    # Without the wait, the lease could still count from before the short one.
    campaign = playing("{outage: host3, for: 700ms}, {wait: 1s}, {outage: host3, for: 4s}", middleware)
    run, capture = captured_run(bench, campaign, middleware, *LAB)
    short, _, long = run.rows("step")
    assert figures(short, "detection_time_s", "recovery_time_s", "matches_lost") == [None, 0, 0]
    assert figures(long, "matches_lost", "matches_lost_otherwise", "matches_stale") == [8, 0, 0]

    own = [at for at, source, _ in rtps_of(capture) if source == "198.18.0.3"]
    silent_from, silent_until = max(zip(own, own[1:], strict=False), key=lambda pair: pair[1] - pair[0])
    assert 4 <= silent_until - silent_from < 5.5
    # Its last word came at most a period before the cut, and its first at most one after the return.
    assert LEASE_S - 1 < float(long["detection_time_s"]) < 4
    announced = fields(
        capture, "rtps.sm.id == 0x15 && rtps.sm.wrEntityId in {0x3c2, 0x4c2}", "frame.time_epoch"
    )
    again = [float(at) - silent_until for (at,) in announced if float(at) >= silent_until]
    assert min(again) < float(long["recovery_time_s"]) < max(again) + 0.9


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_a_successor_is_matched_afresh_beside_its_stale_predecessor(bench, middleware):
    run = bench.run(playing("{crash: 1, for: 100ms}", middleware).replace("lease: 3s", "lease: 150s"), *LAB)
    (step,) = run.rows("step")
    assert figures(step, "detection_time_s", "matches_lost", "matches_stale") == [None, 0, 3]
    rows = run.rows("participant")
    (victim,) = (row for row in rows if row["ended_in_step"])
    assert [rows[-1][column] for column in ["role", "host", "writers", "matches"]] == [
        "newcomer",
        victim["host"],
        victim["writers"],
        "3",
    ]
    assert float(step["recovery_time_s"]) >= float(rows[-1]["discovery_time_s"]) - 0.001 > 0
    assert {row["matches"] for row in rows} == {"3"}
    assert run.rows()[0]["recovery_time_s_max"] == step["recovery_time_s"]


@pytest.mark.parametrize("keys", ["middleware: fastdds", "middleware: cyclonedds", "completion: wire"])
def test_a_step_is_not_charged_with_the_stale_matches_of_an_earlier_one(bench, keys):
    steps = "{crash: host2, for: 100ms}, {wait: 100ms}, {outage: host3, for: 300ms}, {wait: 8s}"
    campaign = BASE.replace("lease: 3s", "lease: 6s") + f"{keys}\nscenarios:\n  test: [{steps}]"
    run = bench.run(campaign, *LAB)
    # The two victims had four matches with the others. Those run out later, and only the run has them.
    crash, *later = (figures(step, "matches_lost", "matches_stale") for step in run.rows("step"))
    assert crash == [0, 4] and later == [[0, 0]] * 3
    (row,) = run.rows("run")
    assert row["matches_lost"] == "4" and "lost" not in row["warnings"]


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_steps_work_with_security_groups_joiners_and_a_slowed_clock(bench, middleware):
    more = "security: secure-discovery\nlate_joiners: 1\nslowdown: 2\nprobe_interval: 20ms\n"
    more += "groups:\n  tools: {participants: 2}"
    campaign = playing("{leave: tools, for: 200ms}, {join: 1}", middleware, more).replace(
        "participants: 6", "participants: 2"
    )
    run = bench.run(campaign, *LAB, "--set", "lease=30s")
    leave, join = run.rows("step")
    assert [leave["recovered"], join["recovered"]] == ["true", "true"]
    assert float(join["time_s"]) >= float(leave["time_s"]) + 0.2 + float(leave["recovery_time_s"])
    assert [row["matches"] for row in run.rows("participant") if not row["ended_in_step"]] == ["3"] * 6
    assert float(run.rows()[0]["probe_latency_p50_us"]) > 0


def test_a_robot_reboots_and_another_joins_through_a_server(bench):
    bench.write("robot.json", json.dumps(ROBOT))
    campaign = """
        topology: robot.json
        robots: 2
        ros_endpoints: false
        participants_per_process: 3
        discovery: server
        link_delay: 5ms
        repetitions: 1
        lease: 150s
        scenarios:
          reboot: [{crash: robot1, for: 200ms}, {join: 1}]
    """
    run = bench.run(campaign, *LAB)
    living = [row for row in run.rows("participant") if not row["ended_in_step"]]
    assert sum(int(row["matches"]) for row in living) == 2 * (3 * 5 + 9)
    # The server tells the newcomers of the dead robot's /tf too.
    assert float(run.rows("step")[0]["matches_stale"]) >= 2


def test_a_server_that_stays_away_is_a_result_that_fails_a_gate(bench):
    campaign = playing("{crash: server}, {join: 1}, {wait: 1s}", "fastdds", "discovery: server")
    run = bench.run(campaign, *LAB, "--set", "timeout=8s", "--junit", "junit.xml", status=3)
    crash, join = run.rows("step")
    assert crash["recovered"] == "true" and float(crash["detection_time_s"]) > 1
    assert [join["recovered"], join["recovery_time_s"], join["cause"]] == ["false", "", "no-server"]
    assert "lacks participant" in join["gaps"]
    assert "no recovery from step 2 (join 1)" in (bench.path / "junit.xml").read_text()
    assert run.rows()[0]["recovery_time_s_max"] == ""


def test_an_unplanned_crash_is_not_hidden(bench):
    run = bench.start(playing("{crash: host3, for: 10min}"), *LAB)
    wait_until(lambda: len(run.processes("discobench-testapp")) == 8, "all are loaded")
    wait_until(lambda: len(run.processes("discobench-testapp")) == 6, "the victims are gone")
    os.kill(next(filter(has_started, run.processes("discobench-testapp"))), signal.SIGKILL)
    (row,) = run.wait(3).rows("run")
    assert row["cause"] == "crash" and "host3" not in row["evidence"] and "more ended" not in row["reason"]
    assert run.rows("step")[0]["recovered"] == "false"


def test_a_goodbye_that_ends_badly_is_a_crash(bench):
    failing = bench.script(
        "failing", f'"{bench.bin}/discobench-testapp-cyclonedds" "$@" || exit\n[[ $1 != run ]] || exit 7'
    )
    run = bench.run(playing("{leave: 1}"), *LAB, "--testapp", f"cyclonedds={failing}", status=3)
    assert "exited with status 7" in run.rows("run")[0]["reason"]


def test_churn_hits_the_same_places_and_reports_the_survivors_memory(bench):
    run = bench.run(playing("{leave: 34%, for: 50ms, times: 8}"), *LAB)
    steps = run.rows("step")
    assert [step["cycle"] for step in steps] == [str(cycle) for cycle in range(1, 9)]
    assert len({step["victims"].partition(" on ")[2] for step in steps}) == 1
    survivors = [float(row["rss_bytes"]) for row in run.rows("participant")[:6] if not row["ended_in_step"]]
    assert float(steps[-1]["survivor_rss_bytes"]) == pytest.approx(sum(survivors) / 4, rel=0.01)
    assert [bool(step["memory_keeps_growing"]) for step in steps] == [False] * 7 + [True]
    assert "Does memory keep growing?" in run.stdout


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_the_probe_shows_an_outage_as_a_gap_and_is_no_traffic(bench, middleware):
    campaign = playing(
        "{wait: 1s}, {outage: host2, for: 600ms}, {wait: 300ms}",
        middleware,
        "probe_interval: 5ms\nlink_delay: 2ms",
    )
    run = bench.run(campaign, *LAB, "--set", "lease=1000s", "--set", "announcement_period=100s")
    quiet, cut, after = run.rows("step")
    # The gap can be shorter than the outage, by as much as the last answer before it was late.
    assert max(float(quiet["probe_gap_s"]), float(after["probe_gap_s"])) < 0.5 < float(cut["probe_gap_s"])
    (row,) = run.rows("run")
    assert 2000 < float(row["probe_latency_p50_us"]) <= float(row["probe_latency_max_us"])
    # In a second it sends 400 datagrams, of about 80 bytes and 120 on the wire. The rest are late repeats.
    assert float(quiet["bytes_sent"]) < 16000 and float(quiet["network_bytes"]) < 24000
    hosts = run.rows("host")
    assert sum(int(host["udp_packets_sent"]) - int(host["tap_packets_sent"]) for host in hosts) > 300


@pytest.mark.parametrize(
    ("middleware", "keys"),
    [("fastdds", "discovery: static"), *((one, "completion: wire") for one in MIDDLEWARES)],
)
def test_the_probe_answers_and_its_endpoints_count_nowhere(bench, middleware, keys):
    run = bench.run(BASE + f"middleware: {middleware}\nprobe_interval: 10ms\nidle: 1s\n{keys}", *LAB)
    assert float(run.rows("run")[0]["probe_latency_p50_us"]) > 0
    for row in run.rows("participant"):
        assert (int(row["writers"]) + int(row["readers"]), row["matches"]) == (1, "3")


def test_the_gap_that_an_outage_leaves_is_not_the_next_step_s(bench):
    # The pings are so far apart that the first one after the return would fall into the next step.
    campaign = playing("{outage: host2, for: 1.5s, times: 2}, {wait: 1s}", more="probe_interval: 700ms")
    *cuts, after = bench.run(campaign, *LAB, "--set=lease=100s").rows("step")
    assert float(after["probe_gap_s"]) < 1.5 < min(float(cut["probe_gap_s"]) for cut in cuts)


def test_the_probes_latency_is_that_of_a_capture(bench):
    run, capture = captured_run(
        bench,
        BASE + "middleware: cyclonedds\nprobe_interval: 20ms",
        "cyclonedds",
        *LAB,
        "--set",
        "idle=500ms",
    )
    marked = fields(capture, "rtps.version >= 0x0280", "frame.time_epoch", "ip.src")
    pings = [float(at) for at, source in marked if source == "198.18.0.1"]
    assert len(pings) > 50 and sorted(b - a for a, b in zip(pings, pings[1:], strict=False))[
        len(pings) // 2
    ] == pytest.approx(0.02, rel=0.1)
    turns = sorted(
        float(b[0]) - float(a[0])
        for a, b in zip(marked, marked[1:], strict=False)
        if (a[1], b[1]) == ("198.18.0.1", "198.18.0.2")
    )
    # The bridge sees the answering half of each round trip.
    assert (
        turns[len(turns) // 2]
        < 2e-6 * float(run.rows()[0]["probe_latency_p50_us"])
        < 10 * turns[len(turns) // 2]
    )


def test_the_pages_shade_the_steps_and_gates_use_their_figures(bench, browser):
    campaign = playing("{leave: 1, for: 200ms}", more="thresholds: {recovery_time_s_max: 1us}")
    run = bench.run(campaign, *LAB, status=4)
    browser.open((run.out / "report.html").as_uri())
    chart = 'Chart.getChart(document.querySelector("#real-timeline-0 canvas"))'
    (band,) = browser.driver.execute_script(f"return {chart}.config.options.plugins.bands.list")
    (step,) = run.rows("step")
    assert (band["label"], band["from_s"], band["return_s"]) == (
        "leave 1",
        pytest.approx(float(step["time_s"])),
        pytest.approx(float(step["time_s"]) + 0.2),
    )
    assert browser.complaints() == []
    assert (
        "recovery_time_s_max"
        in bench.discobench(
            "compare", run.out, shutil.copytree(run.out, bench.path / "copy"), status=5
        ).stdout
    )


def test_an_outage_on_a_real_lab_cuts_only_dds_and_ends_with_the_manager(bench):
    bed = Testbed(bench, 2)
    (step,) = bed.run(playing("{outage: node02, for: 4s}")).rows("step")
    assert step["recovered"] == "true" and float(step["matches_lost"]) > 0
    run = bed.start(playing("{outage: node02, for: 1h}"))
    log = run.out / "logs/live.json"
    wait_until(lambda: log.exists() and "outage node02" in log.read_text(), "the outage begins")
    bed.hosts[0].shell(f"ping -c 1 -W 5 {bed.hosts[1].dds_address}")
    run.process.kill()
    bed.await_clear()


def test_a_step_that_hits_a_server_unasked_and_the_probes_place_are_said(bench):
    campaign = playing(
        "{crash: host1, for: 1s}, {outage: host3}", "fastdds", "discovery: server\nprobe_interval: 1s"
    )
    said = bench.run(campaign, *LAB, "--dry-run").stderr
    assert "`outage host3` hits a discovery server too" in said and "`crash host1" not in said
    assert "the probe runs between participants on host2 and host3" in said


def test_a_point_that_lacks_the_target_is_skipped(bench):
    campaign = playing("{crash: server, for: 1s}", "fastdds", "discovery: [multicast, server]")
    plan = bench.run(campaign, *LAB, "--dry-run").stdout
    assert "skipped: scenarios.test, step 1: there is no 'server'" in plan
    assert "step 1: crash server for 1s: participant 6 on host3" in plan


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ("{wait: 1s}, {crsh: 1}", "campaign.yaml:8: scenarios.test, step 2: unknown action 'crsh'"),
        ("{crash: server}", "campaign.yaml:8: scenarios.test, step 1: there is no 'server'"),
        ("{crash: robot2}", "step 1: there is no 'robot2'"),
        ("{outage: host4}", "step 1: there is no 'host4', as the point has 3 hosts"),
        ("{leave: 101%}", "step 1: the share '101%' is out of range"),
        ("{crash: 7}", "step 1: it needs 7 victims"),
        ("{crash: host1}, {leave: host1}", "step 2: 'host1' has no running participant by then"),
        ("{outage: host1}, {join: 3}", "step 2: it would start participants on host1"),
        (
            "{wait: 1s, times: 150}, {wait: 1s, times: 51}",
            "step 2: with their `times`, the steps are past the limit of 200",
        ),
    ],
)
def test_a_faulty_step_is_refused_by_a_dry_run(bench, steps, message):
    assert message in bench.refused(playing(steps), *LAB, "--dry-run")
