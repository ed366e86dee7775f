"""Users' own QoS files, and the keys that beat them."""

import pytest
from capture import captured_run, fields
from harness import MIDDLEWARES, release_of
from profiles import cyclone_config, fastdds_profile, tag

ONE_RUN = "participants: 6\nrepetitions: 1\nqos: my.xml\n"


OWN_TRANSPORT = fastdds_profile(
    before="""<transport_descriptors>
      <transport_descriptor><transport_id>small</transport_id><type>UDPv4</type>
        <sendBufferSize>40000</sendBufferSize><receiveBufferSize>50000</receiveBufferSize>
        <maxMessageSize>9000</maxMessageSize><interfaceWhiteList><address>192.0.2.7</address></interfaceWhiteList>
      </transport_descriptor>
      <transport_descriptor><transport_id>fast</transport_id><type>SHM</type></transport_descriptor>
    </transport_descriptors>""",
    rtps="""<userTransports><transport_id>fast</transport_id><transport_id>small</transport_id></userTransports>
    <useBuiltinTransports>false</useBuiltinTransports><participantID>3</participantID>
    <builtin><discovery_config><leaseDuration><sec>77</sec></leaseDuration></discovery_config>
      <metatrafficUnicastLocatorList><locator><udpv4/></locator></metatrafficUnicastLocatorList>
      <initialPeersList><locator><udpv4><address>192.0.2.8</address></udpv4></locator></initialPeersList>
    </builtin>""",
)


def announced_leases(capture):
    rows = fields(
        capture, "rtps.param.ntpTime.sec && rtps.sm.wrEntityId == 0x000100c2", "rtps.param.ntpTime.sec"
    )
    return {lease for row in rows for lease in row[0].split(",")}


def test_a_fastdds_files_settings_stay_in_force_and_overrides_are_told(bench):
    bench.write("my.xml", b"\xef\xbb\xbf" + OWN_TRANSPORT.replace("\n", "\r\n").encode())
    run, capture = captured_run(bench, ONE_RUN, "fastdds")
    (point,) = run.rows()
    assert (point["discovery"], point["lease_s"], point["receive_buffer_bytes"]) == ("hub", "77", "50000")
    host = run.rows("host")[0]
    assert (host["receive_buffer_granted_bytes"], host["send_buffer_granted_bytes"]) == ("50000", "40000")
    assert announced_leases(capture) == {"77"}
    assert all(row[0].startswith("198.18.0.") for row in fields(capture, "rtps", "ip.dst"))
    for override in ["'fast' is left out", "<interfaceWhiteList>", "<participantID>", "<initialPeersList>"]:
        assert override in point["overrides"] and override in run.stderr


def test_a_cyclone_files_settings_stay_in_force_and_assigned_ids_raise_its_ceiling(bench):
    bench.write(
        "my.xml",
        cyclone_config(
            f"""<General><NetworkInterfaceAddress>vpn0</NetworkInterfaceAddress>
            <allowmulticast>false</allowmulticast><Transport>udp6</Transport></General>
            <Discovery><MaxAutoParticipantIndex>2</MaxAutoParticipantIndex>
            <LeaseDuration>1 min</LeaseDuration></Discovery>
            <Internal><SocketReceiveBufferSize max="100kB"/></Internal>
            <Tracing><Verbosity>config</Verbosity><OutputFile>{bench.path}/trace</OutputFile>
            <PacketCaptureFile>{bench.path}/packets</PacketCaptureFile></Tracing>"""
        ),
    )
    run = bench.run(ONE_RUN + "middleware: cyclonedds\nparticipant_ids: assigned", "--lab", "local:2")
    (point,) = run.rows()
    assert (point["discovery"], point["transport"], point["lease_s"]) == ("unicast", "udp6", "60")
    assert run.rows("host")[0]["receive_buffer_granted_bytes"] == point["receive_buffer_bytes"] == "102400"
    ceiling = "MaxAutoParticipantIndex allows 2 participants on a host"
    assert (ceiling in point["overrides"]) == (release_of("cyclonedds") < (11, 0))  # 11 allows 3
    assert not (bench.path / "trace").exists() and not (bench.path / "packets").exists()


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_keys_beat_the_profile_on_the_wire(bench, middleware):
    campaign = (
        f"participants: 6\nrepetitions: 1\nmiddleware: {middleware}\nlease: 1.5 min\nendpoint_multicast: yes"
    )
    run, capture = captured_run(bench, campaign, middleware)
    assert (run.rows()[0]["lease_s"], run.rows()[0]["endpoint_multicast"]) == ("90", "true")
    assert announced_leases(capture) == {"90"}


