"""What crossed the network, against a capture on the lab's bridge; and a run's intervals."""

import subprocess

import pytest
from browser import curve
from capture import captured_run, tshark
from harness import Gate, agent_of, inside_network_of, wait_until
from testbed import Testbed

LAB = ["--lab", "local:3"]
SMALL = "participants: 8\nrepetitions: 1\nmiddleware: cyclonedds\n"


def frames_of(capture):
    """The instant and the size of each that a host sent, and whether it is RTPS."""
    lines = tshark(
        capture,
        "-Y",
        "eth.type != 0x88b5",
        "-T",
        "fields",
        *["-e", "frame.time_epoch", "-e", "frame.len", "-e", "rtps.magic"],
    )
    return sorted(
        (float(at), int(size), bool(rtps))
        for at, size, rtps in (line.split("\t") for line in lines.splitlines())
    )


@pytest.mark.parametrize("mode", ["multicast", "unicast", "server"])
def test_network_bytes_are_those_of_a_capture(bench, mode):
    run, capture = captured_run(
        bench, f"participants: 18\nrepetitions: 1\ndiscovery: {mode}", "fastdds", *LAB
    )
    (row,) = run.rows("run")
    frames = frames_of(capture)
    first = next(at for at, _, rtps in frames if rtps)
    # The first frame leaves between the start and the instant when the first participant is enabled.
    # A server sends nothing unasked, and the clients on its host reach it without the network.
    participants = run.rows("participant")
    silent = {one["host"] for one in participants if one["role"] == "server"}
    enabled_s = min(
        float(one["start_delay_s"]) + float(one["enable_time_s"])
        for one in participants
        if one["host"] not in silent
    )
    latest = first + float(row["discovery_time_s_max"]) + 0.002
    earliest = latest - 0.002 - max(enabled_s, 0.0)

    def captured(until, since=first - 0.1):
        return sum(size for at, size, _ in frames if since <= at <= until)

    measured = float(row["network_bytes"])
    assert 0.99 * captured(earliest) <= measured <= 1.01 * captured(latest)
    assert sum(int(host["network_bytes"]) for host in run.rows("host")) == pytest.approx(measured, abs=3)
    peak = max(captured(at + 0.1, at) for at, _, _ in frames[:: max(1, len(frames) // 200)] if at <= latest)
    assert 0.3 * peak <= 0.1 * float(row["network_peak_bytes_per_s"]) <= min(1.1 * peak, measured + 1)
    sent = sum(float(one["bytes_sent_total"]) for one in participants)
    assert float(row["system_bytes_sent"]) == sent


def test_traffic_within_a_host_crosses_no_network(bench):
    (row,) = bench.run(SMALL + "discovery: unicast\nhosts: 1", *LAB).rows("run")
    assert float(row["network_bytes"]) < 1000 < 0.1 * float(row["system_bytes_sent"])


def test_control_traffic_on_the_same_interface_is_left_out(bench):
    bed = Testbed(bench, 2)
    bed.inventory.write_text(bed.inventory.read_text().replace("dds0", "ctl0"))
    # On one host DDS sends nothing out, while the agent reports twice a second for two seconds.
    run = bed.run(SMALL + "discovery: unicast\nhosts: 1\nstagger: 300ms", "--log-level=trace")
    assert float(run.rows("run")[0]["network_bytes"]) < 600


@pytest.mark.parametrize("slowdown", [1, 3])
def test_intervals_add_up_to_the_run(bench, slowdown):
    timers = "stagger: 100ms\nidle: 1s\nannouncement_period: 5s\n"
    run = bench.run(SMALL + f"{timers}slowdown: {slowdown}", *LAB)
    intervals = run.rows("interval")
    assert {row["span_s"] for row in intervals[:-3]} <= {"0.1", "0.2", "0.4"}
    for host in run.rows("host"):
        own = [row for row in intervals if row["host"] == host["host"]]
        members = [row for row in run.rows("participant") if row["host"] == host["host"]]
        assert int(own[-1]["matches"]) == sum(int(row["matches"]) for row in members) > int(own[0]["matches"])
        sent = sum(int(row["bytes_sent"]) for row in own)
        assert sent == pytest.approx(int(host["tap_bytes_sent"]), rel=0.05)
        assert sent >= sum(float(row["bytes_sent_total"]) for row in members)
        assert int(own[-1]["rss_bytes"]) == pytest.approx(
            sum(float(row["rss_bytes"]) for row in members), rel=0.1
        )
        assert sum(float(row["cpu_s"]) for row in own) >= sum(float(row["cpu_s"]) for row in members)


def test_a_datagram_that_lost_a_fragment_is_a_drop_of_its_own_run(bench):
    gate = Gate(bench)
    campaign = "participants: 2\nhosts: 2\nrepetitions: 2\nmiddleware: cyclonedds"
    run = bench.start(campaign, *bench.wrapped("cyclonedds", gate.shell), *LAB)
    gate.await_arrival()
    sender, receiver = (inside_network_of(agent_of(run, host)) for host in ("host1", "host2"))
    wait_until(lambda: len(run.processes("flock")) == 2, "both hosts are prepared")
    rules = "ip frag-off & 0x3fff != 0 ip frag-off & 0x2000 == 0 drop; frag more-fragments 0 drop;"
    chain = f"type filter hook ingress device eth0 priority 0; {rules}"
    subprocess.run(
        [*receiver, "/usr/sbin/nft", f"table netdev lossy {{ chain c {{ {chain} }}; }}"], check=True
    )
    send = """import socket
for family, address in [(socket.AF_INET, "198.18.0.2")] * 3 + [(socket.AF_INET6, "2001:2::2")] * 2:
    socket.socket(family, socket.SOCK_DGRAM).sendto(bytes(4000), (address, 9))"""
    subprocess.run([*sender, "/usr/bin/python3", "-I", "-c", send], check=True)
    gate.open()
    assert [row["udp_drops"] for row in run.wait().rows("run")] == ["5", "0"]


def test_the_report_draws_the_intervals(bench, browser):
    run = bench.run(SMALL + "stagger: 100ms", *LAB)
    browser.open((run.out / "report.html").as_uri())
    matches = {}
    for row in run.rows("interval"):
        matches[float(row["time_s"])] = matches.get(float(row["time_s"]), 0) + int(row["matches"])
    drawn = curve(browser.chart("real-timeline-0")["datasets"][0])
    assert [y for _, y in drawn] == list(matches.values())
    assert [x for x, _ in drawn] == pytest.approx(list(matches), rel=1e-3)
    assert browser.complaints() == []


def test_searches_and_thresholds_can_limit_the_network(bench):
    search = "search: {budget: 60s, to: 24, step: 4, within: {network_bytes: 150kB}}"
    run = bench.run(f"middleware: cyclonedds\nrepetitions: 1\n{search}", *LAB)
    fits = {int(row["participants"]): float(row["network_bytes"]) <= 150e3 for row in run.rows()}
    assert int(run.rows("series")[0]["smallest_failing"]) == min(size for size in fits if not fits[size]) > 4
    bench.run(SMALL + "thresholds: {network_peak_bytes_per_s: {max: 1kB/s}}", *LAB, status=4)
