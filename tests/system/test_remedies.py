"""Takes the words that discobench advises, follows each alternative, and sees it cure."""

import re

import pytest
from capture import table
from harness import ROOT, Workspace, with_zenoh
from stalls import STALLS, denying
from stalls_captured import NOT_RULED_OUT, OFF_THE_WIRE, ON_THE_WIRE
from surroundings import as_it_is, with_a_burst_on_the_link

KEY = re.compile(r"`([^`:]+): ([^`]+)`")


def alternatives(remedy):
    """Each one's words about the surroundings, and its keys as options."""
    found = []
    for words in remedy.split("; or "):
        action = re.sub(r"(^|, and )set `.*", "", words)
        found.append((action, [f"--set={key}={value}" for key, value in KEY.findall(words)]))
    return found


def outcome(folder, name, keys, surroundings, *options, mended=False, hosts=2):
    """The campaign and its run, in a folder of their own. What the surroundings started ends with the run."""
    (folder / name).mkdir()
    own = Workspace(folder / name)
    try:
        run = surroundings(
            own, mended, f"repetitions: 1\n{keys}\n", f"--lab=local:{hosts}", "--dashboard=off", *options
        )
        assert run.process.wait(600) in (0, 3), run.stderr
        (row,) = run.rows("run")
        return run, row
    finally:
        own.close()


def test_every_cause_has_a_stall():
    declared = re.findall(r"CAUSE_(\w+) =", (ROOT / "proto/results.proto").read_text())
    causes = {name.lower().replace("_", "-") for name in declared}
    assert {stall.cause for stall in STALLS.values()} == causes - {"unknown"}  # That one claims no remedy
    assert sorted([*ON_THE_WIRE, *NOT_RULED_OUT, *OFF_THE_WIRE]) == sorted(STALLS)


def check_capture(bench, name, run):
    captures = sorted(run.out.glob("captures/*"))
    if name in ON_THE_WIRE:
        problems = table(bench, "problem", *captures)
        kinds, *cause = ON_THE_WIRE[name].split()
        assert any(row["kind"] in kinds.split("|") and cause in ([], [row["cause"]]) for row in problems), (
            problems
        )
    elif name in NOT_RULED_OUT:
        assert {row["outcome"] for row in table(bench, "check", *captures)} != {"clear"}


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, id=name, marks=[*stall.marks, *[with_zenoh] * ("zenoh" in stall.keys)])
        for name, stall in STALLS.items()
    ],
)
def test_each_remedy_cures(bench, tmp_path, name):
    stall = STALLS[name]
    for attempt in range(stall.tries):
        run, row = outcome(
            tmp_path, f"stalled{attempt}", stall.keys, stall.surroundings, "--capture", hosts=stall.hosts
        )
        if row["status"] != "complete":
            break
    assert (row["status"], row["cause"]) == ("incomplete", stall.cause), row["evidence"]
    assert stall.evidence in row["evidence"]
    check_capture(bench, name, run)
    cures = alternatives(row["remedy"])
    assert len(cures) == stall.cures, row["remedy"]

    for place, (action, options) in enumerate(cures):
        assert (stall.action is not None and stall.action in action) if action else options, row["remedy"]
        run, cured = outcome(
            tmp_path,
            f"cure{place}",
            stall.keys,
            stall.surroundings,
            *options,
            mended=bool(action),
            hosts=stall.hosts,
        )
        assert cured["status"] == "complete", f"{cures[place]}: {cured['reason']}"
        assert "expect a stall" not in run.stderr


@with_zenoh
def test_a_denied_topic_is_said_beforehand(bench):
    bench.write("mine.json5", denying({}))
    said = bench.run(
        "middleware: zenoh\nparticipants: 2\nqos: mine.json5", "--lab=local:2", "--dry-run"
    ).stderr
    assert "`access_control` denies subscriptions to the topic discobench_topic_0, so expect a stall" in said


def test_vendors_that_cannot_meet_over_ipv6_are_skipped_with_their_cures(bench):
    keys = """
participants: 2
middleware: cyclonedds
transport: udp6
discovery: multicast
groups: {other: {participants: 1, middleware: fastdds}}"""
    said = bench.refused(keys, "--lab=local:2", "--dry-run").splitlines()[0]
    reason, _, remedy = said.partition(" between hosts: ")
    assert "ff1e::ffff:efff:1 and Cyclone DDS to ff02::ffff:239.255.0.1" in reason
    cures = [options for _, options in alternatives(remedy)]
    assert cures == [["--set=discovery=unicast"], ["--set=transport=udp4"]]
    # Beside Fast DDS on each of its hosts, Cyclone DDS hears both groups.
    for place, options in enumerate([*cures, ["--set=groups.other.participants=2"]]):
        assert outcome(bench.path, f"cure{place}", keys, as_it_is, *options)[1]["status"] == "complete", (
            options
        )


@with_zenoh
def test_a_slowed_run_whose_links_dropped_tcp_has_its_figures(bench):
    keys = "middleware: zenoh\ndiscovery: server\nparticipants: 2\nslowdown: 1.2\nlink_rate: 300kbit\n"
    keys += "idle: 4s\nannouncement_period: 15s"  # The burst falls within the idle time
    _, row = outcome(bench.path, "dropped", keys, with_a_burst_on_the_link)
    assert (
        row["status"] == "complete" and int(row["link_drops"]) > 0 and float(row["discovery_time_s_max"]) > 0
    )


WARNINGS = {
    "the kernel dropped": "participants: 8\nreceive_buffer: 4096\ntimeout: 10s",
    "full queues on the links": "participants: 8\nwifi: n\naccess_point_queue: 4\ntimeout: 3s",
    "before the probe had an answer": "participants: 2\nprobe_interval: 500ms\nlink_delay: 5ms",
    "under 50 ms were measured": "test: throughput\nsample_count: 10\nwarmup: 0s",
}


@pytest.mark.parametrize("words", WARNINGS)
def test_a_warning_goes_once_its_remedy_is_followed(bench, words):
    warned, _ = outcome(bench.path, "warned", WARNINGS[words], as_it_is)
    line = next(line for line in warned.stdout.splitlines() if line.startswith("warning:") and words in line)
    ((action, options),) = alternatives(line[line.index("set `") :])
    _, cured = outcome(bench.path, "cured", WARNINGS[words], as_it_is, *options)
    assert not action and cured["status"] == "complete" and words not in cured["warnings"]
