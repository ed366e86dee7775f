"""Real ROS 2, run as it is, and the emulation held against it."""

import json
import os
from collections import Counter
from contextlib import closing
from operator import itemgetter

import pytest
from capture import fields, table
from harness import MIDDLEWARES, ROOT, Workspace, descendants, is_running, needs, wait_until, with_ros

APPS = ROOT / "tests/system/apps"
PYTHON = ROOT / "build/ros/jazzy/venv/bin/python"
REAL = ["--app", f"robot={PYTHON} {APPS}/robot.py {APPS}/robot.json {{robot}}"]
LAB = ["--lab", "local:3", "--dashboard", "off"]
TOPOLOGY = f"topology: {APPS}/robot.json\n"
ONCE = "repetitions: 1\ntimeout: 120s\n"
with_rclpy = needs(PYTHON, "scripts/setup --ros jazzy installs rclpy, unless you have ROS 2")


def captures_of(run, host="*"):
    return sorted(run.out.glob(f"captures/run1-*-{host}.pcap"))


def shape(run):
    rows = run.rows("participant")
    return sorted(
        (row["robot"], row["writers"], row["readers"], row["matches"]) for row in rows if row["robot"]
    )


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """Two robots of real Jazzy nodes, with their hosts' captures."""
    with closing(Workspace(tmp_path_factory.mktemp("real"))) as workspace:
        yield workspace.run(f"robots: 2\napp: robot\nidle: 7s\n{ONCE}", *REAL, "--capture", *LAB)


@with_rclpy
def test_real_ros_2_shows_no_problem_and_has_its_names(bench, real):
    for captures in (captures_of(real), captures_of(real, "host1")):
        assert table(bench, "problem", *captures) == []
    assert all(row["name"].startswith("/robot") for row in table(bench, "participant", *captures_of(real)))


@with_rclpy
def test_the_emulation_announces_what_real_jazzy_does(bench, real):
    emulated = bench.run(f"{TOPOLOGY}robots: 2\nros_distro: jazzy\n{ONCE}", "--capture", *LAB)
    assert emulated.rows()[0]["middleware_version"].startswith("2.14.")
    assert shape(emulated) == shape(real)
    assert {(row["nodes"], row["nodes_expected"]) for row in emulated.rows("participant")} == {("6", "6")}

    def endpoints(run):
        identity = itemgetter("topic", "type", "role", "reliability", "durability")
        return Counter(identity(row) for row in table(bench, "endpoint", *captures_of(run)))

    assert endpoints(emulated) == endpoints(real)

    def sizes(run, writer):
        """Those of the datagrams that have one announcement and no more."""
        alone = (
            f"rtps.sm.wrEntityId == {writer} && count(rtps.sm.id) <= 5 && count(rtps.param.topicName) == 1"
        )
        found = fields(
            captures_of(run, "host1")[0], alone, "rtps.param.topicName", "rtps.sm.octetsToNextHeader"
        )
        return {topic: max(map(int, lengths.split(","))) for topic, lengths in found}

    for writer in ("0x000003c2", "0x000004c2"):
        ours, theirs = sizes(emulated, writer), sizes(real, writer)
        shared = ours.keys() & theirs.keys()
        assert shared and all(ours[topic] == pytest.approx(theirs[topic], abs=8) for topic in shared)


@with_rclpy
def test_a_capture_has_the_graph_on_its_own_ports(real):
    (capture,) = captures_of(real, "host1")
    to_graph = "ip.src == 198.18.0.2 && udp.dstport >= 7000 && udp.dstport < 7400"
    assert fields(capture, f'{to_graph} && udp contains "pilot"', "udp.dstport")


@with_rclpy
def test_one_hosts_capture_times_all_and_becomes_the_same_fleet(bench, real):
    (capture,) = captures_of(real, "host1")
    rows = table(bench, "participant", capture)
    assert sorted(row["address"] for row in rows) == ["198.18.0.1"] * 2 + ["198.18.0.2"] * 2
    assert all(row["discovery"] == "complete" and float(row["discovery_time_s"]) > 0 for row in rows)

    said = bench.discobench("analyze", capture, "--campaign", "seen.yaml", "--from", "198.18.0.1").stderr
    assert "looks on the wire like iron" in said
    seen = (bench.path / "seen.yaml").read_text()
    for line in (
        "robots: 1",
        "ros_distro: jazzy",
        "discovery: multicast",
        "lease: 20s",
        "announcement_period: 3",
    ):
        assert f"\n{line}" in seen
    nodes = json.loads((bench.path / "seen.json").read_text())["nodes"]
    nodes.sort(key=lambda node: node["process"])  # They start in any order
    assert [(node["node_name"], node["process"]) for node in nodes] == [
        ("lidar", "lidar"),
        ("base", "lidar"),
        ("pilot", "pilot"),
    ]
    again = bench.run(bench.path / "seen.yaml", "--set", "robots=2", "--set", "repetitions=1", *LAB)
    assert shape(again) == shape(real)
    assert (
        "replace it with --force"
        in bench.discobench("analyze", capture, "--campaign", "seen.yaml", status=2).stderr
    )


@with_rclpy
@pytest.mark.parametrize("discovery", ["multicast", "server"])
def test_a_launcher_runs_as_three_robots_through_a_reboot_and_leaves_no_process(bench, discovery):
    steps = "scenarios: {reboot: {crash: robot2, for: 1s}}\n"
    run = bench.start(f"robots: 3\napp: robot\ndiscovery: {discovery}\n{steps}{ONCE}", *REAL, *LAB)
    started = set()
    wait_until(
        lambda: started.update(descendants(run.process.pid)) or run.process.poll() is not None, "it ends", 400
    )
    run.wait()
    assert len(started) > 4 * 3 and not any(map(is_running, started))
    rows = [row for row in run.rows("participant") if row["role"] != "server"]
    assert sorted({(row["host"], row["node"]) for row in rows}) == [
        (f"host{robot}", f"/robot{robot}/{node}") for robot in (1, 2, 3) for node in ("lidar", "pilot")
    ]
    (step,) = run.rows("step")
    assert float(step["recovery_time_s"]) > 0
    (row,) = run.rows("run")
    assert (row["participants"], row["discovery"]) == ("6", discovery)


