"""deploy/ci-gate and ci-gate-pair, as a CI server would call them."""

import os
import re
import shutil
import subprocess

from harness import PATIENCE_S, ROOT

OUTPUTS = ["summary.md", "run.xml", "compare.xml", "trend.html"]
WIDE = ["--metric", "memory,bytes", "--max-regression", "memory=20%", "--max-regression", "bytes=1000%"]


def gate(bench, *arguments, status, script="ci-gate"):
    done = subprocess.run(
        [ROOT / "deploy" / script, *arguments],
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


def test_two_builds_are_run_in_turns_and_only_the_new_one_is_held_to_thresholds(bench, monkeypatch):
    keys = "participants: 2\nhosts: 2\nrepetitions: 2\nthresholds: {rss_bytes_max: 40MiB}"
    campaign, lean = bench.write("gate.yaml", keys), bench.bin / "discobench-testapp-cyclonedds"
    fat = bench.script(
        "fat $(x)", f'[[ $1 != run ]] || export LD_PRELOAD=$(dirname "$0")/ballast.so\nexec {lean} "$@"'
    )
    ballast = "char a[1 << 26]; __attribute__((constructor)) void f() { __builtin_memset(a, 1, sizeof a); }"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-xc", "-o", bench.path / "ballast.so", "-"],
        input=ballast,
        text=True,
        check=True,
    )

    def pair(old, new, status):
        gate(bench, campaign, old, new, "--metric=memory", status=status, script="ci-gate-pair")
        return (bench.path / "summary.md").read_text()

    assert pair(fat, lean, 0).startswith("**No regression found")
    runs = bench.discobench("export", "gate-results", "--per=run", "--columns=middleware").stdout.split()[1:]
    assert len(runs) == 8 and all(set(runs[at : at + 2]) == {"old", "new"} for at in range(0, 8, 2))
    assert "worse" in pair(lean, fat, 4) and "<failure" in (bench.path / "compare.xml").read_text()
    slip = gate(bench, campaign, lean, lean, "--max-regresion", "10", status=2, script="ci-gate-pair")
    assert "--max-regresion" in slip.stderr and " 2 runs of 2 points" in slip.stderr
    assert "misses a threshold" in pair(fat, fat, 4)
    assert "The job failed, with status 2" in pair(lean, bench.path / "missing", 2)
    monkeypatch.setenv("MOST_REPETITIONS", "3")
    assert re.search(r"not clear after 3 repetitions.*\| new \| 0\.\d+", pair(lean, lean, 5), re.DOTALL)


def test_it_has_a_usage(bench):
    assert gate(bench, status=2, script="ci-gate-pair").stderr.startswith(
        "Usage: ci-gate-pair CAMPAIGN OLD NEW"
    )
    assert gate(bench, status=2).stderr == gate(bench, "--help", status=0).stdout
    assert gate(bench, "a.yaml", status=2).stderr.startswith("Usage: ci-gate CAMPAIGN LABEL HISTORY")
