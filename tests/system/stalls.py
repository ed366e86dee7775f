"""Runs that stall, at least one for each cause."""

import json
from collections.abc import Callable
from dataclasses import dataclass

import pytest
from harness import ROOT, release_of, with_fast_dds_3
from surroundings import (
    as_it_is,
    before_participant,
    behind_wall,
    beside_neighbours,
    never_done_leaving,
    on_one_core,
    under_quota,
    walled_after_discovery,
    with_app,
    with_computers,
    with_file,
    with_later_release,
)
from test_ceilings import AUTO, at_most, cyclonedds, discovery, fastdds
from test_security import other_authority


@dataclass
class Stall:
    cause: str
    keys: str
    cures: int  # How many alternatives its remedy has
    surroundings: Callable = as_it_is
    action: str | None = None  # The words of the advice that mending the surroundings follows
    evidence: str = ""
    hosts: int = 2
    tries: int = 1  # Where the stall depends on chance, or on a race in the library
    marks: tuple = ()


def denying(subject, messages="declare_subscriber", keys="*/discobench_topic_0/**", permission="deny"):
    rule = {"id": "r", "permission": permission, "messages": [messages], "key_exprs": [keys]}
    section = {
        "enabled": True,
        "default_permission": "allow",
        "rules": [rule],
        "subjects": [{"id": "s", **subject}],
        "policies": [{"rules": ["r"], "subjects": ["s"]}],
    }
    return json.dumps({"access_control": section})


def meshed_router(batches):
    """Its small buffers fill with five robots, as the usual ones do with 25 on Wi-Fi."""
    link = {"tcp": {"so_sndbuf": 8192}, "tx": {"batch_size": 8192, "queue": {"size": {"control": batches}}}}
    others = [f"tcp/192.0.2.{number}:7447" for number in range(1, 5)]
    return json.dumps({"mode": "router", "connect": {"endpoints": others}, "transport": {"link": link}})


def endpoints(writer, reader):
    return f"""<profiles>
        <data_writer profile_name="w" is_default_profile="true"><qos>{writer}</qos></data_writer>
        <data_reader profile_name="r" is_default_profile="true"><qos>{reader}</qos></data_reader>
    </profiles>"""


def discovery_on_cyclone(section):
    return cyclonedds(f"<Discovery>{section}</Discovery>")


def timers(lease):
    return f"<Discovery><LeaseDuration>{lease}</LeaseDuration><SPDPInterval>300ms</SPDPInterval></Discovery>"


def indexes(most):
    own = (
        f"<ParticipantIndex>auto</ParticipantIndex><MaxAutoParticipantIndex>{most}</MaxAutoParticipantIndex>"
    )
    return f"<Discovery>{own}</Discovery>"


def playing(steps):
    return f"scenarios: {{s: [{steps}]}}\n"


only_fast_dds_2_9 = pytest.mark.skipif(
    release_of("fastdds") >= (2, 10), reason="later releases lack the limit"
)
QUIET = (pytest.mark.quiet,)
TWO = "participants: 2\ntimeout: 3s\n"
FOUR = "participants: 4\ntimeout: 3s\n"
CYCLONE = "middleware: cyclonedds\n"
ZENOH = "middleware: zenoh\n"
REMOTE_ROUTER = """{mode: "MODE", connect: {endpoints: ["tcp/192.0.2.10:7447"]},
    listen: {endpoints: {peer: ["tcp/localhost:0"]}}, scouting: {multicast: {enabled: false}}}"""
TWO_INTERFACES = """<General><Interfaces>
    <NetworkInterface name="enp1s0"/><NetworkInterface name="enp2s0"/></Interfaces></General>"""
MINE = "qos: mine.xml\n"
SHORT_LEASE = "lease: 2s\nannouncement_period: 300ms\n"
HANDSHAKES = "security: authentication-only\n"
NO_MULTICAST = dict.fromkeys(["host1", "host2"], "ip daddr 224.0.0.0/4 drop")
DURABLE = "<durability><kind>TRANSIENT_LOCAL</kind></durability>"
VOLATILE = "<durability><kind>VOLATILE</kind></durability>"
ENDLESS = discovery("<leaseDuration><sec>DURATION_INFINITY</sec></leaseDuration>")
PAIRS = "writers_per_topic: 1\nreaders_per_topic: 1\n"
PERF = "ddsperf -i {domain} sub"
OWN_GROUP = "<Discovery><SPDPMulticastAddress>239.255.1.{index}</SPDPMulticastAddress></Discovery>"
APP = "participants: 2\napp: own\nquiet_time: 500ms\ntimeout: 3s\n"

