"""Plans past a ceiling of the QoS: each is warned of beforehand, runs, and ends with that cause."""

import pytest
from harness import release_of

LAB = ["--lab", "local:2"]


def fastdds(rtps="", transport="", more=""):
    return f"""
        <profiles>
          <transport_descriptors><transport_descriptor>
            <transport_id>udp</transport_id><type>UDPv4</type>{transport}
          </transport_descriptor></transport_descriptors>
          <participant profile_name="mine" is_default_profile="true"><rtps>
            <userTransports><transport_id>udp</transport_id></userTransports>
            <useBuiltinTransports>false</useBuiltinTransports>{rtps}
          </rtps></participant>{more}
        </profiles>
    """


def cyclonedds(section):
    return f"<CycloneDDS><Domain>{section}</Domain></CycloneDDS>"


def at_most(element, count):
    return (
        f"<{element}><initial>{count}</initial><maximum>{count}</maximum><increment>0</increment></{element}>"
    )


def discovery(setting):
    return fastdds(f"<builtin><discovery_config>{setting}</discovery_config></builtin>")


AUTO = "discovery: unicast\nparticipant_ids: auto"
FEW_READERS = f"""<data_writer profile_name="w" is_default_profile="true">
    {at_most("matchedSubscribersAllocation", 2)}</data_writer>"""
CEILINGS = {
    "maxInitialPeersRange": (
        AUTO,
        fastdds(transport="<maxInitialPeersRange>1</maxInitialPeersRange>"),
        "peer-range",
    ),
    "MaxAutoParticipantIndex": (
        "middleware: cyclonedds\n" + AUTO,
        cyclonedds("<Discovery><MaxAutoParticipantIndex>2</MaxAutoParticipantIndex></Discovery>"),
        "port-ceiling",
    ),
    "total_participants": (
        "",
        fastdds(f"<allocation>{at_most('total_participants', 4)}</allocation>"),
        "qos-limit",
    ),
    "TTL": ("", fastdds(transport="<TTL>0</TTL>"), "qos-limit"),
    "MulticastTimeToLive": (
        "middleware: cyclonedds",
        cyclonedds("<General><MulticastTimeToLive>0</MulticastTimeToLive></General>"),
        "qos-limit",
    ),
    "maxMessageSize": (
        "security: rtps-sign",
        fastdds(transport="<maxMessageSize>2000</maxMessageSize>"),
        "qos-limit",
    ),
    "matchedSubscribersAllocation": ("", fastdds(more=FEW_READERS), "qos-limit"),
    "FILTER_DIFFERENT_HOST": (
        "",
        discovery("<ignoreParticipantFlags>FILTER_DIFFERENT_HOST</ignoreParticipantFlags>"),
        "qos-limit",
    ),
    "FILTER_DIFFERENT_PROCESS": (
        "",
        discovery("<ignoreParticipantFlags>FILTER_DIFFERENT_PROCESS</ignoreParticipantFlags>"),
        "qos-limit",
    ),
    "simpleEDP": (
        "",
        discovery("<simpleEDP><PUBWRITER_SUBREADER>false</PUBWRITER_SUBREADER></simpleEDP>"),
        "qos-limit",
    ),
}


@pytest.mark.parametrize("setting", CEILINGS)
def test_a_plan_past_a_ceiling(bench, setting):
    keys, qos, cause = CEILINGS[setting]
    bench.write("mine.xml", qos)
    campaign = f"participants: 6\nrepetitions: 1\ntimeout: 1.5s\nqos: mine.xml\n{keys}"
    if setting == "maxMessageSize" and release_of("fastdds") >= (2, 14):  # It sends handshakes in fragments
        assert "expect a stall" not in bench.run(campaign, *LAB).stderr
        return
    planned = bench.run(campaign, *LAB, "--dry-run")
    assert any(line.startswith("warning:") and setting in line for line in planned.stderr.splitlines())
    (row,) = bench.run(campaign, *LAB, status=3).rows("run")
    assert row["cause"] == cause and setting in row["evidence"] and setting in row["warnings"]


@pytest.mark.parametrize(
    ("keys", "qos"),
    [
        ("participants: 4", CEILINGS["total_participants"][1]),
        ("participants: 4", CEILINGS["matchedSubscribersAllocation"][1]),
        ("participants: 4\ndiscovery: unicast", CEILINGS["TTL"][1]),
        ("participants: 3\n" + AUTO, CEILINGS["maxInitialPeersRange"][1]),
        ("participants: 2\nsecurity: rtps-sign", fastdds(transport="<maxMessageSize>4800</maxMessageSize>")),
    ],
    ids=["participants", "readers", "ttl", "peers", "handshake"],
)
def test_a_plan_that_just_stays_within_one_completes_unwarned(bench, keys, qos):
    bench.write("mine.xml", qos)
    assert "expect a stall" not in bench.run(f"repetitions: 1\nqos: mine.xml\n{keys}", *LAB).stderr
