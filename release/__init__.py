"""Builds all that a release of ken holds. `.ci/release` runs it, and `docs/releases.md` lists the files."""
