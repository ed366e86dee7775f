"""Groups: further participants in the domain, with settings and hosts of their own."""

import json
import statistics

import pytest
from capture import captured_run, fields
from harness import MIDDLEWARES, WITHOUT_SERVERS_RACE
from test_topology import ROBOT
from testbed import Testbed

LAB = ["--lab", "local:3"]
SIX = "participants: 6\nrepetitions: 1\n"


def by_group(run, column, *options):
    values = {}
    for row in run.rows("participant", *options):
        values.setdefault(row["group"], []).append(row[column])
    return values


def test_a_group_has_its_own_vendor_lease_and_host_on_the_wire(bench):
    group = "{participants: 2, middleware: cyclonedds, lease: 77s, hosts: 1}"
    run, capture = captured_run(bench, SIX + f"lease: 55s\ngroups:\n  laptop: {group}", "fastdds", *LAB)
    assert by_group(run, "matches") == {"main": ["4"] * 6, "laptop": ["4"] * 2}
    assert {name: set(hosts) for name, hosts in by_group(run, "host").items()} == {
        "main": {"host1", "host2"},
        "laptop": {"host3"},
    }
    announced = fields(
        capture,
        "rtps.param.id == 0x0002 && udp.dstport == 7400",
        "ip.src",
        "rtps.vendorId",
        "rtps.param.ntpTime.sec",
    )
    assert {(source, vendor.split(",")[0], lease) for source, vendor, lease in announced} == {
        ("198.18.0.1", "0x010f", "55"),
        ("198.18.0.2", "0x010f", "55"),
        ("198.18.0.3", "0x0110", "77"),
    }


def test_a_groups_key_is_an_axis_and_its_figures_are_its_own_participants(bench):
    run = bench.run(SIX + "groups:\n  tools: {participants: [2, 4], middleware: cyclonedds}", *LAB)
    assert [point["groups.tools.participants"] for point in run.rows()] == ["2", "4"]
    where = ["--where", "groups.tools.participants=4"]
    (point,) = run.rows("point", *where)
    for name, sent in by_group(run, "bytes_sent", *where).items():
        assert float(point[f"groups.{name}.bytes_sent_median"]) == statistics.median(map(float, sent))
    assert point["groups.tools.middleware_version"] != point["middleware_version"]
    assert "How does each group fare?" in run.stdout


def test_a_super_client_is_told_of_topics_that_it_does_not_use(bench):
    campaign = "participants: 16\ntopics: 8\nrepetitions: 1\ndiscovery: server\nservers: 2\n"
    campaign += "idle: 2s\nannouncement_period: 1s\n" + WITHOUT_SERVERS_RACE
    run = bench.run(campaign + "groups:\n  console: {participants: 1, client: [plain, super]}", *LAB)
    found = {
        client: int(by_group(run, "peers_found", "--where", f"groups.console.client={client}")["console"][0])
        for client in ["plain", "super"]
    }
    assert found["plain"] < 8 and found["super"] == 16 + 2


def test_servers_can_stand_on_a_groups_host(bench):
    campaign = "discovery: server\nservers_on: base\ngroups:\n  base: {participants: 1, hosts: 1}"
    run = bench.run(SIX + campaign, *LAB)
    assert [row["host"] for row in run.rows("participant") if row["role"] == "server"] == ["host3"]


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_groups_work_with_security_joiners_and_a_slowed_clock(bench, middleware):
    campaign = f"""
        middleware: {middleware}
        participants: 2
        repetitions: 1
        security: secure-discovery
        late_joiners: 1
        slowdown: 2
        groups:
          extra: {{participants: 2, qos: default}}
    """
    run = bench.run(campaign, *LAB)
    assert [row["peers_authenticated"] for row in run.rows("participant")] == ["4"] * 5
    assert by_group(run, "matches") == {"main": ["3", "2", "2"], "extra": ["3", "2"]}


