"""Zenoh, and discovery over TCP."""

import contextlib
import json
import os
import re
import signal
import subprocess
import time

import pytest
from capture import captured_run, fields
from harness import (
    ROOT,
    agent_of,
    inside_network_of,
    is_running,
    keep_clients_apart,
    wait_until,
    with_zenoh,
)
from testbed import Testbed

LAB = ["--lab", "local:3", "--dashboard", "off"]
ZENOH = "middleware: zenoh\nrepetitions: 1\ntimeout: 60s\n"
MODES = ["multicast", "server", "router-per-host"]
ROBOTS = f"topology: {ROOT}/campaigns/mobile-robot.json\nrobots: 2\ncomposition: process\nros_distro: jazzy\n"
LEASE_S = 2

OVER_TCP = [
    pytest.param("zenoh", "server", marks=with_zenoh),
    ("fastdds", "server"),
    ("cyclonedds", "unicast"),
]


def sockets_on(agent):
    """Nothing once it has gone."""
    with contextlib.suppress(OSError):
        return subprocess.run(
            [*inside_network_of(agent), "ss", "-tinH"], capture_output=True, text=True
        ).stdout
    return ""


def clients(run):
    return [row for row in run.rows("participant") if row["role"] != "server"]


@with_zenoh
def test_each_mode_gives_a_fleet_the_matches_that_dds_gives_it(bench):
    console = "groups: {console: {participants: 2}}\nlate_joiners: 1\n"
    cases = f"cases: [{{discovery: {json.dumps(MODES)}}}, {{middleware: cyclonedds}}]"
    run = bench.run(f"{ZENOH}{ROBOTS}{console}{cases}", *LAB)
    matches = {}
    for row in clients(run):
        matches.setdefault((row["middleware"], row["discovery"]), []).append(row["matches"])
    assert len(matches) == 4 and len(set(map(tuple, matches.values()))) == 1
    assert [(row["servers"], row["transport"]) for row in run.rows()[:3]] == [
        ("", "tcp"),
        ("1", "tcp"),
        ("3", "tcp"),
    ]
    assert [bool(row["server_bytes_sent_median"]) for row in run.rows()[:3]] == [False, True, True]


@pytest.mark.parametrize(("middleware", "mode"), OVER_TCP)
def test_the_payload_of_tcp_and_its_frames_are_counted_as_tshark_counts_them(bench, middleware, mode):
    campaign = "participants: 2\nhosts: 3\nrepetitions: 1\ntransport: tcp\n"
    campaign += f"middleware: {middleware}\ndiscovery: {mode}\nknown_limits: run"
    before = keep_clients_apart if middleware == "fastdds" else None
    run, capture = captured_run(bench, campaign, middleware, *LAB, before=before)
    segments = fields(capture, "tcp && !tcp.analysis.retransmission", "ip.src", "tcp.len", "frame.len")
    for host in run.rows("host"):
        own = [segment for segment in segments if segment[0].endswith(f".{host['host'][-1]}")]
        payload = sum(int(length) for _, length, _ in own)
        # Cyclone also writes to itself, through a connection on its own host.
        assert int(host["tap_bytes_sent"]) == payload or (
            middleware == "cyclonedds" and int(host["tap_bytes_sent"]) > payload
        )
        assert int(host["network_bytes"]) <= sum(int(size) for _, _, size in own) + 2000
    for row in clients(run):
        assert float(row["bytes_sent"]) > 0 and row["packets_sent"] == row["bytes_sent_spdp"] == ""
    assert "`network_bytes` is the figure to compare" in run.stderr


@pytest.mark.parametrize(("middleware", "mode"), OVER_TCP[1:])
def test_discovery_over_tls_is_hidden_and_its_records_are_counted(bench, middleware, mode):
    campaign = "participants: 2\nhosts: 3\nrepetitions: 1\ntransport: tls\n"
    campaign += f"middleware: {middleware}\ndiscovery: {mode}\nknown_limits: run"
    before = keep_clients_apart if middleware == "fastdds" else None
    run, capture = captured_run(bench, campaign, middleware, *LAB, before=before)
    assert [row["matches"] for row in clients(run)] == ["1", "1"]
    assert b"RTPS" not in capture.read_bytes() and not fields(capture, "udp", "frame.number")
    assert fields(capture, "tls.handshake.type == 2", "frame.number"), "a ServerHello"
    sizes = fields(capture, "tcp && !tcp.analysis.retransmission", "tcp.len")
    counted = sum(int(host["tap_bytes_sent"]) for host in run.rows("host"))
    # Cyclone also writes to itself, through a connection on its own host.
    assert 1 <= counted / sum(int(size) for (size,) in sizes) <= (1 if middleware == "fastdds" else 2.5)


