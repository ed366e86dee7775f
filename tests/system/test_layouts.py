"""Layouts, computers and address translation, each held against plain programs that get the same file."""

import contextlib
import json
from collections import Counter

import pytest
from harness import MIDDLEWARES, ROOT, release_of, wait_until, with_ros, with_zenoh
from plain_network import PlainNetwork, pairs_that_talk
from profiles import cyclone_config, fastdds_profile, locator, peers, servers, tag, with_transport

pytestmark = pytest.mark.skipif(release_of("fastdds") >= (3, 0), reason="the plain endpoint is of Fast DDS 2")
ROLES = {"writer": "publishers", "reader": "subscribers"}
UNICAST_ONLY = tag("metatrafficUnicastLocatorList/locator/udpv4")


def robot(*computers):
    """A writer and a reader of one topic on each computer."""
    nodes = [
        {"node_name": f"{role}{computer}", key: [{"topic_name": "/numbers", "msg_type": "Number"}]}
        | ({"computer": computer} if computer else {})
        for computer in computers or [""]
        for role, key in ROLES.items()
    ]
    return json.dumps({"ros_endpoints": False, "nodes": nodes})


def listing(middleware, *addresses):
    if middleware == "fastdds":
        return with_transport(
            "", tag("builtin", UNICAST_ONLY, tag("initialPeersList", *map(locator, addresses)))
        )
    unicast = tag("General/AllowMulticast", "false")
    return cyclone_config(unicast + tag("Discovery", tag("ParticipantIndex", "auto"), peers(*addresses)))


def held_against(bench, plain, start, keys, status=0):
    """Both sides run for at least as long as discobench's run takes. Gives that run's row."""
    with contextlib.ExitStack() as stack:
        captures = plain.capture(stack)
        start()
        campaign = (
            f"topology: robot.json\nrepetitions: 1\ntimeout: {'3s' if status else '60s'}\nidle: 0.1s\n{keys}"
        )
        run = bench.run(campaign, f"--lab=local:{len(plain.hosts)}", "--capture", status=status)
        ours = Counter()
        for row in run.rows("participant"):
            ours[row["host"]] += int(row["matches"])
        with contextlib.suppress(AssertionError):
            wait_until(lambda: plain.matches() == ours, "the plain programs have the same matches", 30)
    assert plain.matches() == ours
    own = {host: list(run.out.glob(f"captures/*-{host}.pcap")) for host in plain.hosts}
    assert pairs_that_talk(own) == pairs_that_talk(captures)
    (row,) = run.rows("run")
    return row


def on_site(bench, hosts):
    bench.write("robot.json", robot())
    plain = PlainNetwork(bench)
    for number in range(1, hosts + 1):
        plain.add(number)
    return plain


def start_everywhere(plain, middleware, file):
    return lambda: [plain.start(host, middleware, file, role) for host in plain.hosts for role in ROLES]


@pytest.mark.parametrize(("own_host", "cut"), [(["127.0.0.1"], 4), ([], 8)], ids=["localhost", "hub-alone"])
@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_spokes_meet_only_the_hub_that_their_file_lists(bench, middleware, own_host, cut):
    file = bench.write("my.xml", listing(middleware, *own_host, "198.18.0.1"))
    plain = on_site(bench, 3)
    keys = f"robots: 3\nmiddleware: {middleware}\nqos: my.xml"
    row = held_against(bench, plain, start_everywhere(plain, middleware, file), keys)
    assert row["discovery"] == "hub"
    assert row["matches_unreachable"] == row["own_matches_unreachable"] == str(cut)
    assert f"cuts {cut} matches, so a run is complete without them: {cut} on /numbers" in row["warnings"]


def test_robots_with_a_server_on_loopback_meet_only_a_client_of_all(bench):
    def client(protocol, *addresses):
        return with_transport("", tag("builtin/discovery_config", servers(protocol, *addresses)))

    def of_robot(number, text):
        return text.replace("44.53.00.", f"44.53.0{number}.")

    bench.write("my.xml", client("CLIENT", "127.0.0.1"))
    laptop = bench.write("laptop.xml", client("SUPER_CLIENT", "198.18.0.1", "198.18.0.2"))
    listens = tag("metatrafficUnicastLocatorList", locator("0.0.0.0", 11811))
    server = with_transport(
        "",
        tag("prefix", "44.53.00.5f.45.50.52.4f.53.49.4d.41")
        + tag("builtin", tag("discovery_config", servers("SERVER")), listens),
    )
    plain = on_site(bench, 3)

    def start():
        for number, host in enumerate(["host1", "host2"]):
            plain.start(host, "fastdds", bench.write(f"server{number}.xml", of_robot(number, server)))
            own = bench.write(f"client{number}.xml", of_robot(number, client("CLIENT", "127.0.0.1")))
            for role in ROLES:
                plain.start(host, "fastdds", own, role)
        for role in ROLES:
            plain.start("host3", "fastdds", laptop, role)

    keys = "robots: 2\nqos: my.xml\ngroups: {laptop: {participants: 2, hosts: 1, qos: laptop.xml}}"
    row = held_against(bench, plain, start, keys)
    assert (row["discovery"], row["servers"], row["matches_unreachable"]) == ("server-per-robot", "2", "4")


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_robots_in_domains_of_their_own_meet_only_their_bridges(bench, middleware):
    plain = on_site(bench, 2)

    def start():
        for own, host in enumerate(plain.hosts, 1):
            for domain in (own, own, 0):  # The nodes, and the bridge's two ends
                for role in ROLES:
                    plain.start(host, middleware, None, role, domain)

    row = held_against(
        bench, plain, start, f"robots: 2\nmiddleware: {middleware}\ndiscovery: domain-per-robot"
    )
    assert row["matches_unreachable"] == "0"


