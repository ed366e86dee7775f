"""`discobench config`: plain programs and real ROS 2 are started with nothing but its files."""

import json
import os
import re
import signal
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path
from statistics import median
from xml.etree import ElementTree

import pytest
from harness import (
    MIDDLEWARES,
    ROOT,
    by_default,
    descendants,
    inside_network_of,
    needs,
    wait_until,
    with_ros,
    with_zenoh,
)
from plain_network import PlainNetwork

APPS = ROOT / "tests/system/apps"
ONCE = "repetitions: 1\n"
ROBOTS = f"topology: {APPS}/robot.json\nrobots: 3\n"
LAB_ADDRESS = re.compile(r"198\.(18|19|51)\.|192\.0\.2\.|2001:(2|db8):|\.invalid")
LOOKUP_RACE = "a race of two threads in its type lookup"  # Kilted's, in discobench's own words
with_rclpy = needs(ROOT / "build/ros/kilted/venv/bin/python", "scripts/setup --ros installs rclpy")


def configure(bench, run, *options, out="deploy", status=0):
    done = bench.discobench("config", run.out, "--out", out, *options, status=status)
    assert (bench.path / out).exists() == (status == 0)
    return bench.path / out if status == 0 else done.stderr


def texts_in(folder):
    return {str(file.relative_to(folder)): file.read_text() for file in folder.rglob("*") if file.is_file()}


def environment_of(role, shell="sh"):
    listed = subprocess.check_output(
        [shell, "-c", '. "$1/env.sh"; env -0', "-", role], env={"PATH": "/usr/bin"}, text=True
    )
    return dict(line.split("=", 1) for line in listed.split("\0") if line)


def plain_hosts(bench, count):
    network = PlainNetwork(bench)
    for number in range(1, count + 1):
        network.add(number)
    return network


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_plain_programs_meet_as_the_hubs_files_say(bench, middleware):
    run = bench.run(
        f"participants: 6\nhosts: 3\nmiddleware: {middleware}\ndiscovery: hub\nqos: default\n{ONCE}"
    )
    deploy = configure(bench, run, "--address", "hub=198.18.0.3")
    assert "`hub/` goes to host 1, which the files call at 198.18.0.3." in (deploy / "README.md").read_text()
    network = plain_hosts(bench, 3)
    for host, role in (("host1", "participant"), ("host2", "participant"), ("host3", "hub")):
        for end in ("writer", "reader"):
            network.start(host, middleware, deploy / role / f"{middleware}.xml", end)
    wait_until(
        lambda: network.matches() == {"host1": 4, "host2": 4, "host3": 6}, "each meets itself and the hub"
    )


def kill_real(launcher):
    """Not by SIGINT: Jazzy's Fast DDS can deadlock in `set_listener` if a peer leaves while it shuts down."""
    for pid in [*descendants(launcher), launcher]:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def start_real(bench, network, host, stack, distro, *command):
    """With no variable but where the installation is."""
    venv = ROOT / f"build/ros/{distro}/venv"
    libraries = os.pathsep.join(
        map(str, [venv / "lib", *venv.glob("lib/python3*/site-packages/ros_fast*.libs")])
    )
    variables = [
        f"PATH={venv}/bin:/usr/bin:/bin",
        f"HOME={bench.path}",
        *[f"LD_LIBRARY_PATH={libraries}"] * str(command[0]).endswith("start.sh"),
    ]
    output = bench.path / f"{host}-{len(list(bench.path.glob('host*.txt')))}.txt"
    with output.open("w") as out:
        inside = [*inside_network_of(network.hosts[host]), "--mount", "env", "-i", *variables]
        process = stack.enter_context(
            subprocess.Popen([*inside, *command], stdout=out, stderr=subprocess.STDOUT)
        )
    stack.callback(kill_real, process.pid)
    return output


def bytes_sent(network):
    lines = (
        line.split()
        for pid in network.hosts.values()
        for line in Path(f"/proc/{pid}/net/dev").read_text().splitlines()
    )
    return sum(int(words[9]) for words in lines if words[0] == "eth0:")


