//! Crossplane's labels and annotations.

pub const RESOURCE_NAME: &str = "crossplane.io/composition-resource-name";
pub const COMPOSITE: &str = "crossplane.io/composite";
pub const CLAIM_NAME: &str = "crossplane.io/claim-name";
pub const CLAIM_NAMESPACE: &str = "crossplane.io/claim-namespace";

/// Of the results and the context in the output.
pub const RENDER_API: &str = "render.crossplane.io/v1beta1";
