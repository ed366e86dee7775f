"""What the capture of each run of stalls.py shows."""

from stalls import STALLS, ZENOH

# What `analyze` finds in each one's capture: a kind of problem, and its cause where the packets tell it.
ON_THE_WIRE = {
    "too-few-peers": "unmet peer-range",
    "allocation": "one-way|unmet|unanswered",
    "loopback": "unanswered",
    "secure-server": "unanswered|unfinished|failed-handshake",
    "other-key": "unanswered rejected-credentials",
    "other-authority": "failed-handshake rejected-credentials",
    "durability": "incompatible-qos incompatible-qos",
    "group-s-durability": "incompatible-qos incompatible-qos",
    "domain-tag": "unmet groups-apart",
    "key-agreements": "failed-handshake",
    "app-with-its-own-group": "unanswered groups-apart",
    "app-with-its-own-tag": "unanswered groups-apart",
    "firewall-for-multicast": "unmet multicast-blocked",
    "firewall-for-a-host": "one-way host-cut-off",
    "silence-after-discovery": "expired-lease",
    "one-silent-host": "expired-lease host-cut-off",
    "total-loss": "unanswered",
    "total-loss-of-pings": "one-way",
    "some-lost-multicast": "loss|unanswered|unmet",  # By chance, too few may be lost for the first
    "thin-link": "loss saturated-link",
    "server-gone": "expired-lease no-server",
    "server-back-at-once": "restart quick-restart",
    "app-s-long-lease": "silent not-noticed",
    "outage-without-multicast": "unmet not-rediscovered",
    "behind-translation": "unanswered unreachable-address",
    "one-of-two-interfaces": "unanswered",
    "server-off-the-robot": "unanswered",
    "new-address-fastdds": "unanswered unreachable-address",
    "new-address-cyclonedds": "expired-lease",  # It cannot send from its old address
}
# The cause is inside a host, or the run ends before any problem can show. The capture then gets no all-clear.
NOT_RULED_OUT = {
    "crash",
    "endless-lease",
    "long-link",
    "neighbours",
    "one-core",
    "quota",
    "slowed",
    "small-buffers",
    "some-loss",
}
# Those who did start have nothing wrong on the wire, or there is no RTPS at all.
OFF_THE_WIRE = {"too-few-ports", "app-without-ports", "endless-goodbye", "silent-app", "long-quiet-time"} | {
    name for name, stall in STALLS.items() if ZENOH in stall.keys
}
