"""A topology's data, the rows of its topics, and robots that are switched on over time."""

import json
from collections import Counter

import pytest
from capture import fields
from harness import MIDDLEWARES, with_zenoh

ALL = [*MIDDLEWARES, pytest.param("zenoh", marks=with_zenoh)]
SIZE = 200


def talkers(bench, reliability="best_effort", size=SIZE, **more):
    """Each robot publishes to every robot, itself included."""
    topic = {"topic_name": "/cmd_vel", "msg_type": "Twist", "qos_reliability": reliability}
    nodes = [
        {"node_name": "talker", "publishers": [topic | {"freq_hz": 50, "msg_size": size}]},
        {"node_name": "listener", "subscribers": [topic]},
    ]
    bench.write("robot.json", json.dumps({"nodes": nodes} | more))


def rows_of(run, topic="/cmd_vel"):
    return {row["step"]: row for row in run.rows("topic") if row["topic"] == topic}


def samples_in(capture):
    """Each once, as its writer, its phase and its number."""
    found = set()
    for (payloads,) in fields(capture, "rtps.issueData", "rtps.issueData"):
        for payload in map(bytes.fromhex, payloads.replace(":", "").split(",")):
            assert len(payload) == SIZE
            found.add((payload[16:20], payload[7], payload[8:12]))
    return found


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_samples_and_announcements_are_those_of_a_capture(bench, middleware):
    talkers(bench, ros_endpoints=False)
    keys = f"topology: robot.json\nrobots: 2\nmiddleware: {middleware}\nrepetitions: 1\nhost_cores: 1\n"
    steps = "scenarios: {s: [{wait: 1s}, {outage: robot2, for: 0.5s}, {wait: 0.5s}]}"
    run = bench.run(keys + "link_delay: 5ms\n" + steps, "--capture")
    captures = sorted(run.out.glob("captures/*.pcap"))
    on_hosts = [samples_in(capture) for capture in captures]
    written = Counter(phase for _, phase, _ in set.union(*on_hosts))
    arrived = Counter(phase for samples in on_hosts for _, phase, _ in samples)
    rows = rows_of(run)
    for step in (1, 2, 3):
        counted = [int(rows[str(step)][f"samples_{what}"]) for what in ("sent", "received", "lost")]
        assert counted == [written[step + 1], arrived[step + 1], 2 * written[step + 1] - arrived[step + 1]]
    assert 48 <= int(rows["2"]["samples_lost"]) <= 52
    assert {row["matches"] for row in rows.values()} == {"8"}

    announced = 0
    sent_here = "sll.pkttype == 4 || sll.hatype == 772"  # Loopback shows each once
    names = ["rtps.sm.id", "rtps.sm.octetsToNextHeader", "rtps.param.topicName"]
    for capture in captures:
        for ids, lengths, topics in fields(
            capture, f"rtps.param.topicName && !rtps.issueData && ({sent_here})", *names
        ):
            standard = [one for one in ids.split(",") if int(one, 16) < 0x80]  # A vendor's has no length
            data = [4 + int(n) for one, n in zip(standard, lengths.split(","), strict=True) if one == "0x15"]
            announced += sum(sorted(data)[-len(topics.split(",")) :])
    assert sum(int(row["discovery_bytes"]) for row in rows.values()) == announced


