"""What `analyze` says of each pair in a generated table, against what the libraries did."""

import contextlib
import itertools
import os
import random
import signal
import subprocess
import time

import pytest
from capture import table
from harness import MIDDLEWARES, inside_network_of, wait_until
from plain_network import PLAIN, PlainNetwork

# A line of the programs' table has the topic, and then these in order. The first value is the usual one.
# Kinds have their numbers in the standard, and times are seconds, or -1 for ever.
CHOICES = {
    "type": ["A", "B"],
    "shape": ["plain", "narrow", "wide", "other", "keyed"],
    "described": [0, 1],  # With XTypes' description of the type
    "reliable": [1, 0],
    "durability": [0, 1],
    "liveliness": [0, 1, 2],
    "lease": [-1, 50, 90],
    "deadline": [-1, 50, 90],
    "budget": [0, 1, 2],
    "ownership": [0, 1],
    "order": [0, 1],
    "coerces": [1, 0],
    "scope": [0, 1, 2],
    "coherent": [0, 1],
    "ordered": [0, 1],
    "partitions": ["0", "1 left", "1 right", "1 l*", "1 *", "1 le?t", "1 l[ae]ft", "2 up left"],
}
USUAL = {name: values[0] for name, values in CHOICES.items()}


def generated_pairs():
    pairs = [
        ({name: offered}, {name: asked})
        for name, values in CHOICES.items()
        for offered, asked in itertools.product(values, values)
    ]
    shapes = [
        ("plain", "plain"),
        ("plain", "other"),
        ("plain", "keyed"),
        ("narrow", "wide"),
        ("wide", "narrow"),
    ]
    for (offered, shape), name, reliable, coerces, (writer, reader) in itertools.product(
        shapes, "AB", (0, 1), (0, 1), [(1, 1), (1, 0), (0, 1)]
    ):
        asked = {"shape": shape, "type": name, "reliable": reliable, "coerces": coerces, "described": reader}
        pairs.append(({"shape": offered, "described": writer}, asked))
    chance = random.Random(1)
    for _ in range(100):
        names = chance.sample(sorted(CHOICES), 3)
        pairs.append(tuple({name: chance.choice(CHOICES[name]) for name in names} for _ in "wr"))
    pairs.append(({}, {}))  # Announcements come in order, so all have come once this one matches
    return [(USUAL | writer, USUAL | reader) for writer, reader in pairs]


def lines_of(rows):
    return "".join(
        " ".join(map(str, [f"t{row}", *(one | {"type": f"{one['type']}{row}"}).values()])) + "\n"
        for row, one in rows
    )


def start(bench, network, host, middleware, role, rows):
    file = bench.write(f"{role}.txt", lines_of(rows))
    command = [
        *inside_network_of(network.hosts[host]),
        "--mount",
        "env",
        "-i",
        PLAIN / f"plain-{middleware}-table",
    ]
    return bench.cleanup.enter_context(
        subprocess.Popen([*command, role, file], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    )


def state_of(program):
    program.stdin.write(b"?")
    return program.stdout.readline().decode().strip()


def settled_states(programs):
    """A reader's silence counts as a refusal after a second, so the capture must last that long."""
    states, since = None, 0

    def is_settled():
        nonlocal states, since
        now = [state_of(one) for one in programs]
        states, since = now, since if now == states else time.monotonic()
        return all(line[-1] == "1" for line in now) and time.monotonic() - since > 3

    wait_until(is_settled, "the matches stand")
    for program in programs:
        program.communicate()
    return states


@pytest.mark.parametrize(("writes", "reads"), list(itertools.product(MIDDLEWARES, MIDDLEWARES)))
def test_analyze_says_of_each_pair_what_the_libraries_did(bench, writes, reads):
    pairs = generated_pairs()
    network = PlainNetwork(bench)
    network.add(1)
    network.add(2)
    with contextlib.ExitStack() as stack:
        captures = network.capture(stack)
        programs = [
            start(bench, network, "host1", writes, "writer", enumerate(writer for writer, _ in pairs)),
            start(bench, network, "host2", reads, "reader", enumerate(reader for _, reader in pairs)),
        ]
        states = settled_states(programs)

    said = {}
    for row in table(bench, "topic", *captures["host1"]):
        if row["writers"] == "1":
            said[row["topic"]] = "unknown" if row["unknown_pairs"] == "1" else row["matches"] != "0"
    wrong, outcomes = [], []
    for row, (pair, did) in enumerate(zip(pairs, map("".join, zip(*states, strict=True)), strict=True)):
        if "-" not in did:
            writer, reader = pair
            outcomes.append(said[f"t{row}"])
            has_no_evidence = (writer["described"] or reader["described"]) and not reader["reliable"]
            if outcomes[-1] != (did == "11") and not (outcomes[-1] == "unknown" and has_no_evidence):
                unusual = [dict(side.items() - USUAL.items()) for side in pair]
                wrong.append(f"t{row} {unusual}: the libraries had {did}, and analyze says {outcomes[-1]}")
    assert not wrong, "\n".join(wrong)
    assert min(outcomes.count(True), outcomes.count(False)) > 100 > 3 * outcomes.count("unknown")


@pytest.mark.parametrize(("next_shape", "did", "said"), [("plain", "1", "2"), ("wide", "0", "0")])
def test_a_pair_that_only_the_reader_has_matched_is_no_match(bench, next_shape, did, said):
    """Cyclone DDS 0.10 forgets a reader if the program itself defines its type while that is looked up."""
    described = USUAL | {"described": 1}
    network = PlainNetwork(bench)
    network.add(1)
    network.add(2)
    with contextlib.ExitStack() as stack:
        captures = network.capture(stack)
        asked = [(1, described | {"shape": "wide"}), (0, USUAL), (3, USUAL)]
        reader = start(bench, network, "host2", "cyclonedds", "reader", asked)
        writer = start(bench, network, "host1", "cyclonedds", "writer", [(0, USUAL)])
        wait_until(lambda: state_of(writer) == "1", "the writer's side knows the wide reader")
        reader.send_signal(signal.SIGSTOP)
        stack.callback(reader.send_signal, signal.SIGCONT)
        os.waitid(os.P_PID, reader.pid, os.WSTOPPED)
        offered = [(1, described | {"shape": "narrow"}), (2, described | {"shape": next_shape}), (3, USUAL)]
        bench.write("writer.txt", lines_of([(0, USUAL), *offered]))
        state_of(writer)
        reader.send_signal(signal.SIGCONT)
        assert settled_states([writer, reader]) == [f"1{did}01", "111"]
    topics = {row["topic"]: row for row in table(bench, "topic", *captures["host1"])}
    assert (topics["t1"]["matches"], topics["t1"]["unknown_pairs"]) == (said, "0")
