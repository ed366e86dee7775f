"""A modelled lab for an ordinary user, on control groups of version 2 under systemd, in a virtual machine."""

import csv
import io
import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BIN

pytestmark = [
    pytest.mark.full,
    pytest.mark.skipif(os.geteuid() != 0, reason="making the machine's disk needs root"),
    pytest.mark.skipif(platform.machine() != "x86_64", reason="the machine is a PC"),
]

PACKAGES = "systemd-sysv dbus-user-session libpam-systemd udev iproute2 procps linux-image-cloud-amd64"
PROGRAMS = ["discobench", "discobench-lab", "discobench-agent", "discobench-testapp-cyclonedds"]

SERVICE = """
[Unit]
After=systemd-user-sessions.service systemd-logind.service
SuccessAction=poweroff-force
FailureAction=poweroff-force
[Service]
Type=oneshot
User=tester
PAMName=login
WorkingDirectory=/home/tester
ExecStart=/bin/bash /opt/session
StandardOutput=file:/dev/ttyS1
StandardError=inherit
"""

SESSION = r"""
PATH=/opt/bin:$PATH
groups_left() { find /sys/fs/cgroup -name 'discobench-lab-*' | grep --quiet .; }
echo "== user"; id -un; stat --file-system --format=%T /sys/fs/cgroup
printf 'middleware: cyclonedds\nparticipants: 2\nrepetitions: 1\nhost_cores: 2\nlink_delay: 5ms\n' >c.yaml

echo "== run"; discobench run c.yaml --lab local:2 --out first; echo "status $?"
echo "== export"; discobench export first --per run

echo "== limits"
discobench run c.yaml --lab local:2 --out second --set slowdown=20 --set idle=10min 2>/dev/null &
manager=$!
until participant=$(pgrep --oldest --full 'testapp-cyclonedds run') &&
  grep --quiet discobench-lab "/proc/$participant/cgroup"; do kill -0 $manager || exit; sleep 1; done
group=/sys/fs/cgroup$(cut -d: -f3 "/proc/$participant/cgroup")
cat "$group/cpu.max" "$group/../cpu.max"

echo "== killed"
kill -KILL $manager "$(pgrep --parent $manager --exact discobench-lab)"
for _ in {1..60}; do groups_left && sleep 1; done
groups_left || echo "no group is left"

echo "== no session"; env --unset=XDG_RUNTIME_DIR discobench run c.yaml --dry-run
"""


def make_root(root):
    suite = platform.freedesktop_os_release()["VERSION_CODENAME"]
    subprocess.run(
        ["mmdebstrap", "--quiet", "--variant=apt", f"--include={PACKAGES}", suite, root], check=True
    )
    subprocess.run(["chroot", root, "useradd", "--create-home", "tester"], check=True)
    (root / "opt/bin").mkdir()
    for program in PROGRAMS:
        shutil.copy(BIN / program, root / "opt/bin")
        for library in re.findall(r"=> /(\S+)", subprocess.check_output(["ldd", BIN / program], text=True)):
            if not (root / library).exists():
                shutil.copy(Path("/", library), root / library)
    (root / "opt/session").write_text(SESSION)
    (root / "etc/systemd/system/session.service").write_text(SERVICE)
    subprocess.run(["chroot", root, "systemctl", "add-wants", "multi-user.target", "session"], check=True)


def boot(root, folder):
    """Gives what the session wrote, by its headings."""
    disk, said = folder / "disk", folder / "said"
    subprocess.run(["mke2fs", "-q", "-t", "ext4", "-d", root, disk, "2G"], check=True)
    command = [
        "qemu-system-x86_64",
        "-m",
        "2G",
        "-smp",
        "2",
        "-nic",
        "none",
        "-display",
        "none",
        "-no-reboot",
    ]
    command += ["-kernel", next(root.glob("boot/vmlinuz-*")), "-initrd", next(root.glob("boot/initrd.img-*"))]
    command += [
        "-drive",
        f"file={disk},format=raw,if=virtio",
        "-append",
        "root=/dev/vda rw console=ttyS0 panic=1",
    ]
    subprocess.run(
        [*command, "-serial", f"file:{folder}/console", "-serial", f"file:{said}"], check=True, timeout=900
    )
    parts = re.split(r"^== (.+)\n", said.read_text(), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


@pytest.mark.quiet
def test_an_ordinary_user_gets_a_model_through_systemd(tmp_path):
    make_root(tmp_path / "root")
    said = boot(tmp_path / "root", tmp_path)
    assert said["user"].split() == ["tester", "cgroup2fs"]
    assert "status 0" in said["run"], said["run"]
    (row,) = csv.DictReader(io.StringIO(said["export"]))
    assert (row["status"], row["clock"]) == ("complete", "modelled")
    assert said["limits"].splitlines() == ["5000 100000", "10000 100000"]
    assert "no group is left" in said["killed"]
    assert "log in as this user" in said["no session"]
