"""What a user's file implies stays in force, is stored, and is said."""

import json
import re
import sqlite3
import subprocess

import pytest
from capture import captured_run, fields
from harness import BIN, MIDDLEWARES, WITHOUT_SERVERS_RACE, release_of
from profiles import cyclone_config, fastdds_profile, interface, locator, peers, servers, tag, with_transport

LAB = ["--lab", "local:2"]
NO_MULTICAST = tag("General/AllowMulticast", "false")
PEERS_ONLY = fastdds_profile(tag("builtin/initialPeersList", locator("192.0.2.7")))


def campaign(bench, text, keys="", participants=6):
    middleware = "cyclonedds" if "CycloneDDS" in text else "fastdds"
    bench.write("my.xml", text)
    return f"participants: {participants}\nrepetitions: 1\nqos: my.xml\nmiddleware: {middleware}\n{keys}"


def discovery_config(*settings):
    return fastdds_profile(tag("builtin/discovery_config", *settings))


def stored_qos(run):
    with sqlite3.connect(run.out / "results.db") as database:
        record = json.loads(database.execute("SELECT record FROM campaign").fetchone()[0])
    (text,) = (one["text"] for one in record["documents"] if one["name"].startswith("QoS"))
    return text


@pytest.mark.parametrize(
    ("text", "ceiling", "discovery"),
    [
        (PEERS_ONLY, "maxInitialPeersRange allows 4", "hub"),
        (
            cyclone_config(
                tag("General", interface('autodetermine="true" multicast="false"'))
                + tag("Discovery/MaxAutoParticipantIndex", 3)
            ),
            "MaxAutoParticipantIndex allows",
            "unicast",
        ),
    ],
    ids=MIDDLEWARES,
)
def test_a_file_that_implies_no_multicast_has_a_list_with_its_ceiling(bench, text, ceiling, discovery):
    planned = bench.run(campaign(bench, text, participants=12), *LAB, "--dry-run").stderr
    assert re.search(f"warning: {ceiling}.* so expect a stall", planned)
    (point,) = bench.run(campaign(bench, text, "participant_ids: assigned", participants=10), *LAB).rows()
    assert point["discovery"] == discovery and ceiling in point["overrides"]


def test_an_empty_locator_turns_multicast_off_where_the_release_takes_one(bench):
    text = campaign(bench, fastdds_profile(tag("builtin/metatrafficUnicastLocatorList/locator")))
    if release_of("fastdds") >= (3, 6):
        assert "'locator' without content" in bench.refused(text, *LAB)
    else:
        assert bench.run(text, *LAB).rows()[0]["discovery"] == "unicast"


def test_two_udp_transports_are_no_port_ceiling(bench):
    text = with_transport("").replace("<useBuiltinTransports>false", "<useBuiltinTransports>true")
    (point,) = bench.run(campaign(bench, text, "participant_ids: auto"), *LAB).rows()
    assert "2 UDP transports" in point["overrides"] and "port" not in point["warnings"]


def test_loopback_keeps_to_one_host_and_loses_a_process_past_its_ceiling(bench):
    off = ' multicast="false"' if release_of("cyclonedds") >= (11, 0) else ""
    text = cyclone_config(
        tag("General", interface('name="lo"' + off)) + tag("Discovery/MaxAutoParticipantIndex", 4)
    )
    keys = "participant_ids: auto\ntimeout: 10s"
    (point,) = bench.run(campaign(bench, text, keys, participants=3), *LAB).rows()
    assert (point["hosts"], point["discovery"], point["runs_complete"]) == ("1", "unicast", "1")
    assert bench.run(campaign(bench, text, keys), *LAB, status=3).rows("run")[0]["cause"] == "port-ceiling"
    plan = bench.run(campaign(bench, text, "hosts: 2"), *LAB, "--dry-run")
    assert "a loopback interface allows 1 host" in plan.stderr


@pytest.mark.parametrize(
    ("setting", "since", "column", "value"),
    [
        (
            tag('builtinTransports sockets_size="100KB" max_msg_size="1400B"', "UDPv6"),
            (2, 14),
            "transport",
            "udp6",
        ),
        (tag("easy_mode_ip", "192.0.2.10"), (3, 2), "servers", "2"),
    ],
    ids=["builtinTransports", "easy_mode_ip"],
)
def test_a_newer_setting_is_in_force_or_refused(bench, setting, since, column, value):
    text = campaign(bench, fastdds_profile(setting))
    if release_of("fastdds") >= since:
        assert bench.run(text, *LAB).rows()[0][column] == value
    else:
        assert "my.xml:3: Fast DDS" in bench.refused(text, *LAB)


