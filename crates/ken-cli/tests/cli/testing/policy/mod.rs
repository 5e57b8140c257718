//! `--policy` on the command line. `tests/policies.yaml` shows that the other hosts agree.

mod admission;
mod invariants;
mod sources;
mod waivers;

use crate::scratch::Scratch;

/// The second container's image is on line 13.
const APP: &str = r#"account = {apiVersion = "v1", kind = "ServiceAccount", metadata.name = "web"}
pod = {
    apiVersion = "v1"
    kind = "Pod"
    metadata = {name = "web", namespace = "shop"}
    spec.containers = [
        {
            name = "proxy"
            image = "envoy:1.31"
        }
        {
            name = "web"
            image = "web:" + option("tag")
        }
    ]
}
"#;

const PINNED: &str = r#"invariant_pinned = lambda object {
    """Kinds: Pod"""
    assert all c in object.spec.containers { not c.image.endswith(":latest") }, "pin the image"
}
"#;

/// A program in `app`, and a policy in `policy` that it breaks with `-D tag=latest`.
fn project() -> Scratch {
    Scratch::new(&[("app/main.k", APP), ("policy/images.k", PINNED)])
}
