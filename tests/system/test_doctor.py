"""`discobench doctor`, and the quick checks of `run`, on labs with real faults."""

import os
import re
import sys

from harness import wait_until
from testbed import FIRST_PARTICIPANT_PORT, QUIET_DOMAIN, Testbed

SMALL = "{middleware: cyclonedds, participants: 3, repetitions: 1}"
HOLD_A_PORT = (
    "import signal, socket; s = socket.socket(type=socket.SOCK_DGRAM); s.bind(('', 7412)); signal.pause()"
)


def standing(bench, hosts):
    bed = Testbed(bench, hosts, sshd=False)
    credentials = bed.issue_credentials()
    for host in bed.hosts:
        host.start_agent(credentials)
    return bed


def test_the_local_lab_is_sound(bench):
    report = bench.discobench("doctor", "--lab=local:3", "--listen-for=1s").stdout
    for check in ("reachability", "versions", "libraries", "addresses", "unicast", "multicast", "foreigners"):
        assert re.search(rf"^ok +{check} ", report, re.MULTILINE), report
    assert re.search(r"^host3 +eth0 +198.18.0.3 ", report, re.MULTILINE)


def test_a_one_way_fault_of_unicast_is_found_and_stops_a_campaign(bench):
    bed = standing(bench, 3)
    bed.hosts[2].shell("ip rule add to 198.18.0.1 ipproto udp blackhole")
    fault = "unicast does not pass to node01 (dds0) from node03"
    report = bed.doctor(status=1)
    assert f"error unicast {fault}\nfix: let UDP" in report
    assert "ok multicast" in report
    campaign = bed.run(SMALL, status=1)
    assert fault in campaign.stderr and not campaign.out.exists()
    bed.run(SMALL, "--set=hosts=2")


def test_a_fault_of_multicast_stops_only_the_campaigns_that_need_it(bench):
    bed = standing(bench, 3)
    bed.hub.shell("ip link set node02-dds type bridge_slave mcast_flood off")
    fault = "multicast does not pass to node02 (dds0) from node01, node03"
    report = bed.doctor()
    assert f"warning multicast {fault}" in report and "ok unicast" in report
    message = bed.run(SMALL, status=1).stderr
    assert fault in message and "`discovery: unicast`" in message
    bed.run(SMALL, "--set=discovery=unicast")


def test_foreign_participants_and_other_load_are_found(bench):
    bed = standing(bench, 3)
    # Another manager's campaign, on the third host, announces itself for as long as it runs.
    stranger = bed.hosts[2]
    campaign = "{middleware: cyclonedds, participants: 2, repetitions: 10000, announcement_period: 0.1s}"
    bed.start(campaign, "--limit=node03")
    wait_until(lambda: stranger.has_port("udp", FIRST_PARTICIPANT_PORT), "a participant is up")
    bed.hosts[1].spawn(sys.executable, "-c", HOLD_A_PORT)
    wait_until(lambda: bed.hosts[1].has_port("udp", 7412), "the port is taken")
    loops = [stranger.spawn("sh", "-c", "while :; do :; done") for _ in range(os.cpu_count())]
    report = bed.doctor("--limit=!node03", f"--domain={QUIET_DOMAIN}", listen="3s")
    for loop in loops:
        loop.kill()
    assert f"domain {QUIET_DOMAIN} is in use: foreign participants were heard from 198.18.0.3" in report
    assert "warning load node01, node02: other work takes more than" in report
    assert "domain 0 is in use: other programs hold its UDP port 7412 on node02" in bed.doctor(
        "--limit=!node03"
    )
    assert "ok foreigners" in bed.doctor("--limit=!node03", "--domain=1")


def test_low_limits_are_named_with_their_fixes(bench):
    bed = Testbed(bench, 1, sshd=False)
    host = bed.hosts[0]
    small = bench.write("small", "212992\n")
    memory = bench.write("meminfo", "MemTotal: 1048576 kB\nMemAvailable: 524288 kB\n")
    host.shell(f"""
        mount -t tmpfs core /proc/sys/net/core
        cp {small} /proc/sys/net/core/rmem_max
        mount --bind {memory} /proc/meminfo
        mount --bind {bench.write("threads", "1000")} /proc/sys/kernel/threads-max
    """)
    limited = bench.script("limited", f'exec prlimit --nofile=256:256 {bench.bin}/discobench-agent "$@"')
    host.start_agent(bed.issue_credentials(), program=limited)
    report = bed.doctor()
    assert re.search(r"node01: net.core.rmem_max is 212992, .*\nfix: copy deploy/60-discobench.conf", report)
    assert re.search(r"node01: its limits allow \d+ more threads.*\nfix: raise nproc", report)
    assert re.search(r"node01: its agent may open 256 descriptors.*\nfix: raise nofile", report)
    assert "node01: 512 MiB of memory is available" in report


def test_hosts_whose_dds_traffic_would_stay_at_home_are_refused(bench):
    bed = standing(bench, 2)
    bed.inventory.write_text("node01\nnode02 discobench_interface=lo\n")
    assert "node02: DDS traffic would stay on loopback" in bed.run(SMALL, status=1).stderr
    assert "skipped network" in bed.doctor(status=1)


def test_an_inventory_is_listed_without_its_secrets(bench):
    bench.write(
        "hosts.yml", "lab: {hosts: {'n[1:2]': {ansible_password: hunter2}}, vars: {ansible_user: ann}}"
    )
    listing = bench.discobench("doctor", "--lab=hosts.yml", "--list-hosts").stdout
    assert [line.split() for line in listing.splitlines()[1:]] == [
        ["n1", "n1", "ann", "-", "-", "-"],
        ["n2", "n2", "ann", "-", "-", "-"],
    ]
