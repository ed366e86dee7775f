"""Standing agents: whom they let in, and what they can be made to do."""

import re
import socket
import stat
import subprocess

import grpc
import pytest
from harness import BIN, Gate, wait_until
from rpc import Agent, blocks_of
from testbed import Testbed

SMALL = "{middleware: cyclonedds, participants: 4, repetitions: 1}"


def refusal(action):
    with pytest.raises(grpc.RpcError) as caught:
        action()
    return caught.value


def test_standing_agents_run_campaigns_and_refuse_a_second_manager(bench):
    bed = Testbed(bench, 3, sshd=False)
    credentials = bed.issue_credentials()
    gate = Gate(bench)
    for host in bed.hosts:
        host.start_agent(credentials, *bench.wrapped("cyclonedds", gate.shell))
    first = bed.start(SMALL)
    gate.await_arrival()
    held = f"node01: the lab is held by root@hub (process {first.process.pid}) since 2"
    assert held in bed.run(SMALL, status=1).stderr
    gate.open()
    assert [(row["lab"], row["attempt"]) for row in first.wait().rows("run")] == [("agents:3", "1")]
    again = bed.run(SMALL, "--limit=!node01")
    assert {row["host"] for row in again.rows("participant")} == {"node02", "node03"}
    bed.await_clear()


def test_a_manager_names_what_is_wrong_with_an_agent(bench):
    bed = Testbed(bench, 3, sshd=False)
    theirs = bed.issue_credentials("theirs")
    ours = bed.issue_credentials("ours")
    bed.hosts[0].start_agent(theirs)
    (ours / "hosts/node01.pem").replace(ours / "hosts/node02.pem")
    bed.hosts[1].start_agent(ours)
    report = bed.doctor(status=1)
    assert "3 errors" in report
    assert re.search(
        r"node01: cannot reach.*\n.*node02: cannot reach.*\nfix: .*`discobench credentials`", report
    )
    assert re.search(r"node03: .*Connection refused \(node03:7380\)\nfix: see `systemctl status", report)


@pytest.mark.parametrize(
    ("identity", "tls"),
    [(None, False), (None, True), ("theirs/manager.pem", True), ("ours/hosts/node02.pem", True)],
    ids=["no TLS", "no certificate", "another authority", "another agent's certificate"],
)
def test_only_the_managers_certificate_gets_in(bench, protos, identity, tls):
    agent = Agent(bench, protos)
    agent.connect(identity, tls=tls)
    assert refusal(agent.reserve).code() == grpc.StatusCode.UNAVAILABLE
    agent.connect("ours/manager.pem")
    agent.reserve()
    assert agent.ping() > 0


def test_every_call_needs_the_reservation(bench, protos):
    agent = Agent(bench, protos)
    calls = [
        lambda token: agent.ping(token),
        lambda token: agent.call("LabHost/Survey", agent.lab.SurveyRequest(), token),
        lambda token: agent.call("Agent/Describe", agent.agent.DescribeRequest(), token),
        lambda token: agent.call("Agent/Resolve", agent.agent.ResolveRequest(), token),
        lambda token: next(agent.stream("Agent/Run", agent.agent.Command(), token)),
    ]
    for call in calls:
        assert "not reserved" in refusal(lambda call=call: call("a")).details()
    assert "the manager is version 0.0.1" in refusal(lambda: agent.reserve(version="0.0.1")).details()
    assert "one short line" in refusal(lambda: agent.reserve(holder="a\nb")).details()
    agent.reserve()
    for call in calls:
        assert "held by the test since" in refusal(lambda call=call: call("b")).details()


def test_a_manager_takes_its_own_reservation_over_which_ends_its_old_run(bench, protos):
    agent = Agent(bench, protos)
    old = agent.reserve()
    assert agent.prepare(testapp="cyclonedds", configuration={"profile": "benchmark"}).HasField("ready")
    assert any(agent.folder.iterdir())
    agent.connect("ours/manager.pem")
    agent.reserve()
    assert not any(agent.folder.iterdir())
    assert refusal(lambda: next(old)).code() == grpc.StatusCode.CANCELLED


