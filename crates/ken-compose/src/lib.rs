//! Renders a Crossplane composition with no cluster.
