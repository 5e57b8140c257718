//! `KCLInput`: a pipeline step's `input`.

use ken_krm::{Credentials, Fields, ProgramSpec, Source, without_passwords};
use ken_source::{Diagnostic, Severity, Span};
use ken_validate::Fault;
use ken_validate::codes::MISSING_FIELD;
use serde_json::Value as Json;

use crate::proto::{RunFunctionRequest, credentials};
use crate::wire::json_of;
use crate::{Failure, Stage, Struct};

/// The name under which a step's `credentials` replace those of its input.
const REGISTRY_CREDENTIALS: &str = "kcl-registry";

const METADATA: [&str; 15] = [
    "name",
    "generateName",
    "namespace",
    "selfLink",
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "labels",
    "annotations",
    "ownerReferences",
    "finalizers",
    "managedFields",
];

/// What a program's output is applied to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Target {
    #[default]
    Default,
    Resources,
    PatchDesired,
    PatchResources,
    Xr,
}

impl Target {
    const ALL: [Target; 5] =
        [Target::Default, Target::Resources, Target::PatchDesired, Target::PatchResources, Target::Xr];

    /// The name that `spec.target` uses.
    pub fn name(self) -> &'static str {
        match self {
            Target::Default => "Default",
            Target::Resources => "Resources",
            Target::PatchDesired => "PatchDesired",
            Target::PatchResources => "PatchResources",
            Target::Xr => "XR",
        }
    }
}

/// A step's `KCLInput`, read and checked.
#[derive(Clone, Debug)]
pub struct Input {
    /// The program, with the request's `kcl-registry` credentials in place of the input's own.
    pub program: ProgramSpec,
    pub target: Target,
    /// The named bases of `spec.resources`, under `PatchResources`.
    pub(crate) bases: Vec<(String, Json)>,
    /// The input as a program may see it: with no credentials.
    pub(crate) public: Json,
}

impl Input {
    /// Reads the input of `request`. `default_source` stands in for a missing `spec.source`, and may be empty.
    pub fn read(request: &RunFunctionRequest, default_source: &str) -> Result<Input, Failure> {
        let object = json_of(request.input.as_ref()).map_err(|error| Failure::new(Stage::Input, *error))?;
        let mut input = Input::from_json(object, default_source)
            .map_err(|fault| Failure::new(Stage::Input, fault.into_diagnostic(Span::NONE, "")))?;
        override_credentials(request, &mut input.program.credentials);
        Ok(input)
    }

    fn from_json(mut object: Json, default_source: &str) -> Result<Input, Box<Fault>> {
        let root = Fields::root(&object)?;
        root.only(&[&["apiVersion", "kind", "metadata", "spec"]])?;
        root.object("metadata")?.only(&[&METADATA])?;
        let mut program = ProgramSpec::read(&root, &["target", "resources"])?;
        if program.source.is_empty() {
            default_source.clone_into(&mut program.source);
        }
        if program.source.is_empty() {
            return Err(required("spec.source", "kcl source cannot be empty"));
        }
        let spec = root.object("spec")?;
        spec.object("params")?;
        let target =
            spec.choice("target", &Target::ALL.map(|target| (target.name(), target)))?.unwrap_or_default();
        let bases = bases(&spec, target)?;

        let spec = &mut object["spec"];
        spec["target"] = target.name().into();
        spec["source"] = match program.source() {
            Source::Remote(location) => without_passwords(location).into(),
            _ => program.source.as_str().into(),
        };
        if !program.dependencies.is_empty() {
            spec["dependencies"] = without_passwords(&program.dependencies).into();
        }
        spec.as_object_mut().map(|spec| spec.shift_remove("credentials"));
        Ok(Input { program, target, bases, public: object })
    }

    /// Downgrades the faults about a copy of the XR that the program made and did not output. Most targets cannot
    /// output one, so its absence is only a warning there.
    pub fn weigh_lost(&self, request: &RunFunctionRequest, lost: &mut [Diagnostic]) {
        if lost.is_empty() || matches!(self.target, Target::Default | Target::Xr) {
            return;
        }
        let composite =
            request.observed.as_ref().and_then(|state| state.composite.as_ref()?.resource.as_ref());
        let title = ken_object::json::title(&json_of(composite).unwrap_or_default());
        for fault in lost.iter_mut().filter(|fault| fault.message.starts_with(&title)) {
            fault.severity = Severity::Warning;
            fault.hints =
                vec![format!("the target `{}` cannot change the XR, and `Default` can", self.target.name())];
        }
    }

    /// The request as a worker may see it: with no credentials, and the default source filled in.
    pub fn without_credentials(&self, request: &RunFunctionRequest) -> RunFunctionRequest {
        let input = Some(Struct::from_json(&self.public));
        RunFunctionRequest { input, credentials: Default::default(), ..request.clone() }
    }
}

fn bases(spec: &Fields, target: Target) -> Result<Vec<(String, Json)>, Box<Fault>> {
    let mut bases = Vec::new();
    for (index, resource) in spec.objects("resources")?.iter().enumerate() {
        resource.only(&[&["name", "base"]])?;
        resource.object("base")?;
        match (resource.text("name")?, resource.get("base")) {
            _ if target != Target::PatchResources => {}
            ("", _) => {
                return Err(required(&format!("spec.resources[{index}].name"), "name cannot be empty"));
            }
            (_, None) => {
                return Err(required(&format!("spec.resources[{index}].base"), "base cannot be empty"));
            }
            (name, Some(base)) => bases.push((name.to_owned(), base.clone())),
        }
    }
    if target == Target::PatchResources && bases.is_empty() {
        return Err(required("spec.resources", "PatchResources target requires at least one resource"));
    }
    Ok(bases)
}

/// In function-kcl's words, which alerts may match on.
fn required(path: &str, reason: &str) -> Box<Fault> {
    Fault::new(MISSING_FIELD, Default::default(), format!("{path}: Required value: {reason}")).into()
}

fn override_credentials(request: &RunFunctionRequest, credentials: &mut Credentials) {
    let given = request.credentials.get(REGISTRY_CREDENTIALS).and_then(|given| given.source.as_ref());
    let Some(credentials::Source::CredentialData(given)) = given else { return };
    if !given.data.contains_key("password") {
        return;
    }
    let Credentials { url, username, password } = credentials;
    for (key, field) in [("url", url), ("username", username), ("password", password)] {
        if let Some(value) = given.data.get(key) {
            *field = String::from_utf8_lossy(value).into_owned();
        }
    }
}