@with_rclpy
def test_the_tap_does_not_hold_up_the_loading_of_rclpy(bench):
    # LTTng, which rclpy loads, waits 3 s for a thread that is held up. With this variable it waits for ever.
    app = f"robot=LTTNG_UST_REGISTER_TIMEOUT=-1 {REAL[1].partition('=')[2]}"
    run = bench.run(f"robots: 1\napp: robot\n{ONCE}", "--app", app, *LAB)
    assert run.rows()[0]["runs_complete"] == "1"


@with_ros
def test_two_participants_of_fast_dds_3_2_complete_with_shared_memory(bench):
    keys = "participants: 2\nhosts: 1\ntransport: udp4+shm\nqos: default\nmiddleware: fastdds-kilted\n"
    (point,) = bench.run(keys + ONCE, *LAB).rows()
    assert (point["middleware_version"][:4], point["runs_complete"]) == ("3.2.", "1")


@with_ros
def test_kilted_looks_types_up_and_jazzy_does_not(bench):
    jazzy, kilted = bench.run(f"{TOPOLOGY}robots: 2\nros_distro: [jazzy, kilted]\n{ONCE}", *LAB).rows()
    assert float(jazzy["bytes_sent_type_lookup_max"]) == 0 < float(kilted["bytes_sent_type_lookup_max"])


@with_ros
@pytest.mark.parametrize("propagation", ["enabled", "disabled"])
def test_a_full_type_lookup_is_named_and_its_remedy_ends_the_lookups(bench, propagation):
    """The library's words are planted, since only a burst of a thousand lookups draws them."""
    entry = f"<property><name>fastdds.type_propagation</name><value>{propagation}</value></property>"
    bench.write(
        "types.xml",
        '<profiles><participant profile_name="p" is_default_profile="true"><rtps><propertiesPolicy>'
        f"<properties>{entry}</properties></propertiesPolicy></rtps></participant></profiles>",
    )
    run = bench.run(
        f"{TOPOLOGY}robots: 2\nros_distro: kilted\nqos: types.xml\n{ONCE}",
        *bench.wrapped("fastdds-kilted", "echo 'error: Failed to send get_types request' >&2"),
        *LAB,
    )
    (point,) = run.rows()
    looks_up = propagation == "enabled"
    assert (float(point["bytes_sent_type_lookup_max"]) > 0) == looks_up
    assert ("`fastdds.type_propagation` to `disabled`" in run.stdout) == looks_up


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_a_process_keeps_its_pace_and_is_complete_only_with_the_graph(bench, middleware):
    run = bench.run(f"{TOPOLOGY}robots: 2\nmiddleware: {middleware}\nendpoint_interval: 20ms\n{ONCE}", *LAB)
    for row in run.rows("participant"):
        own_endpoints = int(row["writers"]) + int(row["readers"]) - 2
        assert 0.02 * own_endpoints < float(row["match_time_s"]) <= float(row["discovery_time_s"])
        assert row["nodes"] == row["nodes_expected"] == "6" and float(row["bytes_sent_user"]) > 0


def test_cyclone_dds_has_its_rmw_layers_ceiling_and_user_data(bench):
    fleet = f"{TOPOLOGY}middleware: cyclonedds\nros_distro: jazzy\n{ONCE}"
    run = bench.run(fleet + "robots: 2", "--capture", *LAB)
    for text in (b"enclave=/;", b"serviceid=", b"typehash=RIHS01_", b"/get_type_descriptionRequest"):
        assert text in captures_of(run)[0].read_bytes()
    crowded = bench.run(fleet + "robots: 20\nhosts: 1", "--dry-run", *LAB)
    assert "MaxAutoParticipantIndex allows 32 participants" in crowded.stderr + crowded.stdout


@with_ros
def test_a_variable_for_the_middleware_reaches_the_distros_program(bench):
    lease = "<discovery_config><leaseDuration><sec>${LEASE}</sec></leaseDuration></discovery_config>"
    participant = (
        f'<participant profile_name="p" is_default_profile="true"><rtps><builtin>{lease}</builtin></rtps>'
    )
    bench.write("own.xml", f"<profiles>{participant}</participant></profiles>")
    run = bench.run(
        f"{TOPOLOGY}ros_distro: jazzy\nqos: own.xml\n{ONCE}", "--testapp-env", "fastdds:LEASE=47", *LAB
    )
    assert run.rows()[0]["lease_s"] == "47"


def test_a_missing_release_is_skipped_with_its_command_and_still_planned(bench):
    for program in bench.own_programs().glob("*-jazzy"):
        os.remove(program)
    fleet = f"{TOPOLOGY}robots: 2\nros_distro: jazzy\n{ONCE}"
    assert "`scripts/setup --ros jazzy` gets it" in bench.refused(fleet, *LAB)
    assert "host2  2 participants" in bench.run(fleet, "--dry-run", *LAB).stdout
    skipped, ran = bench.run(fleet + "middleware: [fastdds, cyclonedds]", *LAB).rows()
    assert (skipped["skip_codes"], ran["runs_complete"]) == ("release-absent", "1")
    assert "humble, jazzy" in bench.refused(fleet.replace("jazzy", "foxy"))