@with_zenoh
def test_the_bytes_are_those_of_the_kernel_s_sockets(bench):
    run = bench.start(f"{ZENOH}participants: 6\nhosts: 1\nannouncement_period: 3s\nidle: 3s", *LAB)
    wait_until(lambda: run.processes("discobench-testapp"), "the run begins")
    agent, by_kernel = agent_of(run, "host1"), 0
    while is_running(agent):
        by_kernel = max(by_kernel, sum(map(int, re.findall(r"bytes_received:(\d+)", sockets_on(agent)))))
        time.sleep(0.02)  # Between two readings
    (host,) = run.wait().rows("host")
    assert int(host["tap_bytes_sent"]) == pytest.approx(by_kernel, rel=0.01)
    assert int(host["tap_bytes_received"]) == pytest.approx(by_kernel, rel=0.01)


@with_zenoh
@pytest.mark.parametrize("mode", MODES)
def test_a_crash_is_noticed_at_once_and_an_outage_after_the_lease(bench, mode):
    steps = "{crash: host1, for: 200ms}, {outage: host2, for: 200ms}, {outage: host2, for: 3s}"
    steps += ", {join: 1}, {leave: 1}"
    timers = f"lease: {LEASE_S}s\nannouncement_period: 250ms\n"
    campaign = f"{ZENOH}participants: 6\ndiscovery: {mode}\n{timers}scenarios: {{all: [{steps}]}}"
    crash, short, long, join, leave = bench.run(campaign, *LAB).rows("step")
    assert float(crash["detection_time_s"]) < 1 and float(crash["recovery_time_s"]) > 0
    assert (short["matches_lost"], short["recovery_time_s"]) == ("0", "0")
    assert (
        LEASE_S - 0.5 < float(long["detection_time_s"]) < 2 * LEASE_S + 0.5
        and float(long["recovery_time_s"]) > 0
    )
    assert float(join["recovery_time_s"]) > 0 and float(leave["detection_time_s"]) < 1


@with_zenoh
def test_a_router_s_restart_is_measured_and_its_death_is_called_that(bench):
    base = f"{ZENOH}participants: 4\ndiscovery: server\n"
    run = bench.run(
        f"{base}probe_interval: 10ms\nscenarios: {{restart: [{{crash: router, for: 500ms}}]}}", *LAB
    )
    (restart,) = run.rows("step")
    assert float(restart["matches_lost"]) == 8 and float(restart["recovery_time_s"]) > 0
    assert float(restart["probe_gap_s"]) > 0.5

    doomed = bench.start(f"{base}hosts: 3\nidle: 30s", *LAB, "--set", "participants=2")
    wait_until(lambda: len(doomed.processes("discobench-testapp")) == 3, "all are there")
    wait_until(lambda: sockets_on(agent_of(doomed, "host3")).count("ESTAB") == 2, "both have connected")
    (router,) = (
        pid for pid in doomed.processes("discobench-testapp") if "/host3/" in os.readlink(f"/proc/{pid}/cwd")
    )
    os.kill(router, signal.SIGKILL)
    assert doomed.wait(3).rows("run")[0]["reason"].startswith("the router on host3 was killed")


@with_zenoh
def test_slowed_clocks_reach_zenoh_s_timers_and_links_its_segments(bench):
    timers = "lease: 1s\nannouncement_period: 100ms\nidle: 1s\n"
    run = bench.run(f"{ZENOH}participants: 2\ndiscovery: server\n{timers}slowdown: [1, 2]", *LAB)
    usual, slowed = (float(row["idle_bytes_sent_per_s_median"]) for row in run.rows())
    assert usual > 0 and slowed == pytest.approx(usual, rel=0.3)
    delayed = bench.run(f"{ZENOH}participants: 2\ndiscovery: multicast\nlink_delay: 50ms", *LAB)
    assert float(delayed.rows()[0]["discovery_time_s_min"]) > 0.25


@with_zenoh
def test_latency_and_throughput_run_on_zenoh(bench):
    common = f"{ZENOH}sample_size: [32, 200kB]\nverify: true\nwarmup: 100ms\nduration: 300ms\n"
    for row in bench.run(f"{common}test: latency", *LAB).rows():
        assert float(row["latency_p50_us"]) > 0 and (row["samples_lost"], row["samples_damaged"]) == (
            "0",
            "0",
        )
    for row in bench.run(f"{common}test: throughput\nlink_rate: 100Mbit\nburst: 100", *LAB).rows():
        assert 0 < float(row["mbit_per_s"]) < 110 and (row["samples_lost"], row["samples_damaged"]) == (
            "0",
            "0",
        )


OWN = """// As it might be on a robot
{
  mode: "peer",
  id: "abc1",
  connect: { endpoints: ["tcp/localhost:7447"] }, listen: { endpoints: ["tcp/192.0.2.7:0"] },
  scouting: { multicast: { enabled: false } },
  transport: {
    link: { tx: { lease: 7000, keep_alive: 7 }, tls: { listen_private_key: "hunter2" } },
  },
}
"""


