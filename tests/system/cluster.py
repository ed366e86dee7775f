"""A real Kubernetes cluster of one node. Its root is an unprivileged user of this machine, and its network
has no way out, so the kubelet can change nothing here. That leaves it without control groups."""

import hashlib
import io
import json
import os
import secrets
import subprocess
import tarfile
import tempfile
from pathlib import Path

from harness import BUNDLE, ROOT, wait_until

PROGRAMS = ROOT / "build/kubernetes"
PACKAGES = [*(f"kubernetes-{part}=1.34" for part in ("server", "node", "client")), "runc", "cni-plugins"]
FIRST_ID = 1_000_000
ADDRESS = "198.19.0.1"
IMAGE = "example.invalid/discobench:test"
NAMESPACE = "bench"

CONTAINERD = """
version = 2
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "example.invalid/pause:1"
  disable_apparmor = true
  disable_cgroup = true
  disable_hugetlb_controller = true
  restrict_oom_score_adj = true
[plugins."io.containerd.grpc.v1.cri".cni]
  bin_dir = "{programs}/lib/cni"
  conf_dir = "{folder}/cni"
"""

KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
    "authorization": {"mode": "AlwaysAllow"},
    "featureGates": {"KubeletInUserNamespace": True},
    "cgroupsPerQOS": False,
    "enforceNodeAllocatable": [],
    "evictionHard": {"nodefs.available": "0%"},
    "failSwapOn": False,
    "imageGCHighThresholdPercent": 100,
    "localStorageCapacityIsolation": False,
    "makeIPTablesUtilChains": False,
    "resolvConf": "",
}

NETWORK = {
    "cniVersion": "1.0.0",
    "name": "pods",
    "plugins": [
        {
            "type": "bridge",
            "bridge": "pods",
            "isDefaultGateway": True,
            "ipam": {"type": "host-local", "subnet": "198.18.0.0/24"},
        }
    ],
}

START = f"""
hostname node
mount -t proc proc /proc
mount -t tmpfs run /run
mount --bind lib /var/lib
mount --bind log /var/log
ip link set lo up
ip link add own up type bridge
ip address add {ADDRESS}/24 dev own
openssl genrsa -out accounts.key 2048
etcd --data-dir /run/etcd >log/etcd 2>&1 &
containerd --config containerd.toml >log/containerd 2>&1 &
kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address {ADDRESS} --cert-dir certificates \\
  --token-auth-file tokens --authorization-mode RBAC --service-cluster-ip-range 198.19.1.0/24 \\
  --service-account-issuer https://example.invalid --service-account-key-file accounts.key \\
  --service-account-signing-key-file accounts.key --kubelet-preferred-address-types InternalIP >log/api 2>&1 &
until kubectl get --raw /readyz; do sleep 0.5; done
ctr --namespace k8s.io images import pause.tar
ctr --namespace k8s.io images import image.tar
kube-controller-manager --kubeconfig admin --leader-elect=false --secure-port 0 \\
  --flex-volume-plugin-dir /run/plugins >log/controller 2>&1 &
kube-scheduler --kubeconfig admin --leader-elect=false --secure-port 0 >log/scheduler 2>&1 &
kubelet --kubeconfig admin --config kubelet.json --node-ip {ADDRESS} \\
  --volume-plugin-dir /run/plugins >log/kubelet 2>&1 &
touch started
read -r _
"""


def write_pause_image(file, busybox):
    """What holds a pod's namespaces."""

    def tar_of(files):
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w") as tar:
            for name, data in files.items():
                entry = tarfile.TarInfo(name)
                entry.size, entry.mode = len(data), 0o755
                tar.addfile(entry, io.BytesIO(data))
        return packed.getvalue()

    layer = tar_of({"sleep": busybox.read_bytes()})
    config = {
        "architecture": "amd64",
        "os": "linux",
        "config": {"Entrypoint": ["/sleep", "1000000"]},
        "rootfs": {"type": "layers", "diff_ids": ["sha256:" + hashlib.sha256(layer).hexdigest()]},
    }
    manifest = [{"Config": "config.json", "RepoTags": ["example.invalid/pause:1"], "Layers": ["layer.tar"]}]
    parts = {"config.json": json.dumps(config).encode(), "manifest.json": json.dumps(manifest).encode()}
    file.write_bytes(tar_of({**parts, "layer.tar": layer}))


def kubeconfig(token, port=6443):
    return json.dumps(
        {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [
                {
                    "name": "c",
                    "cluster": {"server": f"https://{ADDRESS}:{port}", "insecure-skip-tls-verify": True},
                }
            ],
            "users": [{"name": "u", "user": {"token": token}}],
            "contexts": [{"name": "lab", "context": {"cluster": "c", "user": "u"}}],
            "current-context": "lab",
        }
    )


