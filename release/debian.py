"""The root file system below the programs in each image: git, and what it and they need.

Packages are only unpacked. None of their scripts runs, so it needs neither root nor an emulator.
"""

import shutil
import subprocess
from datetime import UTC, datetime
from email.parser import HeaderParser
from pathlib import Path

from .project import COMMIT_TIME, Architecture

SUITE = "trixie"
# git fetches dependencies, over HTTPS or SSH, and tini collects the helpers that it leaves.
PACKAGES = ["base-files", "ca-certificates", "dash", "git", "libgcc-s1", "netbase", "openssh-client", "tini"]
# Where scanners look for the packages of an image that has no dpkg database.
STATUS = "var/lib/dpkg/status.d"
# What comes from the machine that builds, and what nobody reads in a container.
DROPPED = ["dev", "etc/apt", "var/cache", "var/lib/apt", "usr/share/info", "usr/share/locale", "usr/share/man"]
EMPTIED = ["etc/hostname", "etc/resolv.conf"]
USERS = {"root": 0, "function": 2000, "nobody": 65534}


def archive_at_commit() -> list[str]:
    """Debian's sources as they were when the day of the commit began. These never change."""
    day = datetime.fromtimestamp(COMMIT_TIME, UTC).strftime("%Y%m%dT000000Z")
    suites = {"debian": SUITE, "debian-security": f"{SUITE}-security"}
    return [f"deb https://snapshot.debian.org/archive/{name}/{day} {suite} main" for name, suite in suites.items()]


def unpack(architecture: Architecture, sources: list[str], root: Path) -> None:
    record = f'mkdir -p "$1/{STATUS}"; for deb in "$1"/var/cache/apt/archives/*.deb; do '
    record += f'dpkg-deb --field "$deb" > "$1/{STATUS}/$(dpkg-deb --field "$deb" Package)"; done'
    command = ["mmdebstrap", "--quiet", "--mode=chrootless", "--variant=extract", "--skip=extract/unlink"]
    command += [f"--architectures={architecture.debian}", f"--include={','.join(PACKAGES)}", f"--extract-hook={record}"]
    command += ['--aptopt=Acquire::Check-Valid-Until "false"', SUITE, str(root), *sources]
    subprocess.run(command, check=True)

    for folder in DROPPED:
        shutil.rmtree(root / folder, ignore_errors=True)
    (root / "dev").mkdir()
    for file in EMPTIED:
        (root / file).unlink(missing_ok=True)
        (root / file).touch()
    certificates = sorted((root / "usr/share/ca-certificates/mozilla").iterdir())
    (root / "etc/ssl/certs/ca-certificates.crt").write_bytes(b"".join(file.read_bytes() for file in certificates))
    # ssh refuses to run for a user who is not listed. The home is the one folder that a pod can write.
    (root / "etc/passwd").write_text("".join(f"{name}:x:{id}:{id}::/tmp:/bin/sh\n" for name, id in USERS.items()))
    (root / "etc/group").write_text("".join(f"{name}:x:{id}:\n" for name, id in USERS.items()))


def packages_in(root: Path) -> list[tuple[str, str]]:
    """The name and the version of each."""
    records = (HeaderParser().parsestr(file.read_text()) for file in sorted((root / STATUS).iterdir()))
    return [(record["Package"], record["Version"]) for record in records]
