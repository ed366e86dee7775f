"""Modelled links, as other programs see them. Load makes them slower, so bench/links.py has the rest."""

import json
import re
import subprocess

import pytest
from harness import MIDDLEWARES, agent_of, has_started, inside_network_of, wait_until

LAB = ["--lab", "local:2"]


class Hosts:
    """Four hosts, for as long as two participants idle on them."""

    def __init__(self, bench, keys):
        self.bench = bench
        run = bench.start(f"participants: 2\nidle: 10min\n{keys}", "--lab", "local:4")
        wait_until(
            lambda: any(map(has_started, run.processes("discobench-testapp"))), "the links are in place"
        )
        self.inside = {host: inside_network_of(agent_of(run, f"host{host}")) for host in range(1, 5)}

    def output(self, host, *command):
        return subprocess.check_output([*self.inside[host], *command], text=True)

    def address(self, host):
        return re.search(r"inet ([\d.]+)", self.output(host, "ip", "address", "show", "eth0"))[1]

    def round_trips_ms(self, *options):
        said = self.output(1, "ping", "-c", "5", "-A", *options, self.address(2))
        return [float(time) for time in re.findall(r"time=([\d.]+)", said)]

    def megabits(self, *pairs):
        """Of each pair's TCP stream, all at once."""

        def start(host, *options):
            command = [*self.inside[host], "iperf3", *options]
            process = self.bench.cleanup.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
            self.bench.cleanup.callback(process.kill)
            return process

        for _, receiver in pairs:
            server = start(receiver, "--server", "--one-off", "--forceflush")
            next(line for line in server.stdout if b"listening" in line)
        clients = [start(one, "--client", self.address(other), "--time=2", "--json") for one, other in pairs]
        return [
            json.load(client.stdout)["end"]["sum_received"]["bits_per_second"] / 1e6 for client in clients
        ]


def test_ping_sees_the_delay_and_the_rate_on_the_slowed_clock(bench):
    hosts = Hosts(bench, "link_delay: 10ms\nlink_rate: 1Mbit\nslowdown: 2")
    assert min(hosts.round_trips_ms()) >= 2 * 2 * 10
    # Three fragments, of which the first crosses two links before the others can follow.
    assert min(hosts.round_trips_ms("-s", "3000")) >= 2 * 2 * (10 + 8 * (3000 + 1500) / 1000)


def test_tcp_gets_no_more_than_the_rate_and_a_shared_medium_is_shared(bench):
    (alone,) = Hosts(bench, "link_rate: 10Mbit").megabits((1, 2))
    assert 0 < alone < 10
    both = Hosts(bench, "link_rate: 10Mbit\nmedium: shared").megabits((1, 2), (3, 4))
    assert min(both) > 0 and sum(both) < 15  # One of them may have had the medium to itself for a while


def test_links_need_no_root_and_go_with_their_point(unprivileged):
    workspace, user = unprivileged
    campaign = "participants: 2\nrepetitions: 2\ncases: [{}, {link_delay: 100ms}]"
    run = workspace.run(campaign, *LAB, **user)
    for row in run.rows("run"):
        assert (row["clock"], row["emulated"]) == ("real", "false")
        if row["link_delay_s"]:
            assert float(row["discovery_time_s_max"]) > 0.2 and row["link_drops"] == "0"
    assert {bool(row["link_frames_sent"]) for row in run.rows("host")} == {True, False}


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_without_multicast_only_unicast_discovery_completes(bench, middleware):
    campaign = f"""
        middleware: {middleware}
        participants: 2
        multicast_loss: 100%
        repetitions: 1
        cases: [{{timeout: 2s}}, {{discovery: unicast, transport: udp6, security: authentication-only}}]
        """
    run = bench.run(campaign, *LAB, status=3)
    stalled, complete = run.rows()
    assert (stalled["cause"], complete["runs_complete"]) == ("loss", "1")
    assert all(int(row["link_multicast_lost"]) > 0 for row in run.rows("host", "--where", "point=1"))


def test_a_full_link_is_named_as_the_cause(bench):
    run = bench.run("participants: 24\nlink_rate: 10kbit\ntimeout: 4s\nrepetitions: 1", *LAB, status=3)
    (row,) = run.rows("run")
    assert row["cause"] == "saturated-link" and "link_rate" in row["remedy"]


FLOOD = """
    test: throughput
    reliability: best-effort
    sample_size: 1000
    sample_count: 3000
    warmup: 0s
    link_rate: 10Mbit
    repetitions: 1
    qos: default
    """


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_a_sender_waits_for_its_link(bench, middleware):
    run = bench.run(FLOOD, *LAB, "--set", f"middleware={middleware}")
    assert run.rows("run")[0]["link_drops"] == "0"
    assert max(float(host["send_blocked_s"]) for host in run.rows("host")) > 1


def test_the_network_s_bytes_are_those_that_it_carried(bench):
    campaign = (
        "participants: 30\nlink_rate: 2Mbit\nmedium: shared\nhost_cores: 1\ntimeout: 3s\nrepetitions: 1"
    )
    (row,) = bench.run(campaign, "--lab", "local:3", status=3).rows("run")
    assert 200_000 < float(row["network_peak_bytes_per_s"]) < 250_000 + 2 * 15_140
    assert float(row["network_peak_packets_per_s"]) > 2000


def test_the_air_is_used_by_those_who_send_and_an_access_point_can_overflow(bench):
    campaign = "participants: 12\nwifi: n\nhost_cores: 1\naccess_point_queue: [8192, 60]\nrepetitions: 1"
    run = bench.run(campaign, "--lab", "local:3")
    roomy, tight = run.rows("run")
    assert roomy["link_drops"] == "0" and int(tight["link_drops"]) > 0 and "full queues" in tight["warnings"]
    hosts = run.rows("host", "--where", "point=1")
    shares = [float(host["airtime_percent"]) for host in hosts]
    assert min(shares) > 0 and sum(shares) == pytest.approx(float(hosts[0]["link_busy_percent"]), abs=0.1)
