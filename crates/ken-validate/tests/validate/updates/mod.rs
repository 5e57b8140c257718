//! What the server stores, and which updates it refuses.

mod cluster;
mod mutation;
mod releases;
mod rewording;
mod stored;
