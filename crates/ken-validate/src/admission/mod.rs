//! Admission: what a cluster asks of an object beyond its schema, because of the other objects that it holds.

mod cluster;

pub(crate) use self::cluster::Cluster;