BOTH = cyclone_config(
    tag("General/Interfaces", *(f'<NetworkInterface name="{n}"/>' for n in ("eth0", "eth1")))
)


@pytest.mark.parametrize(
    ("middleware", "text", "cause"),
    [
        pytest.param("fastdds", fastdds_profile(), "", id="fastdds-by-default"),
        pytest.param(
            "fastdds",
            with_transport(
                tag("interfaceWhiteList", *(tag("address", a) for a in ("198.18.0.{}", "198.19.0.2")))
            ),
            "no-path",
            id="fastdds-site-alone",
        ),
        pytest.param("cyclonedds", cyclone_config(""), "no-path", id="cyclonedds-by-default"),
        pytest.param("cyclonedds", BOTH, "", id="cyclonedds-both"),
    ],
)
def test_an_uplink_has_two_interfaces(bench, middleware, text, cause):
    bench.write("robot.json", robot("pc", "mcu"))
    bench.write("my.xml", text.format(1).replace("<address>198.19.0.2</address>", ""))
    plain = PlainNetwork(bench)
    for number in range(1, 5):
        plain.add(number, on_site=number <= 2, robot=1 + (number - 1) % 2)

    def start():
        for number, host in enumerate(plain.hosts, 1):
            own = (
                text.format(number)
                if number <= 2
                else text.replace('<NetworkInterface name="eth0"/>', "").format(9)
            )
            for role in ROLES:
                plain.start(host, middleware, bench.write(f"{host}.xml", own), role)

    keys = f"robots: 2\nmiddleware: {middleware}\nqos: my.xml"
    row = held_against(bench, plain, start, keys, 3 if cause else 0)
    assert (row["cause"], row["matches_unreachable"]) == (cause, "12")


@pytest.mark.parametrize(("listed", "cause"), [(False, "no-path"), (True, "unreachable-address")])
@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_a_container_behind_translation_is_not_reached(bench, middleware, listed, cause):
    usual = fastdds_profile() if middleware == "fastdds" else cyclone_config("")
    hosts = [f"198.18.0.{number}" for number in (1, 2, 3)]
    file = bench.write("my.xml", listing(middleware, "127.0.0.1", *hosts) if listed else usual)
    plain = on_site(bench, 2)
    plain.add(3, behind_nat=True)
    box = "groups: {box: {participants: 2, hosts: 1, nat: true}}"
    keys = f"robots: 2\nmiddleware: {middleware}\nqos: my.xml\n{box}"
    row = held_against(bench, plain, start_everywhere(plain, middleware, file), keys, 3)
    assert row["cause"] == cause
    assert "stall-expected" in row["warning_codes"]


def test_the_lab_is_as_usual_after_a_point_with_its_own_wiring(bench):
    bench.write("two.json", robot("pc", "mcu"))
    bench.write("one.json", robot())
    cases = (
        "cases: [{topology: two.json, robots: 2, wifi: ac, host_cores: 1}, {topology: one.json, robots: 4}]"
    )
    run = bench.run(f"repetitions: 2\ntimeout: 60s\n{cases}")
    rows = run.rows("participant", "--where", "topology=two.json")
    assert {(row["host"], row["robot"], row["computer"]) for row in rows} == {
        ("host1", "1", "pc"),
        ("host2", "2", "pc"),
        ("host3", "1", "mcu"),
        ("host4", "2", "mcu"),
    }
    hosts = run.rows("host", "--where", "topology=two.json")
    assert {row["host"] for row in hosts if int(row["network_bytes"]) > 0} == {"host1", "host2"}


@with_zenoh
@pytest.mark.parametrize(
    ("keys", "routers", "cut"),
    [
        ("qos: client.json5", {"host1", "host2", "host3"}, "0"),
        (
            "groups: {laptop: {participants: 2, hosts: 1, discovery: server}}",
            {"host1", "host2", "host3"},
            "0",
        ),
        ("groups: {box: {participants: 2, hosts: 1, nat: true}}", {"host1", "host2", "host3", "host4"}, "0"),
        ("router_qos: alone.json5", {"host1", "host2", "host3"}, "12"),
        ("router_qos: star.json5", {"host1", "host2", "host3"}, "0"),
    ],
)
def test_zenoh_keeps_the_shape_of_its_files(bench, keys, routers, cut):
    bench.write("robot.json", robot())
    bench.write("client.json5", '{mode: "client", connect: {endpoints: ["tcp/127.0.0.1:7447"]}}')
    bench.write("alone.json5", '{mode: "router"}')
    bench.write("star.json5", '{mode: "router", connect: {endpoints: {router: ["tcp/192.0.2.9:7447"]}}}')
    run = bench.run(f"topology: robot.json\nrobots: 3\nmiddleware: zenoh\nrepetitions: 1\n{keys}")
    assert {row["host"] for row in run.rows("participant") if row["role"] == "server"} == routers
    assert run.rows()[0]["matches_unreachable"] == cut


@with_ros
def test_real_robots_get_a_server_each_and_a_real_viewer_all(bench):
    apps = ROOT / "tests/system/apps"
    command = f"robot={ROOT}/build/ros/jazzy/venv/bin/python {apps}/robot.py {apps}/robot.json {{robot}}"
    keys = "app: robot\nrobots: 2\nros_distro: jazzy\ndiscovery: server-per-robot\nrepetitions: 1\n"
    run = bench.run(keys + "groups: {viewer: {robots: 1, client: super}}", "--app", command)
    peers_found = {}
    for row in run.rows("participant"):
        if row["role"] != "server":
            peers_found.setdefault(row["robot"], []).append(int(row["peers_found"]))
    assert max(peers_found["1"]) == max(peers_found["2"]) < min(peers_found["3"])
