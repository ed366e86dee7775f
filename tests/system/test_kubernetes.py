"""Campaigns on a real kubelet, as a user with few rights, in a namespace that admits only restricted pods."""

import contextlib
import os
import signal
import subprocess

import pytest
from capture import table
from cluster import IMAGE, NAMESPACE, Cluster, kubeconfig
from harness import is_running, wait_until

SMALL = "{middleware: cyclonedds, participants: 3, repetitions: 1}"


def on_a_cluster(test):
    needs = pytest.mark.skipif(
        os.geteuid() != 0 or os.uname().machine != "x86_64", reason="mapping a range of users needs root"
    )
    return pytest.mark.full(pytest.mark.quiet(needs(test)))


@pytest.fixture(scope="module")
def cluster():
    with contextlib.ExitStack() as cleanup:
        yield Cluster(cleanup)


def start(bench, cluster, campaign, *options, image=IMAGE, config="user", namespace=NAMESPACE):
    lab = ["--lab=kubernetes:3", f"--namespace={namespace}", f"--image={image}", "--listen-for=1s"]
    return bench.start(campaign, *lab, *options, prefix=cluster.as_user(config))


def participants_in(cluster):
    pods = cluster.names("pods")
    listing = [
        *cluster.as_user("admin"),
        "kubectl",
        "exec",
        f"--namespace={NAMESPACE}",
        *pods[-1:],
        "--",
        "ps",
    ]
    return subprocess.run(listing, capture_output=True, text=True).stdout.count("cyclonedds run")


@on_a_cluster
def test_both_vendors_run_with_security_in_restricted_pods(bench, cluster):
    keys = "middleware: [fastdds, cyclonedds]\nsecurity: [none, secure-discovery]\n"
    keys += "participants: 6\nrepetitions: 1"
    run = start(bench, cluster, keys).wait()
    assert [(row["lab"], row["runs_complete"]) for row in run.rows()] == [("kubernetes:3", "1")] * 4
    assert {row["host"] for row in run.rows("participant")} == {"host1", "host2", "host3"}
    assert cluster.names() == []


@on_a_cluster
def test_a_run_whose_pod_is_deleted_is_retried_and_no_pod_outlives_a_killed_manager(bench, cluster):
    run = start(
        bench,
        cluster,
        "{middleware: cyclonedds, participants: 3, repetitions: 1000, idle: 5s, announcement_period: 1s}",
    )
    wait_until(lambda: participants_in(cluster), "a run is under way")
    victim = cluster.names("pods")[1]
    cluster.kubectl("delete", "pod", victim)
    run.await_output("bringing back the agent of host2")

    def attempts():
        return [(row["run"], row["attempt"], row["status"]) for row in run.rows("run", "--all-attempts")]

    wait_until(
        lambda: any(attempt == "2" and status == "complete" for _, attempt, status in attempts()),
        "the run is retried",
    )
    (lost,) = (row for row in run.rows("run", "--all-attempts") if row["status"] == "invalid")
    assert "host2" in lost["reason"] and (lost["run"], "2", "complete") in attempts()
    assert len(cluster.names("pods")) == 3 and victim not in cluster.names("pods")
    helpers = run.processes("kubectl")
    run.process.send_signal(signal.SIGKILL)
    wait_until(lambda: cluster.names() == [], "the cluster has removed all")
    assert len(helpers) == 6 and not any(map(is_running, helpers))


@on_a_cluster
def test_without_multicast_it_names_the_modes_that_work(bench, cluster):
    rule = "add table bridge t; add chain bridge t c { type filter hook forward priority 0; };"
    rule += "add rule bridge t c ip daddr 224.0.0.0/4 drop"
    subprocess.run([*cluster.on_network, "nft", rule], check=True)
    bench.cleanup.callback(subprocess.run, [*cluster.on_network, "nft", "delete table bridge t"], check=True)
    said = start(bench, cluster, SMALL).wait(1).stderr
    assert "multicast does not pass between any two hosts" in said and "`discovery: unicast`" in said
    run = start(bench, cluster, "{participants: 3, repetitions: 1, discovery: [unicast, server, hub]}").wait()
    assert [row["runs_complete"] for row in run.rows()] == ["1"] * 3


@on_a_cluster
def test_what_keeps_a_pod_from_starting_is_given_in_the_clusters_words(bench, cluster):
    def refusal(*options, **keywords):
        run = start(bench, cluster, SMALL, "--host-timeout=12s", *options, **keywords).wait(1)
        assert cluster.names() == [] and not run.out.exists()
        return run.stderr

    assert "ErrImagePull" in (said := refusal(image="127.0.0.1:1/none")) or "ImagePullBackOff" in said
    assert "check --namespace" in (said := refusal(namespace="bnech")) and "warning" not in said
    assert "InvalidImageName" in refusal(image='a", "privileged": true $(x)')
    assert 'violates PodSecurity "restricted' in refusal("--capture")
    (cluster.folder / "closed").write_text(kubeconfig("none", port=1))
    assert (
        "cannot reach the cluster of the context 'lab'" in (said := refusal(config="closed"))
        and "refused" in said
    )
    cluster.kubectl("cordon", "node")
    bench.cleanup.callback(cluster.kubectl, "uncordon", "node")
    assert "Unschedulable: 0/1 nodes are available" in refusal()

    waiting = start(bench, cluster, SMALL, "--host-timeout=8s")
    wait_until(lambda: len(cluster.names("pods")) == 3, "the pods wait")
    waiting.process.kill()
    wait_until(lambda: cluster.names() == [], "the cluster has removed those that never ran")


@on_a_cluster
def test_a_capture_needs_only_the_right_to_capture(bench, cluster):
    label = ["label", "--overwrite", "namespace", NAMESPACE]
    cluster.kubectl(*label, "pod-security.kubernetes.io/enforce=privileged")
    bench.cleanup.callback(cluster.kubectl, *label, "pod-security.kubernetes.io/enforce=restricted")
    run = start(bench, cluster, SMALL, "--capture").wait()
    assert table(bench, "system", *run.out.glob("captures/*"))[0]["participants"] == "3"


def test_a_missing_kubectl_is_named(bench):
    hide = "for file in /usr/bin/kubectl /usr/sbin/kubectl; do mount --bind /dev/null $file; done;"
    hide += 'PATH=/nowhere exec "$@"'
    prefix = ["unshare", "--user", "--map-root-user", "--net", "--mount", "sh", "-c", hide, "sh"]
    run = bench.run(SMALL, "--lab=kubernetes:2", "--image=x", prefix=prefix, status=1)
    assert "the program `kubectl` is missing" in run.stderr and not run.out.exists()
