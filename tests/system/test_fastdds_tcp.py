"""The two ways in which Fast DDS stalls when it discovers over TCP."""

from harness import Gate, keep_clients_apart, release_of

CAMPAIGN = "participants: 24\nrepetitions: 3\ntimeout: 30s\ntransport: tcp\ndiscovery: server\n"
LAB = ["--lab", "local:3", "--dashboard", "off"]


def test_no_client_loses_the_answer_to_its_connection(bench):
    """Left to the library, most of these runs have a client that never hears of the others."""
    gate = Gate(bench)
    campaign = f"{CAMPAIGN}known_limits: run\nparticipants_per_process: [1, 2]"
    run = bench.start(campaign, *LAB, *bench.wrapped("fastdds", gate.shell))
    gate.await_arrival()
    keep_clients_apart(run)
    gate.open()
    assert [row["runs_complete"] for row in run.wait().rows()] == ["3", "3"]
    assert "waits until the thread that opened it" in run.stderr


def test_clients_meet_unless_the_release_is_one_that_deadlocks(bench):
    if release_of("fastdds") == (2, 9):
        assert "can deadlock when two clients meet over TCP" in bench.refused(CAMPAIGN, *LAB)
    else:
        assert bench.run(CAMPAIGN, *LAB).rows()[0]["runs_complete"] == "3"
