"""Programs built from the first release, with today's. DISCOBENCH_RELEASED_BIN saves building them."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import MIDDLEWARES, ROOT
from rpc import Agent

pytestmark = pytest.mark.full

RELEASE = "e008c23"
LAB = ["--lab", "local:2"]
DISCOVERY = """
    participants: 6
    repetitions: 1
    late_joiners: 2
    idle: 0.5s
    announcement_period: 1s
    stagger: 10ms
    cases: [{security: authentication-only}, {security: psk-aes256, slowdown: 2}, {discovery: server}]
"""
SAMPLES = "duration: 0.2s\nwarmup: 0.1s\nrepetitions: 1\n"


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    if folder := os.environ.get("DISCOBENCH_RELEASED_BIN"):
        return Path(folder)
    source = tmp_path_factory.mktemp("released")
    archive = subprocess.run(["git", "-C", ROOT, "archive", RELEASE], capture_output=True)
    if archive.returncode != 0:
        pytest.skip("this clone lacks the release")
    subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
    subprocess.run([source / "scripts/setup"], check=True, capture_output=True)
    return source / "build/release/bin"


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_its_test_applications_run_their_campaigns(bench, released, middleware):
    mixed = bench.own_programs()
    for program in released.glob("discobench-testapp-*"):
        shutil.copy(program, mixed)
    chosen = f"--set=middleware={middleware}"
    rows = bench.run(DISCOVERY, *LAB, chosen).rows("run")
    for row in (row for row in rows if row["status"] != "skipped"):
        for column in ["discovery_time_s", "joiner_discovery_time_s", "incumbent_bytes_sent", "rss_bytes"]:
            assert float(row[f"{column}_max"]) > 0
        assert row["idle_cpu_percent_max"]
    assert [row["status"] for row in rows].count("complete") == (3 if middleware == "fastdds" else 2)
    for test, column in [("latency", "latency_p50_us"), ("throughput", "mbit_per_s")]:
        assert float(bench.run(f"test: {test}\n{SAMPLES}", *LAB, chosen).rows()[0][column]) > 0


def test_its_agent_is_refused_with_the_reason(bench, released):
    shutil.copy(released / "discobench-agent", bench.own_programs())
    assert "its agent is version 0.1.0" in bench.run("participants: 2", *LAB, status=1).stderr


def test_its_test_application_is_refused_a_plan_that_it_cannot_run(bench, released, protos):
    agent = Agent(bench, protos, options=[f"--testapp=old={released}/discobench-testapp-cyclonedds"])
    agent.reserve()
    programs = [{"testapp": "old", "configuration": {"profile": "benchmark"}}]
    event = agent.prepare(
        programs=programs, processes=[{"participants": [{"index": 0}, {"index": 1}]}], phases=[{}]
    )
    assert "cannot hold several participants" in event.failure
