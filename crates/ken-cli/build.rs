//! Links the binary at a fixed address. Relocating its tables takes a tenth of a short run.

#![allow(clippy::disallowed_macros, reason = "a build script speaks to cargo on standard output")]

fn main() {
    let target = |name: &str| std::env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    if target("OS") == "linux" && target("ENV") == "gnu" && !target("FEATURE").contains("crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
