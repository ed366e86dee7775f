"""Test hosts: network namespaces, each with a real sshd, on two networks that have no way out.

The manager runs in a namespace of its own, the hub, which is on the control network only.
"""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

from harness import BIN, IS_BUNDLED, command_line, is_running, wait_until

SSH_PORT = 2222
HUB_ADDRESS = "198.19.0.254"
QUIET_DOMAIN = 73  # The one that a run on real hosts takes, if nobody uses it
FIRST_PARTICIPANT_PORT = 7410 + 250 * QUIET_DOMAIN


def _network_of(pid):
    with contextlib.suppress(OSError):
        return os.readlink(f"/proc/{pid}/ns/net")


class Namespace:
    """A network, a host name and mounts of its own. Whatever runs in it is ended with the test."""

    def __init__(self, bench, command, own_user):
        self._bench = bench
        self._children = []
        self._holder = subprocess.Popen(
            [*command, "--net", "--mount", "--uts", "sh", "-c", "echo made; exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._holder.stdout.readline() == b"made\n", "this machine forbids namespaces"
        self.pid = self._holder.pid
        self._network = _network_of(self.pid)
        assert self._network != _network_of("self")
        bench.cleanup.callback(self._close)
        user = ["--user", "--preserve-credentials"] if own_user else []
        self.on_network = ["nsenter", f"--target={self.pid}", *user, "--net"]
        self.inside = [*self.on_network, "--mount", "--uts"]

    def _close(self):
        while pids := self.processes():
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        self._holder.communicate()
        for child in self._children:
            child.wait()

    def processes(self, program=""):
        """Those whose program's name starts with `program`."""
        pids = [int(p.name) for p in Path("/proc").glob("[0-9]*") if _network_of(p.name) == self._network]
        return [
            p for p in pids if is_running(p) and Path((command_line(p) or [""])[0]).name.startswith(program)
        ]

    def shell(self, lines):
        done = subprocess.run(
            [*self.inside, "sh", "-ec", f"PATH=/usr/sbin:/usr/bin:/sbin:/bin\n{lines}"],
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr + done.stdout
        return done.stdout

    def spawn(self, *command):
        """Gives the process, with its output in the file `log`."""
        log = self._bench.path / f"process-{self.pid}-{len(self._children)}.log"
        with log.open("w") as output:
            child = subprocess.Popen(
                [*self.inside, *command], stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        child.log = log
        self._children.append(child)
        return child

    def has_port(self, protocol, port):
        """Whether a socket is bound to it, and for TCP listens."""
        for table in (protocol, protocol + "6"):
            with contextlib.suppress(FileNotFoundError):
                for line in Path(f"/proc/{self.pid}/net/{table}").read_text().splitlines()[1:]:
                    _, local, _, state, *_ = line.split()
                    if local.endswith(f":{port:04X}") and (protocol == "udp" or state == "0A"):
                        return True
        return False

    def await_listener(self, process, port):
        def listens():
            assert process.poll() is None, process.log.read_text()
            return self.has_port("tcp", port)

        wait_until(listens, f"port {port} is open")


class Host(Namespace):
    def __init__(self, bed, number):
        super().__init__(bed.bench, [*bed.hub.inside, "unshare"], not bed.as_root)
        self.bed = bed
        self.name = f"node{number:02}"
        self.address = f"198.19.0.{number}"
        self.dds_address = f"198.18.0.{number}"
        self.temporary = bed.bench.path / self.name / "tmp"
        self.bin = bed.bench.path / self.name / "bin"  # In its PATH
        self.cache = bed.bench.path.parent / "cache"  # Tests share it, so that the bundle is unpacked once
        self.temporary.mkdir(parents=True)
        self.bin.mkdir()
        bed.hub.shell(
            "".join(
                f"ip link add {self.name}-{net} type veth peer name {net}0 netns {self.pid}\n"
                f"ip link set {self.name}-{net} master {net} up\n"
                for net in ("ctl", "dds")
            )
        )
        self.shell(f"""
            hostname {self.name}
            mount --bind {bed.hosts_file} /etc/hosts
            ip link set lo up
            ip address add {self.address}/24 dev ctl0
            ip address add {self.dds_address}/24 dev dds0
            ip link set ctl0 up
            ip link set dds0 up
        """)

    def start_sshd(self, *options):
        """Unless the test is root's, it runs as the user `tester`, the only one whom it lets in."""
        folder = self.bed.bench.path
        as_user = []
        if not self.bed.as_root:
            self.shell(f"mount --bind {folder}/passwd /etc/passwd")
            as_user = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]
        path = f"{self.bin}:/usr/bin:/bin:/usr/sbin:/sbin" + ("" if IS_BUNDLED else f":{BIN}")
        environment = f"-oSetEnv=TMPDIR={self.temporary} PATH={path} XDG_CACHE_HOME={self.cache}"
        self.sshd = self.spawn(
            *as_user, "/usr/sbin/sshd", "-De", "-f", folder / "sshd_config", environment, *options
        )

    def start_agent(self, credentials, *options, program=None):
        """A standing agent, with its own file from this folder of credentials."""
        agent = self.spawn(
            program or self.bed.bench.bin / "discobench-agent",
            "--listen=[::]:7380",
            f"--credentials={credentials}/hosts/{self.name}.pem",
            f"--folder={self.temporary}",
            *options,
        )
        self.await_listener(agent, 7380)
        return agent

    def agent(self):
        (pid,) = self.processes("discobench-agent")
        return pid

    def cut(self, *networks):
        """As a switch that drops everything: neither end is told."""
        self.bed.hub.shell("\n".join(f"ip link set {self.name}-{net} nomaster" for net in networks))

    def connect(self, *networks):
        self.bed.hub.shell("\n".join(f"ip link set {self.name}-{net} master {net}" for net in networks))

    def is_clear(self):
        """Whether it runs nothing but what the test itself started there, and holds no file of a run's."""
        own = {self.pid, *(child.pid for child in self._children)}
        return set(self.processes()) <= own and not any(self.temporary.iterdir())


class Testbed:
    __test__ = False

    def __init__(self, bench, hosts, *, sshd=True, as_root=False):
        """`as_root` keeps the machine's users, for programs that change theirs; it needs root."""
        self.bench = bench
        self.as_root = as_root
        self.hosts_file = bench.write(
            "etc-hosts",
            f"127.0.0.1 localhost\n{HUB_ADDRESS} hub\n"
            + "".join(f"198.19.0.{n} node{n:02}\n" for n in range(1, hosts + 1)),
        )
        self.hub = Namespace(
            bench, ["unshare", *([] if as_root else ["--user", "--map-root-user"])], not as_root
        )
        self.hub.shell(f"""
            hostname hub
            mount --bind {self.hosts_file} /etc/hosts
            ip link set lo up
            ip link add ctl up type bridge mcast_snooping 0
            ip link add dds up type bridge mcast_snooping 0
            ip address add {HUB_ADDRESS}/24 dev ctl
        """)
        self.hosts = [Host(self, number) for number in range(1, hosts + 1)]
        self.prefix = [*self.hub.inside, "env", f"--chdir={bench.path}"]
        self.inventory = bench.write(
            "hosts.ini",
            f"""
            [rack]
            node[01:{hosts:02}]

            [lab:children]
            rack

            [lab:vars]
            ansible_user={"root" if as_root else "tester"}
            ansible_port={SSH_PORT}
            discobench_interface=dds0
            """,
        )
        self._configure_ssh()
        self.options = ["--lab", self.inventory, "--ssh-config", self.ssh_config]
        wait_until(lambda: "NO-CARRIER" not in self.hub.shell("ip link"), "the links are up")
        if sshd:
            self.start_sshds()

    def _configure_ssh(self):
        folder = self.bench.path
        for key in ("host_key", "user_key"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
        self.bench.write("passwd", f"tester:*:1000:1000::{folder}:/bin/sh\n")
        self.bench.write("known_hosts", "testbed " + (folder / "host_key.pub").read_text())
        self.bench.write(
            "sshd_config",
            f"""
            Port {SSH_PORT}
            HostKey {folder}/host_key
            AuthorizedKeysFile {folder}/user_key.pub
            AuthenticationMethods publickey
            KexAlgorithms curve25519-sha256
            StrictModes no
            PidFile none
            Subsystem sftp internal-sftp
            """,
        )
        self.ssh_config = self.bench.write(
            "ssh_config",
            f"""
            IdentityFile {folder}/user_key
            IdentitiesOnly yes
            IdentityAgent none
            UserKnownHostsFile {folder}/known_hosts
            HostKeyAlias testbed
            UpdateHostKeys no
            """,
        )

    def start_sshds(self, *options):
        for host in self.hosts:
            host.start_sshd(*options)
        for host in self.hosts:
            host.await_listener(host.sshd, SSH_PORT)

    def issue_credentials(self, name="credentials"):
        """From now on, the lab is that of the standing agents that have these."""
        folder = self.bench.path / name
        self.bench.discobench("credentials", folder, "--lab", self.inventory)
        self.options = ["--lab", self.inventory, "--credentials", folder]
        return folder

    def start(self, campaign, *options, listen="1s"):
        """With `listen=None`, it listens for other programs as long as it does for a user."""
        brief = [f"--listen-for={listen}"] if listen else []
        return self.bench.start(campaign, *self.options, *brief, *options, prefix=self.prefix)

    def run(self, campaign, *options, status=0, **keywords):
        return self.start(campaign, *options, **keywords).wait(status)

    def doctor(self, *options, status=0, listen="1s"):
        """Gives its report with single spaces."""
        command = [
            *self.prefix,
            self.bench.bin / "discobench",
            "doctor",
            f"--listen-for={listen}",
            *self.options,
            *options,
        ]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600)
        assert done.returncode == status, done.stderr + done.stdout
        return "\n".join(" ".join(line.split()) for line in (done.stderr + done.stdout).splitlines())

    def await_clear(self):
        for host in self.hosts:
            wait_until(host.is_clear, f"nothing is left on {host.name}")
        wait_until(lambda: not self.hub.processes("ssh"), "no ssh is left")