def test_each_client_uses_both_of_its_servers(bench):
    if release_of("fastdds") < (3, 0):
        listed = servers("CLIENT", "192.0.2.1", "192.0.2.2")
    else:
        listed = servers("CLIENT") + tag(
            "discoveryServersList", locator("192.0.2.1", 11811), locator("192.0.2.2", 11811)
        )
    text = campaign(bench, discovery_config(listed), WITHOUT_SERVERS_RACE, participants=4)
    run, capture = captured_run(bench, text, "fastdds")
    assert (run.rows()[0]["discovery"], run.rows()[0]["servers"]) == ("server", "2")
    assert [p["host"] for p in run.rows("participant") if p["role"] == "server"] == ["host7", "host6"]
    to_servers = fields(capture, "udp.dstport == 7402 && rtps", "ip.src", "ip.dst")
    assert set(map(tuple, to_servers)) == {
        (f"198.18.0.{client}", f"198.18.0.{server}") for client in range(1, 5) for server in (6, 7)
    }


def test_a_backup_server_keeps_its_database_in_the_runs_folder(bench):
    watch = f'(until ls server-*.db >"{bench.path}/kept$INDEX"; do sleep 0.05; done 2>/dev/null &) 3>&- 4>&-'
    text = campaign(
        bench, discovery_config(servers("BACKUP")), "idle: 500ms\nannouncement_period: 500ms", participants=2
    )
    run = bench.run(text, *LAB, *bench.wrapped("fastdds", f"[[ $INDEX != 2 ]] || {watch}"))
    assert (bench.path / "kept2").read_text().startswith("server-")
    assert "BACKUP" in stored_qos(run) and not list(bench.path.glob("server-*"))


def test_assigned_ids_say_that_the_users_system_sends_more(bench):
    text = cyclone_config(
        NO_MULTICAST + tag("Discovery", tag("ParticipantIndex", "auto"), tag("MaxAutoParticipantIndex", 120))
    )
    assigned, auto = bench.run(campaign(bench, text, "participant_ids: [assigned, auto]"), *LAB).rows()
    assert "sends more" in assigned["overrides"] and "sends more" not in auto["overrides"]
    assert float(auto["bytes_sent_median"]) > 4 * float(assigned["bytes_sent_median"])


def test_a_licence_before_the_root_is_passed_over(bench):
    text = tag("license", "All rights reserved.") + "\n" + discovery_config(tag("leaseDuration/sec", 44))
    assert bench.run(campaign(bench, text), *LAB).rows()[0]["lease_s"] == "44"


def test_receive_buffer_takes_the_place_of_a_minimum_that_the_kernel_refuses(bench):
    text = cyclone_config('<Internal><SocketReceiveBufferSize min="2000MB"/></Internal>')
    assert "`receive_buffer`" in bench.refused(campaign(bench, text), *LAB)
    assert bench.run(campaign(bench, text, "receive_buffer: 200kB"), *LAB).rows()[0]["runs_complete"] == "1"


@pytest.mark.parametrize(
    ("text", "options", "discovery"),
    [
        (cyclone_config(tag("General/AllowMulticast", "${CAST:-false}")), [], "unicast"),
        (
            cyclone_config(tag("General/AllowMulticast", "${CAST:-false}")),
            ["--testapp-env", "cyclonedds:CAST=spdp"],
            "multicast",
        ),
        (cyclone_config(NO_MULTICAST + tag("Discovery", peers("${BASE}", "$PEER"))), [], "unicast"),
        (fastdds_profile(tag("builtin/initialPeersList", locator("MY_ROBOT", "$PORT"))), [], "hub"),
    ],
    ids=["default", "given", "peers", "locator"],
)
def test_a_variable_with_a_value_or_in_what_is_replaced_is_no_fault(bench, text, options, discovery):
    assert (
        bench.run(campaign(bench, text, participants=2), *LAB, *options).rows()[0]["discovery"] == discovery
    )


