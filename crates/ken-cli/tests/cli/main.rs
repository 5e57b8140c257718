//! The `ken` binary, as its users meet it.
#![allow(clippy::panic, clippy::unwrap_used, reason = "tests fail by panicking")]

mod admission;
mod apiserver;
mod arguments;
mod bundle;
mod check;
mod checkout;
mod compose;
mod determinism;
mod diff;
mod explain;
mod export;
mod files;
mod fmt;
mod hooks;
mod import;
mod kustomize_helpers;
mod lsp;
mod manual;
mod packages;
mod projects;
mod receipts;
mod report;
mod repository;
mod run;
mod sandbox;
mod scratch;
mod secrets;
mod snapshot;
mod sops;
mod testing;
mod usage;
mod vet;
mod vet_code;
mod writes;