def run_real_fleet(bench, deploy, distro, layout, *options):
    """Gives the bytes on the network until each process of three robots has met all that it should."""
    network = plain_hosts(bench, 3)
    processes = len(
        {
            node.get("process", node["node_name"])
            for node in json.loads((APPS / "robot.json").read_text())["nodes"]
        }
    )
    gate = bench.write(f"gate{network.hosts['host1']}", "")
    with ExitStack() as stack:
        if layout == "server":
            server = start_real(bench, network, "host3", stack, distro, deploy / "server/start.sh")
            wait_until(
                lambda: (
                    ":2E23 " in Path(f"/proc/{network.hosts['host3']}/net/udp").read_text()
                    or "rror" in server.read_text()
                ),
                "the server listens",
            )
            assert "rror" not in server.read_text(), server.read_text()
        before = bytes_sent(network)
        outputs = {}
        for number in (1, 2, 3):
            role, nodes = ("robot", 9) if layout == "server" else ("hub", 9) if number == 1 else ("robot", 6)
            robot = [
                "python",
                APPS / "robot.py",
                APPS / "robot.json",
                str(number),
                "--gate",
                gate,
                str(3 * processes),
                "--meets",
                str(nodes),
                *options,
            ]
            outputs[
                start_real(
                    bench,
                    network,
                    f"host{number}",
                    stack,
                    distro,
                    "sh",
                    "-c",
                    '. "$0/env.sh"; exec "$@"',
                    deploy / role,
                    *robot,
                )
            ] = f"met {nodes}\n" * processes
        wait_until(
            lambda: all(output.read_text().count("\n") >= processes for output in outputs),
            "all nodes have met" + f", which Kilted can prevent by {LOOKUP_RACE}" * (distro == "kilted"),
        )
        sent = bytes_sent(network) - before
        assert {output: output.read_text() for output in outputs} == outputs
    return sent


ADDRESSES = {"server": "server=198.18.0.3", "hub": "hub=198.18.0.1"}
REAL_CASES = [f"{distro} {layout}" for distro in ("jazzy", "kilted") for layout in ADDRESSES]


@with_rclpy
@pytest.mark.parametrize("case", by_default(REAL_CASES, "jazzy hub", "kilted server"))
def test_real_ros_2_completes_with_only_the_files(bench, case):
    distro, layout = case.split()
    run = bench.run(f"{ROBOTS}ros_distro: {distro}\ndiscovery: {layout}\n{ONCE}")
    assert {row["nodes"] for row in run.rows("participant") if row["role"] != "server"} == (
        {"9"} if layout == "server" else {"9", "6"}
    )
    assert run_real_fleet(bench, configure(bench, run, "--address", ADDRESSES[layout]), distro, layout) > 0


@with_rclpy
@pytest.mark.full
@pytest.mark.quiet
@pytest.mark.parametrize("case", [*REAL_CASES, "jazzy server --no-node-services"])
def test_real_ros_2_sends_the_bytes_that_were_predicted(bench, case):
    """Races make runs differ by a factor of up to 2, and most without a server's rounds. So it takes many
    runs for a steady median, and the two sides take turns, so that the machine's changes reach both."""
    distro, layout, *options = case.split()
    campaign = f"{ROBOTS}ros_distro: {distro}\ndiscovery: {layout}\nnode_services: {not options}\n"
    predicted, real, struck = [], [], 0
    while len(real) < (21 if layout == "server" else 45):
        try:
            run = bench.run(f"{campaign}repetitions: 3")
            deploy = configure(bench, run, "--address", ADDRESSES[layout], out=f"deploy-{run.out.name}")
            real += [run_real_fleet(bench, deploy, distro, layout, *options) for _ in range(3)]
            predicted += [int(row["network_bytes"]) for row in run.rows("run")]
        except AssertionError as failure:
            struck += 1  # The race can strike one run in a hundred, and this test has up to ninety
            if LOOKUP_RACE not in str(failure) or struck > 3:
                raise
    for side, sent in (("predicted", predicted), ("real", real)):
        print(f"{case}, {side}: {median(sent)} ({min(sent)} to {max(sent)})")
    assert median(predicted) == pytest.approx(median(real), rel=0.15)


def test_it_asks_for_the_point_and_the_addresses_and_never_writes_the_labs(bench):
    name = 'a "server" $(touch x) <&>'
    run = bench.run(
        f"participants: 4\n{ONCE}cases:\n- case: today\n- {{case: '{name}', discovery: server, servers: 2}}"
    )
    assert f"2 points fit:\n  point 1 (today)\n  point 2 ({name})\n" in configure(bench, run, status=2)
    where = ["--where", f"case={name}"]
    assert f"have the first:\n  point 2 ({name})\n" in configure(
        bench, run, *where, "--where=point=1", status=2
    )
    assert "2 addresses for the role `server`, and none" in configure(bench, run, *where, status=2)
    assert "and one is given" in configure(bench, run, *where, "--address=server=10.0.0.1", status=2)
    where += ["--address=server=10.0.0.1", "--address=server=base.example:99"]
    assert "did you mean 'hub'" in configure(bench, run, *where, "--address=hubb=10.0.0.1", status=2)
    deploy = configure(bench, run, *where, "--domain=7", out="it's $(touch x) }")
    files = texts_in(deploy)
    assert {Path(file).parts[0] for file in files} == {"README.md", "participant", "server.1", "server.2"}
    assert not LAB_ADDRESS.search("".join(files.values()))
    client = ElementTree.fromstring(files["participant/fastdds.xml"])
    assert sorted(
        [one.text for one in server] for server in client.iterfind(".//{*}discoveryServersList//{*}udpv4")
    ) == [["10.0.0.1", "11811"], ["base.example", "99"]]
    assert "<port>99</port>" in files["server.2/fastdds.xml"]
    variables = environment_of(deploy / "participant")
    assert variables["ROS_DOMAIN_ID"] == "7"
    assert str(deploy / "participant/fastdds.xml") in variables.values()
    moved = deploy.rename(bench.path / "moved")
    assert str(moved / "participant/fastdds.xml") in environment_of(moved / "participant", "bash").values()
    assert not (bench.path / "x").exists()
    assert (
        "may hold files that were edited"
        in bench.discobench("config", run.out, "--out", moved, *where, status=2).stderr
    )
    assert texts_in(moved) == files


