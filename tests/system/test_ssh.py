"""Campaigns whose agents the manager starts through real sshds."""

import shutil
import subprocess

import pytest
from harness import BIN, Gate, with_bundle
from testbed import Testbed

SMALL = "{middleware: cyclonedds, participants: 4, repetitions: 1}"


def test_a_campaign_runs_over_twelve_hosts_from_an_ansible_inventory(bench):
    bed = Testbed(bench, 12)
    with bed.inventory.open("a") as inventory:
        inventory.write("ansible_become_password=hunter2-secret\n")
    campaign = bed.run(
        "{middleware: [fastdds, cyclonedds], participants: 12, repetitions: 1}", "--log-level=debug"
    )
    assert [(row["lab"], row["runs_complete"]) for row in campaign.rows()] == [("ssh:12", "1")] * 2
    assert "these hosts share one machine" in campaign.stderr
    participants = campaign.rows("participant")
    assert sorted(row["host"] for row in participants) == sorted([host.name for host in bed.hosts] * 2)
    assert {row["matches"] for row in participants} == {"6"}
    for host in bed.hosts:
        assert (
            f"DDS traffic on dds0 ({host.dds_address} "
            in (campaign.out / f"logs/{host.name}.log").read_text()
        )
        assert not host.processes("discobench") and not any(host.temporary.iterdir())
    stored = b"".join(file.read_bytes() for file in campaign.out.rglob("*") if file.is_file())
    for secret in ("hunter2", "PRIVATE KEY"):
        assert secret.encode() not in stored and secret not in campaign.stderr + campaign.stdout


def test_a_plain_list_uses_ssh_aliases_and_the_control_interface(bench):
    bed = Testbed(bench, 2)
    with bed.ssh_config.open("a") as config:
        config.write("Host first\nHostName 198.19.0.1\nUser tester\nPort 2222\n")
    bed.inventory.write_text("first\ntester@198.19.0.2:2222\n")
    campaign = bed.run(SMALL, "--set=security=secure-discovery", "--log-level=debug")
    assert {row["host"] for row in campaign.rows("participant")} == {"first", "198.19.0.2"}
    assert "DDS traffic on ctl0 (198.19.0.1 " in (campaign.out / "logs/first.log").read_text()
    assert "through SSH" not in campaign.stderr


def test_hosts_behind_a_jump_host_or_a_firewall_are_reached_through_ssh(bench):
    bed = Testbed(bench, 3)
    bed.hosts[1].cut("ctl")
    with bed.ssh_config.open("a") as config:
        config.write("Host node02\nHostName 198.18.0.2\nProxyJump tester@node01:2222\n")
    bed.hub.shell("ip rule add to 198.19.0.3 ipproto tcp dport 10000-65000 prohibit")
    campaign = bed.run(SMALL, "--log-level=debug")
    assert [f"{host.name}: reaching its agent through SSH" in campaign.stderr for host in bed.hosts] == [
        False,
        True,
        True,
    ]
    bed.await_clear()


@with_bundle
def test_the_bundle_is_used_only_where_nothing_is_installed(bench):
    bed = Testbed(bench, 2)
    shutil.copytree(BIN, bed.hosts[0].bin, dirs_exist_ok=True)
    campaign = bed.run(SMALL)
    assert f"of {bed.hosts[0].bin}/discobench-testapp" in (campaign.out / "logs/node01.log").read_text()
    assert f"of {bed.hosts[1].cache}/discobench/bundles/" in (campaign.out / "logs/node02.log").read_text()


def test_another_test_application_is_copied_and_its_variables_stay_text(bench):
    bed = Testbed(bench, 1)
    options = bench.wrapped("cyclonedds", f'echo "$0 got $WORDS" >{bench.path}/got')
    words = 'it\'s $(touch pwned) `x` "y" \\'
    bed.run(SMALL, *options, f"--testapp-env=cyclonedds:WORDS={words}", "--copy-programs")
    assert f"/testapp-cyclonedds got {words}\n" in (bench.path / "got").read_text()
    assert not (bench.path / "pwned").exists()


def hide_library(host, program, name):
    """Gives the file name of the library, which the host then lacks."""
    listing = subprocess.run(["ldd", BIN / program], capture_output=True, text=True, check=True).stdout
    library, _, path, _ = next(line.split() for line in listing.splitlines() if name in line)
    folder = host.shell(f"dirname $(realpath {path})").strip()
    layer = host.bin.parent / "layer"
    layer.mkdir()
    (layer / library).symlink_to("/nonexistent")
    host.shell(f"mount -t overlay overlay -o lowerdir={layer}:{folder} {folder}")
    return library


