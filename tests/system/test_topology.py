"""ROS 2 topologies."""

import json
import re

import pytest
from capture import captured_run
from harness import MIDDLEWARES, ROOT


def topic(name, **qos):
    return {"topic_name": name, "msg_type": f"{name.strip('/')}_type", **qos}


# For one robot: scan has 1 writer and 3 readers, of which the reliable one cannot match; map and /tf have
# a pair each; the service has two; nobody reads debug.
ROBOT = {
    "nodes": [
        {
            "node_name": "lidar",
            "publishers": [
                topic("scan", qos_reliability="best_effort", period_ms=100, msg_size=40),
                topic("debug"),
            ],
        },
        {"node_name": "filter", "number": 2, "subscribers": [topic("scan", qos_reliability="best_effort")]},
        {
            "node_name": "mapper",
            "subscribers": [topic("scan")],
            "publishers": [topic("map", qos_durability="transient_local"), topic("/tf")],
            "servers": [{"service_name": "reset", "srv_type": "trigger"}],
        },
        {
            "node_name": "planner",
            "subscribers": [topic("map", qos_durability="transient_local"), topic("/tf")],
            "clients": [{"service_name": "reset", "srv_type": "trigger", "freq_hz": 1}],
        },
    ]
}
FLEET = "topology: robot.json\nrobots: 2\nrepetitions: 1\n"
BARE = "ros_endpoints: false\n"


def totals(run, *options):
    rows = run.rows("participant", *options)
    assert all(p["matches"] == p["matches_expected"] for p in rows)
    return [len(rows), *(sum(int(p[column]) for p in rows) for column in ["writers", "readers", "matches"])]


@pytest.mark.parametrize(
    ("middleware", "mode"), [("fastdds", "multicast"), ("fastdds", "static"), ("cyclonedds", "multicast")]
)
def test_robots_reach_the_matches_that_the_file_implies(bench, middleware, mode):
    bench.write("robot.json", json.dumps(ROBOT, indent="\t"))
    run = bench.run(
        FLEET + BARE + f"middleware: {middleware}\ndiscovery: {mode}\nrobot_topics: [private, shared]"
    )
    assert totals(run, "--where", "robot_topics=private") == [10, 12, 14, 2 * (2 * 5 + 4)]
    assert totals(run, "--where", "robot_topics=shared") == [10, 12, 14, 2 * (4 * 6)]


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_ros_adds_its_own_endpoints_under_their_own_names(bench, middleware):
    bench.write("robot.json", json.dumps(ROBOT))
    run, capture = captured_run(bench, FLEET + f"middleware: {middleware}", middleware)
    # Every node writes and reads parameter_events and ros_discovery_info.
    assert totals(run) == [10, 12 + 90, 14 + 80, 28 + 2 * 2 * 10 * 10]
    for name in [b"rt/robot2/scan\0", b"rt/tf\0", b"rq/robot1/filter_2/get_parametersRequest", b"map_type"]:
        assert name in capture.read_bytes()


def test_a_robot_can_join_late(bench):
    bench.write("robot.json", json.dumps(ROBOT))
    run = bench.run(FLEET + BARE + "late_joiners: 1")
    assert totals(run) == [15, 18, 21, 2 * (3 * 5 + 9)]
    assert [p["role"] for p in run.rows("participant")].count("joiner") == 5


def test_the_shipped_topology_completes(bench):
    run = bench.run(ROOT / "campaigns/fleet.yaml", "--set", "robots=1", "--set", "repetitions=1")
    assert {point["runs_complete"] for point in run.rows()} == {"1"}


@pytest.mark.parametrize(
    ("change", "campaign", "message"),
    [
        (('"subscribers"', '"subscriber"'), FLEET, "robot.json:22: unknown key 'subscriber'"),
        (("best_effort", "best_efort"), FLEET, "did you mean 'best_effort'?"),
        (('"number": 2', '"number": -2'), FLEET, "'-2' is not a number of nodes"),
        (('"debug",', '"de bug",'), FLEET, "'de bug' is not a ROS 2 name"),
        (("map_type", "other_type"), FLEET, "'map' has the type 'map_type' here, and 'other_type' before"),
        (('"nodes"', '"things"'), FLEET, "no nodes"),
        (("]\n}", ""), FLEET, "robot.json:"),
        (("", ""), FLEET + "participants: 4", "campaign.yaml:4: participants: the topology gives this"),
        (("", ""), FLEET + "domains: 3", "domains: 2 robots"),
        (("", ""), "participants: 4\nrobots: 2", "campaign.yaml:2: robots: this key needs a `topology`"),
    ],
)
def test_a_faulty_topology_is_refused(bench, change, campaign, message):
    bench.write("robot.json", json.dumps(ROBOT, indent=1).replace(*change, 1))
    assert message in bench.refused(campaign, "--lab", "local:1")