LAYOUTS = {
    "servers": ("discovery: server-per-robot", [], {"robot", "server"}),
    "console": (
        "discovery: server-per-robot\ngroups: {desk: {participants: 1, hosts: 1}}",
        ["server=10.0.0.1,10.0.0.2,10.0.0.3"],
        {"desk", *(f"{role}.{number}" for role in ("robot", "server") for number in (1, 2, 3))},
    ),
    "peers": ("discovery: unicast\nmiddleware: cyclonedds", ["peer=10.0.0.1,10.0.0.2,10.0.0.3"], {"robot"}),
    "domains": ("discovery: domain-per-robot", [], {"robot.1", "robot.2", "robot.3"}),
    "ipv6": ("discovery: server\ntransport: udp6", ["server=fd00::1"], {"robot", "server"}),
    "computers": (
        f"discovery: server-per-robot\ntopology: {ROOT}/campaigns/two-computers.json",
        ["pc=10.42.0.1"],
        {"robot-pc", "robot-mcu", "server-pc"},
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_has_its_roles_and_every_address(bench, layout):
    keys, addresses, roles = LAYOUTS[layout]
    run = bench.run(("robots: 3\n" if "topology" in keys else ROBOTS) + f"{keys}\n{ONCE}")
    files = texts_in(configure(bench, run, *(f"--address={one}" for one in addresses)))
    assert {Path(file).parts[0] for file in files} == {"README.md", *roles}
    whole = "".join(files.values())
    assert not LAB_ADDRESS.search(whole)
    assert all(address in whole for flag in addresses for address in flag.split("=")[1].split(","))


@with_ros
def test_a_clients_file_measures_as_the_point_that_it_came_from(bench):
    first = bench.run(
        f"{ROBOTS}ros_distro: jazzy\ndiscovery: server\n{ONCE}"
        "lease: 44s\nreceive_buffer: 1MiB\nnode_services: false"
    )
    deploy = configure(bench, first, "--address=server=10.0.0.1")
    again = bench.run(f"{ROBOTS}ros_distro: jazzy\nqos: {deploy}/robot/fastdds.xml\n{ONCE}")
    for key in (
        "discovery",
        "servers",
        "client",
        "transport",
        "lease_s",
        "announcement_period_s",
        "receive_buffer_bytes",
    ):
        assert again.rows()[0][key] == first.rows()[0][key], key
    assert "start_parameter_services" in (deploy / "README.md").read_text()
    readers = [sum(int(row["readers"]) for row in run.rows("participant")) for run in (again, first)]
    assert readers[0] - readers[1] == 9 * 7


@with_zenoh
def test_zenohs_routers_call_each_other_at_the_users_addresses(bench):
    run = bench.run(f"{ROBOTS}middleware: zenoh\n{ONCE}")
    assert "3 addresses for the role `router`" in configure(bench, run, status=2)
    deploy = configure(bench, run, "--address=router=10.0.0.1:7000,10.0.0.2,10.0.0.3")

    def calls(role):
        return sorted(
            one.split("#")[0]
            for one in json.loads((deploy / role / "zenoh.json5").read_text())["connect"]["endpoints"]
        )

    assert [calls(f"router.{number}") for number in (1, 2, 3)] == [
        [],
        ["tcp/10.0.0.1:7000"],
        ["tcp/10.0.0.1:7000", "tcp/10.0.0.2:7447"],
    ]
    assert (calls("robot.1"), calls("robot.2")) == (["tcp/127.0.0.1:7000"], ["tcp/127.0.0.1:7447"])
    assert environment_of(deploy / "router.1")["ZENOH_ROUTER_CONFIG_URI"] == str(
        deploy / "router.1/zenoh.json5"
    )
    assert not LAB_ADDRESS.search("".join(texts_in(deploy).values()))
    again = bench.run(f"{ROBOTS}middleware: zenoh\nqos: {deploy}/robot.2/zenoh.json5\n{ONCE}")
    assert again.rows()[0]["discovery"] == "router-per-host"
