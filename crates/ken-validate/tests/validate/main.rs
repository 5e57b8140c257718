#![allow(
    clippy::disallowed_macros,
    clippy::disallowed_methods,
    clippy::disallowed_types,
    clippy::expect_used,
    clippy::panic,
    clippy::unwrap_used,
    reason = "tests read files and start an API server"
)]

mod admission;
mod custom;
mod messages;
mod mutation;
mod rules;
mod seeds;
mod served;
mod server;
mod shared;
mod unread;
mod updates;
mod warnings;
