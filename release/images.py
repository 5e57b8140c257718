"""The container images, each as an OCI layout with a manifest for each architecture.

An image is Debian's layer and one with its program. The function's has a third, which makes it a Crossplane package.
"""

import hashlib
import json
import os
import shutil
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from . import tar
from .project import COMMIT, COMMIT_TIME, ROOT, VERSION, Architecture

Json = dict[str, Any]
OCI = "application/vnd.oci.image"


@dataclass(frozen=True)
class Image:
    name: str
    program: str
    entrypoint: list[str]
    user: int
    ports: list[int] = field(default_factory=list)


# Under the name `ken-krm`, ken is the KRM function that Kustomize and kpt start with no arguments.
CLI = Image("ken", "ken", ["ken-krm"], 65534)
CONTROLLER = Image("ken-flux", "ken-flux", ["tini", "--", "ken-flux"], 65534)
FUNCTION = Image("function-ken", "ken-crossplane", ["tini", "--", "ken-crossplane"], 2000, [9443, 8080])
IMAGES = [CLI, CONTROLLER, FUNCTION]


@dataclass(frozen=True)
class Layer:
    compressed: Path
    # The digest of its tar file, by which an image's configuration lists it.
    diff_id: str
    annotations: dict[str, str]

    @staticmethod
    def of(folder: Path, annotations: dict[str, str] | None = None) -> "Layer":
        plain = tar.pack(folder, folder.with_suffix(".tar"))
        return Layer(tar.compress(plain, folder.with_suffix(".tar.gz")), digest_of(plain), annotations or {})


def digest_of(file: Path) -> str:
    with file.open("rb") as content:
        return "sha256:" + hashlib.file_digest(content, "sha256").hexdigest()


def own_layers(image: Image, programs: Path, scratch: Path) -> list[Layer]:
    top = scratch / image.name
    (top / "usr/local/bin").mkdir(parents=True)
    shutil.copy(programs / image.program, top / "usr/local/bin")
    if image is CLI:
        (top / "usr/local/bin/ken-krm").symlink_to("ken")
    if image is not FUNCTION:
        return [Layer.of(top)]
    package = scratch / "package"
    package.mkdir()
    parts = sorted((ROOT / "crates/ken-crossplane/package").glob("*.yaml"))
    (package / "package.yaml").write_text("---\n".join(part.read_text() for part in parts))
    return [Layer.of(top), Layer.of(package, {"io.crossplane.xpkg": "base"})]


class Layout:
    """A folder that `crane push` takes."""

    def __init__(self, image: Image, folder: Path) -> None:
        self.image = image
        self.folder = folder
        self.manifests: list[Json] = []
        (folder / "blobs/sha256").mkdir(parents=True)

    def add(self, architecture: Architecture, layers: list[Layer]) -> None:
        platform = {"architecture": architecture.debian, "os": "linux"}
        configuration = platform | {
            "created": datetime.fromtimestamp(COMMIT_TIME, UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            "config": {
                "User": f"{self.image.user}:{self.image.user}",
                "Entrypoint": self.image.entrypoint,
                "Env": ["PATH=/usr/local/bin:/usr/bin", "HOME=/tmp"],
                "WorkingDir": "/",
                "ExposedPorts": {f"{port}/tcp": {} for port in self.image.ports},
                "Labels": {"org.opencontainers.image.version": VERSION, "org.opencontainers.image.revision": COMMIT},
            },
            "rootfs": {"type": "layers", "diff_ids": [layer.diff_id for layer in layers]},
        }
        descriptors = []
        for layer in layers:
            descriptor = self.blob(f"{OCI}.layer.v1.tar+gzip", layer.compressed)
            descriptors.append(descriptor | {"annotations": layer.annotations} if layer.annotations else descriptor)
        manifest = {"config": self.json_blob(f"{OCI}.config.v1+json", configuration), "layers": descriptors}
        self.manifests.append(self.typed_blob(f"{OCI}.manifest.v1+json", manifest) | {"platform": platform})

    def finish(self) -> str:
        """Gives the digest that the image has in any registry."""
        index = self.typed_blob(f"{OCI}.index.v1+json", {"manifests": self.manifests})
        named = index | {"annotations": {"org.opencontainers.image.ref.name": f"v{VERSION}"}}
        (self.folder / "index.json").write_text(json.dumps({"schemaVersion": 2, "manifests": [named]}))
        (self.folder / "oci-layout").write_text(json.dumps({"imageLayoutVersion": "1.0.0"}))
        return str(index["digest"])

    def typed_blob(self, media_type: str, document: Json) -> Json:
        return self.json_blob(media_type, {"schemaVersion": 2, "mediaType": media_type} | document)

    def json_blob(self, media_type: str, document: Json) -> Json:
        draft = self.folder / "draft"
        draft.write_text(json.dumps(document))
        descriptor = self.blob(media_type, draft)
        draft.unlink()
        return descriptor

    def blob(self, media_type: str, file: Path) -> Json:
        digest = digest_of(file)
        stored = self.folder / "blobs" / digest.replace(":", "/")
        if not stored.exists():
            os.link(file, stored)
        return {"mediaType": media_type, "digest": digest, "size": file.stat().st_size}
