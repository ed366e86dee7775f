"""deploy/ci-gate, as a CI server would call it."""

import os
import shutil
import subprocess

from harness import PATIENCE_S, ROOT

OUTPUTS = ["summary.md", "run.xml", "compare.xml", "trend.html"]
WIDE = ["--metric", "memory,bytes", "--max-regression", "memory=20%", "--max-regression", "bytes=1000%"]


def gate(bench, *arguments, status):
    done = subprocess.run(
        [ROOT / "deploy/ci-gate", *arguments],
        cwd=bench.path,
        env={**os.environ, "PATH": f"{bench.bin}:/usr/bin:/bin:/usr/sbin"},
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    )
    assert done.returncode == status, done.stderr + done.stdout
    return done


def test_it_runs_enough_for_a_verdict_and_never_replaces_a_lost_baseline(bench):
    campaign = bench.write("gate.yaml", "participants: 2\nhosts: 2\nmiddleware: cyclonedds")
    summary, baseline = bench.path / "summary.md", bench.path / "history/baseline"
    gate(bench, campaign, "v1", "history", *WIDE, status=0)
    assert "There was no baseline" in summary.read_text()
    table = bench.discobench("export", baseline, "--columns", "label,runs").stdout
    assert table.splitlines() == ["label,runs", "v1,5"]  # Three rows take five runs a side
    gate(bench, campaign, "v2", "history", *WIDE, status=0)
    assert summary.read_text().startswith("**No regression found in 3 figures")
    assert "0 too few" in summary.read_text()
    assert all((bench.path / name).exists() for name in OUTPUTS)

    gate(bench, bench.write("bad.yaml", "particpants: 2"), "v3", "history", status=2)
    assert [name for name in OUTPUTS if (bench.path / name).exists()] == ["summary.md"]
    assert summary.read_text().strip().startswith("**The job failed, with status 2.**")

    pruned = baseline.resolve()
    shutil.rmtree(pruned)
    assert "The baseline's results are gone" in gate(bench, campaign, "v4", "history", status=2).stderr
    assert "The baseline's results are gone" in summary.read_text()
    assert baseline.resolve() == pruned


def test_it_has_a_usage(bench):
    assert gate(bench, status=2).stderr == gate(bench, "--help", status=0).stdout
    assert gate(bench, "a.yaml", status=2).stderr.startswith("Usage: ci-gate CAMPAIGN LABEL HISTORY")
