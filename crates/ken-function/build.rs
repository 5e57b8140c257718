//! Generates the messages, and the descriptors of both versions of the service, with no `protoc`.

#![allow(clippy::disallowed_methods, clippy::disallowed_macros, reason = "a build script does I/O")]

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use protox::prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let v1 = fs::read_to_string("proto/run_function.proto")?;
    fs::write(out.join("v1.proto"), &v1)?;
    fs::write(out.join("v1beta1.proto"), v1.replace("fn.proto.v1;", "fn.proto.v1beta1;"))?;

    let mut both = protox::compile(["v1.proto", "v1beta1.proto"], [&out])?;
    both.file.iter_mut().for_each(|file| file.source_code_info = None);
    fs::write(out.join("descriptors.bin"), both.encode_to_vec())?;

    both.file.retain(|file| file.name() != "v1beta1.proto");
    let mut config = prost_build::Config::new();
    config.btree_map(["."]).extern_path(".google.protobuf.Struct", "crate::Struct").compile_fds(both)?;
    Ok(())
}
