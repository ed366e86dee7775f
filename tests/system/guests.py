"""Virtual machines of Debian, each with its own kernel and sshd, on the hub's closed network."""

import os
import shutil
import subprocess

from harness import ROOT, wait_until
from testbed import SSH_PORT

PACKAGES = (
    "base-files coreutils dash findutils gzip iproute2 kmod mount openssh-server sed tar tiny-initramfs"
)
MACHINES = {
    "amd64": (["qemu-system-x86_64", "-machine", "q35", "-cpu", "max"], "ttyS0"),
    "arm64": (["qemu-system-aarch64", "-machine", "virt", "-cpu", "cortex-a72"], "ttyAMA0"),
}

# The kernel passes what it does not know of its command line on as variables.
INIT = """#!/bin/sh
export PATH=/usr/sbin:/usr/bin:/sbin:/bin
mkdir -p /run/sshd /root /tmp /proc /sys /dev
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
mkdir /dev/shm
for module in /modules/*; do insmod "$module"; done
echo "$name" >/proc/sys/kernel/hostname
ip link set lo up
ip link set eth0 up
ip address add "$address/24" dev eth0
exec /usr/sbin/sshd -De -f /sshd_config
"""


def cpio_of(folder, names, into):
    subprocess.run(
        ["cpio", "--create", "--format=newc", "--owner=0:0", "--quiet"],
        input="\n".join(names).encode(),
        cwd=folder,
        stdout=into,
        check=True,
    )


def system_of(suite, architecture):
    """A folder with a kernel and a root to load into memory, which later tests use again."""
    folder = ROOT / f"build/guests/{suite}-{architecture}"
    if (folder / "root.cpio").exists():
        return folder
    root = folder / "root"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    packages = f"{PACKAGES} linux-image-cloud-{architecture}" + " libddsc-tools" * (suite == "bullseye")
    options = [
        "--quiet",
        "--mode=chrootless",
        "--variant=extract",
        f"--architectures={architecture}",
        f"--include={packages}",
    ]
    # Debian 11's security updates are no longer all served.
    options.append('--setup-hook=sed -i /security/d "$1/etc/apt/sources.list"')
    subprocess.run(["mmdebstrap", *options, suite, root], check=True)
    (kernel,) = root.glob("boot/vmlinuz-*")
    release = kernel.name.removeprefix("vmlinuz-")
    kernel.rename(folder / "kernel")
    subprocess.run(["/usr/sbin/depmod", "--basedir", root, release], check=True)
    order = subprocess.check_output(
        [
            "/usr/sbin/modprobe",
            "--dirname",
            root,
            "--set-version",
            release,
            "--show-depends",
            "--all",
            "virtio_pci",
            "virtio_net",
            "virtio_rng",
        ],
        text=True,
    )
    (root / "modules").mkdir()
    for place, module in enumerate(
        dict.fromkeys(line.split()[1] for line in order.splitlines() if line.startswith("insmod"))
    ):
        shutil.copy(module, root / f"modules/{place:02}-{os.path.basename(module)}")
    unwanted = ("boot/", "lib/modules/", "usr/lib/modules/", "usr/share/", "var/")
    names = [str(path.relative_to(root)) for path in sorted(root.rglob("*"))]
    with (folder / "part").open("wb") as archive:
        cpio_of(root, [name for name in names if not name.startswith(unwanted)], archive)
    shutil.rmtree(root)
    (folder / "part").rename(folder / "root.cpio")
    return folder


def initial_root(bench, system):
    """With the testbed's keys."""
    file, own = bench.path / f"{system.name}.cpio", bench.path / "own"
    if not file.exists():
        (own / "etc").mkdir(parents=True, exist_ok=True)
        files = {
            "init": INIT,
            "etc/passwd": "root:*:0:0::/root:/bin/sh\nsshd:*:100:100::/run/sshd:/bin/false\n",
            "etc/group": "root:*:0:\n",
            "sshd_config": (bench.path / "sshd_config").read_text().replace(str(bench.path), ""),
            **{name: (bench.path / name).read_text() for name in ("host_key", "user_key.pub")},
        }
        for name, text in files.items():
            (own / name).write_text(text)
            (own / name).chmod(0o700)
        shutil.copy(system / "root.cpio", file)
        with file.open("ab") as archive:
            cpio_of(own, files, archive)
    return file


class Guest:
    def __init__(self, bed, number, suite, architecture):
        self.bed, self.name, self.address = bed, f"{suite}-{architecture}-{number}", f"198.19.0.{number}"
        system = system_of(suite, architecture)
        self._monitor = bed.bench.path / f"monitor{number}"
        os.mkfifo(self._monitor.with_suffix(".in"))
        self._monitor.with_suffix(".out").touch()
        bed.hub.shell(f"ip tuntap add guest{number} mode tap; ip link set guest{number} master ctl up")
        machine, console = MACHINES[architecture]
        self.process = bed.hub.spawn(
            *machine,
            *("-accel", "tcg", "-m", "1536", "-nodefaults", "-display", "none", "-serial", "stdio"),
            *("-monitor", f"pipe:{self._monitor}", "-device", "virtio-rng-pci"),
            *("-kernel", system / "kernel", "-initrd", initial_root(bed.bench, system)),
            *("-append", f"console={console} quiet mitigations=off name={self.name} address={self.address}"),
            *("-netdev", f"tap,id=lab,ifname=guest{number},script=no,downscript=no"),
            *("-device", f"virtio-net-pci,netdev=lab,romfile=,mac=02:00:00:00:00:{number:02x}"),
        )

    def await_login(self):
        def listens():
            said = self.process.log.read_text(errors="replace")
            assert self.process.poll() is None and "Kernel panic" not in said, said
            return "Server listening" in said

        wait_until(listens, f"{self.name} has booted", 900)

    def shell(self, command):
        login = ["ssh", "-F", self.bed.ssh_config, "-p", str(SSH_PORT), f"root@{self.address}", command]
        return subprocess.check_output([*self.bed.hub.inside, *login], text=True)

    def reset(self):
        """As by its button."""
        self._monitor.with_suffix(".in").write_text("system_reset\n")
