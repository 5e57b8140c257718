"""Builds the archives, wheels, images, install manifests, SBOM and checksums of the commit that is checked out."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from . import cli, debian, images, programs, sbom, tar
from .project import AARCH64, ROOT, VERSION, X86_64, Architecture, output_of

FUNCTION = """\
apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-kcl
spec:
  package: {}
"""


def main() -> None:
    parser = argparse.ArgumentParser(prog=".ci/release", description=__doc__)
    parser.add_argument("dist", nargs="?", type=Path, default=ROOT / "target/dist", help="a new or empty folder")
    parser.add_argument("--registry", default="localhost:5000", help="where the manifests expect the images")
    parser.add_argument("--programs", type=Path, help="pack the x86_64 programs in this folder, and compile none")
    parser.add_argument("--debian", metavar="MIRROR", help="take today's packages from here, and not the commit's")
    arguments = parser.parse_args()
    dist: Path = arguments.dist.resolve()
    if dist.exists() and any(dist.iterdir()):
        parser.error(f"{dist} is not empty")

    if arguments.programs:
        built = {X86_64: arguments.programs.resolve()}
    else:
        built = {architecture: programs.compile_for(architecture) for architecture in (X86_64, AARCH64)}
    sources = [arguments.debian] if arguments.debian else debian.archive_at_commit()
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch) / "dist"
        draft.mkdir()
        pack(built, sources, arguments.registry, Path(scratch), draft)
        shutil.copytree(draft, dist, dirs_exist_ok=True)
    print(dist)


def pack(built: dict[Architecture, Path], sources: list[str], registry: str, scratch: Path, dist: Path) -> None:
    """`built` has the folder of each architecture's programs."""
    native_ken = built[X86_64] / "ken"
    layouts = [images.Layout(image, scratch / image.name) for image in images.IMAGES]
    debian_packages: set[tuple[str, str]] = set()
    for architecture, folder in built.items():
        print(f"packing for {architecture.name}", file=sys.stderr)
        own = scratch / architecture.name
        own.mkdir()
        cli.write_archive(architecture, folder / "ken", native_ken, own, dist)
        cli.write_wheel(architecture, folder / "ken", dist)
        debian.unpack(architecture, sources, own / "debian")
        debian_packages.update(debian.packages_in(own / "debian"))
        base = images.Layer.of(own / "debian")
        for layout in layouts:
            layout.add(architecture, [base, *images.own_layers(layout.image, folder, own)])

    references = {}
    for layout in layouts:
        references[layout.image.name] = f"{registry}/{layout.image.name}:v{VERSION}@{layout.finish()}"
        tar.pack(layout.folder, dist / f"{layout.image.name}-{VERSION}.oci.tar")
    controller = output_of(native_ken, "render", "crates/ken-flux/deploy", f"-Dimage={references['ken-flux']}")
    (dist / "ken-flux.yaml").write_text(controller)
    (dist / "function-ken.yaml").write_text(FUNCTION.format(references["function-ken"]))
    sbom.write(list(built), debian_packages, dist / f"ken-{VERSION}.cdx.json")

    sums = [f"{images.digest_of(file).removeprefix('sha256:')}  {file.name}\n" for file in sorted(dist.iterdir())]
    (dist / "SHA256SUMS").write_text("".join(sums))


if __name__ == "__main__":
    main()
