//! An invariant as a check: it names the objects that break it, and the lines that made them so.

use ken::Validator;
use ken_object::{Excerpts, Object};
use ken_policy::invariant::{Breach, Held, Invariant, MOST_EXPLAINED, Subjects, identity, origin};
use ken_source::{SourceMap, with_large_stack};

use crate::{Finding, Package, Result};

/// Of the objects that are not explained, this many are named.
const MOST_NAMED: usize = 100;

impl Package {
    /// Holds `objects` to the invariant `name`. Their spans must be in the source map into which the package was
    /// loaded. `schemas` tells which kinds exist.
    pub fn invariant(&self, name: &str, objects: &[Object], schemas: &Validator) -> Finding {
        with_large_stack(|| self.hold(name, objects, schemas))
            .unwrap_or_else(|error| Finding::error([*error]))
    }

    fn hold(&self, name: &str, objects: &[Object], schemas: &Validator) -> Result<Finding> {
        let lambdas = self.lambdas();
        let mut caller = lambdas.caller();
        let invariant = Invariant::find(lambdas, &caller, name)?;
        if let Some((_, error)) = invariant.unknown_kinds(objects, schemas).into_iter().next() {
            return Err(error.into());
        }
        if invariant.names_kinds() && !objects.iter().any(|object| invariant.applies_to(object)) {
            return Ok(Finding { detail: "no object is of its kinds\n".to_owned(), ..Finding::default() });
        }
        if invariant.takes_xr() && objects.iter().all(|object| object.composite.is_none()) {
            return Ok(Finding {
                detail: "no object was composed for an XR\n".to_owned(),
                ..Finding::default()
            });
        }
        let subjects = Subjects::new(objects, objects.len());
        let Held { breaches, printed } = invariant.hold(&mut caller, &subjects, |_| false)?;
        let mut finding = Finding::default();
        if !breaches.is_empty() {
            finding = failure(breaches, objects, &subjects, &lambdas.program.sources);
        }
        if !printed.is_empty() {
            finding.printed = subjects.secrets().scrub_words(&printed);
        }
        Ok(finding)
    }
}

fn failure(
    mut breaches: Vec<Breach>,
    objects: &[Object],
    subjects: &Subjects,
    sources: &SourceMap,
) -> Finding {
    let others = breaches.split_off(breaches.len().min(MOST_EXPLAINED));
    let mut detail = String::new();
    for object in others.iter().take(MOST_NAMED).filter_map(|breach| objects.get(breach.object?)) {
        let place = sources.locate(origin(object).start);
        let place = place.map(|place| format!(" ({}:{})", place.file, place.line)).unwrap_or_default();
        detail += &format!("also broken by {}{place}\n", identity(object));
    }
    if others.len() > MOST_NAMED {
        detail += &format!("and by {} more\n", others.len() - MOST_NAMED);
    }
    let excerpts = Excerpts::new(subjects.secrets(), sources);
    let faults = breaches.into_iter().map(|mut breach| {
        if let Some(object) = breach.object.and_then(|position| objects.get(position)) {
            breach.fault.message = format!("{}: {}", identity(object), breach.fault.message);
        }
        breach.placed(objects, subjects.secrets(), &excerpts)
    });
    Finding { detail, ..Finding::failed(faults) }
}