def test_the_default_profile_is_the_librarys_own(bench):
    run = bench.run("participants: 4\nrepetitions: 1\nqos: Default\nmiddleware: [fastdds, cyclonedds]")
    assert [(p["qos"], p["lease_s"], p["announcement_period_s"]) for p in run.rows()] == [
        ("default", "20", "3"),
        ("default", "10", "8"),
    ]


def test_a_fastdds_file_cannot_write_outside_the_run(bench):
    file = f"<property><name>filename</name><value>{bench.path}/log</value></property>"
    consumer = f"<class>FileConsumer</class>{file}"
    bench.write("my.xml", fastdds_profile(outside=f"<log><consumer>{consumer}</consumer></log>"))
    assert "<log> is left out" in bench.run(ONE_RUN, "--lab", "local:1").stderr
    assert not (bench.path / "log").exists()


def a_property(name):
    entry = f"<property><name>{name}</name><value>x</value></property>"
    return f"<propertiesPolicy><properties>{entry}</properties></propertiesPolicy>"


@pytest.mark.parametrize(
    ("middleware", "text", "line", "cause"),
    [
        ("fastdds", fastdds_profile("<builtin></bultin>"), 3, "malformed XML"),
        ("fastdds", "", 1, "malformed XML"),
        ("fastdds", cyclone_config(""), 1, "meant for Cyclone DDS"),
        ("cyclonedds", fastdds_profile(), 1, "meant for Fast DDS"),
        ("fastdds", fastdds_profile(tag("builtin/mutation_tries", "${TRIES}")), 3, "placeholder '${TRIES}'"),
        ("cyclonedds", cyclone_config(tag("Discovery/LeaseDuration", "$LEASE")), 3, "placeholder '$LEASE'"),
        ("fastdds", tag("dds/qos_library/qos_profile"), 1, "RTI Connext"),
        ("cyclonedds", tag("dds/qos_library/qos_profile"), 1, "RTI Connext"),
        ("fastdds", fastdds_profile(tag("no_such_mode_ip", "192.0.2.1")), 3, "no_such_mode_ip"),
        ("fastdds", fastdds_profile(tag("builtin/discovery_config/discoveryProtocol", "NONE")), 3, "never"),
        (
            "cyclonedds",
            cyclone_config('<Internal><SocketReceiveBufferSize min="2000MB"/></Internal>'),
            3,
            "net.core.rmem_max",
        ),
        (
            "fastdds",
            fastdds_profile("<builtin><mutation_trys>1</mutation_trys></builtin>"),
            3,
            "mutation_trys",
        ),
        ("cyclonedds", cyclone_config("<Internal><NackDelai>1s</NackDelai></Internal>"), 3, "NackDelai"),
        ("cyclonedds", cyclone_config("<Internal><NackDelay>soon</NackDelay></Internal>"), 3, "soon"),
        (
            "fastdds",
            fastdds_profile(a_property("dds.persistence.plugin")),
            3,
            "load a library or write a file",
        ),
        ("fastdds", fastdds_profile(a_property("dds.sec.log.plugin")), 3, "load a library or write a file"),
        ("cyclonedds", cyclone_config("<security><Cryptographic/></security>"), 3, "load a library"),
        ("cyclonedds", cyclone_config("<Trac><Out>elsewhere</Out></Trac>"), 3, "unknown element"),
        (
            "fastdds",
            "<profiles>\n<participant profile_name='a'/><participant profile_name='b'/></profiles>",
            2,
            "default",
        ),
        (
            "fastdds",
            "<dds>\n<participant profile_name='a' is_default_profile='true'/></dds>",
            1,
            "no default profile",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 32 else "",
)
def test_an_unusable_file_is_refused_with_its_line(bench, middleware, text, line, cause):
    bench.write("my.xml", text)
    message = bench.refused(ONE_RUN + f"middleware: {middleware}", "--lab", "local:1")
    assert f"my.xml:{line}: " in message and cause in message
