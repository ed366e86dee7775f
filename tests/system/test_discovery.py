"""Discovery modes, middlewares and workloads."""

import ipaddress
from collections import Counter

import pytest
from capture import captured_run, fields
from harness import BIN, MIDDLEWARES

SUPPORTED = [("fastdds", mode) for mode in ["multicast", "unicast", "server", "static"]] + [
    ("cyclonedds", mode) for mode in ["multicast", "unicast"]
]
ENDPOINT_ANNOUNCERS = {"0x000003c2", "0x000004c2"}


@pytest.mark.parametrize(("middleware", "mode"), SUPPORTED)
def test_each_mode_completes_and_shows_in_the_traffic(bench, middleware, mode):
    campaign = f"participants: 14\nrepetitions: 1\nmiddleware: {middleware}\ndiscovery: {mode}"
    run, capture = captured_run(bench, campaign, middleware)
    (row,) = run.rows("run")
    assert (row["status"], row["participants_complete"], row["hosts"]) == ("complete", "14", "7")

    datagrams = fields(capture, "rtps", "ip.dst", "rtps.sm.wrEntityId")
    destinations = {ipaddress.ip_address(address) for address, _ in datagrams}
    writers = {writer for _, some in datagrams for writer in some.split(",")}
    assert len(destinations) >= 7
    assert any(address.is_multicast for address in destinations) == (mode in ["multicast", "static"])
    assert bool(writers & ENDPOINT_ANNOUNCERS) == (mode != "static")
    assert (row["bytes_sent_sedp_max"] == "0") == (mode == "static")


def test_every_mode_completes_over_ipv6(bench):
    run = bench.run(
        """
        participants: 9
        repetitions: 1
        transport: udp6
        middleware: [fastdds, cyclonedds]
        discovery: [multicast, unicast, server, static]
        """
    )
    assert [(p["middleware"], p["discovery"]) for p in run.rows() if p["runs_complete"] == "1"] == SUPPORTED
    skipped = [row for row in run.rows("run") if row["status"] == "skipped"]
    assert sorted(row["discovery"] for row in skipped) == ["server", "static"]
    assert all(f"has no {row['discovery']} discovery" in row["reason"] for row in skipped)
    assert {row["skip_codes"] for row in skipped} == {"unsupported"}
    assert "has no server discovery" in run.stdout


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_udp6_puts_only_ipv6_on_the_wire(bench, middleware):
    _, capture = captured_run(
        bench, f"participants: 4\nrepetitions: 1\ntransport: udp6\nmiddleware: {middleware}", middleware
    )
    assert {row[0] for row in fields(capture, "rtps", "eth.type")} == {"0x86dd"}


def test_an_unsupported_combination_alone_is_refused(bench):
    assert "has no server discovery" in bench.refused(
        "participants: 4\nmiddleware: cyclonedds\ndiscovery: server"
    )
    assert "lease" in bench.refused("participants: 4\nlease: 2s")


def test_servers_are_reported_apart_from_their_clients(bench):
    run = bench.run("participants: 8\nrepetitions: 1\ndiscovery: server\ndomains: 2")
    participants = run.rows("participant")
    servers = [p for p in participants if p["role"] == "server"]
    assert sorted(server["domain"] for server in servers) == ["0", "1"]
    (row,) = run.rows("run")
    assert row["participants_complete"] == "8"
    for metric in ["cpu_s", "rss_bytes", "bytes_sent"]:
        assert float(row[f"server_{metric}_max"]) == max(float(server[metric]) for server in servers) > 0
        assert float(row[f"{metric}_max"]) == max(float(p[metric]) for p in participants if p not in servers)


def test_workloads_reach_exactly_the_matches_of_their_plans(bench):
    run = bench.run(
        """
        repetitions: 1
        participants: 12
        cases:
          - {topics_per_participant: 0.5, writers_per_topic: 2, readers_per_topic: 10,
             middleware: [fastdds, cyclonedds]}
          - {topics: 2, writers_per_topic: 13, readers_per_topic: 1, discovery: static}
          - {domains: 3, discovery: unicast, middleware: [fastdds, cyclonedds]}
          - {writers_per_topic: 1, readers_per_topic: rest}
          - {writers_per_topic: 1, readers_per_topic: 2}
        """
    )
    matches = Counter()
    for participant in run.rows("participant"):
        assert participant["matches"] == participant["matches_expected"]
        assert participant["peers_found"] == ("3" if participant["domains"] == "3" else "11")
        matches[int(participant["point"])] += int(participant["matches"])
    assert matches == {1: 240, 2: 240, 3: 52, 4: 24, 5: 24, 6: 22, 7: 4}
    assert Counter(p["role"] for p in run.rows("participant", "--where", "point=7"))["bystander"] == 9


def test_two_names_for_one_build_are_warned_of(bench):
    run = bench.run(
        "participants: 2\nrepetitions: 1\nmiddleware: [fastdds, other]",
        *["--lab", "local:1", "--testapp", f"other={BIN}/discobench-testapp-fastdds"],
    )
    ours, other = run.rows()
    assert (other["middleware"], other["middleware_build_id"]) == ("other", ours["middleware_build_id"])
    assert "fastdds and other loaded the same builds" in other["warnings"] and "same builds" in run.stderr


def test_automatic_ids_leave_the_ceiling_of_a_host_in_place(bench):
    bench.write(
        "five.xml",
        """
        <profiles><participant profile_name="p" is_default_profile="true">
          <rtps><builtin><mutation_tries>4</mutation_tries></builtin></rtps>
        </participant></profiles>
        """,
    )
    # Under multicast discovery, Fast DDS 3 gets by without a port of its own.
    campaign = "participants: 8\nrepetitions: 1\nqos: five.xml\ndiscovery: server\n"
    raised = bench.run(campaign + "participant_ids: assigned", "--lab", "local:1")
    assert "mutation_tries allows 5 participants on a host" in raised.rows()[0]["overrides"]
    left = bench.run(campaign + "timeout: 4s", "--lab", "local:1", status=3)
    assert left.rows("run")[0]["cause"] == "port-ceiling"


@pytest.mark.quiet
@pytest.mark.full
def test_130_participants_on_one_host_need_assigned_ids(bench):
    campaign = "participants: 130\nrepetitions: 1\ndiscovery: server\n"
    assert bench.run(campaign, "--lab", "local:1").rows("run")[0]["participants_complete"] == "130"
    (row,) = bench.run(campaign + "participant_ids: auto\ntimeout: 20s", "--lab", "local:1", status=3).rows(
        "run"
    )
    assert row["cause"] == "port-ceiling" and "101" in row["evidence"]
