"""The bundle: alone in an empty root, and as labs send it to their hosts."""

import json
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from harness import BIN, BUNDLE, has_started, wait_until, with_bundle
from testbed import Testbed

pytestmark = with_bundle
SMALL = "{middleware: cyclonedds, participants: 2, repetitions: 1}"


def unpacked(folder):
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "-xf", BUNDLE, "-C", folder], check=True)
    (top,) = folder.glob("discobench-*")
    return top


def bed_with_own_caches(bench, hosts):
    bed = Testbed(bench, hosts, sshd=False)
    for host in bed.hosts:
        host.cache = host.bin.parent / "cache"
    return bed


def test_it_runs_both_vendors_with_security_in_a_root_with_only_a_shell(bench):
    root = bench.path / "root"
    top = unpacked(root / "a b: c")
    (root / "bin").mkdir()
    shutil.copy(shutil.which("bash-static"), root / "bin/sh")
    keys = "middleware: [fastdds, cyclonedds]\nsecurity: [none, secure-discovery]\nparticipants: [2, 4]\n"
    (root / "campaign.yaml").write_text(
        keys + "repetitions: 1\ncases: [{loss: 0%}, {loss: 1%, participants: 2}]"
    )
    user = "--unshare-user --uid 1000 --gid 1000 --unshare-net --clearenv"
    mounts = "--proc /proc --dev /dev --dev-bind /dev/net/tun /dev/net/tun --tmpfs /tmp"
    sandbox = ["bwrap", *user.split(), "--bind", root, "/", *mounts.split()]
    command = f"'/{top.relative_to(root)}/bin/discobench' run /campaign.yaml --lab local:2 --out /results"
    done = subprocess.run([*sandbox, "/bin/sh", "-c", command], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    rows = json.loads(bench.discobench("export", root / "results", "--format=json").stdout)
    assert [row["runs_complete"] for row in rows] == [1] * 12
    assert "Discovery time" in (root / "results/report.html").read_text()


def test_its_programs_load_nothing_of_the_host_and_keep_their_names(bench):
    top = unpacked(bench.path)
    bench.bin = top / "bin"
    middlewares = [file.name.partition("testapp-")[2] for file in BIN.glob("discobench-testapp-*")]
    for middleware in middlewares:
        keys = f"middleware: {middleware}\nparticipants: 2\nrepetitions: 1\nidle: 10min\ntimeout: 20min"
        run = bench.start(keys, "--lab=local:1", prefix=["env", "LD_LIBRARY_PATH=/usr/lib/x86_64-linux-gnu"])
        wait_until(
            lambda run=run: sum(map(has_started, run.processes("discobench-testapp"))) >= 2, "they run"
        )
        for pid in [run.process.pid, *run.processes()]:
            libraries = re.findall(r" (/\S*\.so\S*)$", Path(f"/proc/{pid}/maps").read_text(), re.MULTILINE)
            assert libraries and all(library.startswith(str(top)) for library in libraries), libraries
        assert Path(f"/proc/{run.process.pid}/comm").read_text() == "discobench\n"
        run.process.terminate()
        run.wait(130)


def test_it_lists_each_part_with_its_version_and_licence():
    with tarfile.open(BUNDLE) as archive:
        files = {
            entry.name.partition("/")[2]: archive.extractfile(entry).read()
            for entry in archive
            if entry.isfile() and "/lib" not in entry.name.replace("/licences/lib", "")
        }
    rows = re.findall(r"^\| (\S+) \| (\S+) \| .* \| (.+) \|$", files["PARTS.md"].decode(), re.MULTILINE)[1:]
    parts = {name: (version, licences) for name, version, licences in rows}
    assert {"discobench", "libc6", "libstdc++6", "iproute2", "nftables", "libjs-chart.js"} <= set(parts)
    assert all(version != "Unknown" for version, _ in parts.values()), parts
    assert any("Apache-2" in licences for name, (_, licences) in parts.items() if name.startswith("libfast"))
    assert "LGPL-2.1" in parts["libc6"][1] and "licences/common/LGPL-2.1" in files
    assert any(name.startswith("licences/libc6_") for name in files)


def test_the_tap_asks_for_no_later_c_library_than_debian_11_s():
    symbols = subprocess.check_output(["objdump", "-T", BIN / "discobench-app-tap.so"], text=True)
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", symbols))) <= 31


def test_each_host_is_sent_it_once_and_a_damaged_one_is_never_run(bench):
    bed = bed_with_own_caches(bench, 3)
    bed.hosts[2].cache = bed.hosts[1].cache  # As on a cluster, whose nodes share their home
    bed.start_sshds()

    def sent_to():
        run = bed.run(SMALL)
        assert run.rows()[0]["runs_complete"] == "1"
        return sorted(re.findall(r"(node\d+): sending it the bundle", run.stderr))

    assert sent_to() == ["node01", "node02", "node03"]
    assert sent_to() == []
    (library,) = bed.hosts[0].cache.glob("discobench/bundles/*/bundle/lib/libddsc.so.*.*")
    library.write_bytes(library.read_bytes()[:100_000])
    assert sent_to() == ["node01"]
    assert [len(list(host.cache.glob("discobench/bundles/*"))) for host in bed.hosts] == [1, 1, 1]
    bed.await_clear()

    (bench.path / "half").mkdir()
    (bench.path / "half" / BUNDLE.name).write_bytes(BUNDLE.read_bytes()[: BUNDLE.stat().st_size // 2])
    for _ in range(2):
        said = bed.run(SMALL, "--bundles=half", "--limit=node01", "--set=hosts=1", status=1).stderr
        assert "node01: sending it the bundle" in said and "the bundle is damaged" in said
    assert len(list(bed.hosts[0].cache.glob("discobench/bundles/*/*"))) == 1
    bed.await_clear()


def test_an_unpacked_bundle_sends_itself_and_a_host_needs_no_home(bench):
    bed = bed_with_own_caches(bench, 1)
    bed.hosts[0].cache = bench.write("a-file", "")
    bed.start_sshds()
    bench.bin = unpacked(bench.path / "elsewhere") / "bin"
    (row,) = bed.run(SMALL).rows("host")
    assert row["architecture"] in BUNDLE.name and row["c_library"].startswith("glibc 2.")
    assert "cyclonedds 0." in row["libraries"] and row["kernel"].startswith("Linux ") and row["system"]
    bed.await_clear()


@pytest.mark.parametrize(
    ("machine", "command"),
    [("aarch64", "scripts/bundle --arch arm64`"), ("riscv64", "install discobench there")],
)
def test_a_host_without_a_bundle_is_named_with_the_command(bench, machine, command):
    bed = Testbed(bench, 2)
    bench.script("node02/bin/uname", f"echo Linux {machine}")
    (bench.path / "native").mkdir()
    (bench.path / "native" / BUNDLE.name).symlink_to(BUNDLE)
    run = bed.run(SMALL, "--bundles=native", status=1)
    assert f"node02: it is {machine}, and there is no bundle" in run.stderr and command in run.stderr
    assert not run.out.exists()
    bed.await_clear()
