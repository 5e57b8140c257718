//! What the server stores, and which updates it refuses.

mod stored;