def test_the_libraries_that_an_installation_lacks_are_named(bench):
    bed = Testbed(bench, 2)
    for host in bed.hosts:
        shutil.copytree(BIN, host.bin, dirs_exist_ok=True)
    dds = hide_library(bed.hosts[0], "discobench-testapp-cyclonedds", "libddsc")
    grpc = hide_library(bed.hosts[1], "discobench-agent", "libgrpc++")
    assert f"node02: the agent lacks the libraries {grpc}" in bed.run(SMALL, status=1).stderr
    message = bed.run(SMALL, "--limit=node01", status=2).stderr
    assert f"node01: discobench-testapp-cyclonedds lacks the libraries {dds}" in message
    bed.run(SMALL, "--copy-programs")
    bed.await_clear()


def test_another_version_on_a_host_is_a_clear_error(bench):
    bed = Testbed(bench, 1)
    bench.script("node01/bin/discobench-agent", "echo discobench-agent 0.0.1")
    campaign = bed.run(SMALL, status=1)
    assert (
        "node01: its agent" in campaign.stderr and "is version 0.0.1, and the manager is" in campaign.stderr
    )
    bed.run(SMALL, "--copy-programs")


def test_no_campaign_starts_with_fewer_hosts(bench):
    bed = Testbed(bench, 4)
    bed.hosts[1].sshd.kill()
    bed.hosts[1].sshd.wait()
    bed.ssh_config.write_text("Host node04\nHostKeyAlias unknown\nHost *\n" + bed.ssh_config.read_text())
    bed.inventory.write_text(bed.inventory.read_text() + "[odd]\nnode03 ansible_user=stranger\n")
    campaign = bed.run(SMALL, status=1)
    assert "3 of 4 hosts cannot be used" in campaign.stderr
    assert not campaign.out.exists()
    report = bed.doctor(status=1)
    for cause, fix in [
        ("node02 port 2222: Connection refused", "check that `ssh -F"),
        ("stranger@node03: Permission denied", "ssh-copy-id"),
        ("Host key verification failed", "log in once"),
    ]:
        assert cause in campaign.stderr
        assert fix in report.partition(cause)[2].splitlines()[1]
    assert "node01 dds0 198.18.0.1" in report
    bed.await_clear()


def test_a_second_manager_is_refused_and_the_first_goes_on(bench):
    bed = Testbed(bench, 2)
    gate = Gate(bench)
    first = bed.start(SMALL, *bench.wrapped("cyclonedds", gate.shell))
    gate.await_arrival()
    second = bed.run(SMALL, status=1)
    assert f"node01: the lab is held by root@hub (process {first.process.pid}) since 2" in second.stderr
    gate.open()
    assert [row["attempt"] for row in first.wait().rows("run")] == ["1"]


def test_a_wrong_interface_lists_the_right_ones(bench):
    bed = Testbed(bench, 1)
    bed.inventory.write_text(bed.inventory.read_text().replace("dds0", "eth9"))
    message = bed.run(SMALL, status=2).stderr
    assert "node01: no interface with an address is called or has 'eth9'" in message
    assert "dds0 (198.18.0.1)" in message


def test_the_managers_own_machine_needs_no_ssh(bench):
    bed = Testbed(bench, 1)
    bed.inventory.write_text("here ansible_connection=local\ntester@node01:2222\n")
    campaign = bed.run(SMALL)
    assert "DDS traffic on ctl (198.19.0.254 " in (campaign.out / "logs/here.log").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--lab=no-such.ini"], "'no-such.ini' is not a lab: there is no such file"),
        (["--lab=slurm"], "not inside a Slurm allocation"),
        (["--lab=local:2", "--credentials=x"], "--credentials: this flag applies only to an inventory"),
        (["--lab=kubernetes:0", "--image=x"], "use kubernetes:N, with N from 1 to 200"),
        (["--lab=kubernetes:2"], "--image: a Kubernetes lab needs an image"),
        (["--lab=hosts", "--namespace=x"], "--namespace: this flag applies only to --lab kubernetes:N"),
        (["--lab=hosts", "--bundles=x"], "--bundles: 'x' is not a folder"),
        (["--interface=eth1"], "--interface: this flag applies only"),
        (["--lab=hosts", "--credentials=x", "--testapp=a=/bin/true"], "runs only the programs"),
        (["--lab=hosts", "--credentials=x"], "--credentials: cannot read 'x'"),
        (["--lab=hosts", "--ssh-config=x"], "--ssh-config: cannot read 'x'"),
        (["--lab=hosts", "--limit=nod"], "--limit: no host is, or is in, 'nod'"),
    ],
)
def test_wrong_lab_options_start_nothing(bench, options, message):
    bench.write("hosts", "node01\n")
    prefix = ["env", "--unset=SLURM_JOB_NODELIST", "unshare", "--user", "--map-root-user", "--net"]
    assert message in bench.refused(SMALL, *options, prefix=prefix)
