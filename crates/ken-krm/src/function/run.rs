//! krm-kcl's `KCLRun`.

use ken::{Diagnostic, Object, Options};
use ken_source::{FieldPath, SourceFile};
use ken_validate::Fault;
use ken_yaml::Node;
use serde_json::{Value as Json, json};

use super::{Result, codes, read};
use crate::{API_VERSION, Fields, ProgramSpec, Source, without_passwords};

/// A program, its parameters, and the resources that it is for.
pub struct KclRun {
    pub program: ProgramSpec,
    /// Knows where each field is written, and holds no data. It is `None` for a program that was only named.
    pub written: Option<Object>,
    /// The `KCLRun` as the program sees it.
    object: Json,
    rules: Vec<Rule>,
}

struct Rule {
    api_versions: Vec<String>,
    kinds: Vec<String>,
}

impl KclRun {
    /// Runs a file, a folder or a remote source on all resources.
    pub fn of_location(location: &str) -> KclRun {
        let is_code = matches!(Source::of(location), Source::Inline(_));
        let source = if is_code { format!("./{location}") } else { location.to_owned() };
        let object = json!({"apiVersion": API_VERSION, "kind": "KCLRun", "spec": {"source": source}});
        let program = ProgramSpec { source, ..ProgramSpec::default() };
        KclRun { program, written: None, object: without_credentials(object), rules: Vec::new() }
    }

    /// The `KCLRun`s in a file that holds nothing else.
    pub fn read_all(file: &SourceFile) -> Result<Vec<KclRun>> {
        let documents = read::documents(file)?;
        if documents.is_empty() {
            return Err(
                Diagnostic::error(codes::NO_PROGRAM, format!("{} holds no KCLRun", file.name())).into()
            );
        }
        documents.iter().map(|(node, _)| KclRun::read(node)).collect()
    }

    pub(super) fn is_one(data: &Json) -> bool {
        data["apiVersion"] == API_VERSION && data["kind"] == "KCLRun"
    }

    /// Kustomize lets a function's configuration have any kind, so only its `spec` counts.
    pub(super) fn read(node: &Node) -> Result<KclRun> {
        let config = ken_object::read::data(node);
        let object = &config.data;
        if object["spec"]["source"].is_null() || object["spec"]["source"] == "" {
            let place = config.place_of(&FieldPath::from(["spec", "source"]));
            let error = Diagnostic::error(codes::NO_PROGRAM, "the configuration has no `spec.source`");
            let hint =
                format!("write a KCLRun of {API_VERSION}, with the code or its location in `spec.source`");
            return Err(error.at(place, "").hint(hint).without_excerpts().into());
        }
        let (program, rules) = fields(object).map_err(|fault| {
            let place = config.place_of(&fault.path);
            fault.into_diagnostic(place, "").without_excerpts()
        })?;
        let written = Some(config.holding(Json::Null));
        Ok(KclRun { program, written, object: without_credentials(config.data), rules })
    }

    pub(super) fn matches(&self, data: &Json) -> bool {
        let (api_version, kind) = ken_object::json::type_of(data);
        let allows = |names: &[String], name| {
            names.is_empty() || names.iter().any(|allowed| allowed == "*" || allowed == name)
        };
        let fits = |rule: &Rule| allows(&rule.api_versions, api_version) && allows(&rule.kinds, kind);
        !KclRun::is_one(data) && (self.rules.is_empty() || self.rules.iter().any(fits))
    }

    /// Adds the options that krm-kcl gives a program. They come after the `arguments`, and so win over them.
    pub(super) fn add_options(&self, items: &Json, options: &mut Options) {
        let params = Some(&self.object["spec"]["params"]).filter(|params| !params.is_null());
        let items = sorted(items);
        let config = sorted(&self.object);
        let list = format!(
            r#"{{"apiVersion":"config.kubernetes.io/v1","functionConfig":{config},"items":{items},"kind":"ResourceList"}}"#
        );
        let is_given = |name: &str| options.arguments.iter().any(|(given, _)| given == name);
        let hint = "a program does not see the environment: pass the value in `spec.params`, or with -D";
        let ambient = ["env", "PATH"].into_iter().filter(|name| !is_given(name));
        options.withheld = ambient.map(|name| (name.to_owned(), hint.to_owned())).collect();
        // Without `spec.params`, they may come from the command line.
        let params = params.map(sorted).or_else(|| (!is_given("params")).then(|| "{}".to_owned()));
        options.arguments.extend(params.map(|params| ("params".to_owned(), params)));
        let others = [("items", items), ("resource_list", list), ("functionConfig", config)];
        options.arguments.extend(others.map(|(name, text)| (name.to_owned(), text)));
    }
}

fn fields(object: &Json) -> std::result::Result<(ProgramSpec, Vec<Rule>), Box<Fault>> {
    let root = Fields::root(object)?;
    let program = ProgramSpec::read(&root, &["matchConstraints"])?;
    root.object("spec")?.object("params")?;
    let constraints = root.object("spec")?.object("matchConstraints")?;
    constraints.only(&[&["resourceRules"]])?;
    let mut rules = Vec::new();
    for rule in constraints.objects("resourceRules")? {
        // A misspelt field would make the rule match everything.
        // `apiGroups` is in krm-kcl's README, and has no effect there.
        rule.only(&[&["apiVersions", "kinds", "apiGroups"]])?;
        rules.push(Rule { api_versions: rule.texts("apiVersions")?, kinds: rule.texts("kinds")? });
    }
    Ok((program, rules))
}

/// krm-kcl's programs see keys in order, and what they make of a dict can depend on that.
fn sorted(value: &Json) -> String {
    let mut value = value.clone();
    value.sort_all_objects();
    value.to_string()
}

/// A `KCLRun` without its `credentials`, and without the passwords in its URLs.
pub fn without_credentials(mut config: Json) -> Json {
    if let Some(spec) = config.get_mut("spec").and_then(Json::as_object_mut) {
        spec.shift_remove("credentials");
        for (key, value) in spec {
            if let Json::String(text) = value
                && (key == "dependencies" || key == "source" && matches!(Source::of(text), Source::Remote(_)))
            {
                *text = without_passwords(text);
            }
        }
    }
    config
}
