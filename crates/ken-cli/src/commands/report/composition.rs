//! What a Composition makes of some XRs, as one target of a report.

use ken_compose::{Composer, Inputs, Validation};
use ken_host::{Host, Invocation, Messages, Revision};
use ken_repo::{Config, Earlier, Reviewed, Terms};
use ken_review::diff::Diff;

use crate::console::{Failure, Outcome};

/// With a `base`, it also gives the old side and the id of its commit.
pub fn review(
    host: &Host,
    invocation: &Invocation,
    inputs: &Inputs,
    base: Option<&str>,
    messages: &mut Messages,
) -> Outcome<(Reviewed, Option<(Earlier, String)>)> {
    let request = host.request(invocation)?;
    let Some(first) = request.entries.first() else {
        return Err(Failure::usage("with `--xr`, name the Composition"));
    };
    let name = first.display().to_string();
    let composer = Composer::new(host, inputs, invocation)?;
    let validator = host.validator(&invocation.schemas, &mut messages.diagnostics)?;
    // The old side is not validated, but its XRs need the same defaults.
    let plain = validator.without_cluster_objects();
    let new =
        composer.side(&composer.request(&request.entries, None, Validation::Refuse)?, validator, messages)?;
    let Some(base) = base else { return Ok((Reviewed::of_objects(name, new), None)) };

    let revision = Revision::check_out(base, &request)?;
    let old = composer.request(&request.entries, Some(&revision), Validation::Baseline);
    let old = old
        .and_then(|request| composer.side(&request, plain, messages))
        .map_err(|failure| failure.on_old_side(base))?;
    let old_config = Config::find(&revision.host(host)?).map_err(|failure| failure.on_old_side(base))?;
    let mut terms = Terms::default();
    terms.add_sides(&[old_config.as_ref(), Config::find(host)?.as_ref()], &mut Messages::default());
    let mut sides = [old, new];
    let diff = Diff::by_rules(&terms.for_report(), &mut sides, &host.sources);
    let [objects, new] = sides;
    Ok((Reviewed::of_objects(name, new), Some((Earlier { objects, diff }, revision.commit().to_owned()))))
}
