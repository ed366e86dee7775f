#!/usr/bin/python3 -B
"""Usage: scripts/bundling/image.py ARCHIVE ROOT
Writes an OCI image of a bundle beside it. One layer is the bundle's archive as it is. The other has the
static BusyBox of the system at ROOT, since the manager starts an agent through a shell."""

import gzip
import hashlib
import io
import json
import sys
import tarfile
import tempfile
from pathlib import Path

from pack import MACHINES
from parts import Packages, write_parts

# Those that manager/lab/remote/host.sh runs, and a few for looking around.
COMMANDS = "cat chmod find gzip head ls mkdir mktemp mv ps rm sed sh sha256sum sleep sort tar touch uname wc"
USER = "65532:65532"
OCI = "application/vnd.oci.image"


def owned_by_root(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = entry.mtime = 0
    entry.uname = entry.gname = ""
    entry.mode = (
        0o1777 if entry.name == "tmp" else entry.mode & 0o755 | (0o555 if entry.mode & 0o100 else 0o444)
    )
    return entry


def tar_of(folder: Path) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for path in sorted(folder.iterdir()):
            tar.add(path, path.name, filter=owned_by_root)
    return packed.getvalue()


def shell_layer(root: Path, architecture: str) -> bytes:
    busybox = next(file for file in (root / "usr/bin/busybox", root / "bin/busybox") if file.exists())
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch)
        for folder in ("bin", "tmp", "usr/share/doc/busybox"):
            (top / folder).mkdir(parents=True)
        (top / "bin/busybox").write_bytes(busybox.read_bytes())
        (top / "bin/busybox").chmod(0o755)
        for command in COMMANDS.split():
            (top / "bin" / command).symlink_to("busybox")
        write_parts(
            {Packages(root, architecture).owner_of(busybox.resolve())}, root, top / "usr/share/doc/busybox"
        )
        return gzip.compress(tar_of(top), mtime=0)


def digest_of(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()


def write_image(archive: Path, root: Path) -> None:
    top = archive.name.removesuffix(".tar.gz")
    _, version, machine = top.split("-")
    platform = {"architecture": dict(MACHINES.values())[machine], "os": "linux"}
    layers = [shell_layer(root, platform["architecture"]), archive.read_bytes()]
    with tempfile.TemporaryDirectory() as scratch:
        layout = Path(scratch)
        (layout / "blobs/sha256").mkdir(parents=True)

        def path_of(data: bytes) -> str:
            return "blobs/" + digest_of(data).replace(":", "/")

        def stored(kind: str, data: bytes) -> dict[str, object]:
            (layout / path_of(data)).write_bytes(data)
            return {"mediaType": f"{OCI}.{kind}", "digest": digest_of(data), "size": len(data)}

        settings = {
            "User": USER,
            "Env": [f"PATH=/{top}/bin:/bin", "HOME=/tmp"],
            "WorkingDir": "/tmp",
            "Cmd": ["discobench", "--help"],
        }
        contents = {"type": "layers", "diff_ids": [digest_of(gzip.decompress(layer)) for layer in layers]}
        config = json.dumps({**platform, "config": settings, "rootfs": contents}).encode()
        manifest = {
            "schemaVersion": 2,
            "mediaType": f"{OCI}.manifest.v1+json",
            "config": stored("config.v1+json", config),
            "layers": [stored("layer.v1.tar+gzip", layer) for layer in layers],
        }
        entry = stored("manifest.v1+json", json.dumps(manifest).encode())
        entry |= {"platform": platform, "annotations": {"org.opencontainers.image.ref.name": version}}
        for name, content in {
            "oci-layout": {"imageLayoutVersion": "1.0.0"},
            "index.json": {"schemaVersion": 2, "manifests": [entry]},
            # For `docker load`.
            "manifest.json": [
                {
                    "Config": path_of(config),
                    "RepoTags": [f"discobench:{version}"],
                    "Layers": [path_of(layer) for layer in layers],
                }
            ],
        }.items():
            (layout / name).write_text(json.dumps(content))
        archive.with_name(f"{top}.oci.tar").write_bytes(tar_of(layout))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    write_image(Path(sys.argv[1]), Path(sys.argv[2]).resolve())
