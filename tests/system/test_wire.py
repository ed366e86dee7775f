"""A file gives the same announcements under discobench as in a plain program that only loads it.

The files name the local lab's own addresses, so that the plain program can use them as they are."""

import ipaddress
import itertools
import statistics
import subprocess

import pytest
from capture import capturing_host, fields
from harness import BIN, Gate, agent_of, command_line, descendants, inside_network_of, release_of
from plain_network import FILE_VARIABLES, PLAIN
from profiles import cyclone_config, fastdds_profile, interface, locator, peers, tag, with_transport

HOSTS = ["198.18.0.1", "198.18.0.2"]
HOSTS6 = ["2001:2::1", "2001:2::2"]
SHARED_MEMORY_LOCATOR_BYTES = 28
SHARED_MEMORY_KINDS = {"0x00000010", "0x00000013"}  # Of Fast DDS 2 and 3
EVERYONE = ":".join(12 * ["00"])
EPHEMERAL_PORTS = 32768  # From here on, the kernel chose


def builtin(lease_s, period_ms, *lists):
    timers = tag("leaseDuration/sec", lease_s) + tag(
        "leaseAnnouncement", tag("sec", 0), tag("nanosec", period_ms * 10**6)
    )
    return tag("builtin", tag("discovery_config", timers, tag("initialAnnouncements/count", 0)), *lists)


def listed(*locators):
    return tag("initialPeersList", *locators)


def cyclone(lease_s, period_ms, general="", *discovery):
    timers = tag("LeaseDuration", lease_s, "s") + tag("SPDPInterval", period_ms, "ms")
    return cyclone_config(tag("General", general) + tag("Discovery", timers, *discovery))


UNICAST_ONLY = tag("metatrafficUnicastLocatorList/locator/udpv4")
NO_MULTICAST = tag("AllowMulticast", "false")
AUTO = tag("ParticipantIndex", "auto")
# Each with whether it multicasts, so that two sides which both went wrong cannot agree.
FILES = {
    "fastdds-timers": (True, fastdds_profile(tag("name", "a robot's name") + builtin(33, 400))),
    "fastdds-licence": (True, tag("license", "Ours.") + fastdds_profile(builtin(12, 200))),
    "fastdds-peers": (False, fastdds_profile(builtin(15, 200, listed(*map(locator, HOSTS))))),
    "fastdds-range": (
        False,
        with_transport(
            tag("maxInitialPeersRange", 9), builtin(16, 300, UNICAST_ONLY, listed(*map(locator, HOSTS)))
        ),
    ),
    "fastdds-ports": (
        False,
        with_transport(
            "", builtin(17, 200, UNICAST_ONLY, listed(*(locator(h, p) for h in HOSTS for p in (7410, 7412))))
        ),
    ),
    "fastdds-peers-and-group": (
        True,
        with_transport("", builtin(18, 300, listed(locator("239.255.0.1", 7400), *map(locator, HOSTS)))),
    ),
    "fastdds-udp6": (False, with_transport("", builtin(19, 200, listed(*map(locator, HOSTS6))), "UDPv6")),
    "fastdds-loopback": (
        False,
        with_transport(
            tag("interfaceWhiteList/address", "127.0.0.1"),
            builtin(21, 200, UNICAST_ONLY, listed(locator("127.0.0.1"))),
        ),
    ),
    "cyclonedds-timers": (True, cyclone(33, 400, interface('name="eth0"'))),
    "cyclonedds-variable": (True, cyclone(12, 200, tag("AllowMulticast", "${CAST:-spdp}"))),
    "cyclonedds-peers": (
        False,
        cyclone(14, 200, NO_MULTICAST, AUTO, tag("MaxAutoParticipantIndex", 30), peers(*HOSTS)),
    ),
    "cyclonedds-interface": (
        False,
        cyclone(15, 300, interface('name="eth0" multicast="false"'), AUTO, peers(*HOSTS)),
    ),
    "cyclonedds-loopback": (release_of("cyclonedds") >= (11, 0), cyclone(16, 200, interface('name="lo"'))),
    "cyclonedds-peers-and-group": (True, cyclone(17, 300, "", AUTO, peers(*HOSTS))),
    "cyclonedds-udp6": (
        False,
        cyclone(18, 200, NO_MULTICAST + tag("Transport", "udp6"), AUTO, peers(*(f"[{h}]" for h in HOSTS6))),
    ),
}


