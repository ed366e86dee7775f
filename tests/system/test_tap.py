"""The wire tap against two independent wire_names: the kernel and tshark."""

import xml.etree.ElementTree as ET
from collections import Counter, defaultdict

import pytest
from capture import captured_run, tshark
from harness import MIDDLEWARES

# By the names that tshark gives the writers.
CLASS_OF_WRITER = {
    "BUILTIN_PARTICIPANT_WRITER": "spdp",
    "PUBLICATIONS_WRITER": "sedp",
    "SUBSCRIPTIONS_WRITER": "sedp",
    "PARTICIPANT_MESSAGE_WRITER": "liveliness",
    "Application-defined": "user",
    "0x000300c3": "type_lookup",
    "0x000301c3": "type_lookup",
}
CLASSES = ["spdp", "sedp", "type_lookup", "liveliness", "user", "other"]


@pytest.mark.parametrize("transport", ["udp4", "udp6"])
@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_datagram_totals_agree_with_the_kernel(bench, middleware, transport):
    # Idling lets the traffic die down, so that few datagrams are in flight when the processes are killed.
    run = bench.run(
        f"participants: 28\nrepetitions: 1\nidle: 1s\nmiddleware: {middleware}\ntransport: {transport}"
    )
    hosts = run.rows("host")
    for direction in ["sent", "received"]:
        kernel = sum(int(host[f"udp_packets_{direction}"]) for host in hosts)
        assert kernel > 28 * 27
        assert sum(int(host[f"tap_packets_{direction}"]) for host in hosts) == pytest.approx(kernel, rel=0.01)


def datagrams_by_host(capture):
    """Each datagram's bytes by class, as tshark dissects them, in the order of the capture."""
    datagrams = defaultdict(list)
    for packet in ET.fromstring(tshark(capture, "-Y", "rtps && !icmp", "-T", "pdml", "-J", "ip udp rtps")):
        classes = Counter()
        for submessage in packet.findall("proto[@name='rtps']/field[@name='rtps.sm.id']"):
            writer = submessage.find("field[@name='rtps.sm.wrEntityId']")
            if writer is not None:
                kinds = [kind for name, kind in CLASS_OF_WRITER.items() if name in writer.get("showname")]
                length = int(submessage.find("field[@name='rtps.sm.octetsToNextHeader']").get("show"))
                classes[kinds[0] if kinds else "other"] += 4 + length
        payload = int(packet.find(".//field[@name='udp.length']").get("show")) - 8
        classes["other"] += payload - classes.total()
        datagrams["host" + packet.find(".//field[@name='ip.src']").get("show").rpartition(".")[2]].append(
            classes
        )
    return datagrams


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_bytes_and_classes_agree_with_tshark(bench, middleware):
    # With one participant on each host, all that they send to each other crosses the bridge.
    run, capture = captured_run(
        bench, f"participants: 7\nrepetitions: 1\nidle: 1s\nmiddleware: {middleware}", middleware
    )
    datagrams = datagrams_by_host(capture)
    for host in run.rows("host"):
        on_the_wire = sum(classes.total() for classes in datagrams[host["host"]])
        assert int(host["tap_bytes_sent"]) == pytest.approx(on_the_wire, rel=0.01)

    # Its figures end with its first `packets_sent` datagrams, give or take one for each of the few threads
    # that may have been between sending and counting.
    in_flight = 4
    for participant in run.rows("participant"):
        sent, count = datagrams[participant["host"]], int(participant["packets_sent"])
        for kind in CLASSES:
            sizes = sorted((classes[kind] for classes in sent[: count + in_flight]), reverse=True)
            assert sum(sizes[2 * in_flight :]) <= int(participant[f"bytes_sent_{kind}"]) <= sum(sizes), kind
        assert int(participant["bytes_sent_spdp"]) > 0
    exact = [
        all(int(p[f"bytes_sent_{kind}"]) == sum(sent, Counter())[kind] for kind in CLASSES)
        for p in run.rows("participant")
        if (sent := datagrams[p["host"]][: int(p["packets_sent"])])
    ]
    assert any(exact)
    assert (int(run.rows()[0]["bytes_sent_type_lookup_max"]) > 0) == (middleware == "cyclonedds")
