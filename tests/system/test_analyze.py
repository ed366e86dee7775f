"""`discobench analyze`, against tshark and against the runs that were captured."""

import gzip
import json
import struct
import subprocess
from collections import Counter
from contextlib import closing

import pcaps
import pytest
from browser import MARKUP
from capture import captured_run, fields, table
from harness import MIDDLEWARES, ROOT, Workspace
from pcaps import datagram, hello, troubled

LAB = ["--lab", "local:3", "--dashboard", "off"]
ROBOT = f"topology: {ROOT}/campaigns/mobile-robot.json\nplacement: spread\n"
ONCE = "repetitions: 1\nqos: default\n"


@pytest.fixture(scope="module")
def robots(tmp_path_factory):
    """For each middleware, the run of one robot and its capture."""
    captured = {}
    for middleware in MIDDLEWARES:
        with closing(Workspace(tmp_path_factory.mktemp(middleware))) as workspace:
            captured[middleware] = captured_run(
                workspace, f"{ROBOT}{ONCE}middleware: {middleware}", middleware, *LAB
            )
    return captured


def check_against_tshark(bench, capture):
    packets, sizes = Counter(), Counter()
    for sender, length in fields(capture, "rtps.guidPrefix.src", "rtps.guidPrefix.src", "udp.length"):
        packets[sender.split(",")[0]] += 1
        sizes[sender.split(",")[0]] += int(length) - 8
    participants = table(bench, "participant", capture)
    assert {row["guid_prefix"]: int(row["packets_sent"]) for row in participants} == packets
    assert {row["guid_prefix"]: int(row["bytes_sent"]) for row in participants} == sizes
    for row in participants:
        assert sum(int(row[name]) for name in row if name.startswith("bytes_sent_")) == int(row["bytes_sent"])
    announced = fields(capture, "rtps.param.endpoint_guid", "rtps.param.endpoint_guid")
    theirs = {guid for (guids,) in announced for guid in guids.split(",")}
    assert {row["guid_prefix"] + row["entity_id"] for row in table(bench, "endpoint", capture)} == theirs
    return participants


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_a_capture_agrees_with_tshark_and_with_its_run(bench, robots, middleware):
    run, capture = robots[middleware]
    seen = check_against_tshark(bench, capture)
    planned = sorted(run.rows("participant"), key=lambda row: row["host"])
    seen.sort(key=lambda row: row["address"])
    for column in ("writers", "readers", "matches", "domain"):
        assert [row[column] for row in seen] == [row[column] for row in planned]
    assert {(row["discovery"], row["all_endpoints_seen"]) for row in seen} == {("complete", "true")}
    assert {row["vendor"] for row in seen} == {"Fast DDS" if middleware == "fastdds" else "Cyclone DDS"}
    # The clock starts at a participant's first datagram, which is after the run's start.
    (system,) = table(bench, "system", capture)
    assert 0 < float(system["discovery_time_s_max"]) < float(run.rows()[0]["discovery_time_s_max"]) + 0.1
    assert sum(int(row["bytes_sent"]) for row in table(bench, "interval", capture)) == int(
        system["bytes_sent"]
    )
    assert system["warnings"] == "" and table(bench, "problem", capture) == []


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_a_captured_robot_becomes_a_fleet_with_the_same_matches(bench, robots, middleware):
    _, capture = robots[middleware]
    assert "warning" not in bench.discobench("analyze", capture, "--topology", "seen.json").stderr
    nodes = json.loads((bench.path / "seen.json").read_text())["nodes"]
    names = {
        entry.get("topic_name") or entry["service_name"]
        for node in nodes
        for kind in ("publishers", "servers")
        for entry in node.get(kind, [])
    }
    assert {"scan", "/fleet/status", "/rosout", "/ros_discovery_info", "lidar/get_parameters"} <= names

    def plan(system):
        run = bench.run(f"{system}{ONCE}robots: 2\nmiddleware: {middleware}", *LAB)
        return sorted((row["writers"], row["readers"], row["matches"]) for row in run.rows("participant"))

    assert plan("topology: seen.json\n") == plan(ROBOT)
    assert "has ROS 2's own endpoints already" in bench.refused("topology: seen.json\nros_endpoints: true")


def test_the_hosts_own_captures_make_one_system_and_two_runs_do_not(bench):
    run = bench.run(f"{ROBOT}{ONCE}hosts: 2", "--set", "repetitions=2", "--capture", *LAB)
    rows = table(bench, "participant", *run.out.glob("captures/run1-*"))
    assert [row["discovery"] for row in rows] == ["complete"] * 3
    assert "one run's files at a time" in bench.discobench("analyze", *run.out.glob("captures/*")).stderr


