"""The package, the installed tree, the playbook and Slurm, each with a real campaign."""

import configparser
import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import BIN, ROOT, Gate, wait_until
from manual import assert_lesson_was_learnt, commands_in
from testbed import Testbed

pytestmark = pytest.mark.full
needs_root = pytest.mark.skipif(
    os.geteuid() != 0, reason="dpkg, Ansible and Slurm change users, which needs root"
)

CAMPAIGN = (
    "{middleware: [fastdds, cyclonedds], security: [none, secure-discovery], participants: 6, repetitions: 1}"
)


def output_of(*command, **keywords):
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, **keywords)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    output_of("cpack", "-B", folder, cwd=BIN.parent)
    (made,) = folder.glob("discobench_*.deb")
    return made


def give_own_system(bench, namespace):
    """What is then installed in it is seen nowhere else, and the checkout is gone."""
    layers = bench.path / f"layers-{namespace.pid}"
    layers.mkdir()
    namespace.shell(f"""
        mount -t tmpfs layers {layers}
        cp /etc/hosts {layers}/hosts
        for tree in usr etc var root; do
          mkdir {layers}/$tree {layers}/$tree.work
          upper={layers}/$tree
          mount -t overlay overlay -o lowerdir=/$tree,upperdir=$upper,workdir=$upper.work /$tree
        done
        cp {layers}/hosts /etc/hosts
        mount -t tmpfs -o mode=755 run /run
        mkdir /run/sshd /run/lock
        mount -t tmpfs gone {ROOT}
    """)


def assert_complete(campaign, lab, hosts):
    assert [(row["lab"], row["runs_complete"]) for row in campaign.rows()] == [(lab, "1")] * 4
    assert {row["host"] for row in campaign.rows("participant")} == set(hosts)


@needs_root
def test_installed_from_the_package_it_runs_a_campaign_without_the_checkout(bench, package):
    bed = Testbed(bench, 1, sshd=False, as_root=True)
    (host,) = bed.hosts
    give_own_system(bench, host)
    depends = output_of("dpkg-deb", "--field", package, "Depends")
    assert all(library in depends for library in ("libgrpc++", "libddsc", "libfast", "iproute2"))
    host.shell(f"dpkg --install {package}")
    assert host.shell("systemd-analyze verify discobench-agent.service discobench-watch.service 2>&1") == ""
    output = host.shell(f"""
        mkdir -m 777 /var/elsewhere
        cd /var/elsewhere
        echo '{CAMPAIGN}' >campaign.yaml
        as_nobody='setpriv --reuid=nobody --regid=nogroup --clear-groups env --unset=TMPDIR'
        $as_nobody discobench run /usr/share/discobench/campaigns/quickstart.yaml --dry-run >&2
        $as_nobody discobench run campaign.yaml --lab local:3 --out results >&2
        discobench export results --per run
        test -e /usr/share/bash-completion/completions/discobench
        test -e /usr/share/discobench/campaign.schema.json
        $as_nobody sh -ec {shlex.quote(commands_in("lesson.md"))}
        dpkg --purge discobench >&2
        test ! -e /usr/bin/discobench
    """)
    assert output.count(",complete,") == 4
    assert_lesson_was_learnt(output)


@pytest.mark.quiet
def test_installed_from_a_fresh_clone_it_runs_a_campaign_without_the_checkout(bench):
    clone = bench.path / "clone"
    output_of("git", "clone", "--quiet", ROOT, clone)
    environment = {**os.environ, "CCACHE_BASEDIR": str(clone)}  # For those who use a compiler cache
    output_of("scripts/setup", cwd=clone, env=environment)
    output_of("cmake", "--install", "build/release", "--prefix", bench.path / "prefix", cwd=clone)
    shutil.rmtree(clone)
    bench.bin = bench.path / "prefix/bin"
    hidden = ["unshare", "--user", "--map-root-user", "--mount"]
    hidden += ["sh", "-c", f'mount -t tmpfs gone {ROOT} && exec "$@"', "sh"]
    assert_complete(bench.run(CAMPAIGN, "--lab=local:2", prefix=hidden), "local:2", ["host1", "host2"])
    lesson = f"PATH={bench.bin}:$PATH\n" + commands_in("lesson.md")
    assert_lesson_was_learnt(output_of(*hidden, "sh", "-ec", lesson, cwd=bench.path))


def start_as_the_unit_does(host, port):
    """In place of systemd, this follows the installed unit's own lines, as a user without rights."""
    unit = configparser.ConfigParser(interpolation=None)
    unit.read_string(host.shell("cat /usr/lib/systemd/system/discobench-agent.service"))
    service = unit["Service"]
    name, _, source = service["LoadCredential"].partition(":")
    runtime = f"/run/{service['RuntimeDirectory']}"
    agent = host.spawn(
        "sh",
        "-efc",
        f"""
        install -d -o nobody -m 700 {runtime} /run/credentials
        install -o nobody -m 400 {source} /run/credentials/{name}
        PATH=/usr/bin CREDENTIALS_DIRECTORY=/run/credentials RUNTIME_DIRECTORY={runtime}
        {service["Environment"]}
        . {service["EnvironmentFile"].lstrip("-")}
        exec setpriv --reuid=nobody --regid=nogroup --clear-groups --no-new-privs {service["ExecStart"]}
        """,
    )
    host.await_listener(agent, port)


