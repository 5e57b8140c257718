//! Takes decrypted objects through the gate once more. Their first pass knew only the types of their values.
//!
//! The worker for this runs none of the run's code, neither its program nor its policies. Either could reveal a value
//! by whether it fails.

use ken::{Diagnostic, Input, KubeVersion, Options};
use ken_object::Identity;
use serde_json::Value as Json;
use tokio::runtime::Handle;

use super::{MOST_FAULTS, RunProgram};
use crate::api::reason::DECRYPTION_FAILED;
use crate::failure::{Failure, Retry};
use crate::secrecy::WITHHELD;
use crate::source::{invocation, policies};

/// A program that outputs the objects of `objects.json` unchanged.
const PASS_THROUGH: &str = "import file\nimport json\n\nitems = json.decode(file.read('objects.json'))\n";

impl RunProgram {
    /// Gives `objects` back if they are valid, and meet the controller's policies.
    pub async fn check_decrypted(&self, objects: Vec<Json>) -> Result<Vec<Json>, Failure> {
        let program = self.clone();
        let runtime = Handle::current();
        let work =
            tokio::task::spawn_blocking(move || program.check_here(&objects, &runtime).map(|()| objects));
        work.await.unwrap_or_else(|_| Err(cut_short()))
    }

    fn check_here(&self, objects: &[Json], runtime: &Handle) -> Result<(), Failure> {
        let text = serde_json::to_string(objects).map_err(|_| cut_short())?;
        let input = Input::from_memory([("main.k", PASS_THROUGH), ("objects.json", &text)], &["main.k"]);
        let mut options = Options::default();
        options.limits =
            invocation::of_controller(&self.renderer.flags, KubeVersion::default()).budgets.limits();
        options.policies = policies::placed(&self.run, self.renderer.policies.clone());
        let report = self.judge(&input, &options, runtime).map_err(|_| cut_short())?;
        if report.output.is_some() {
            return Ok(());
        }
        let errors = report.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).take(MOST_FAULTS);
        let lines: Vec<_> =
            errors.map(|error| without_values(error, objects, self.run.target_namespace())).collect();
        let message = format!("once decrypted, the objects are refused; {WITHHELD}\n{}", lines.join("\n"));
        Err(Failure::new(DECRYPTION_FAILED, message))
    }
}

fn cut_short() -> Failure {
    Failure::new(DECRYPTION_FAILED, "the check of the decrypted objects was cut short").retried(Retry::Soon)
}

/// The code, the object and the field. SOPS encrypts neither names nor keys.
fn without_values(error: &Diagnostic, objects: &[Json], namespace: &str) -> String {
    let written = objects.iter().map(Identity::as_written);
    // A policy sees the namespace that an object is going to get.
    let placed = written.clone().map(|identity| Identity { namespace, ..identity });
    let object =
        written.chain(placed).map(|identity| identity.title()).find(|title| error.message.contains(title));
    let field = error.path.as_ref().map(|path| format!(" at `{path}`")).unwrap_or_default();
    format!("error[{}]: {}{field}", error.code, object.as_deref().unwrap_or("an object"))
}
