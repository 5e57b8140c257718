"""Writes tar files that tell nothing of the machine, the user or the time that made them."""

import gzip
import shutil
import tarfile
from pathlib import Path

from .project import COMMIT_TIME


def pack(folder: Path, file: Path) -> Path:
    """Puts all that is in `folder` into `file`."""
    with tarfile.open(file, "w", format=tarfile.GNU_FORMAT) as archive:
        for entry in sorted(folder.iterdir()):
            archive.add(entry, entry.name, filter=normalised)
    return file


def normalised(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    """Owned by root, readable by all, and never set-user-ID."""
    mode = 0o755 if entry.isdir() or entry.mode & 0o100 else 0o644
    if entry.name == "tmp":
        mode = 0o1777
    return entry.replace(mtime=COMMIT_TIME, mode=mode, uid=0, gid=0, uname="", gname="", deep=False)


def compress(file: Path, compressed: Path) -> Path:
    with (
        file.open("rb") as source,
        compressed.open("wb") as destination,
        gzip.GzipFile(filename="", mode="wb", fileobj=destination, compresslevel=6, mtime=0) as stream,
    ):
        shutil.copyfileobj(source, stream)
    return compressed
