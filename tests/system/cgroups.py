"""Control groups of a test's own, of either version."""

import contextlib
import os
from pathlib import Path

import pytest
from harness import wait_until

MOUNT = Path("/sys/fs/cgroup")


class ControlGroup:
    """Skips the test where this user cannot make one. `prefix` starts a command inside it."""

    def __init__(self, bench, controller, name="discobench-test"):
        own = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
        first = [MOUNT / names / path[1:] for _, names, path in own if controller in names.split(",")]
        self.unified = not first
        # In version 2 a group that has processes cannot have children with controllers.
        self.path = (first[0] if first else MOUNT) / f"{name}-{os.getpid()}"
        try:
            self.path.mkdir()
        except OSError as error:
            pytest.skip(f"cannot make a control group: {error}")
        bench.cleanup.callback(self._remove)
        self.prefix = ["sh", "-c", 'echo $$ > "$0/cgroup.procs" && exec "$@"', self.path]

    def set(self, first_version, second_version):
        """Each is a file and its text."""
        name, text = second_version if self.unified else first_version
        if not (self.path / name).exists():
            pytest.skip(f"the control group has no {name}")
        (self.path / name).write_text(str(text))

    def _remove(self):
        def removed():
            with contextlib.suppress(OSError):
                self.path.rmdir()
            return not self.path.exists()

        wait_until(removed, "the control group is empty")


def cpu_quota(bench, cores):
    group = ControlGroup(bench, "cpu")
    microseconds = round(cores * 100_000)
    group.set(("cpu.cfs_quota_us", microseconds), ("cpu.max", f"{microseconds} 100000"))
    # The greatest weight. On a busy machine the group would otherwise get less than its quota, unthrottled.
    group.set(("cpu.shares", 262_144), ("cpu.weight", 10_000))
    return group
