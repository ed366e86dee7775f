"""Agents and managers that die, freeze or are cut off, in each phase of a run."""

import contextlib
import os
import signal

import pytest
from harness import Gate, is_running, wait_until
from testbed import FIRST_PARTICIPANT_PORT, Testbed

CAMPAIGN = "{middleware: cyclonedds, participants: 2, repetitions: 1, timeout: 300s}"
TIMEOUT = "--host-timeout=3s"
PHASES = ["preparing", "measuring", "holding"]


class HeldRun:
    """A campaign over two hosts, whose first run cannot leave a phase on the second until it is released."""

    def __init__(self, bench, phase, *, standing=False):
        self.bed = bed = Testbed(bench, 2, sshd=not standing)
        self.host = host = bed.hosts[1]
        self._held = bench.cleanup.enter_context(contextlib.ExitStack())
        gate = Gate(bench)
        self.wrapped = bench.wrapped("cyclonedds", f"echo $$ >{bench.path}/pid-$INDEX; {gate.shell}")
        if standing:
            self.credentials = bed.issue_credentials()
            self.agents = [self.start_agent(one) for one in bed.hosts]
        self.campaign = bed.start(CAMPAIGN, TIMEOUT, *([] if standing else self.wrapped))
        pid_file = bench.path / "pid-1"
        self.participant = int(
            wait_until(lambda: pid_file.exists() and pid_file.read_text(), "it is launched")
        )
        assert self.participant in host.processes()
        if phase == "preparing":
            self._held.callback(gate.open)
        elif phase == "measuring":
            host.cut("dds")  # So that nothing matches
            self._held.callback(host.connect, "dds")
            gate.open()
            wait_until(lambda: host.has_port("udp", FIRST_PARTICIPANT_PORT), "the participant has started")
        else:
            # An agent reads this file only to report on the hold, and a pipe in its place keeps it there.
            pipe = bench.path / "memory"
            os.mkfifo(pipe)
            host.shell(f"mount --bind {pipe} /proc/{self.participant}/smaps_rollup")
            gate.open()
            self._held.callback(os.close, wait_until(lambda: writer_of(pipe), "the agent reads the memory"))

    def start_agent(self, host):
        return host.start_agent(self.credentials, "--manager-timeout=3s", *self.wrapped)

    def release(self):
        self._held.close()


def writer_of(pipe):
    """None until the pipe has a reader."""
    with contextlib.suppress(OSError):
        return os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)


def attempts(campaign):
    return [(row["status"], row["reason"]) for row in campaign.rows("run", "--all-attempts")]


def assert_retried_once(campaign, host):
    (first, reason), (second, _) = attempts(campaign)
    assert (first, second) == ("invalid", "complete")
    assert reason.startswith(f"{host}: its agent")
    assert f"bringing back the agent of {host}" in campaign.stderr
    assert campaign.stderr.count("bringing back") == 1


@pytest.mark.parametrize("phase", PHASES)
@pytest.mark.parametrize("fault", ["dies", "freezes", "is cut off"])
def test_a_lost_agent_makes_the_run_invalid_and_is_brought_back(bench, fault, phase):
    run = HeldRun(bench, phase)
    agent = run.host.agent()
    if fault == "is cut off":
        run.host.cut("ctl")
    else:
        os.kill(agent, signal.SIGKILL if fault == "dies" else signal.SIGSTOP)
    run.release()
    if fault == "is cut off":
        wait_until(lambda: not is_running(agent), "the agent clears up without its manager")
        run.campaign.await_output("bringing back")
        run.host.connect("ctl")
    assert_retried_once(run.campaign.wait(), "node02")
    assert [row["host"] for row in run.campaign.rows("participant")] == ["node01", "node02"]
    run.bed.await_clear()


@pytest.mark.parametrize("phase", PHASES)
@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["dies", "freezes"])
def test_agents_that_lose_their_manager_clear_up(bench, fault, phase):
    run = HeldRun(bench, phase)
    run.campaign.process.send_signal(fault)
    run.release()
    for host in run.bed.hosts:
        wait_until(host.is_clear, f"nothing is left on {host.name}")
    run.campaign.process.kill()
    run.bed.await_clear()


