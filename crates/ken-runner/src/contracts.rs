//! The contracts behind a report.

use std::collections::BTreeSet;
use std::path::Path;

use ken::Input;
use ken_host::{Messages, Outcome};
use ken_project::{Request, suites};
use ken_review::Objects;
use ken_review::contract::Contract;
use ken_source::path;

use crate::folder::Folder;
use crate::{Plan, Setup};

/// Judges the contracts that cover the part of `module` which `request` rendered to `objects`. Their tests run as in
/// a plain `ken test`, and the project's invariants must also hold for what `request` renders.
pub fn contracts(
    request: &Request,
    module: &Path,
    objects: &Objects,
    mut setup: Setup,
    messages: &mut Messages,
) -> Outcome<Vec<Contract>> {
    // A downloaded program's cases could name any of the user's files.
    if !request.boundary.is_empty() {
        return Ok(Vec::new());
    }
    let tops = [request.work_dir.clone(), module.to_owned()];
    let folder_at = |path: &Path| -> Outcome<Option<Folder>> {
        Ok(suites(path, false, &request.work_dir)?.pop().map(|suite| Folder::new(suite, &tops)))
    };
    let last_entry =
        request.entries.last().map_or(request.work_dir.clone(), |last| request.work_dir.join(last));
    let named = folder_at(last_entry.ancestors().find(|above| above.is_dir()).unwrap_or(module))?;
    let used: BTreeSet<_> = objects
        .program
        .keys()
        .filter_map(|file| path::relative_to(path::parent(file), Input::ROOT))
        .collect();
    let mut homes: BTreeSet<_> = named.iter().filter_map(|folder| folder.contract.clone()).collect();
    for inside in used {
        homes.extend(folder_at(&module.join(inside))?.and_then(|folder| folder.contract));
    }

    setup.reported = named.map(|folder| (folder.project, request.clone()));
    let plan = Plan::of(&Vec::from_iter(homes), &|_, claims| !claims.is_empty(), &setup, messages)?;
    let run = plan.run(&setup, |_| Ok(()))?;
    if !run.passed() {
        messages.notes.push("the contract does not hold: see the report's first section".to_owned());
    }
    Ok(run.contracts)
}