def test_no_request_runs_another_program_or_writes_elsewhere(bench, protos):
    agent = Agent(bench, protos)
    agent.reserve()
    mark = bench.path / "mark"
    program = bench.script("program", f"touch {mark}")
    for name in (str(program), "../program", "cyclonedds/../../program"):
        assert "there is no test application" in agent.prepare(testapp=name).failure
        agent.run.cancel()
        request = agent.agent.ResolveRequest(testapp=name)
        assert (
            "there is no test application"
            in refusal(lambda r=request: agent.call("Agent/Resolve", r)).details()
        )

    def with_qos(settings):
        qos = f"<CycloneDDS><Domain>{settings}</Domain></CycloneDDS>"
        event = agent.prepare(testapp="cyclonedds", configuration={"qos_xml": qos})
        agent.run.cancel()
        return event

    plugin = f'<Security><Authentication><Library path="{program}"/></Authentication></Security>'
    assert "could load a library" in with_qos(plugin).crash.last_log
    assert with_qos(
        f"<Tracing><Verbosity>config</Verbosity><OutputFile>{mark}</OutputFile></Tracing>"
    ).HasField("ready")
    assert not mark.exists()

    for wrong in (
        {"duration_s": 1e9},
        {"duration_s": float("nan")},
        {"index": 1},
        {"addresses": ["localhost"]},
    ):
        request = agent.lab.SurveyRequest(**{"addresses": ["127.0.0.1"], "duration_s": 0.1, **wrong})
        assert (
            refusal(lambda r=request: agent.call("LabHost/Survey", r)).code()
            == grpc.StatusCode.INVALID_ARGUMENT
        )


def test_an_agent_tells_systemd_that_it_is_ready_and_alive(bench, protos):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("")
        systemd.settimeout(120)
        Agent(bench, protos, {"NOTIFY_SOCKET": "@" + systemd.getsockname()[1:].decode()})
        assert [systemd.recv(100), systemd.recv(100)] == [b"READY=1", b"WATCHDOG=1"]


def test_an_agents_socket_is_private(bench):
    agent = subprocess.Popen(
        [BIN / "discobench-agent", "--folder=agent", "--interface=lo"], cwd=bench.path, umask=0
    )
    bench.cleanup.callback(agent.wait)
    bench.cleanup.callback(agent.kill)
    path = bench.path / "agent/agent.sock"
    wait_until(path.exists, "the agent listens")
    assert [stat.S_IMODE(one.stat().st_mode) & 0o077 for one in (path, path.parent)] == [0, 0]


def test_an_agent_does_not_listen_on_tcp_without_sound_credentials(bench):
    bench.write("hosts", "node01\n")
    bench.discobench("credentials", "ours", "--lab=hosts")
    good = bench.path / "ours/hosts/node01.pem"
    bench.write("open.pem", good.read_bytes()).chmod(0o644)
    bench.write("short.pem", b"".join(blocks_of(good)[:2])).chmod(0o600)
    for options, message in [
        (["--listen=127.0.0.1:0"], "--listen requires --credentials"),
        (["--listen=127.0.0.1:0", "--credentials=open.pem"], "every user may read this private key"),
        (["--listen=127.0.0.1:0", "--credentials=short.pem"], "this is not a key, its certificate and"),
        (["--listen=127.0.0.1", f"--credentials={good}"], "is not ADDRESS:PORT"),
    ]:
        command = [BIN / "discobench-agent", "--folder=agent", *options]
        done = subprocess.run(command, cwd=bench.path, capture_output=True, text=True, timeout=120)
        assert (done.returncode, message in done.stderr) == (2, True), done.stderr


def test_credentials_are_private_and_never_overwritten(bench):
    bench.write("hosts", "node[01:02]\n")
    bench.discobench("credentials", "ours", "--lab=hosts")
    made = {
        str(p.relative_to(bench.path)): stat.S_IMODE(p.stat().st_mode) for p in bench.path.glob("ours/**/*")
    }
    assert made == {
        "ours/manager.pem": 0o600,
        "ours/hosts": 0o700,
        "ours/hosts/node01.pem": 0o600,
        "ours/hosts/node02.pem": 0o600,
    }
    before = (bench.path / "ours/manager.pem").read_bytes()
    assert "is not an empty folder" in bench.discobench("credentials", "ours", "--lab=hosts", status=2).stderr
    assert (bench.path / "ours/manager.pem").read_bytes() == before
