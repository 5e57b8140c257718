//! Which of a pipeline's objects is meant.

/// One of the objects that a pipeline makes for an XR. `Key` is `&str`, or `String` where it must outlive a borrow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part<Key> {
    /// The XR itself.
    Composite,
    /// A composed resource, by its composition resource name.
    Resource(Key),
}

impl Part<&str> {
    pub fn owned(self) -> Part<String> {
        match self {
            Part::Composite => Part::Composite,
            Part::Resource(key) => Part::Resource(key.to_owned()),
        }
    }
}

impl Part<String> {
    pub fn borrowed(&self) -> Part<&str> {
        match self {
            Part::Composite => Part::Composite,
            Part::Resource(key) => Part::Resource(key),
        }
    }
}