def test_a_group_has_its_own_link(bench):
    campaign = "middleware: cyclonedds\ngroups:\n  far: {participants: 1, hosts: 1, link_delay: 400ms}"
    run = bench.run(SIX + campaign, *LAB)
    # Its announcement goes out, and the answer comes back.
    assert float(by_group(run, "discovery_time_s")["far"][0]) > 0.8


def test_another_kind_of_robot_has_its_own_topology_and_distro(bench):
    bench.write("robot.json", json.dumps(ROBOT))
    campaign = """
        topology: robot.json
        robots: 2
        composition: robot
        placement: robot-per-host
        ros_distro: jazzy
        middleware: cyclonedds
        repetitions: 1
        groups:
          old: {topology: old.json, ros_distro: kilted}
    """
    bench.write("old.json", json.dumps({"nodes": ROBOT["nodes"][:1]}))
    run = bench.run(campaign, *LAB)
    assert by_group(run, "robot") == {"main": ["1", "2"], "old": ["3"]}
    assert by_group(run, "writers") == {"main": [str(6 + 1 + 5 * 9)] * 2, "old": [str(2 + 1 + 9)]}
    assert by_group(run, "host")["old"] == ["host3"]
    assert "humble and jazzy cannot share a graph" in bench.refused(
        campaign.replace("kilted", "humble"), *LAB
    )


def test_vendors_that_agree_keys_differently_are_named_as_the_cause(bench):
    campaign = """
        participants: 2
        repetitions: 1
        timeout: 4s
        security: authentication-only
        groups:
          other: {participants: 2, middleware: cyclonedds}
    """
    (run,) = bench.run(campaign, *LAB, "--set", "groups.other.qos=benchmark", status=3).rows("run")
    assert run["cause"] == "groups-apart"
    assert "agrees keys by dh where other (Cyclone DDS" in run["evidence"]


def test_groups_in_different_partitions_are_named_as_the_cause(bench):
    partition = "<qos><partition><names><name>elsewhere</name></names></partition></qos>"
    bench.write(
        "apart.xml",
        f"""<profiles><data_writer profile_name="w" is_default_profile="true">{partition}</data_writer>
        <data_reader profile_name="r" is_default_profile="true">{partition}</data_reader></profiles>""",
    )
    campaign = SIX + "timeout: 4s\ngroups:\n  old: {participants: 2, qos: apart.xml}"
    (run,) = bench.run(campaign, *LAB, status=3).rows("run")
    assert run["cause"] in {"groups-apart", "incompatible-qos"}
    assert "between main (Fast DDS" in run["evidence"] and "and old (Fast DDS" in run["evidence"]


def test_groups_run_on_a_lab_reached_by_ssh(bench):
    bed = Testbed(bench, 2)
    run = bed.run(SIX + "groups:\n  laptop: {participants: 2, middleware: cyclonedds, hosts: 1}")
    assert {name: set(hosts) for name, hosts in by_group(run, "host").items()} == {
        "main": {"node01"},
        "laptop": {"node02"},
    }


@pytest.mark.parametrize(
    ("group", "message"),
    [
        ("a: {participants: 1, midleware: x}", "campaign.yaml:4: unknown key 'midleware' in the group 'a'"),
        ("a: {participants: 1, hosts: 3}", "campaign.yaml:4: groups.a.hosts"),
        ("a: {participants: 1, loss: 1%}", "campaign.yaml:4: groups.a.loss: this key is the same for all"),
        ("a: {participants: 1, link_rate: 1Gbit}", "groups.a.link_rate: the group shares the campaign's"),
        ("a: {lease: 3s}", "campaign.yaml:4: the group 'a' has no participants"),
        ("a: {participants: 1, discovery: server}", "the group a: it uses server discovery"),
        ("a: {participants: 1, qos: absent.xml}", "absent.xml"),
        ("main: {participants: 1}", "'main' is the name of the campaign's own"),
        ("=a: {participants: 1}", "'=a' cannot name a group"),
        ("- a", "groups: this must be a map of names"),
    ],
)
def test_a_faulty_group_is_refused(bench, group, message):
    assert message in bench.refused(SIX + f"groups:\n  {group}", *LAB)