def whose(address):
    ip = ipaddress.ip_address(address)
    own = ip.is_loopback or address in (HOSTS[0], HOSTS6[0])
    return f"IPv{ip.version} " + ("group" if ip.is_multicast else "own host" if own else "other host")


def announcements(capture):
    """What one participant of the first host announces, and where to."""
    names = ["rtps.guidPrefix.src", "frame.time_relative", "ip.src", "ipv6.src", "ip.dst", "ipv6.dst"]
    names += ["udp.dstport", "udp.length", "rtps.param.ntpTime.sec", "rtps.locator.kind"]
    names += ["rtps.property_name", "rtps.property_value"]
    periodic = "rtps.sm.wrEntityId == 0x000100c2 && count(rtps.param.ntpTime.sec) == 1"
    periodic += f" && !(rtps.guidPrefix.dst != {EVERYONE})"
    rows = [dict(zip(names, row, strict=True)) for row in fields(capture, periodic, *names)]
    rows = [row for row in rows if "own" in whose(row["ip.src"] or row["ipv6.src"])]
    times = {}
    for row in rows:
        if row["rtps.guidPrefix.src"] == rows[0]["rtps.guidPrefix.src"]:
            target = whose(row["ip.dst"] or row["ipv6.dst"]), min(int(row["udp.dstport"]), EPHEMERAL_PORTS)
            times.setdefault(target, []).append(float(row["frame.time_relative"]))
    # A peer that has been found gets a second copy, so the rarest target that is kept up shows the period.
    regular = min((one for one in times.values() if len(one) > 3), key=len)
    shared_memory = sum(kind in SHARED_MEMORY_KINDS for kind in rows[0]["rtps.locator.kind"].split(","))
    return {
        "targets": {target for target, one in times.items() if len(one) > 3},
        "lease": {row["rtps.param.ntpTime.sec"] for row in rows},
        "properties": rows[0]["rtps.property_name"],
        "period": statistics.median(b - a for a, b in itertools.pairwise(regular) if b - a > 0.01),
        # The programs' names differ, and discobench says that it leaves shared memory out.
        "size": int(rows[0]["udp.length"])
        - len(rows[0]["rtps.property_value"])
        - SHARED_MEMORY_LOCATOR_BYTES * shared_memory,
    }


def plain_hosts(bench):
    """The agents of a lab that no manager drives."""
    command = [BIN / "discobench-lab", "2", "--log-level=off"]
    lab = bench.cleanup.enter_context(
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    )
    assert lab.stdout.read() == b""
    return sorted(descendants(lab.pid, "discobench-agent"), key=command_line)


def start_plain(bench, middleware, host):
    file = bench.path / "my.xml"
    own_shared_memory = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs none /dev/shm && exec "$@"', "-"]
    command = ["env", "-i", *(f"{name}={file}" for name in FILE_VARIABLES), PLAIN / f"plain-{middleware}"]
    return bench.cleanup.enter_context(
        subprocess.Popen([*inside_network_of(host), *own_shared_memory, *command], stdin=subprocess.PIPE)
    )


@pytest.mark.parametrize("name", FILES)
def test_discobench_announces_as_a_plain_program_does(bench, name):
    multicast, text = FILES[name]
    middleware = name.split("-")[0]
    bench.write("my.xml", text)
    gate = Gate(bench)
    campaign = f"{{participants: 2, repetitions: 1, middleware: {middleware}, qos: my.xml, idle: 2.5s"
    run = bench.start(
        campaign + ", participant_ids: auto}", "--lab", "local:2", *bench.wrapped(middleware, gate.shell)
    )
    first, second = plain_hosts(bench)
    gate.await_arrival()
    with (
        capturing_host(first, bench.path / "plain.pcap"),
        capturing_host(agent_of(run, "host1"), bench.path / "ours.pcap"),
    ):
        programs = [start_plain(bench, middleware, h) for h in (first, first if "loop" in name else second)]
        gate.open()
        run.wait()
        assert [program.poll() for program in programs] == [None, None]
    plain, ours = announcements(bench.path / "plain.pcap"), announcements(bench.path / "ours.pcap")
    assert any("group" in kind for kind, _ in plain["targets"]) == multicast
    (point,) = run.rows()
    assert point["discovery"] == ("multicast" if multicast else "unicast")
    assert plain["lease"] == {point["lease_s"]}
    assert plain["period"] == pytest.approx(float(point["announcement_period_s"]), rel=0.2)
    near = {"period": pytest.approx(plain["period"], rel=0.2), "size": pytest.approx(plain["size"], abs=9)}
    assert ours == plain | near