def test_comment_lines_are_passed_over_and_still_counted(bench):
    bench.write("robot.json", "// Exported\n" + json.dumps(ROBOT))
    assert "10 participants" in bench.run(FLEET + "hosts: 1", "--dry-run", "--lab", "local:1").stdout
    bench.write("robot.json", '// Exported\n{"nodes": [\n  // The first\n  {"node_nmae": "a"}]}')
    assert "robot.json:4:" in bench.refused(FLEET)


def test_a_topology_without_matches_is_refused(bench):
    bench.write("robot.json", json.dumps({"nodes": [{"node_name": "a", "publishers": [topic("x")]}]}))
    assert "nothing would match" in bench.refused(FLEET + BARE, "--lab", "local:2")


def test_system_default_liveliness_and_raw_names_match_as_in_ros(bench):
    offers = [topic("a", qos_reliability="best_effort"), topic("b"), topic("c"), topic("d")]
    offers += [topic("e", qos_liveliness="manual_by_topic")]
    requests = [
        topic("a", qos_reliability="system_default"),  # Best effort on Fast DDS, reliable on Cyclone DDS
        topic("b", qos_liveliness="manual_by_topic"),
        topic("c", qos_avoid_ros_namespace_conventions="true"),
        topic("d", qos_liveliness="automatic"),
        topic("e", qos_liveliness="manual_by_topic"),
    ]
    nodes = [{"node_name": "one", "publishers": offers}, {"node_name": "two", "subscribers": requests}]
    bench.write("robot.json", json.dumps({"nodes": nodes}))
    run = bench.run(
        f"topology: robot.json\nrepetitions: 1\n{BARE}idle: 300ms\nannouncement_period: 300ms\n"
        "middleware: [fastdds, cyclonedds]"
    )
    assert totals(run, "--where", "middleware=fastdds")[-1] == 2 * 3
    assert totals(run, "--where", "middleware=cyclonedds")[-1] == 2 * 2


def composed(**processes):
    nodes = [
        node | ({"process": processes[node["node_name"]]} if node["node_name"] in processes else {})
        for node in ROBOT["nodes"]
    ]
    return json.dumps({"nodes": nodes})


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_composed_nodes_are_one_participant_with_one_graph_topic(bench, middleware):
    bench.write("robot.json", composed(lidar="sensing", filter="sensing"))
    run = bench.run(FLEET + f"middleware: {middleware}\ncomposition: [process, robot]")
    for composition, participants in [("process", 6), ("robot", 2)]:
        assert totals(run, "--where", f"composition={composition}") == [
            participants,
            12 + 80 + participants,
            14 + 70 + participants,
            28 + 2 * 10 * 10 + 2 * participants**2,
        ]


def test_the_default_lab_grows_to_a_host_for_each_robot(bench):
    bench.write("robot.json", json.dumps(ROBOT))
    campaign = "topology: robot.json\nrobots: [2, 8]\nlate_joiners: 1\n"
    run = bench.run(campaign + "composition: robot\nmiddleware: cyclonedds\nrepetitions: 1")
    rows = run.rows("participant", "--where", "robots=8")
    assert [(row["robot"], row["host"]) for row in rows] == [(str(n), f"host{n}") for n in range(1, 10)]
    assert len(run.rows("series")) == 1
    assert "hosts" in bench.refused(campaign, "--lab", "local:2")


def test_composition_by_process_needs_processes(bench):
    bench.write("robot.json", json.dumps(ROBOT, indent=1))
    assert "robot.json:3: `composition: process`" in bench.refused(FLEET + "composition: process")


def test_the_shipped_fleet_plans_two_hundred_robots(bench):
    campaign = ROOT / "campaigns/robots-on-wifi.yaml"
    text = campaign.read_text().replace("mobile-robot.json", str(campaign.with_name("mobile-robot.json")))
    text = re.sub(r"(?m)^(host_cores|core_speed):.*\n|, (host_cores|core_speed): [\d.]+", "", text)
    run = bench.start(text, "--dry-run", "--set", "robots=200")
    assert run.process.wait() in {0, 2}, run.stderr  # This machine may lack the memory
    assert re.search(r"host200 +3 participants .*\n +host201 +1 participant \(console\)", run.stdout)
