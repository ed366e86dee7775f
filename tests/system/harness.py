"""Runs the built programs as a user would."""

import contextlib
import csv
import fcntl
import io
import os
import re
import shutil
import subprocess
import textwrap
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("DISCOBENCH_BIN", ROOT / "build/release/bin"))
IS_BUNDLED = BIN.parent.name == "release"  # scripts/setup packs no sanitized build
VERSION = re.findall(r"DISCOBENCH_VERSION (.*)\)", (ROOT / "cmake/Project.cmake").read_text())[0]
BUNDLE = ROOT / f"build/bundle/discobench-{VERSION}-{os.uname().machine}.tar.gz"
MIDDLEWARES = ["fastdds", "cyclonedds"]
NOBODY = 65534
PATIENCE_S = 600  # Only a hang takes this long
# With two servers, Debian's Fast DDS 2.9 and 3.1 fail an assertion of OutputTrafficManager in up to 3% of
# runs, when a server's timer repeats its first announcement. This key leaves the repeats out.
WITHOUT_SERVERS_RACE = "initial_announcements: 0\n"
FAST_DDS_3 = ROOT / "build/debian13/build/bin/discobench-testapp-fastdds"


def needs(program, reason):
    """In CI nothing is optional, so there a test runs without its program, and fails."""
    return pytest.mark.skipif(not program.exists() and os.environ.get("CI") != "true", reason=reason)


with_fast_dds_3 = needs(FAST_DDS_3, "scripts/debian13 builds Fast DDS 3")
with_ros = needs(
    BIN / "discobench-testapp-fastdds-kilted", "scripts/setup --ros jazzy --ros kilted builds these"
)
with_bundle = pytest.mark.skipif(not IS_BUNDLED, reason="only the release build has a bundle")
with_zenoh = needs(BIN / "discobench-testapp-zenoh", "Zenoh is left out: scripts/setup needs micromamba")


def by_default(cases, *chosen):
    """The chosen cases, and for `scripts/test --full` those that repeat the same check many more times."""
    assert set(chosen) < set(cases)
    return [case if case in chosen else pytest.param(case, marks=pytest.mark.full) for case in cases]


def release_of(middleware):
    """The major and minor version in the name of the library that a test application loads."""
    linked = subprocess.check_output(["ldd", BIN / f"discobench-testapp-{middleware}"], text=True)
    (path,) = re.findall(r"=> (\S*/lib(?:fastrtps|fastdds|ddsc)\.so\S*)", linked)
    return tuple(map(int, Path(path).resolve().name.split(".")[2:4]))


def wait_until(condition, what, patience_s=120):
    """Gives the condition's first true value."""
    began = time.monotonic()
    while not (value := condition()):
        waited_s = time.monotonic() - began
        assert waited_s < patience_s, f"gave up waiting until {what}"
        time.sleep(min(0.02 + waited_s / 20, 0.1))  # A look can cost as much as the programs that it awaits
    return value


def _stat(pid):
    """State and parent, or None if the process is gone."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return fields[0], int(fields[1])
    except (OSError, IndexError):
        return None


def is_running(pid):
    stat = _stat(pid)
    return stat is not None and stat[0] != "Z"


def has_started(participant):
    """A participant's library opens its sockets, and starts their threads, at the start."""
    with contextlib.suppress(OSError):
        return command_line(participant)[-1:] == ["run"] and len(os.listdir(f"/proc/{participant}/task")) > 3
    return False


def command_line(pid):
    try:
        return Path(f"/proc/{pid}/cmdline").read_bytes().decode().split("\0")[:-1]
    except OSError:
        return []


def descendants(pid, program=""):
    """The processes below one, whose program's name starts with `program`."""
    stats = {int(p.name): _stat(p.name) for p in Path("/proc").glob("[0-9]*")}
    found = [pid]
    for parent in found:
        found += [child for child, stat in stats.items() if stat and stat[1] == parent]
    return [p for p in found[1:] if Path((command_line(p) or [""])[0]).name.startswith(program)]


def inside_network_of(pid):
    """The start of a command that runs in a lab process's network namespace."""
    own_user = os.readlink(f"/proc/{pid}/ns/user") != os.readlink("/proc/self/ns/user")
    return ["nsenter", f"--target={pid}", "--net", *(["--user", "--preserve-credentials"] * own_user)]


def agent_of(campaign, host):
    agents = campaign.processes("discobench-agent")
    # Parents come first. A child has the agent's command line until it has loaded its own program.
    return next(pid for pid in agents if {host, f"--name={host}"} & set(command_line(pid)))