def test_a_host_that_stays_away_stops_the_campaign_which_then_resumes(bench):
    run = HeldRun(bench, "measuring")
    run.host.sshd.kill()
    os.kill(run.host.agent(), signal.SIGKILL)
    run.release()
    run.campaign.wait(1)
    assert "node02 did not come back within 12" in run.campaign.stderr
    assert [status for status, _ in attempts(run.campaign)] == ["invalid"]
    run.host.start_sshd()
    run.host.await_listener(run.host.sshd, 2222)
    command = ["run", "campaign.yaml", "--resume", "--out", run.campaign.out, *run.bed.options, *run.wrapped]
    resumed = run.bed.hub.spawn("env", f"--chdir={bench.path}", bench.bin / "discobench", *command)
    assert resumed.wait(600) == 0, resumed.log.read_text()
    assert [status for status, _ in attempts(run.campaign)] == ["invalid", "complete"]


def test_an_agent_that_dies_every_time_is_tried_three_times(bench):
    bed = Testbed(bench, 2)
    campaign = bed.run(CAMPAIGN, *bench.wrapped("cyclonedds", "[[ $INDEX == 0 ]] || kill -9 $PPID"), status=1)
    assert [(status, reason[:7]) for status, reason in attempts(campaign)] == [("invalid", "node02:")] * 3
    bed.await_clear()


def test_a_host_cut_off_from_the_dds_network_alone_is_no_finding(bench):
    bed = Testbed(bench, 2)
    gate = Gate(bench)
    campaign = bed.start(CAMPAIGN, "--set=timeout=2s", *bench.wrapped("cyclonedds", gate.shell))
    gate.await_arrival()
    bed.hosts[1].cut("dds")
    gate.open()
    campaign.await_output("unicast does not pass")
    bed.hosts[1].connect("dds")
    campaign.process.wait(600)
    first, second = attempts(campaign)
    assert first == ("invalid", "unicast does not pass between node01 (dds0) and node02")
    assert second[0] != "invalid"


def test_a_standing_agent_that_is_restarted_rejoins_the_campaign(bench):
    run = HeldRun(bench, "measuring", standing=True)
    run.agents[1].kill()
    run.agents[1].wait()
    run.release()
    run.campaign.await_output("bringing back")
    run.start_agent(run.host)
    assert_retried_once(run.campaign.wait(), "node02")


def test_a_standing_agent_that_was_cut_off_clears_up_and_rejoins(bench):
    run = HeldRun(bench, "measuring", standing=True)
    run.host.cut("ctl")
    wait_until(run.host.is_clear, "the agent clears up without its manager")
    run.release()
    run.campaign.await_output("bringing back")
    run.host.connect("ctl")
    assert_retried_once(run.campaign.wait(), "node02")


def test_a_host_that_comes_back_changed_stops_the_campaign(bench):
    run = HeldRun(bench, "preparing")
    run.host.shell("ip address flush dev dds0; ip address add 198.18.0.99/24 dev dds0")
    os.kill(run.host.agent(), signal.SIGKILL)
    run.release()
    assert "node02 has come back changed: it had 198.18.0.2" in run.campaign.wait(1).stderr


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["dies", "freezes"])
def test_the_local_lab_brings_an_agent_back(bench, fault):
    gate = Gate(bench)
    wrapped = bench.wrapped("cyclonedds", f"echo $PPID >{bench.path}/agent-$INDEX; {gate.shell}")
    campaign = bench.start(CAMPAIGN, "--lab=local:2", TIMEOUT, *wrapped)
    file = bench.path / "agent-1"
    agent = int(wait_until(lambda: file.exists() and file.read_text(), "the run is being prepared"))
    os.kill(agent, fault)
    gate.open()
    assert_retried_once(campaign.wait(), "host2")
    assert not is_running(agent)


def test_a_frozen_lab_is_given_up_after_the_host_timeout_and_built_anew(bench):
    gate = Gate(bench)
    options = ["--lab=local:2", TIMEOUT, "--set=link_delay=1ms", *bench.wrapped("cyclonedds", gate.shell)]
    campaign = bench.start(CAMPAIGN, *options)
    gate.await_arrival()
    for process in campaign.processes("discobench-lab"):
        os.kill(process, signal.SIGSTOP)
    gate.open()
    first, second = campaign.wait().rows("run", "--all-attempts")
    assert (first["status"], second["status"]) == ("invalid", "complete")
    assert "discobench-lab does not answer in 3" in first["reason"]


@pytest.mark.quiet
@pytest.mark.full
def test_a_saturated_host_is_not_taken_for_lost(bench):
    bed = Testbed(bench, 2)
    for _ in range(20 * os.cpu_count()):
        bed.hosts[1].spawn("sh", "-c", "while :; do :; done")
    campaign = bed.run("{middleware: cyclonedds, participants: 20, repetitions: 2}")
    assert [status for status, _ in attempts(campaign)] == ["complete"] * 2
    assert "other work takes more than" in campaign.stderr