@with_zenoh
def test_a_user_s_configuration_is_in_force_with_the_lab_s_endpoints(bench):
    bench.write("own.json5", OWN)
    run = bench.run(f"{ZENOH}participants: 4\nqos: own.json5", *LAB)
    (point,) = run.rows()
    assert [point[key] for key in ("discovery", "lease_s", "announcement_period_s")] == [
        "router-per-host",
        "7",
        "1",
    ]
    for said in (
        "connect/endpoints are replaced by the lab's",
        "id is left out",
        "transport/link/tls is left out",
    ):
        assert said in point["overrides"]
    stored = (run.out / "results.db").read_bytes()
    assert b"hunter2" not in stored and b"192.0.2.7" not in stored


@with_zenoh
def test_what_zenoh_cannot_do_is_refused_with_the_reason(bench):
    bench.write("typo.json5", '{\n  mode: "peer",\n  scoutng: {},\n}')
    bench.write("comma.json5", '{\n  mode: "peer"\n  scouting: {},\n}')
    bench.write("late.json5", '{scouting: {gossip: {target: ["client"]}}}')
    bench.write("own.json5", OWN)
    bench.write("tls.json5", OWN.replace("tcp/192", "tls/192"))
    bench.write("mixed.json5", OWN.replace(':7447"', ':7447", "tcp/192.0.2.8:7447"'))
    bench.write("user.json5", '{transport: {auth: {usrpwd: {user: "me", password: "hunter2"}}}}')
    bench.write("number.json5", OWN.replace("7000", '/* 7: { */ "7s"'))
    for keys, said in [
        ("qos: typo.json5", "unknown field `scoutng`"),
        ("qos: comma.json5", "comma.json5:2: Zenoh 1.7.2 refuses this file"),
        ("qos: number.json5", "number.json5:8: Zenoh 1.7.2 refuses this file: transport/link/tx/lease: "),
        ("qos: tls.json5", "an endpoint over tls, whose cost discobench cannot measure"),
        ("qos: user.json5", "authentication under transport/auth, whose cost"),
        ("qos: mixed.json5", "a router on loopback beside others"),
        ("servers: 2", "`servers` needs `discovery: server`"),
        ("qos: late.json5", "not allowed as gossip target"),
        (f"qos: {ROOT}/qos/fastdds/default.xml", "Zenoh's configuration is JSON5"),
        ("security: secure-discovery", "has no DDS Security"),
        ("security: psk-aes128", "protects UDP datagrams"),
        ("transport: udp4", "has no udp4 transport"),
        ("discovery: static", "has no static discovery"),
        ("initial_announcements: 3", "means nothing"),
        ("completion: wire", "cannot be read from the wire with zenoh"),
        ("groups: {g: {participants: 1, middleware: fastdds}}", "speak different protocols"),
        ("slowdown: 5\nscenarios: {s: [{outage: host1, for: 30s}]}", "the kernel's timers"),
    ]:
        assert said in bench.refused(f"{ZENOH}participants: 2\n{keys}", "--lab", "local:2"), keys
    assert "a configuration of Zenoh" in bench.refused("participants: 2\nqos: own.json5", "--lab", "local:1")
    assert "has no router-per-host discovery" in bench.refused(
        "participants: 2\ndiscovery: router-per-host", "--lab", "local:1"
    )


def test_tcp_needs_a_way_to_discover_that_has_no_multicast(bench):
    for middleware, mode in (("fastdds", "server"), ("cyclonedds", "unicast")):
        said = bench.refused(f"participants: 2\nmiddleware: {middleware}\ntransport: tcp", "--lab", "local:1")
        assert f"only with `discovery: {mode}`" in said


def test_without_zenoh_its_points_are_skipped_with_the_command_that_adds_it(bench):
    (bench.own_programs() / "discobench-testapp-zenoh").unlink(missing_ok=True)
    run = bench.run("participants: 2\nrepetitions: 1\nmiddleware: [zenoh, cyclonedds]", *LAB)
    ran, skipped = sorted(run.rows("run"), key=lambda row: row["middleware"])
    assert (skipped["status"], ran["status"]) == ("skipped", "complete") and "`scripts/setup`" in skipped[
        "reason"
    ]


@with_zenoh
def test_zenoh_is_copied_to_hosts_and_keeps_to_their_dds_network(bench):
    bed = Testbed(bench, 2)
    run = bed.run(f"{ZENOH}participants: 4\ndiscovery: {json.dumps(MODES)}", "--copy-programs")
    assert [row["runs_complete"] for row in run.rows()] == ["1"] * 3
    assert all(float(row["network_bytes"]) > 0 for row in run.rows())


@pytest.mark.quiet
@with_zenoh
@pytest.mark.full
def test_each_mode_completes_at_50_and_a_router_with_200(bench):
    cases = "cases: " + json.dumps(
        [{"participants": 50, "discovery": MODES}, {"participants": 200, "discovery": "server"}]
    )
    assert [row["runs_complete"] for row in bench.run(f"{ZENOH}{cases}", "--dashboard", "off").rows()] == [
        "1"
    ] * 4
