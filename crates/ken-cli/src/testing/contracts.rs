//! The contracts behind a report.

use std::collections::BTreeSet;
use std::path::Path;

use ken_project::{Opened, Request, suites};
use ken_review::Objects;
use ken_review::contract::Contract;
use ken_source::path;

use super::folder::Folder;
use super::{Plan, Setup, Switches};
use crate::console::{Console, Outcome};
use crate::schema_args::SchemaArgs;

/// Judges the contracts that cover the module's part of a rendered program. Their tests run as in a plain
/// `ken test`, and the project's invariants must also hold for what `request` renders.
pub fn contracts(
    request: &Request,
    opened: &Opened,
    objects: &Objects,
    schemas: &SchemaArgs,
    switches: Switches,
    console: &mut Console,
) -> Outcome<Vec<Contract>> {
    let Some((at, module)) = opened.mounts.first() else { return Ok(Vec::new()) };
    // A downloaded program's cases could name any of the user's files.
    if !request.boundary.is_empty() {
        return Ok(Vec::new());
    }
    let tops = [request.work_dir.clone(), module.clone()];
    let folder = |path: &Path| -> Outcome<Option<Folder>> {
        Ok(suites(path, false, &request.work_dir)?.pop().map(|suite| Folder::new(suite, &tops)))
    };
    let named = request.entries.last().map_or(request.work_dir.clone(), |last| request.work_dir.join(last));
    let named = folder(named.ancestors().find(|it| it.is_dir()).unwrap_or(module))?;
    let used: BTreeSet<_> =
        objects.program.keys().filter_map(|file| path::relative_to(path::parent(file), at)).collect();
    let mut homes: BTreeSet<_> = named.iter().filter_map(|folder| folder.contract.clone()).collect();
    for inside in used {
        homes.extend(folder(&module.join(inside))?.and_then(|folder| folder.contract));
    }

    let mut options = ken::Options::default();
    options.limits = request.options.limits;
    let mut setup =
        Setup::new(Request { settings: Vec::new(), options, ..request.clone() }, schemas, switches, console);
    setup.reported = named.map(|folder| (folder.project, request.clone()));
    let plan = Plan::of(&Vec::from_iter(homes), &|_, claims| !claims.is_empty(), &setup, console)?;
    let run = plan.run(&setup, console, |_, _| Ok(()))?;
    if !run.passed() {
        console.note("the contract does not hold: see the report's first section");
    }
    Ok(run.contracts)
}