def test_an_infinite_lease_is_exported_as_that(bench):
    run = bench.run(campaign(bench, discovery_config(tag("leaseDuration/sec", "DURATION_INFINITY"))), *LAB)
    assert run.rows()[0]["lease_s"] == json.loads(run.export("--format", "json"))[0]["lease_s"] == "inf"
    bench.discobench("report", run.out)


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        (discovery_config(tag("leaseDuration/sec", "DURATION_INFINITY")), "lease: 7s\ndiscovery: unicast"),
        (
            with_transport(tag("TTL", 3)),
            WITHOUT_SERVERS_RACE + "discovery: server\nclient: super\nservers: 2\ntransport: udp6",
        ),
        (PEERS_ONLY, "receive_buffer: 50kB\ninitial_announcements: 2\nannouncement_period: 1.5s"),
        (cyclone_config(NO_MULTICAST), "lease: 7s\ntransport: udp6\nreceive_buffer: 50kB"),
    ],
    ids=["lease", "servers", "peers", "cyclonedds"],
)
def test_the_stored_qos_alone_gives_what_ran(bench, text, keys):
    first = bench.run(campaign(bench, text, keys), *LAB)
    (ran,) = first.rows()
    ids = f"participant_ids: {ran['participant_ids']}"
    (again,) = bench.run(campaign(bench, stored_qos(first), ids), *LAB).rows()
    columns = list(ran)
    settings = columns[: columns.index("lab")]
    assert {"lease_s", "client", "receive_buffer_bytes"} < set(settings)
    assert [ran[key] for key in settings] == [again[key] for key in settings]


def test_compare_and_resume_see_a_change_to_super_client(bench):
    plain = bench.run(campaign(bench, discovery_config(servers("CLIENT"))), *LAB)
    changed = bench.run(campaign(bench, discovery_config(servers("SUPER_CLIENT"))), *LAB)
    assert (plain.rows()[0]["client"], changed.rows()[0]["client"]) == ("plain", "super")
    compared = subprocess.run([BIN / "discobench", "compare", plain.out, changed.out], capture_output=True)
    assert b"client" in compared.stdout + compared.stderr
    resumed = bench.discobench("run", "campaign.yaml", "--out", plain.out, "--resume", *LAB, status=2)
    assert "`client`" in resumed.stderr


def endpoints(writer, reader):
    return fastdds_profile(
        before=tag('data_writer profile_name="w" is_default_profile="true"/qos', writer)
        + tag('data_reader profile_name="r" is_default_profile="true"/qos', reader)
    )


def test_static_discovery_is_skipped_only_for_what_its_xml_cannot_say(bench):
    deadline = tag("deadline/period/sec", 1)
    both = tag("liveliness", tag("kind", "MANUAL_BY_TOPIC"), tag("lease_duration/sec", 9)) + tag(
        "partition/names/name", "cell"
    )
    keys = "discovery: [multicast, static]"
    offered = bench.run(campaign(bench, endpoints(both + deadline, both), keys), *LAB)
    assert [point["runs_complete"] for point in offered.rows()] == ["1", "1"]
    multicast, static = bench.run(campaign(bench, endpoints(deadline, deadline), keys), *LAB).rows()
    assert multicast["runs_complete"] == "1" and "request a deadline" in static["reason"]


@pytest.mark.parametrize("qos", ["default", "benchmark"])
@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_the_default_profile_announces_type_information_as_a_generated_type_does(bench, middleware, qos):
    text = f"participants: 2\nrepetitions: 1\nmiddleware: {middleware}\nqos: {qos}"
    capture = captured_run(bench, text, middleware)[1]
    assert fields(capture, "rtps.param.topicName", "ip.src")
    generated_types_do = middleware == "cyclonedds" or release_of("fastdds") >= (3, 0)
    announced = bool(fields(capture, "rtps.param.id == 0x0075", "ip.src"))
    assert announced == (qos == "default" and generated_types_do)


@pytest.mark.parametrize("keys", ["late_joiners: 2", "security: psk-aes256", "slowdown: 2", "domains: 2"])
def test_two_servers_work_with_the_other_keys(bench, keys):
    text = f"participants: 4\nrepetitions: 1\ndiscovery: server\nservers: 2\n{WITHOUT_SERVERS_RACE}{keys}"
    run = bench.run(text, *LAB)
    rows = run.rows("participant")
    assert sum(p["role"] == "server" for p in rows) == (4 if "domains" in keys else 2)
    assert all(float(p["bytes_sent_total"]) > 0 for p in rows if p["role"] == "server")
