//! The file of `ken diff --rollout`.

use std::path::Path;

use ken::Diagnostic;
use ken_host::kclrun::Config;
use ken_host::{Host, Invocation};
use ken_object::Object;
use ken_object::flux::KCL;
use ken_review::diff::StagedRun;
use serde::Deserialize;

use crate::codes::BAD_ROLLOUT;
use crate::console::Outcome;

/// The one KCLRun with a `rollout` in `file`, and what its `config` asks of a render.
pub fn read_staged_run(host: &Host, file: &Path) -> Outcome<(StagedRun, Invocation)> {
    let objects = ken_object::read::objects(&host.read(file)?)?;
    let is_staged = |object: &&Object| {
        let identity = object.identity();
        (identity.group, identity.kind) == (KCL.group, KCL.kind) && !object.data["spec"]["rollout"].is_null()
    };
    let runs: Vec<_> = objects.iter().filter(is_staged).collect();
    let [run] = runs[..] else {
        let message = format!("{} has {} KCLRuns with a `spec.rollout`", file.display(), runs.len());
        return Err(Diagnostic::error(BAD_ROLLOUT, message).hint("name a file that has just one").into());
    };
    let fault = |field: &str, message: String| {
        Diagnostic::error(BAD_ROLLOUT, message).at(run.place_of(&["spec", field].into()), "")
    };
    let staged = StagedRun::new(&run.data).map_err(|why| fault("rollout", why))?;

    let bad_config =
        || fault("config", "spec.config is malformed, or has an argument that is not NAME=VALUE".into());
    let config = Option::<Config>::deserialize(&run.data["spec"]["config"]).map_err(|_| bad_config())?;
    let config = config.unwrap_or_default();
    let split =
        |written: &String| written.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()));
    let arguments = config.arguments.iter().map(split).collect::<Option<_>>().ok_or_else(bad_config)?;
    // Settings files start at the run's `path`, which is another folder on each side.
    Ok((staged, Invocation { settings: None, ..config.invocation(Vec::new(), arguments) }))
}
