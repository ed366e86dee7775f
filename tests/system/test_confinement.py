"""On real hosts, an app's RTPS stays in the run's domain and on the lab's network."""

import json

import pytest
from harness import ROOT, wait_until
from testbed import Testbed

CAMPAIGN = "participants: 2\nhosts: 2\napp: own\nrepetitions: 1\ntimeout: 60s\nquiet_time: 500ms"
RTPS = "meta l4proto udp @th,64,32 0x52545053"
COUNTED = {
    "control": f"oifname ctl0 {RTPS}",
    "strays": f"oifname dds0 {RTPS} udp length 28",
    "other": "oifname ctl0 udp length 15",
    "all": RTPS,
}


@pytest.fixture
def bed(bench):
    """Both networks have IPv6 too, and the routes lead multicast to the control network."""
    made = Testbed(bench, 2)
    made.hub.shell("ip address add 2001:2:0:1::fe/64 dev ctl nodad")
    rules = "; ".join(f"{rule} counter" for rule in COUNTED.values())
    for number, host in enumerate(made.hosts, 1):
        host.shell(f"""
            ip address add 2001:2:0:1::{number}/64 dev ctl0 nodad
            ip address add 2001:2::{number}/64 dev dds0 nodad
            ip route add default dev ctl0
            ip route add multicast ff1e::/16 dev ctl0 table local
            nft 'table inet seen {{ chain out {{ type filter hook postrouting priority 0; {rules}; }}; }}'
        """)
    return made


def sent_by(host):
    rules = [
        one["rule"] for one in json.loads(host.shell("nft -j list ruleset"))["nftables"] if "rule" in one
    ]
    return dict(zip(COUNTED, (rule["expr"][-1]["counter"]["packets"] for rule in rules), strict=True))


def send_from(namespace, port, *messages):
    """Each message is an address, an interface, whether it is RTPS, and its words."""
    lines = ["from socket import *"]
    for address, interface, is_rtps, words in messages:
        payload = (b"RTPS\2\1" + bytes(14)) * is_rtps + words.encode()
        lines += [
            f"s = socket({'AF_INET6' if ':' in address else 'AF_INET'}, SOCK_DGRAM)",
            f"s.setsockopt(SOL_SOCKET, SO_BINDTODEVICE, b'{interface}')",
            f"s.sendto({payload!r}, ('{address}', {port}))",
        ]
    sender = namespace.spawn("/usr/bin/python3", "-I", "-c", "\n".join(lines))
    assert sender.wait() == 0, sender.log.read_text()


def test_no_rtps_passes_by_another_interface_and_a_program_finds_the_lab_s_by_itself(bench, bed):
    heard = bench.write("heard", "")
    script = bench.script(
        "launch",
        f"""
        [[ $DISCOBENCH_ADDRESS == 198.18.0.1 ]] &&
          python3 -I {ROOT}/tests/system/apps/stray.py $((7600 + 250 * DISCOBENCH_DOMAIN)) >{heard}
        exec ddsperf -i "$DISCOBENCH_DOMAIN" sub
        """,
    )
    run = bed.start(CAMPAIGN, "--app", f"own={script}", "--copy-programs")
    port = wait_until(lambda: heard.read_text().split()[1:], "the app listens")[0]
    outside = ["198.19.0.1", "2001:2:0:1::1", "239.255.0.1", "ff1e::1"]
    send_from(
        bed.hub, port, *((one, "ctl", kind, f"{one} {kind}") for kind in (True, False) for one in outside)
    )
    inside = ["198.18.0.1", "2001:2::1", "239.255.0.9"]
    send_from(bed.hosts[1], port, *((one, "dds0", True, one) for one in inside))
    wanted = {f"port {port}", *inside, *(f"{one} False" for one in outside)}
    wait_until(lambda: set(heard.read_text().splitlines()) >= wanted, "the app has heard all that it may")
    send_from(bed.hub, port, ("198.19.0.1", "ctl", False, "end"))

    assert run.wait().rows()[0]["runs_complete"] == "1"
    assert set(heard.read_text().splitlines()) == wanted
    first, second = map(sent_by, bed.hosts)
    assert (first["control"], second["control"]) == (0, 0)
    assert first["strays"] >= 6 and first["other"] == 1
    assert (
        "drops the RTPS that would leave by another interface than dds0" in run.rows("run")[0]["library_log"]
    )


def test_a_program_in_another_domain_is_stopped_before_its_first_datagram(bench, bed):
    script = bench.script("launch", "exec ddsperf -i $((DISCOBENCH_DOMAIN == 0)) sub")
    run = bed.run(CAMPAIGN, "--app", f"own={script}", "--copy-programs", status=2)
    assert "it joins domain" in run.stderr and "make it join {domain}" in run.stderr
    assert [sent_by(host)["all"] for host in bed.hosts] == [0, 0]
