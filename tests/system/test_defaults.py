"""What a campaign measures when it says no more than what the system is."""

import json
import os

import pytest
from harness import ROOT, with_zenoh

ONCE = "repetitions: 1\n"
FLEET = f"topology: {ROOT}/campaigns/mobile-robot.json\nrobots: 2\n{ONCE}"


def test_a_topology_is_a_fleet_of_ros_2_processes_with_the_librarys_settings(bench):
    run = bench.run(FLEET, "--lab=local:3")
    (point,) = run.rows()
    assert [point[key] for key in ("composition", "placement", "ros_endpoints", "qos", "lease_s")] == [
        "process",
        "robot-per-host",
        "true",
        "default",
        "20",
    ]
    rows = run.rows("participant")
    assert [(row["robot"], row["host"]) for row in rows] == [("1", "host1")] * 3 + [("2", "host2")] * 3


def test_an_outage_past_the_librarys_own_lease_loses_its_matches(bench):
    campaign = "participants: 4\nmiddleware: cyclonedds\nscenarios: {o: [{outage: host2, for: 12s}]}\n"
    (step,) = bench.run(campaign + ONCE).rows("step")
    assert (step["lease_s"], step["matches_lost"], step["recovered"]) == ("10", "4", "true")


@with_zenoh
def test_zenoh_has_the_layout_and_the_settings_of_rmw_zenoh(bench):
    cases = json.dumps(
        [{"participants": 4}, {"topology": f"{ROOT}/campaigns/mobile-robot.json", "robots": 2}]
    )
    run = bench.run(f"middleware: zenoh\ncases: {cases}\n{ONCE}", "--lab=local:2")
    assert [(row["discovery"], row["servers"], row["lease_s"]) for row in run.rows()] == [
        ("router-per-host", "2", "60")
    ] * 2


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one core cannot be shared out")
def test_latency_within_one_machine_is_pinned(bench):
    run = bench.run(f"test: latency\nwarmup: 10ms\nduration: 100ms\n{ONCE}", "--lab=local:2")
    (point,) = run.rows()
    assert point["pin_cpu"] == "true" and "pin_cpu" not in point["warnings"]


def test_a_short_idle_time_gives_the_rate_of_whole_periods(bench):
    bench.write("own.xml", "<CycloneDDS><Discovery><SPDPInterval>2s</SPDPInterval></Discovery></CycloneDDS>")
    campaign = f"participants: 2\nmiddleware: cyclonedds\nqos: own.xml\nidle: 100ms\n{ONCE}"
    (point,) = bench.run(campaign, "--lab=local:2").rows()
    assert point["idle_s"] == "0.1" and "rounded up to 2 s" in point["overrides"]
    assert "idle-rounded" in point["override_codes"].split("; ")
    assert 0.4 < float(point["idle_packets_sent_per_s_median"]) < 2.1  # Over 0.1 s, it is 0 or at least 10