class Cluster:
    def __init__(self, cleanup):
        if not (PROGRAMS / "bin/kubelet").exists():
            channel = ["--override-channels", "--channel=conda-forge"]
            subprocess.run(
                ["micromamba", "create", "--yes", "--quiet", f"--prefix={PROGRAMS}", *channel, *PACKAGES],
                check=True,
            )
        subprocess.run([ROOT / "scripts/bundle"], check=True)
        self.folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir="/var/tmp")))
        self._write_files()
        path = f"PATH={PROGRAMS}/bin:/usr/sbin:/usr/bin:/sbin:/bin"
        self._environment = ["env", path, f"HOME={self.folder}"]
        self._start(cleanup)
        self.on_network = ["nsenter", f"--target={self._holder.pid}", "--net", *self._environment]
        wait_until(
            lambda: self._has("{.items[*].status.conditions[?(@.type=='Ready')].status}", "nodes") == "True",
            "the node is ready",
        )
        self.kubectl("create", "namespace", NAMESPACE)
        self.kubectl("label", "namespace", NAMESPACE, "pod-security.kubernetes.io/enforce=restricted")
        self.kubectl("apply", f"--filename={ROOT}/deploy/kubernetes-role.yaml")
        self.kubectl("create", "rolebinding", "user", "--role=discobench", "--user=user")
        wait_until(lambda: self._has("{.items[*].metadata.name}", "serviceaccounts"), "pods can be made")

    def _write_files(self):
        tokens = {"admin": secrets.token_hex(), "user": secrets.token_hex()}
        for name in ("cni", "lib", "log"):
            (self.folder / name).mkdir()
        for name, text in {
            "tokens": f'{tokens["admin"]},admin,1,"system:masters"\n{tokens["user"]},user,2\n',
            "admin": kubeconfig(tokens["admin"]),
            "user": kubeconfig(tokens["user"]),
            "containerd.toml": CONTAINERD.format(programs=PROGRAMS, folder=self.folder),
            "kubelet.json": json.dumps(KUBELET),
            "cni/pods.conflist": json.dumps(NETWORK),
        }.items():
            (self.folder / name).write_text(text)
        image = str(BUNDLE).removesuffix(".tar.gz") + ".oci.tar"
        subprocess.run(
            [
                "skopeo",
                "copy",
                "--quiet",
                f"oci-archive:{image}",
                f"docker-archive:{self.folder}/image.tar:{IMAGE}",
            ],
            check=True,
        )
        write_pause_image(
            self.folder / "pause.tar", next((ROOT / "build/x86_64/shell").glob("**/bin/busybox"))
        )
        for path in [self.folder, *self.folder.rglob("*")]:
            os.chown(path, FIRST_ID, FIRST_ID)

    def _start(self, cleanup):
        """Everything is in one namespace of processes, which ends when its first one's input does."""
        inner = [
            "setpriv",
            "--reuid=0",
            "--regid=0",
            "--clear-groups",
            "unshare",
            "--mount",
            "--uts",
            "--pid",
            "--kill-child",
        ]
        inner += ["sh", "-ec", START]
        log = self.folder / "start.log"
        self._holder = subprocess.Popen(
            [
                "unshare",
                "--user",
                "--keep-caps",
                "--net",
                *self._environment,
                f"KUBECONFIG={self.folder}/admin",
                "sh",
                "-c",
                'echo made; read -r _; exec "$@" >&2',
                "sh",
                *inner,
            ],
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=cleanup.enter_context(log.open("w")),
        )
        cleanup.callback(self._holder.communicate)
        assert self._holder.stdout.readline() == b"made\n"
        for kind in ("uid", "gid"):
            Path(f"/proc/{self._holder.pid}/{kind}_map").write_text(f"0 {FIRST_ID} 65536")
        self._holder.stdin.write(b"mapped\n")
        self._holder.stdin.flush()
        wait_until(
            lambda: (self.folder / "started").exists() or self._holder.poll() is not None,
            "the cluster starts",
        )
        assert self._holder.poll() is None, log.read_text()

    def _has(self, path, kinds):
        return self.kubectl("get", kinds, f"--output=jsonpath={path}")

    def kubectl(self, *words):
        command = [
            *self.on_network,
            "kubectl",
            f"--kubeconfig={self.folder}/admin",
            f"--namespace={NAMESPACE}",
            *words,
        ]
        return subprocess.check_output(command, text=True)

    def names(self, kinds="pods,jobs"):
        return self._has("{.items[*].metadata.name}", kinds).split()

    def as_user(self, config="user"):
        """The start of a command of somebody who has only the role of deploy/."""
        return [*self.on_network, f"KUBECONFIG={self.folder / config}"]