STALLS = {
    "too-few-ports": Stall(
        "port-ceiling",
        FOUR + CYCLONE + MINE + "hosts: 1\n" + AUTO,
        2,
        with_file(
            "mine.xml",
            *(
                discovery_on_cyclone(f"<MaxAutoParticipantIndex>{n}</MaxAutoParticipantIndex>")
                for n in (2, 4)
            ),
        ),
        "raise MaxAutoParticipantIndex in a QoS file, so that it allows 4",
    ),
    "too-few-peers": Stall(
        "peer-range",
        FOUR + MINE + AUTO + "\nwriters_per_topic: 4\nreaders_per_topic: 4",  # Whichever two lack each other
        2,
        with_file(
            "mine.xml",
            *(fastdds(transport=f"<maxInitialPeersRange>{n}</maxInitialPeersRange>") for n in (1, 2)),
        ),
        "so that it allows 2",
    ),
    "allocation": Stall(
        "qos-limit",
        FOUR + MINE,
        1,
        with_file(
            "mine.xml",
            *(fastdds(f"<allocation>{at_most('total_participants', n)}</allocation>") for n in (2, 4)),
        ),
        "change that setting",
    ),
    "loopback": Stall(
        "qos-limit",
        TWO + MINE + "hosts: 2",
        2,
        with_file(
            "mine.xml",
            fastdds(transport="<interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>"),
            fastdds(),
        ),
        "change that setting",
    ),
    "secure-server": Stall(
        "known-limit",
        "participants: 2\ntimeout: 5s\nsecurity: secure-discovery\ndiscovery: server\nknown_limits: run",
        1,
        with_later_release,
        "use a later release",
        "no secure Discovery Server",
        marks=(with_fast_dds_3, only_fast_dds_2_9),
    ),
    "crash": Stall(
        "crash",
        TWO + "idle: 500ms\nannouncement_period: 500ms",
        1,
        before_participant(
            1, lambda _: "(until (($(ls /proc/$$/task | wc -l) > 3)); do :; done; kill -ABRT $$) 3>&- & :"
        ),
        "mend what its last lines report",
    ),
    "other-key": Stall(
        "rejected-credentials",
        TWO + "security: psk-aes256",
        1,
        before_participant(0, lambda _: "echo another > pre_shared_key"),
        "keep participants with another key",
    ),
    "other-authority": Stall(
        "rejected-credentials",
        "participants: 2\ntimeout: 5s\nsecurity: secure-discovery",
        1,
        before_participant(0, other_authority),
        "of the certificates",
    ),
    "durability": Stall(
        "incompatible-qos",
        TWO + MINE,
        1,
        with_file("mine.xml", endpoints(VOLATILE, DURABLE), endpoints(DURABLE, DURABLE)),
        "make the writers offer",
    ),
    "group-s-durability": Stall(
        "incompatible-qos",
        TWO + "groups: {old: {participants: 2, qos: mine.xml}}",
        2,
        with_file("mine.xml", endpoints(DURABLE, DURABLE), endpoints(VOLATILE, VOLATILE)),
        "each group's writers offer",
    ),
    "domain-tag": Stall(
        "groups-apart",
        FOUR + CYCLONE + "groups: {old: {participants: 2, qos: mine.xml}}",
        2,
        with_file("mine.xml", discovery_on_cyclone("<Tag>other</Tag>"), cyclonedds("")),
        "make the domain tags",
    ),
    "key-agreements": Stall(
        "groups-apart",
        "participants: 2\ntimeout: 5s\ngroups: {other: {participants: 2, middleware: cyclonedds}}\n"
        + HANDSHAKES,
        1,
        evidence="agrees keys by",
    ),
    "app-with-its-own-group": Stall(
        "groups-apart",
        APP,
        1,
        with_app(f"CYCLONEDDS_URI='{OWN_GROUP}' {PERF}", PERF),
        "make the programs' domain tags",
    ),
    "app-with-its-own-tag": Stall(
        "groups-apart",
        APP,
        1,
        with_app(f"CYCLONEDDS_URI='<Discovery><Tag>t{{index}}</Tag></Discovery>' {PERF}", PERF),
        "make the programs' domain tags",
    ),
    "firewall-for-multicast": Stall(
        "multicast-blocked",
        "participants: 10\ntimeout: 4s\nparticipant_ids: auto",
        3,
        behind_wall("fastdds", NO_MULTICAST),
        "pass 239.255.0.1",
    ),
    "firewall-for-scouting": Stall(
        "multicast-blocked",
        TWO + ZENOH + "discovery: multicast",
        3,
        behind_wall("zenoh", NO_MULTICAST),
        "pass 224.0.0.224",
    ),
    "firewall-for-a-host": Stall(
        "host-cut-off",
        "participants: 6\ntimeout: 3s\n" + CYCLONE,
        1,
        behind_wall("cyclonedds", {"host2": "drop"}),
        "pass UDP",
        hosts=3,
    ),
    "firewall-for-a-router": Stall(
        "host-cut-off",
        TWO + ZENOH + "discovery: server",
        1,
        behind_wall("zenoh", {"host2": "tcp dport 7402 drop"}),
        "pass TCP to port 7402",
    ),
    "silence-after-discovery": Stall(
        "matches-lost", TWO + CYCLONE + SHORT_LEASE + "idle: 3s", 1, walled_after_discovery({"host2": "drop"})
    ),
    "one-silent-host": Stall(
        "host-cut-off",
        "participants: 6\ntimeout: 3s\nidle: 3s\n" + CYCLONE + SHORT_LEASE,
        1,
        walled_after_discovery({"host2": "drop"}),
        "mend the link of host2",
        hosts=3,
    ),
    "app-without-ports": Stall(
        "port-ceiling",
        APP.replace("participants: 2", "participants: 3\nhosts: 1"),
        1,
        with_app(*(f"CYCLONEDDS_URI='{indexes(most)}' {PERF}" for most in (1, 9))),
        "widen the library's range of ports",
    ),
    "total-loss": Stall("loss", TWO + "loss: 100%", 1),
    "total-loss-of-pings": Stall(
        "loss", "test: latency\nsample_count: 10\nwarmup: 0s\ntimeout: 3s\nloss: 100%", 1
    ),
    "some-loss": Stall("loss", "participants: 8\ntimeout: 0.5s\nloss: 30%", 2),
    "lost-scouting": Stall("loss", TWO + ZENOH + "discovery: multicast\nmulticast_loss: 100%", 3),
    "some-lost-multicast": Stall(
        "loss",
        "participants: 32\ndomains: 16\ntimeout: 4s\nmulticast_loss: 50%\ninitial_announcements: 0",
        4,
        tries=3,
    ),
    "small-buffers": Stall(
        "buffer-overflow",
        "participants: 28\nreceive_buffer: 4096\ntimeout: 1s",
        1,
    ),
    "thin-link": Stall("saturated-link", "participants: 8\nlink_rate: 10kbit\ntimeout: 4s", 1),
    "long-link": Stall("short-timeout", "participants: 2\nlink_delay: 300ms\ntimeout: 0.5s", 1),
    "slowed": Stall("still-progressing", "participants: 2\ndiscovery: server\nslowdown: 3\ntimeout: 2s", 1),
    "quota": Stall(
        "cpu-quota",
        "participants: 12\ntimeout: 4s\n" + HANDSHAKES,
        2,
        under_quota,
        "lift the CPU",
    ),
    "neighbours": Stall(
        "other-load",
        "participants: 10\ntimeout: 0.8s\n" + HANDSHAKES,
        2,
        beside_neighbours,
        "stop the other programs",
        marks=QUIET,
    ),
    "one-core": Stall(
        "saturated-cpu",
        "participants: 60\ndomains: 10\ntimeout: 0.9s\n" + HANDSHAKES,
        2,
        on_one_core,
        marks=QUIET,
    ),
    "busy-server": Stall(
        "server-load",
        PAIRS + ZENOH + "participants: 40\ntopics: 1000\ndiscovery: server\ntimeout: 2s",
        1,
        marks=QUIET,
    ),
    "server-gone": Stall(
        "no-server", TWO + SHORT_LEASE + "discovery: server\n" + playing("{crash: server}, {join: 1}"), 2
    ),
    "server-back-at-once": Stall(
        "quick-restart",
        TWO
        + "discovery: server\nlease: 6s\nannouncement_period: 3s\n"
        + playing("{crash: server, for: 2s}, {join: 1}"),
        3,
        evidence="back after 2.00 s, within its lease of 6.00 s, so its clients never saw it go",
        tries=6,
    ),
    "endless-lease": Stall(
        "not-noticed", TWO + MINE + playing("{crash: 1}"), 1, with_file("mine.xml", ENDLESS)
    ),
    "app-s-long-lease": Stall(
        "not-noticed",
        APP + playing("{crash: 1}"),
        1,
        with_app(f"CYCLONEDDS_URI='{timers('6s')}' {PERF}"),
    ),
    "outage-without-multicast": Stall(
        "not-rediscovered",
        TWO + SHORT_LEASE + "idle: 1s\n" + playing("{outage: host2, for: 3s}"),
        1,
        walled_after_discovery(NO_MULTICAST),
    ),
    "endless-goodbye": Stall(
        "stuck-leaving", TWO + CYCLONE + SHORT_LEASE + playing("{leave: 1}"), 1, never_done_leaving
    ),
    "silent-app": Stall("silent-program", APP, 1, with_app("sleep 600", PERF), "create a participant"),
    "long-quiet-time": Stall(
        "never-quiet", "participants: 2\napp: own\nquiet_time: 3s\ntimeout: 2.5s", 1, with_app(PERF)
    ),
    "denied-topic": Stall(
        "access-denied",
        TWO + ZENOH + "qos: mine.json5\ndiscovery: router-per-host",
        1,
        with_file("mine.json5", denying({}), denying({}, keys="*/another/**")),
        "allow that",
        "`access_control` denies subscriptions to the topic discobench_topic_0",
    ),
    "denied-tokens": Stall(
        "access-denied",
        TWO + ZENOH + "qos: mine.json5\ndiscovery: server",
        1,
        with_file("mine.json5", *(denying({}, "liveliness_token", keys) for keys in ("@ros2_lv/**", "**"))),
        "allow that",
        "denies the liveliness tokens",
    ),
    "denied-on-an-interface": Stall(
        "access-denied",
        TWO + ZENOH + "qos: mine.json5\ndiscovery: server",
        1,
        with_file("mine.json5", *(denying({"interfaces": [name]}) for name in ("eth0", "wlan0"))),
        "allow that",
        "knew of subscriptions to which Zenoh had no route",
    ),
    "blocked-router": Stall(
        "known-limit",
        f"topology: {ROOT}/campaigns/mobile-robot.json\nrobots: 5\ncomposition: robot\n"
        + ZENOH
        + "router_qos: router.json5\nlink_rate: 20Mbit\nlink_delay: 40ms\ntimeout: 7s",
        1,
        with_file("router.json5", meshed_router(1), meshed_router(16)),
        "to 16 in the routers' file",
        "waited on a link's full queue",
        hosts=5,
        tries=10,
        marks=QUIET,
    ),
    "peer-on-loopback": Stall(
        "loopback-listener",
        TWO + ZENOH + "qos: mine.json5",
        2,
        with_file("mine.json5", *(REMOTE_ROUTER.replace("MODE", mode) for mode in ("peer", "client"))),
        "make them clients",
        "listen only on loopback",
    ),
    "behind-translation": Stall(
        "unreachable-address",
        "participants: 2\nhosts: 1\ntimeout: 3s\ndiscovery: server\n"
        "groups: {box: {participants: 2, hosts: 1, nat: true}}",
        1,
        action="on their host's network",
        evidence="announce their private address",
    ),
    "one-of-two-interfaces": Stall(
        "no-path",
        "topology: robot.json\nmiddleware: cyclonedds\nqos: mine.xml\ntimeout: 3s",
        2,
        with_computers(with_file("mine.xml", cyclonedds(""), cyclonedds(TWO_INTERFACES))),
        "list both interfaces",
        "use only the site's interface",
    ),
    "server-off-the-robot": Stall(
        "no-path",
        "topology: robot.json\ndiscovery: server\ntimeout: 5s\nservers_on: desk\n"
        "groups: {desk: {participants: 1, hosts: 1}}",
        1,
        with_computers(as_it_is),
        "route that network",
        "no path to the server",
        hosts=3,
    ),
    **{
        f"new-address-{middleware}": Stall(
            "unreachable-address",
            f"participants: 2\nmiddleware: {middleware}\nhost_cores: 1\ntimeout: 5s\n"
            "scenarios: {s: [{readdress: host2}]}",
            2,
            action=" its ",  # Restart its programs, or keep its address
            evidence="nothing was sent to the new address of host2",
        )
        for middleware in ("fastdds", "cyclonedds")
    },
}