class Campaign:
    """One `discobench run`, under way or over."""

    def __init__(self, workspace, command, out, **popen):
        self.workspace = workspace
        self.out = out
        self._stdout = out.with_suffix(".stdout")
        self._stderr = out.with_suffix(".stderr")
        with self._stdout.open("w") as stdout, self._stderr.open("w") as stderr:
            self.process = subprocess.Popen(
                command, cwd=workspace.path, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, **popen
            )

    @property
    def stdout(self):
        return self._stdout.read_text()

    @property
    def stderr(self):
        return self._stderr.read_text()

    def wait(self, status=0):
        assert self.process.wait(PATIENCE_S) == status, self.stderr + self.stdout
        return self

    def await_output(self, text):
        def printed():
            ended = self.process.poll() is not None
            assert text in self.stderr or not ended, self.stderr
            return text in self.stderr

        wait_until(printed, f"discobench prints {text!r}")

    def processes(self, program=""):
        return descendants(self.process.pid, program)

    def export(self, *options):
        return self.workspace.discobench("export", self.out, *options).stdout

    def rows(self, per="point", *options):
        return list(csv.DictReader(io.StringIO(self.export("--per", per, *options))))


class Workspace:
    def __init__(self, path):
        self.path = path
        self.bin = BIN
        self.cleanup = contextlib.ExitStack()
        self._campaigns = 0

    def close(self):
        self.cleanup.close()

    def write(self, name, text):
        path = self.path / name
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode())
        return path

    def script(self, name, body):
        path = self.write(name, "#!/bin/bash\nPATH=/usr/bin:/bin\n" + textwrap.dedent(body))
        path.chmod(0o755)
        return path

    def discobench(self, *arguments, status=0):
        done = subprocess.run(
            [self.bin / "discobench", *arguments],
            cwd=self.path,
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
        )
        assert done.returncode == status, done.stderr + done.stdout
        return done

    def start(self, campaign, *options, prefix=(), command=("run", "--verbose"), **popen):
        """`campaign` is a path, or the file's text or bytes."""
        self._campaigns += 1
        file = campaign if isinstance(campaign, Path) else self.write("campaign.yaml", campaign)
        out = self.path / f"results{self._campaigns}"
        started = Campaign(
            self, [*prefix, self.bin / "discobench", *command, file, "--out", out, *options], out, **popen
        )
        self.cleanup.callback(started.process.wait)
        self.cleanup.callback(started.process.kill)
        return started

    def run(self, campaign, *options, status=0, **keywords):
        return self.start(campaign, *options, **keywords).wait(status)

    def refused(self, campaign, *options, **keywords):
        """Gives the message of a campaign that must exit with 2 and leave nothing."""
        refused = self.run(campaign, *options, status=2, **keywords)
        assert not refused.out.exists()
        return refused.stderr

    def wrapped(self, middleware, before_run):
        """Options that run these shell lines before each participant, whose index is $INDEX."""
        wrapper = self.script(
            f"wrapped-{middleware}",
            f"if [[ $1 == run ]]; then\nINDEX=${{PWD##*/}}\n{textwrap.dedent(before_run)}\nfi\n"
            f'exec "{self.bin}/discobench-testapp-{middleware}" "$@"\n',
        )
        return ["--testapp", f"{middleware}={wrapper}"]

    def own_programs(self):
        """Copies the programs into the workspace, and uses those from now on."""
        self.bin = Path(shutil.copytree(BIN, self.path / "bin"))
        return self.bin


def keep_clients_apart(run):
    """Drops TCP for the clients' ports, since those of Fast DDS 2.9 can deadlock once they connect."""
    chain = "type filter hook input priority 0; tcp dport 7410-7649 drop;"
    table = f"table ip wall {{ chain arriving {{ {chain} }}; }}"
    for agent in run.processes("discobench-agent"):
        subprocess.run([*inside_network_of(agent), "/usr/sbin/nft", table], check=True)


class Gate:
    """Holds participants back, before they are ready, until it is opened."""

    def __init__(self, workspace):
        self._file = workspace.cleanup.enter_context(workspace.write("gate", "").open())
        self._reached = workspace.path / "gate-reached"
        fcntl.flock(self._file, fcntl.LOCK_EX)
        self.shell = f'touch "{self._reached}"; flock --shared "{self._file.name}" true'

    def await_arrival(self):
        wait_until(self._reached.exists, "a participant reaches the gate")

    def open(self):
        fcntl.flock(self._file, fcntl.LOCK_UN)