@pytest.mark.parametrize("middleware", ALL)
def test_latency_is_the_delay_of_the_link(bench, middleware):
    topic = {"topic_name": "/cmd_vel", "msg_type": "stamped1kb"}
    talker = {"node_name": "pilot", "publishers": [topic | {"period_ms": 20}]}
    bench.write("robot.json", json.dumps({"nodes": [talker]}))
    bench.write("base.json", json.dumps({"nodes": [{"node_name": "base", "subscribers": [topic]}]}))
    keys = (
        f"topology: robot.json\nmiddleware: {middleware}\nrepetitions: 1\nhost_cores: 2\nlink_delay: 20ms\n"
    )
    run = bench.run(keys + "groups: {base: {topology: base.json}}\nscenarios: {s: [{wait: 2s}]}")
    row = rows_of(run)["1"]
    assert float(row["latency_p50_us"]) == pytest.approx(20_000, rel=0.1)
    assert 100 <= int(row["samples_sent"]) == int(row["samples_received"]) == int(row["samples_late"])
    assert row["samples_lost"] == "0"
    assert "No sample was lost" in run.stdout


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_bridges_carry_each_sample_to_each_robot_once(bench, middleware):
    talkers(bench, "reliable")
    keys = f"topology: robot.json\nrobots: 3\nmiddleware: {middleware}\nrepetitions: 1\nhost_cores: 2\n"
    run = bench.run(
        keys + "discovery: domain-per-robot\nsecurity: secure-discovery\nscenarios: {s: [{wait: 1s}]}"
    )
    row = rows_of(run)["1"]
    assert int(row["samples_received"]) == 3 * int(row["samples_sent"]) > 0
    assert (row["samples_lost"], row["matches_unreachable"]) == ("0", "0")
    assert int(rows_of(run, "/parameter_events")["0"]["matches_unreachable"]) == 48
    assert run.rows()[0]["own_matches_unreachable"] == "0"
    assert "matches of ROS 2's own topics" in " ".join(run.stdout.split())


def test_the_answer_has_the_losses_of_a_run_that_did_not_recover(bench):
    talkers(bench)
    keys = "topology: robot.json\nrobots: 2\nmiddleware: cyclonedds\nrepetitions: 1\nhost_cores: 1\n"
    steps = "scenarios: {calm: [{wait: 1s}], roam: [{readdress: robot2}]}"
    run = bench.run(keys + "timeout: 5s\n" + steps, status=3)
    assert "The worst run lost" in run.stdout
    assert "No sample was lost" not in run.stdout


def test_without_data_nothing_is_published_and_every_topic_has_its_row(bench):
    talkers(bench)
    run = bench.run("topology: robot.json\nrobots: 2\ndata: false\nrepetitions: 1")
    rows = run.rows("topic")
    assert {row["samples_sent"] for row in rows} == {""}
    assert "/robot2/talker/get_parameters" in {row["topic"] for row in rows}
    assert sum(int(row["matches"]) for row in rows) == sum(
        int(row["matches"]) for row in run.rows("participant")
    )


def test_a_laptop_that_joins_is_known_when_a_robot_restarts(bench):
    talkers(bench)
    keys = "topology: robot.json\nrobots: 2\nmiddleware: cyclonedds\nrepetitions: 1\n"
    steps = "scenarios: {s: [{join: laptop}, {crash: robot2, for: 0.2s}]}"
    run = bench.run(keys + "groups: {laptop: {participants: 4, hosts: 1}}\n" + steps)
    started = {row["group"]: row["started_in_step"] for row in run.rows("participant") if row["robot"] != "2"}
    assert started == {"main": "", "laptop": "1"}
    assert [rows_of(run)[step]["matches"] for step in "012"] == ["8", "32", "32"]


@pytest.mark.parametrize(
    "keys",
    ["middleware: cyclonedds", "completion: wire", pytest.param("middleware: zenoh", marks=with_zenoh)],
)
def test_the_span_of_power_on_is_in_no_time(bench, keys):
    talkers(bench)
    run = bench.run(
        f"topology: robot.json\nrobots: 3\npower_on: 20s\ndata: false\nhost_cores: 2\nrepetitions: 1\n{keys}"
    )
    (row,) = run.rows("run")
    times = ["discovery_time_s_max", "match_time_s_max", "settling_time_s"]
    assert all(
        0 < float(row[column]) < 5 for column in times + ["robot_ready_time_s_max"] * ("wire" not in keys)
    )
    assert ("waits-by-wire" in row["warning_codes"]) == (row["robot_ready_time_s_max"] == "")
    first_traffic = {}
    for interval in run.rows("interval"):
        if int(interval["bytes_sent"]) > 0:
            first_traffic.setdefault(interval["host"], float(interval["time_s"]))
    assert first_traffic == pytest.approx({"host1": 0, "host2": 10, "host3": 20}, abs=1.5)
