"""Shared memory beside UDP, on a release of Fast DDS that mixes their kinds up."""

import pytest
from harness import ROOT

PROGRAM = ROOT / "build/debian13/build/bin/discobench-testapp-fastdds"


@pytest.mark.skipif(not PROGRAM.exists(), reason="scripts/debian13 builds Fast DDS 3")
def test_participants_of_one_host_meet_on_fast_dds_3(bench):
    campaign = (
        "participants: 4\nhosts: 2\nmiddleware: three\ntransport: udp4+shm\nqos: default\nrepetitions: 1"
    )
    run = bench.run(campaign + "\ntimeout: 30s", "--lab", "local:2", "--testapp", f"three={PROGRAM}")
    assert [row["matches"] for row in run.rows("participant")] == ["2"] * 4
