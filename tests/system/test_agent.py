"""The agent's Run stream, with participants that stay on loopback."""

import os
import time
from pathlib import Path

import pytest
from harness import MIDDLEWARES, descendants, wait_until
from rpc import Agent

NETWORK = {
    "domains": [
        {
            "id": 77,
            "port_gain": 250,
            "participants": 3,
            "peers": [{"address": "127.0.0.1", "participants": 3}],
        }
    ]
}
UNICAST = {"profile": "benchmark", "tuning": {"discovery": "DISCOVERY_UNICAST"}}


@pytest.fixture
def agent(bench, protos):
    started = Agent(bench, protos)
    started.reserve()
    return started


def participant(index, writer, matches, later=0, **more):
    endpoint = {"writer": writer, "matches_expected": matches, "matches_later": later}
    return {"index": index, "id": index, "domain": 77, "endpoints": [endpoint], **more}


def soon():
    return time.monotonic_ns() + 100_000_000


def converge(agent, end):
    """Gives the instant."""
    matched = agent.next_event()
    assert matched.HasField("matched_ns") and agent.next_event().HasField("settled"), matched
    agent.send(**{end: {"at_ns": matched.matched_ns}})
    return matched.matched_ns


def report_of(agent):
    agent.send(hold={})
    return agent.next_event().report


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_the_commands_of_the_first_release_give_its_figures(agent, middleware):
    members = [
        participant(0, True, 1, later=1),
        participant(1, False, 1),
        participant(2, False, 1, late=True),
    ]
    assert agent.prepare(testapp=middleware, configuration=UNICAST, participants=members, **NETWORK).HasField(
        "ready"
    )
    agent.send(start={"at_ns": (start := soon())})
    end = converge(agent, "cut")
    agent.send(idle={})
    agent.send(idle={})
    agent.send(join={"at_ns": soon()})
    converge(agent, "cut")
    writer, reader, joiner = report_of(agent).participants
    assert [(one.complete, one.matches, one.matches_expected) for one in (writer, reader, joiner)] == [
        (True, 2, 2),
        (True, 1, 1),
        (True, 1, 1),
    ]
    assert max(writer.discovery_time_s, reader.discovery_time_s) == pytest.approx((end - start) / 1e9)
    assert writer.incumbent_bytes_sent > 0 and writer.HasField("idle_cpu_percent") and writer.rss_bytes > 0
    assert joiner.bytes_sent > 0 and not joiner.HasField("incumbent_bytes_sent")
    agent.send(stop={})
    assert agent.next_event().stopped.tap_bytes_sent > writer.bytes_sent_total


def starting(*processes, **more):
    return {"actions": [{"processes": processes, "start": {}}], "converged": {}, **more}


def prepare(agent, middleware, processes, phases):
    plan = {
        "programs": [{"testapp": middleware, "configuration": UNICAST}],
        "processes": [{"participants": members} for members in processes],
    }
    return agent.prepare(phases=phases, **plan, **NETWORK)


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_a_process_holds_several_participants(agent, middleware):
    processes = [[participant(0, True, 2)], [participant(1, False, 1), participant(2, False, 1)]]
    assert prepare(agent, middleware, processes, [starting(0, 1)]).HasField("ready")
    assert len(descendants(os.getpid(), "discobench-testapp")) == 2
    agent.send(begin={"at_ns": soon()})
    converge(agent, "snapshot")
    readings = report_of(agent).readings
    assert sorted(readings.phases[0].last.processes) == [0, 1]
    assert [readings.participants[index].at_goal for index in range(3)] == [True] * 3


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_a_match_with_a_peer_that_is_gone_does_not_count(agent, protos, middleware):
    """Reader 1 stays matched all along. The writer is then to have no match, and then one with reader 2."""
    processes = [[participant(0, True, 1)], [participant(1, False, 1)], [participant(2, False, 1)]]
    goal = protos["participant"].Goal
    alone = {"converged": {}, "goals": {0: goal(number=1, matches={0: 0})}}
    replaced = starting(2, goals={0: goal(number=2, matches={0: 1})})
    prepare(agent, middleware, processes, [starting(0, 1), alone, replaced])
    agent.send(begin={"at_ns": soon()})
    converge(agent, "snapshot")
    names = {one.index: one.spoken for one in report_of(agent).witnesses}
    for phase in [1, 2]:
        agent.send(begin={"phase": phase, "at_ns": (start := soon()), "gone": names[1]})
        assert (converge(agent, "snapshot") > start) == (phase == 2)


def test_participants_send_nothing_during_a_longer_look_at_the_load(agent):
    """Or the host's totals would grow whenever the machine is busy."""
    prepare(agent, "cyclonedds", [[participant(0, True, 1)], [participant(1, False, 1)]], [starting(0, 1)])
    agent.send(begin={"at_ns": soon()})
    converge(agent, "snapshot")
    report_of(agent)
    agent.send(watch={"duration_ns": 100_000_000})
    processes = descendants(os.getpid(), "discobench-testapp")
    wait_until(
        lambda: all("T (stopped)" in Path(f"/proc/{pid}/status").read_text() for pid in processes),
        "they rest",
    )
    agent.send(stop={})
    assert agent.next_event().HasField("stopped") and len(processes) == 2
