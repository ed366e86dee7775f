"""Apps that start a robot's processes, each with its own participant."""

from harness import is_running

LAB = ["--lab", "local:3", "--dashboard", "off"]
ROBOTS = "robots: 2\napp: own\nrepetitions: 1\ntimeout: 60s\n"
PERF = "ddsperf -i $DISCOBENCH_DOMAIN"


def launcher(bench, body):
    return ["--app", f"own={bench.script('launch', body)} {{robot}}", *LAB]


def test_each_process_has_a_row_and_ends_with_its_robot(bench):
    app = launcher(
        bench,
        f"""
        echo $DISCOBENCH_ROBOT >>robot-$1
        for _ in 1 2; do setsid {PERF} sub & echo $! >>started; done
        wait
        """,
    )
    steps = "scenarios: {all: [{crash: robot1, for: 1s}, {join: 1}]}\n"
    run = bench.run(f"{ROBOTS}{steps}link_delay: 50ms\nloss: 1%", *app)
    rows = run.rows("participant")
    assert {(row["robot"], row["host"]) for row in rows} == {(str(n), f"host{n}") for n in (1, 2, 3)}
    first = [row for row in rows if row["robot"] == "2"]
    assert len(first) == 2 and all(
        float(row["discovery_time_s"]) > 0.1 < float(row["rss_bytes"]) for row in first
    )
    assert [(bench.path / f"robot-{n}").read_text() for n in (1, 2, 3)] == ["1\n1\n", "2\n", "3\n"]
    started = (bench.path / "started").read_text().split()
    assert len(started) == 8 and not any(map(is_running, started))
    assert [float(step["recovery_time_s"]) > 0 for step in run.rows("step")] == [True, True]


def test_a_launcher_runs_on_modelled_cores(bench):
    app = launcher(bench, f"{PERF} sub & {PERF} sub & wait")
    run = bench.run(f"{ROBOTS}host_cores: 2\nquiet_time: 1s", *app)
    assert len(run.rows("participant")) == 4
    assert all(float(host["modelled_cpu_percent"]) > 0 for host in run.rows("host"))


def test_a_process_may_leave_in_good_order_and_one_that_dies_is_a_crash(bench):
    run = bench.run(ROBOTS, *launcher(bench, f"{PERF} sub & {PERF} -D 1 sub; wait"))
    (row,) = run.rows("run")
    assert row["participants"] == "2" and "launched-left" in row["warning_codes"]
    killed = (
        f"{PERF} sub & {PERF} sub >$1.log & until grep -q new $1.log; do sleep 0.1; done; kill -9 $!; wait"
    )
    crashed = bench.run(ROBOTS, *launcher(bench, killed), status=3)
    assert "has ended, and the program that started it has not" in crashed.rows("run")[0]["reason"]


def test_a_process_that_finds_no_port_is_not_left_out_unsaid(bench):
    ceiling = "<ParticipantIndex>auto</ParticipantIndex><MaxAutoParticipantIndex>2</MaxAutoParticipantIndex>"
    body = f"export CYCLONEDDS_URI='<Discovery>{ceiling}</Discovery>'\n"
    body += f"for _ in 1 2 3 4; do {PERF} sub & done; wait"
    assert bench.run(ROBOTS, *launcher(bench, body), status=3).rows("run")[0]["cause"] == "port-ceiling"


def test_a_launcher_that_starts_no_participant_is_reported_with_its_last_lines(bench):
    for ending in ("sleep 600", "exit 1"):
        app = launcher(bench, f"echo package nav2 was not found >&2; {ending}")
        run = bench.run(ROBOTS.replace("60s", "3s"), *app, status=3)
        assert "package nav2 was not found" in run.stdout + run.stderr


def test_a_program_that_ignores_the_runs_server_is_not_measured(bench):
    run = bench.run(f"{ROBOTS}discovery: server", *launcher(bench, f"{PERF} sub"), status=2)
    assert "it announces itself by multicast" in run.stderr
