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


def participant(index, writer, matches):
    return {
        "index": index,
        "id": index,
        "domain": 77,
        "endpoints": [{"writer": writer, "matches_expected": matches}],
    }


def soon():
    return time.monotonic_ns() + 100_000_000


def converge(agent):
    """Gives the instant."""
    matched = agent.next_event()
    assert matched.HasField("matched_ns") and agent.next_event().HasField("settled"), matched
    agent.send(end={"at_ns": matched.matched_ns})
    return matched.matched_ns


def report_of(agent):
    agent.send(hold={})
    return agent.next_event().report


def starting(*processes, **more):
    return {"actions": [{"processes": processes, "start": {}}], **more}


def prepare(agent, middleware, processes, phases):
    processes = [{"participants": members} for members in processes]
    return agent.prepare(middleware, UNICAST, processes=processes, phases=phases, **NETWORK)


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_a_process_holds_several_participants(agent, middleware):
    processes = [[participant(0, True, 2)], [participant(1, False, 1), participant(2, False, 1)]]
    assert prepare(agent, middleware, processes, [starting(0, 1)]).HasField("ready")
    assert len(descendants(os.getpid(), "discobench-testapp")) == 2
    agent.send(begin={"at_ns": soon()})
    converge(agent)
    readings = report_of(agent).readings
    assert sorted(readings.phases[0].last.processes) == [0, 1]
    assert [readings.participants[index].at_goal for index in range(3)] == [True] * 3


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_a_match_with_a_peer_that_is_gone_does_not_count(agent, protos, middleware):
    """Reader 1 stays matched all along. The writer is then to have no match, and then one with reader 2."""
    processes = [[participant(0, True, 1)], [participant(1, False, 1)], [participant(2, False, 1)]]
    goal = protos["participant"].Goal
    gone = {"processes": [1], "for_good": True}
    alone = {"renews_goals": True, "departing": gone, "goals": {0: goal(matches={0: 0})}}
    replaced = starting(2, renews_goals=True, goals={0: goal(matches={0: 1})})
    prepare(agent, middleware, processes, [starting(0, 1), alone, replaced])
    agent.send(begin={"at_ns": soon()})
    converge(agent)
    agent.send(identify={"processes": [1]})
    for phase, names in [(1, agent.next_event().names.names), (2, [])]:
        agent.send(begin={"phase": phase, "at_ns": (start := soon()), "departing": names})
        assert (converge(agent) > start) == (phase == 2)
    matches = report_of(agent).readings.phases[2].last.matches
    assert (matches.living, matches.stale) == (2, 1)


@pytest.mark.parametrize(
    ("said", "release"),
    [
        ({"protocol_version": 1}, "an earlier release"),
        ({"protocol_version": 2, "release": "9.9"}, "release 9.9"),
    ],
)
def test_a_test_application_of_another_release_is_refused(bench, protos, said, release):
    answer = bench.write("answer", protos["participant"].Description(**said).SerializeToString())
    program = bench.script("other", f"cat {answer} >&3")
    refusal = bench.refused(
        "participants: 2\nmiddleware: other", f"--testapp=other={program}", "--lab=local:1"
    )
    assert f"other is of {release}, and this agent of release " in refusal


def test_participants_send_nothing_during_a_longer_look_at_the_load(agent):
    """Or the host's totals would grow whenever the machine is busy."""
    prepare(agent, "cyclonedds", [[participant(0, True, 1)], [participant(1, False, 1)]], [starting(0, 1)])
    agent.send(begin={"at_ns": soon()})
    converge(agent)
    report_of(agent)
    agent.send(watch={"duration_ns": 100_000_000})
    processes = descendants(os.getpid(), "discobench-testapp")
    wait_until(
        lambda: all("T (stopped)" in Path(f"/proc/{pid}/status").read_text() for pid in processes),
        "they rest",
    )
    agent.send(stop={})
    assert agent.next_event().HasField("stopped") and len(processes) == 2