def test_every_form_of_a_capture_reads_alike(bench, robots):
    frames = pcaps.frames_of(robots["fastdds"][1])
    plain = pcaps.write_pcap(bench.path / "plain.pcap", frames)
    expected = table(bench, "participant", plain)
    assert any(frame[12:14] == b"\x08\x00" and frame[20] & 0x20 for _, frame in frames), "no IP fragments"

    def written(name, link, *changes):
        changed = [(at, change(frame)) for at, frame in frames for change in changes]
        return [pcaps.write_pcap(bench.path / name, changed, link)]

    subprocess.run(["editcap", "-F", "pcapng", plain, bench.path / "next.pcapng"], check=True)
    subprocess.run(["editcap", "-c", str(len(frames) // 40), plain, bench.path / "part.pcap"], check=True)
    forms = {
        "pcapng": [bench.path / "next.pcapng"],
        "gzip": [bench.write("packed.pcap.gz", gzip.compress(plain.read_bytes()))],
        "VLANs": written("vlan.pcap", pcaps.ETHERNET, pcaps.tagged),
        "raw": written("raw.pcap", pcaps.RAW, lambda frame: frame[14:]),
        "any": written("any.pcap", pcaps.COOKED, pcaps.cooked, pcaps.cooked),
        "any, version 2": written(
            "any2.pcap", pcaps.COOKED2, *(lambda frame, n=n: pcaps.cooked2(frame, n) for n in (2, 3, 4))
        ),
        "rotated, in any order": sorted(bench.path.glob("part_*.pcap"), reverse=True),
        "interfaces of three kinds": [
            pcaps.write_pcapng(
                bench.path / "mixed.pcapng",
                [
                    (at, n % 3, (frame, frame[14:], pcaps.cooked(frame))[n % 3])
                    for n, (at, frame) in enumerate(frames)
                ],
                [pcaps.ETHERNET, pcaps.RAW, pcaps.COOKED],
            )
        ],
        "given twice": [plain, bench.path / "next.pcapng"],
    }
    for form, files in forms.items():
        assert table(bench, "participant", *files) == expected, form


@pytest.mark.parametrize(
    ("middleware", "fragment"), [("fastdds", "ipv6.fraghdr"), ("cyclonedds", "rtps.sm.id == 0x16")]
)
def test_ipv6_and_fragments_of_both_kinds_agree_with_tshark(bench, middleware, fragment):
    node = {"topic_name": "big", "msg_type": "T", "user_data_size": 16000}
    system = {"nodes": [{"node_name": "a", "publishers": [node]}, {"node_name": "b", "subscribers": [node]}]}
    bench.write("big.json", json.dumps(system))
    campaign = "topology: big.json\nplacement: spread\nros_endpoints: false\ntransport: udp6\n"
    run, capture = captured_run(bench, f"{campaign}{ONCE}middleware: {middleware}", middleware, *LAB)
    assert fields(capture, fragment, "frame.number")
    rows = table(bench, "participant", capture, capture)
    assert sorted(row["address"] for row in rows) == ["2001:2::1", "2001:2::2"]
    assert [(row["matches"], row["discovery"]) for row in rows] == [("1", "complete")] * 2
    lengths = fields(capture, "rtps.guidPrefix.src", "udp.length")
    assert sum(int(row["bytes_sent"]) for row in rows) == sum(int(length) - 8 for (length,) in lengths)


def test_a_capture_says_what_it_cannot_show(bench, robots):
    capture = robots["cyclonedds"][1]
    frames = pcaps.frames_of(capture)
    (whole,) = table(bench, "system", capture)

    def system(name, some):
        (row,) = table(bench, "system", pcaps.write_pcap(bench.path / name, some))
        return row

    one_side = system(
        "side.pcap", [(at, frame) for at, frame in frames if frame[26:30] == bytes([198, 18, 0, 1])]
    )
    assert "one side is missing" in one_side["warnings"] and one_side["discovery_time_s_max"] == ""
    late = system("late.pcap", frames[len(frames) * 3 // 4 :])
    assert "began late" in late["warnings"] and late["discovery_time_s_max"] == ""

    subprocess.run(["editcap", "-s", "128", capture, bench.path / "short.pcap"], check=True)
    (short,) = table(bench, "system", "short.pcap")
    assert short["bytes_sent"] == whole["bytes_sent"] and int(short["bytes_sent_uncaptured"]) > 0
    assert "cut short" in short["warnings"] and short["discovery_time_s_max"] == ""

    fragmented = pcaps.frames_of(robots["fastdds"][1])
    by_port = system(
        "port.pcap", [one for one in fragmented if not struct.unpack(">H", one[1][20:22])[0] & 0x1FFF]
    )
    assert by_port["bytes_sent"] == system("all.pcap", fragmented)["bytes_sent"]
    assert "fragments are missing" in by_port["warnings"]

    bench.write("cut.pcap", capture.read_bytes()[: capture.stat().st_size // 2 | 1])
    (cut,) = table(bench, "system", "cut.pcap")
    assert (
        0 < int(cut["packets_sent"]) < int(whole["packets_sent"]) and "cut off or damaged" in cut["warnings"]
    )


@pytest.mark.parametrize(
    ("keys", "middleware"), [("security: secure-discovery", "cyclonedds"), ("discovery: server", "fastdds")]
)
def test_encrypted_discovery_has_no_figures_and_a_server_is_no_node(bench, keys, middleware):
    _, capture = captured_run(
        bench, f"participants: 2\n{ONCE}middleware: {middleware}\n{keys}", middleware, *LAB
    )
    rows = table(bench, "participant", capture)
    if "security" in keys:
        assert {(row["discovery"], row["discovery_time_s"], row["writers"]) for row in rows} == {
            ("encrypted", "", "")
        }
        assert (
            "no announcement of an endpoint"
            in bench.discobench("analyze", capture, "--topology", "t.json", status=2).stderr
        )
    else:
        assert sorted((row["matches"], row["domain"]) for row in rows) == [("0", "0"), ("1", "0"), ("1", "0")]
        assert (
            "has 2 nodes and 2 endpoints"
            in bench.discobench("analyze", capture, "--topology", "t.json").stderr
        )


def test_what_looks_wrong_is_named(bench):
    capture = troubled(bench.path / "troubled.pcap", f"={MARKUP}")
    problems = {row["kind"]: row["problem"] for row in table(bench, "problem", capture)}
    assert set(problems) == {"incompatible-qos", "different-types", "expired-lease", "unanswered"}
    assert "reliability" in problems["incompatible-qos"] and "192.0.2.2" in problems["expired-lease"]
    assert "192.0.2.3" in problems["unanswered"] and "its domain, 7" in problems["unanswered"]
    rows = table(bench, "participant", capture)
    assert [(row["repeats"], row["discovery_time_s"]) for row in rows] == [
        ("1", "0.3"),
        ("0", "0.2"),
        ("0", ""),
    ]
    assert rows[0]["name"].startswith("'=") and table(bench, "topic", capture)[0]["topic"].startswith("'=")
    bench.discobench("analyze", capture, "--topology", "odd.json")
    assert "nothing would match" in bench.refused("topology: odd.json")


def test_a_topology_that_may_have_been_edited_is_replaced_only_by_force(bench):
    capture = troubled(bench.path / "troubled.pcap", "a")
    edited, report = bench.write("robot.json", "edited"), bench.write("report.html", "old")
    outputs = ["--topology", edited, "--report", report]
    assert "--force" in bench.discobench("analyze", capture, *outputs, status=2).stderr
    assert (edited.read_text(), report.read_text()) == ("edited", "old")
    bench.discobench("analyze", capture, "--report", report)
    assert report.read_text() != "old"
    bench.discobench("analyze", capture, *outputs, "--force")
    assert json.loads(edited.read_text())["ros_endpoints"] is False


def test_equal_datagrams_without_an_ip_id_are_repeats_and_with_one_are_copies(bench):
    for ip_id, packets in ((0, "3"), (7, "1")):
        frames = [(1 + n / 100, datagram(1, hello(1), ip_id=ip_id)) for n in range(3)]
        capture = pcaps.write_pcap(bench.path / "thrice.pcap", frames)
        assert table(bench, "system", capture, capture)[0]["packets_sent"] == packets


def test_the_report_shows_names_from_the_wire_as_text(bench, browser):
    bench.discobench(
        "analyze", troubled(bench.path / "troubled.pcap", f"={MARKUP}"), "--report", "report.html"
    )
    browser.go_offline()
    browser.open((bench.path / "report.html").as_uri())
    shown = browser.driver.find_element("tag name", "body").text
    assert f"={MARKUP}" in shown
    assert browser.texts("#opening p")[:3] == [
        "This capture has 3 participants (Connext DDS), with 4 endpoints on 3 topics.",
        "It shows the discovery of 2 participants, and the slowest took 300 ms.",
        "What looks wrong: incompatible-qos (1), different-types (1), unanswered (1), expired-lease (1).",
    ]
    assert len(browser.driver.find_elements("tag name", "canvas")) == 4 and browser.complaints() == []


def test_bad_input_is_named_and_no_capture_is_overwritten(bench):
    bench.write("notes.txt", "No capture at all, only some words.")
    bench.write("empty.pcap", b"")
    pcaps.write_pcap(bench.path / "quiet.pcap", [(1, b"\xff" * 60)])
    pcaps.write_pcap(bench.path / "radio.pcap", [], link=127)
    capture = troubled(bench.path / "troubled.pcap", f"={MARKUP}")
    for arguments, said in [
        (["notes.txt"], "notes.txt: this is no capture"),
        (["empty.pcap"], "empty.pcap: this is no capture"),
        (["absent.pcap"], "No such file"),
        (["quiet.pcap"], "no RTPS over UDP in 1 packet"),
        (["radio.pcap"], "monitor mode"),
        ([capture, "--per", "topics"], "did you mean 'topic'?"),
        ([capture, "--fail-on", "restart,storms"], "did you mean 'storm'?"),
        ([capture, "--topology", capture], "end it in .json"),
        ([capture, "--topology", "t.json", "--from", "192.0.2.9"], "no participant has the address"),
    ]:
        assert said in bench.discobench("analyze", *arguments, status=2).stderr


def test_one_node_outside_the_namespace_leaves_shared_topics_shared(bench):
    def node(name, **more):
        parameters = {"service_name": f"{name}/get_parameters", "srv_type": "GetParameters"}
        return {"node_name": name, "servers": [parameters], **more}

    shared = [{"topic_name": name, "msg_type": "T"} for name in ("/tf", "/fleet/status", "own")]
    nodes = [
        node("b", node_namespace="/r1", publishers=shared),
        node("a", node_namespace="/r1", subscribers=shared),
    ]
    bench.write("robot.json", json.dumps({"nodes": [*nodes, node("launch_ros_77")]}))
    campaign = "topology: robot.json\nrobot_topics: shared\nros_endpoints: false\nhosts: 3\nstagger: 1s\n"
    run = bench.run(campaign + ONCE, "--capture", *LAB)
    bench.discobench("analyze", *run.out.glob("captures/*"), "--topology", "seen.json")
    seen = json.loads((bench.path / "seen.json").read_text())["nodes"]
    assert [one["node_name"] for one in seen] == ["b", "a", "launch_ros_77"]  # As they started
    assert [entry["topic_name"] for entry in seen[0]["publishers"]] == ["/tf", "/fleet/status", "own"]


def test_a_client_that_renews_its_lease_out_of_sight_has_not_expired(bench):
    keys = "participants: 3\nhosts: 4\ndiscovery: server\nlease: 10s\nannouncement_period: 500ms\nidle: 13s\n"
    run = bench.run(keys + ONCE, "--capture", "--lab", "local:4")
    (capture,) = run.out.glob("captures/*-host1.pcap")
    assert len(table(bench, "participant", capture)) > 2
    assert table(bench, "problem", capture) == []
    assert "the capture began late" not in bench.discobench("analyze", capture).stderr


def test_unlike_hosts_become_groups_of_a_campaign_with_the_same_matches(bench):
    timers = "middleware: cyclonedds\nlease: 30s\nannouncement_period: 1s\nidle: 3s\n"
    fleet = f"topology: {ROOT}/tests/system/apps/robot.json\nrobots: 2\n{timers}{ONCE}"
    run = bench.run(fleet + "groups: {laptop: {participants: 1, hosts: 1}}", "--capture", *LAB)
    bench.discobench("analyze", *run.out.glob("captures/*"), "--campaign", "seen.yaml")
    again = bench.run(bench.path / "seen.yaml", "--set", "repetitions=1", *LAB)
    (point,) = again.rows()
    assert [point[key] for key in ("robots", "middleware", "lease_s", "announcement_period_s")] == [
        "2",
        "cyclonedds",
        "30",
        "1",
    ]
    for column in ("writers", "readers", "matches"):
        assert sorted(row[column] for row in again.rows("participant")) == sorted(
            row[column] for row in run.rows("participant")
        )