@needs_root
def test_the_playbook_installs_agents_that_run_a_campaign(bench, package):
    bed = Testbed(bench, 3, sshd=False, as_root=True)
    for host in bed.hosts:
        give_own_system(bench, host)
    bed.start_sshds()
    bed.inventory.write_text(bed.inventory.read_text() + "[odd]\nnode03 discobench_port=7399\n")
    credentials = bed.issue_credentials()
    playbook = [
        *bed.prefix,
        f"ANSIBLE_HOME={bench.path}/ansible",
        f"ANSIBLE_SSH_ARGS=-F {bed.ssh_config}",
        "ANSIBLE_PIPELINING=1",
        "ANSIBLE_PYTHON_INTERPRETER=/usr/bin/python3",
        "LC_ALL=C.UTF-8",
        "ansible-playbook",
        f"--inventory={bed.inventory}",
        f"--extra-vars=discobench_package={package} discobench_credentials={credentials}",
        ROOT / "deploy/playbook.yml",
    ]
    output_of(*playbook)
    assert output_of(*playbook).count("changed=0") == 3
    for host, port in zip(bed.hosts, (7380, 7380, 7399), strict=True):
        assert host.shell("stat -c %a /etc/discobench/agent.pem") == "600\n"
        start_as_the_unit_does(host, port)
    assert_complete(bed.run(CAMPAIGN), "agents:3", [host.name for host in bed.hosts])

    # Applying them would change this machine's kernel, so only their names are checked.
    settings = bed.hosts[0].shell("grep '^[a-z]' /etc/sysctl.d/60-discobench.conf").splitlines()
    assert settings
    for setting in settings:
        assert Path("/proc/sys", *setting.split()[0].split(".")).exists(), setting


def start_slurm(bench, nodes):
    """Debian's Slurm, with its controller in the hub. Gives the bed, whose commands then use it."""
    bed = Testbed(bench, nodes, sshd=False, as_root=True)
    folder = bench.path / "slurm"
    (folder / "state").mkdir(parents=True)
    # A step's socket is in here, and such a path has at most 107 bytes.
    spool = bench.cleanup.enter_context(tempfile.TemporaryDirectory())
    bench.write("slurm/munge.key", os.urandom(128)).chmod(0o600)
    bench.write("slurm/cgroup.conf", "CgroupPlugin=cgroup/v1\n")
    configuration = bench.write(
        "slurm/slurm.conf",
        f"""
        ClusterName=testbed
        SlurmctldHost=hub
        SlurmUser=root
        AuthInfo=socket={folder}/munge.socket
        StateSaveLocation={folder}/state
        SlurmdSpoolDir={spool}/%n
        JobRequeue=0
        SlurmctldPidFile={folder}/slurmctld.pid
        SlurmdPidFile={folder}/slurmd-%n.pid
        ProctrackType=proctrack/linuxproc
        SelectType=select/cons_tres
        ReturnToService=2
        SlurmdParameters=config_overrides
        NodeName=node[01-{nodes:02}] CPUs=2
        PartitionName=lab Nodes=ALL Default=YES
        """,
    )
    bed.hub.spawn(
        "/usr/sbin/munged",
        "--foreground",
        "--force",
        *(f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")),
        f"--socket={folder}/munge.socket",
    )
    wait_until((folder / "munge.socket").exists, "munge is up")
    bed.hub.await_listener(bed.hub.spawn("/usr/sbin/slurmctld", "-D", "-f", configuration), 6817)
    for host in bed.hosts:
        host.shell("mount -t tmpfs none /sys/fs/cgroup")  # The machine's control groups are not the test's
        host.await_listener(host.spawn("/usr/sbin/slurmd", "-D", "-f", configuration), 6818)
    bed.prefix.append(f"SLURM_CONF={configuration}")
    bed.options = ["--lab=slurm", "--interface=dds0"]
    return bed


@needs_root
def test_slurm_runs_a_campaign_on_the_nodes_of_an_allocation_and_brings_an_agent_back(bench):
    bed = start_slurm(bench, 4)
    bed.prefix += ["salloc", "--nodelist=node[02-04]", "--ntasks-per-node=2"]
    gate = Gate(bench)
    campaign = bed.start(CAMPAIGN, *bench.wrapped("cyclonedds", gate.shell))
    gate.await_arrival()
    assert not bed.hosts[0].processes("discobench")
    os.kill(bed.hosts[2].agent(), 9)
    gate.open()
    assert_complete(campaign.wait(), "slurm:3", ["node02", "node03", "node04"])
    invalid = [row["reason"] for row in campaign.rows("run", "--all-attempts") if row["status"] == "invalid"]
    assert [reason.split(":")[0] for reason in invalid] == ["node03"]
    bed.await_clear()


@needs_root
def test_under_sbatch_the_manager_shares_a_node_with_an_agent(bench):
    bed = start_slurm(bench, 3)
    # As Debian writes it: to itself, a host's name means loopback.
    bed.hosts[0].shell(f"""
        sed 's/198.19.0.1 /127.0.1.1 /' /etc/hosts >{bench.path}/own-hosts
        mount --bind {bench.path}/own-hosts /etc/hosts
    """)
    bench.write("campaign.yaml", CAMPAIGN)
    job = bench.script("job", f"{BIN}/discobench run campaign.yaml --lab slurm --out results")
    done = subprocess.run(
        [*bed.prefix, "sbatch", "--wait", "--nodes=3", "--exclusive", "--output=job.log", job]
    )
    assert done.returncode == 0, (bench.path / "job.log").read_text()
    assert bench.discobench("export", "results", "--per=run").stdout.count(",complete,") == 4
    assert "DDS traffic on ctl0 (198.19.0.1 " in (bench.path / "results/logs/node01.log").read_text()
