//! Links the binary so that it starts quickly. In a short run, most of the time goes to mapping it.

#![allow(clippy::disallowed_macros, reason = "a build script speaks to cargo on standard output")]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// The unwinder, which is otherwise a shared library to load.
const UNWINDER: &str = "static:-bundle,+whole-archive=gcc_eh";

/// Relocations as a bitmap. As a list they take 600 KB, all of which every run reads. It needs glibc 2.36.
const PACKED_RELOCATIONS: &str = "-Wl,-z,pack-relative-relocs";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=hot-functions.txt");
    let target = |name: &str| variable(&format!("CARGO_CFG_TARGET_{name}"));
    if target("OS") != "linux" || target("ENV") != "gnu" || target("FEATURE").contains("crt-static") {
        return Ok(());
    }
    if variable("PROFILE") != "release" {
        return Ok(());
    }
    let out = PathBuf::from(variable("OUT_DIR"));
    let script = format!("-Wl,-T,{}", write_script(&out)?.display());
    if links_with(&["-C", &format!("link-arg={script}")], &out)? {
        println!("cargo::rustc-link-arg-bins={script}");
    }
    // lld takes the flag whatever the C library, so only a run can tell. That says nothing of the older library
    // that a chosen linker may link with, as in a release.
    if variable("HOST") == variable("TARGET")
        && variable("RUSTC_LINKER").is_empty()
        && links_with(&["-C", &format!("link-arg={PACKED_RELOCATIONS}")], &out)?
        && Command::new(out.join("probe")).output()?.status.success()
    {
        println!("cargo::rustc-link-arg-bins={PACKED_RELOCATIONS}");
    }
    if links_with(&["-l", UNWINDER], &out)? {
        println!("cargo::rustc-link-lib={UNWINDER}");
    }
    Ok(())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

/// Puts the functions that `ken run` calls side by side, so that it maps less than half as much code. A list that is
/// out of date only gains less, which `tests/peak-memory` shows. `tests/list-hot-functions` makes it, from the names that `.cargo/config.toml` asks for.
fn write_script(out: &Path) -> io::Result<PathBuf> {
    let names = fs::read_to_string("hot-functions.txt")?;
    let sections: Vec<_> =
        names.lines().map(|name| format!("\".text.{name}\" \".text.unlikely.{name}\"")).collect();
    let script = out.join("hot.ld");
    fs::write(
        &script,
        format!("SECTIONS {{ .text.hot : {{ *({}) }} }} INSERT BEFORE .text;\n", sections.join("\n")),
    )?;
    Ok(script)
}

/// Not every linker reads such a script, and not every toolchain has that library.
fn links_with(flags: &[&str], out: &Path) -> io::Result<bool> {
    fs::write(out.join("probe.rs"), "fn main() {}")?;
    let mut rustc = Command::new(variable("RUSTC"));
    rustc
        .arg(out.join("probe.rs"))
        .arg("--out-dir")
        .arg(out)
        .args(["--target", &variable("TARGET")])
        .args(flags);
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    Ok(rustc.output()?.status.success())
}
