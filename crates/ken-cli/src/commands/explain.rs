//! `ken explain`: where a field got its value.

use std::path::Path;

use ken_compose::{Composer, Validation};
use ken_review::explain::Line;

use crate::console::{Console, Failure, Outcome};
use crate::flags::{ForComposites, NoFormat, RunFlags, SchemaFlags};

/// Says where a field of a rendered object got its value, or which fields follow from a line
#[derive(clap::Args)]
pub struct Args {
    /// The object, as in `Deployment/web` or `Deployment/shop/web`. With --xr, a composition resource name will do
    #[arg(long, value_name = "KIND/NAME", required_unless_present = "uses")]
    object: Option<String>,
    /// The field, as in `spec.replicas` or `spec.template.spec.containers[name=web].image`
    #[arg(long, value_name = "PATH", required_unless_present = "uses")]
    field: Option<String>,
    /// List the fields of all objects that follow from this line, as in `teams/shop.k:5`
    #[arg(long, value_name = "FILE:LINE", conflicts_with_all = ["object", "field"])]
    uses: Option<Line>,
    #[command(flatten)]
    run: RunFlags<NoFormat>,
    #[command(flatten)]
    compositions: ForComposites,
    #[command(flatten)]
    schemas: SchemaFlags,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    // The project's own `output` setting is for manifests, so only `-o` counts here.
    let (invocation, destination) = args.run.invocation_with(args.schemas, false)?;
    let host = console.host()?;
    let object = args.object.unwrap_or_default();
    let field = args.field.unwrap_or_default();
    let uses = args.uses.map(|line| from_work_dir(line, host.work_dir()));
    let Some(inputs) = args.compositions.inputs(&invocation)? else {
        let project = host.open(&invocation)?;
        let report = match uses {
            Some(line) => project.explain_uses(&line.file, line.number),
            None => project.explain(&object, &field),
        };
        return console.deliver_report(report, destination.as_deref());
    };
    let compositions = host.request(&invocation)?.entries;
    if compositions.is_empty() {
        return Err(Failure::usage("name the Composition"));
    }
    let composer = Composer::new(&host, &inputs, &invocation)?;
    let validator = host.validator(&invocation.schemas, &mut console.messages.diagnostics)?;
    // A field that is invalid is one that people ask about.
    let composed = composer.compose(&compositions, validator, Validation::Warn, &mut console.messages)?;
    let text = match uses {
        Some(line) => composed.explain_uses(&line)?,
        None => composed.explain(&object, &field)?,
    };
    console.deliver(&text, destination.as_deref())
}

/// An editor gives a file's whole path, and messages name it from the working folder.
fn from_work_dir(line: Line, work_dir: &Path) -> Line {
    match Path::new(&line.file).strip_prefix(work_dir) {
        Ok(inside) => Line { file: inside.display().to_string(), ..line },
        Err(_) => line,
    }
}
