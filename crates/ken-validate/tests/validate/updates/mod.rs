//! What the server stores, and which updates it refuses.

mod cluster;
mod mutation;
mod rare;
mod rewording;
mod stored;
