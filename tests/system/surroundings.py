"""Surroundings for a run, which have a fault or have had it mended.

Each is a function of a workspace, whether the fault is mended, and the arguments of the workspace's `start`.
"""

import os
import subprocess
import sys

from cgroups import cpu_quota
from harness import FAST_DDS_3, Gate, agent_of, inside_network_of, wait_until

ONE_CORE = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
BURST = """
import socket, time
sender = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
for count in range(3000):
    sender.sendto(bytes(100), ("198.18.0.2", 9))
    if count % 5 == 0:
        time.sleep(0.001)
"""


def as_it_is(bench, _mended, *arguments):
    return bench.start(*arguments)


def with_file(name, faulty, mended=None):
    def start(bench, is_mended, *arguments):
        bench.write(name, mended if is_mended else faulty)
        return bench.start(*arguments)

    return start


def with_computers(surroundings):
    def start(bench, *arguments):
        nodes = '[{"node_name": "a", "computer": "pc"}, {"node_name": "b", "computer": "mcu"}]'
        bench.write("robot.json", f'{{"nodes": {nodes}}}')
        return surroundings(bench, *arguments)

    return start


def with_app(faulty, mended=None):
    return lambda bench, is_mended, *rest: bench.start(
        *rest, "--app", f"own={mended if is_mended else faulty}"
    )


def before_participant(index, shell):
    """`shell` gives the lines for a workspace."""

    def start(bench, mended, *arguments):
        lines = f"if [[ $INDEX == {index} ]]; then {shell(bench)}; fi"
        return bench.start(*arguments, *([] if mended else bench.wrapped("fastdds", lines)))

    return start


def build_wall(run, rules):
    for host, rule in rules.items():
        own = f"ip saddr 198.18.0.{host[4:]} accept; iif lo accept"
        table = f"table ip wall {{ chain arriving {{ type filter hook input priority 0; {own}; {rule}; }}; }}"
        subprocess.run([*inside_network_of(agent_of(run, host)), "/usr/sbin/nft", table], check=True)


def behind_wall(middleware, rules):
    def start(bench, mended, *arguments):
        gate = Gate(bench)
        run = bench.start(*arguments, *bench.wrapped(middleware, gate.shell))
        gate.await_arrival()
        build_wall(run, {} if mended else rules)
        gate.open()
        return run

    return start


def await_discovery(run):
    live = run.out / "logs/live.json"
    wait_until(lambda: live.exists() and '"holding"' in live.read_text(), "discovery is over")


def with_a_burst_on_the_link(bench, _mended, *arguments):
    """3,000 small datagrams from host1 to host2, at up to 6 Mbit/s."""
    run = bench.start(*arguments)
    await_discovery(run)
    subprocess.run([*inside_network_of(agent_of(run, "host1")), sys.executable, "-c", BURST], check=True)
    return run


def walled_after_discovery(rules):
    def start(bench, mended, *arguments):
        run = bench.start(*arguments)
        await_discovery(run)
        build_wall(run, {} if mended else rules)
        return run

    return start


def never_done_leaving(bench, _mended, *arguments):
    slow = f'"{bench.bin}/discobench-testapp-cyclonedds" "$@" || exit\n[[ $1 != run ]] || exec sleep 600'
    return bench.start(*arguments, "--testapp", f"cyclonedds={bench.script('slow', slow)}")


def with_later_release(bench, mended, *arguments):
    return bench.start(*arguments, *(["--testapp", f"fastdds={FAST_DDS_3}"] if mended else []))


def under_quota(bench, mended, *arguments):
    return bench.start(*arguments, prefix=[] if mended else cpu_quota(bench, 0.1).prefix)


def beside_neighbours(bench, mended, *arguments):
    for _ in range(0 if mended else 20):
        loop = bench.cleanup.enter_context(subprocess.Popen([*ONE_CORE, "sh", "-c", "while :; do :; done"]))
        bench.cleanup.callback(loop.kill)
    return bench.start(*arguments, prefix=ONE_CORE)


def on_one_core(bench, _mended, *arguments):
    return bench.start(*arguments, prefix=ONE_CORE)
