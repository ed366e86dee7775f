"""Plain programs on a network that is built here, with none of the lab's code."""

import os
import subprocess
from collections import Counter
from pathlib import Path

from capture import capturing_host, fields
from harness import BIN, inside_network_of

PLAIN = Path(os.environ.get("DISCOBENCH_PLAIN", BIN.parent / "tests/plain"))
FILE_VARIABLES = ["FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE", "CYCLONEDDS_URI"]
SENT_BY_THIS_HOST = "4"


class PlainNetwork:
    """Hosts are named as the local lab's are. Each is a process that holds its namespaces."""

    def __init__(self, bench):
        self._bench = bench
        self._hub = self._hold([], "-rn")
        self._bridges = set()
        self._ports = 0
        self._programs = []
        self._routers = {}
        self.hosts = {}

    def _hold(self, prefix, flags):
        ready = "ip link set lo up && mount -t tmpfs none /dev/shm && echo && exec cat"
        command = [*prefix, "unshare", flags + "m", "sh", "-c", ready]
        holder = self._bench.cleanup.enter_context(
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        )
        assert holder.stdout.readline()
        return holder.pid

    @staticmethod
    def _run(pid, commands):
        subprocess.run(
            [*inside_network_of(pid), "sh", "-ec", f"PATH=$PATH:/usr/sbin; {commands}"], check=True
        )

    def _plug(self, pid, bridge, interface, address):
        if bridge not in self._bridges:
            self._bridges.add(bridge)
            self._run(self._hub, f"ip link add {bridge} up type bridge mcast_snooping 0")
        self._ports += 1
        self._run(
            self._hub,
            f"ip link add port{self._ports} up master {bridge} type veth peer name {interface} netns {pid}",
        )
        carrier = f"until ip link show {interface} | grep -q 'state UP'; do sleep 0.02; done"
        self._run(pid, f"ip address add {address} dev {interface}; ip link set {interface} up; {carrier}")

    def add(self, number, on_site=True, robot=None, behind_nat=False):
        pid = self.hosts[f"host{number}"] = self._hold(inside_network_of(self._hub), "-n")
        if behind_nat:
            router = self._routers[f"host{number}"] = self._hold(inside_network_of(self._hub), "-n")
            self._plug(router, "site", "eth0", f"198.18.0.{number}/24")
            self._plug(router, f"docker{number}", "eth1", "198.19.255.1/24")
            masquerade = "type nat hook postrouting priority srcnat; oif eth0 masquerade;"
            self._run(
                router,
                f"sysctl -qw net.ipv4.ip_forward=1; nft 'table ip n {{ chain c {{ {masquerade} }}; }}'",
            )
            self._plug(pid, f"docker{number}", "eth0", "198.19.255.2/24")
            self._run(pid, "ip route add default via 198.19.255.1")
        elif on_site:
            self._plug(pid, "site", "eth0", f"198.18.0.{number}/24")
            self._run(pid, "sysctl -qw net.ipv4.ip_forward=0; ip route add default via 198.18.0.254")
        if robot:
            self._plug(pid, f"robot{robot}", "eth1", f"198.19.0.{1 if on_site else 2}/28")
            if not on_site:
                self._run(pid, "ip route add default via 198.19.0.1")

    def capture(self, stack):
        """Gives each host's files, with its router's. They are whole once the stack is closed."""
        files = {host: [] for host in self.hosts}
        for host, pid in [*self.hosts.items(), *self._routers.items()]:
            files[host].append(self._bench.path / f"plain-{pid}.pcap")
            stack.enter_context(capturing_host(pid, files[host][-1]))
        return files

    def start(self, host, middleware, file, role=None, domain=0):
        """A "writer", a "reader", or a participant alone."""
        program = (
            [PLAIN / f"plain-{middleware}-endpoint", role, str(domain)]
            if role
            else [PLAIN / f"plain-{middleware}"]
        )
        variables = [f"{name}={file}" for name in FILE_VARIABLES] if file else []
        output = self._bench.path / f"plain{len(self._programs)}.txt"
        command = [*inside_network_of(self.hosts[host]), "--mount", "env", "-i", *variables, *program]
        with output.open("w") as out:
            process = self._bench.cleanup.enter_context(
                subprocess.Popen(command, stdin=subprocess.PIPE, stdout=out)
            )
        self._programs.append((host, process, output))
        return process

    def matches(self):
        """Of each host."""
        counts = Counter(dict.fromkeys(self.hosts, 0))
        for host, process, output in self._programs:
            assert process.poll() is None, output.read_text()
            counts[host] += int([0, *filter(str.isdigit, output.read_text().split("\n"))][-1])
        return dict(counts)


def pairs_that_talk(captures):
    """Each sender and receiver, from the captures of each host."""
    packets = {
        host: [
            (kind, prefixes.split(",")[0])
            for file in files
            for kind, prefixes in fields(file, "rtps", "sll.pkttype", "rtps.guidPrefix.src")
        ]
        for host, files in captures.items()
    }
    senders = {
        prefix: host for host in packets for kind, prefix in packets[host] if kind == SENT_BY_THIS_HOST
    }
    heard = {(senders.get(prefix, host), host) for host in packets for _, prefix in packets[host]}
    return {pair for pair in heard if pair[0] != pair[1]}
