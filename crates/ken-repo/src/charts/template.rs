//! Runs `helm template`, and reads what it prints.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use ken::{Json, SourceMap, Validator};
use ken_object::{json, read};
use ken_project::Scratch;
use ken_project::packages::cannot_write;
use ken_validate::catalog::Catalog;
use ken_yaml::Dialect;

use super::chart::{Chart, faulty, within_own_chart};
use super::memo::Memo;
use super::stand_ins::{MARK, Scan};
use super::values::{self, Values};
use super::{Result, Stop, schema};
use crate::tool::{self, Permissions, ToolError};

/// Helm refuses a longer name for a release.
const LONGEST_NAME: usize = 53;
/// How often a chart that may vary is run again, to see whether it does.
const REPEATS: usize = 2;
/// What helm prints before the output of each file.
const SOURCE_HEADING: &str = "\n---\n# Source: ";

/// The charts that this process has rendered, by all of their input. Both sides share it, so equal inputs give equal
/// output.
static RENDERED: Memo<String, Result<Vec<Manifest>>> = Memo::new();

/// One object of a chart.
#[derive(Clone, Debug, PartialEq)]
pub struct Manifest {
    pub data: Json,
    /// The file that it came from, as a path from the chart's folder.
    pub file: String,
}

impl Manifest {
    /// Whether it is from `crds/`, which Flux applies apart from the release.
    pub fn is_from_crds(&self) -> bool {
        is_crd_file(&self.file)
    }
}

/// All that decides what helm prints for a release.
pub struct Job<'a> {
    release: &'a Json,
    chart: &'a Chart,
    values: &'a Values,
    arguments: Vec<String>,
    permissions: Permissions,
}

impl<'a> Job<'a> {
    /// Collects what helm needs to render `release`.
    pub fn new(
        release: &'a Json,
        chart: &'a Chart,
        values: &'a Values,
        validator: &Validator,
        permissions: Permissions,
    ) -> Job<'a> {
        let spec = &release["spec"];
        let minor = validator.served_api().map_or(validator.kube_version().minor(), |api| api.minor);
        let mut arguments = vec![
            "template".to_owned(),
            "--debug=false".to_owned(),
            "--skip-tests".to_owned(),
            "--values=values.json".to_owned(),
            format!("--kube-version=1.{minor}.0"),
            format!("--namespace={}", namespace_of(release).unwrap_or("default")),
        ];
        if spec["install"]["crds"] != "Skip" && spec["install"]["skipCRDs"] != true {
            arguments.push("--include-crds".to_owned());
        }
        if spec["install"]["disableHooks"] == true && spec["upgrade"]["disableHooks"] == true {
            arguments.push("--no-hooks".to_owned());
        }
        // Listing the kinds means reading every CRD, and most charts do not ask.
        if chart.texts().any(|(_, text)| text.contains("APIVersions"))
            || values.merged.to_string().contains("APIVersions")
        {
            arguments.extend(served_types(validator).iter().map(|served| format!("--api-versions={served}")));
        }
        arguments.extend(["--".to_owned(), name_of(release), "./chart".to_owned()]);
        Job { release, chart, values, arguments, permissions }
    }

    /// The chart's objects, as helm gives them.
    pub fn run(&self) -> Result<Vec<Manifest>> {
        let mut chart = self.chart.clone();
        let skips_schemas = ["install", "upgrade"]
            .iter()
            .any(|action| self.release["spec"][action]["disableSchemaValidation"] == true);
        chart.files.retain(|path, content| {
            within_own_chart(path) != schema::FILE || !(skips_schemas || schema::refers_outside(content))
        });
        let input = (
            chart.digest(),
            self.values.merged.to_string(),
            &self.arguments,
            self.permissions,
            json::title(self.release),
        );
        RENDERED.get(ken::digest(format!("{input:?}")), || self.steadily(&chart))
    }

    /// Runs `program` in `folder`. The error holds no value of the release.
    pub fn tool(
        &self,
        program: &str,
        arguments: &[impl AsRef<OsStr>],
        folder: &Path,
        job: &str,
    ) -> Result<Vec<u8>> {
        let arguments: Vec<_> = arguments.iter().map(AsRef::as_ref).collect();
        tool::run(program, &arguments, folder, self.permissions)
            .map_err(|error| self.explain(error, program, job))
    }

    fn explain(&self, mut error: ToolError, program: &str, job: &str) -> Stop {
        if let ToolError::Refused(stderr) = &mut error {
            *stderr = self.values.all_as_secrets().scrub_words(stderr);
        }
        error.explain(program, &format!("{job} {}", json::title(self.release))).into()
    }

    /// Renders with stand-ins for random values and the clock, as far as the chart allows.
    fn steadily(&self, chart: &Chart) -> Result<Vec<Manifest>> {
        let values = &self.values.merged;
        let mut in_templates = chart.clone();
        let mut everywhere = chart.clone();
        let mut may_vary = false;
        for (path, text) in chart.texts().filter(|(path, _)| !is_in(path, "crds/")) {
            let scan = Scan::of(text);
            may_vary |= scan.may_still_vary;
            if let Some(rewritten) = scan.rewrite(text) {
                everywhere.files.insert(path.clone(), rewritten.as_bytes().into());
                if is_in(path, "templates/") {
                    in_templates.files.insert(path.clone(), rewritten.as_bytes().into());
                }
            }
        }
        // Values and other files are templates only if the chart gives them to `tpl`, and that shows in the output.
        let steady_values = with_stand_ins(values, &mut may_vary);
        if everywhere.files != in_templates.files || steady_values != *values {
            if let Ok(manifests) = self.helm(&everywhere, &steady_values)?
                && !manifests.iter().any(has_mark)
            {
                return self.confirmed(manifests, may_vary, &everywhere, &steady_values);
            }
            may_vary = true;
        }
        match self.helm(&in_templates, values)? {
            Ok(manifests) => self.confirmed(manifests, may_vary, &in_templates, values),
            Err(refusal) if in_templates.files == chart.files => Err(refusal),
            // A stand-in may have caused the error, as when a generated key is parsed again. If not, a run without
            // stand-ins gives the real message.
            Err(_) => self.confirmed(self.helm(chart, values)??, true, chart, values),
        }
    }

    /// `manifests`, unless they `may_vary` and another run shows that they do.
    fn confirmed(
        &self,
        manifests: Vec<Manifest>,
        may_vary: bool,
        chart: &Chart,
        values: &Json,
    ) -> Result<Vec<Manifest>> {
        for _ in 0..if may_vary { REPEATS } else { 0 } {
            let again = self.helm(chart, values)??;
            if again != manifests {
                let differing = manifests.iter().find(|manifest| !again.contains(manifest));
                let place = differing.map(|manifest| format!(", in {}", manifest.file)).unwrap_or_default();
                return Err(Stop::Unknown(format!("its chart gives other objects each time{place}")));
            }
        }
        Ok(manifests)
    }

    /// Runs helm once. The inner error is helm's refusal of this input. The outer one would occur for any input.
    fn helm(&self, chart: &Chart, values: &Json) -> Result<Result<Vec<Manifest>>> {
        let scratch = Scratch::temporary()?;
        chart.write(&scratch.path().join("chart"))?;
        let file = scratch.path().join("values.json");
        fs::write(&file, values::to_yaml(values)).map_err(|error| cannot_write(&file, &error))?;
        let arguments: Vec<_> = self.arguments.iter().map(OsStr::new).collect();
        match tool::run("helm", &arguments, scratch.path(), self.permissions) {
            Ok(output) => Ok(manifests_in(&String::from_utf8_lossy(&output))),
            Err(error @ ToolError::Refused(_)) => Ok(Err(self.explain(error, "helm", "expand"))),
            Err(error) => Err(self.explain(error, "helm", "expand")),
        }
    }
}

/// The namespace that a release's objects go to, if it names one.
pub fn namespace_of(release: &Json) -> Option<&str> {
    [json::text(&release["spec"]["targetNamespace"]), json::namespace(release)]
        .into_iter()
        .find(|name| !name.is_empty())
}

/// The objects that a tool printed in `text`. The error finishes a sentence about the text, and quotes no value.
pub fn objects_in(text: &str, dialect: Dialect) -> Result<Vec<Json>, String> {
    let sources = SourceMap::new();
    let file = sources.add("", text).map_err(|_| "is not text")?;
    let mut objects = Vec::new();
    for section in ken_yaml::sections(&file) {
        read::each_object(&file, section, dialect, |object, _| objects.push(object.data)).map_err(
            |fault| {
                let line = sources.locate(fault.span().start).map_or(1, |place| place.line);
                format!("has the fault `{}` at line {line}", fault.code.0)
            },
        )?;
    }
    Ok(objects)
}

/// The name that Helm knows a release by.
fn name_of(release: &Json) -> String {
    let spec = &release["spec"];
    let name = match (json::text(&spec["releaseName"]), json::text(&spec["targetNamespace"])) {
        ("", "") => json::name(release).to_owned(),
        ("", namespace) => format!("{namespace}-{}", json::name(release)),
        (name, _) => name.to_owned(),
    };
    if name.len() <= LONGEST_NAME {
        return name;
    }
    let hash: String = ken::digest(&name).trim_start_matches("sha256:").chars().take(12).collect();
    format!("{}-{hash}", &name[..name.floor_char_boundary(LONGEST_NAME - hash.len() - 1)])
}

/// Each `GROUP/VERSION` and `GROUP/VERSION/KIND` that the cluster is known to serve.
fn served_types(validator: &Validator) -> BTreeSet<String> {
    let mut types = BTreeSet::new();
    let mut add = |api_version: &str, kind: &str| {
        types.extend([api_version.to_owned(), format!("{api_version}/{kind}")])
    };
    if let Some(api) = validator.served_api() {
        for (api_version, kinds) in &api.kinds {
            kinds.keys().for_each(|kind| add(api_version, kind));
        }
    } else {
        Catalog::of(validator.kube_version())
            .kinds()
            .iter()
            .for_each(|kind| add(kind.api_version, kind.kind));
    }
    for definition in validator.definitions() {
        let spec = &definition["spec"];
        for version in json::list(&spec["versions"]).iter().filter(|version| version["served"] != false) {
            add(
                &format!("{}/{}", json::text(&spec["group"]), json::text(&version["name"])),
                json::text(&spec["names"]["kind"]),
            );
        }
    }
    // helm reads the flag as a line of CSV.
    types.retain(|name| {
        name.chars().all(|character| character.is_ascii_alphanumeric() || "./-".contains(character))
    });
    types
}

fn manifests_in(output: &str) -> Result<Vec<Manifest>> {
    let mut manifests = Vec::new();
    for part in format!("\n{output}").split(SOURCE_HEADING).skip(1) {
        let (source, text) = part.split_once('\n').unwrap_or((part, ""));
        let file = source.split_once('/').map_or(source, |(_, file)| file);
        // Flux passes what templates give through Kustomize, and applies the CRDs as they are.
        let as_applied = Dialect { refuse_duplicate_keys: false, ..Dialect::KUBERNETES_DATA };
        let dialect = if is_crd_file(file) { as_applied } else { Dialect::KUSTOMIZE };
        let objects = objects_in(&format!("{text}\n"), dialect).map_err(|why| {
            faulty(format!("the YAML that the chart's {file} gives {why}"))
                .hint("`helm template` shows that YAML")
        })?;
        manifests.extend(objects.into_iter().map(|data| Manifest { data, file: file.to_owned() }));
    }

    Ok(manifests)
}

/// helm prints only templates and CRDs. Early releases of Helm 3 name a CRD's file without its folder.
fn is_crd_file(path: &str) -> bool {
    !is_in(path, "templates/")
}

/// Whether `path` is in this folder of the chart, or of one of its dependencies.
fn is_in(path: &str, folder: &str) -> bool {
    within_own_chart(path).starts_with(folder)
}

fn with_stand_ins(data: &Json, may_vary: &mut bool) -> Json {
    match data {
        Json::Object(fields) => {
            fields.iter().map(|(key, value)| (key, with_stand_ins(value, may_vary))).collect()
        }
        Json::Array(items) => items.iter().map(|item| with_stand_ins(item, may_vary)).collect(),
        Json::String(text) => {
            let scan = Scan::of(text);
            *may_vary |= scan.may_still_vary;
            scan.rewrite(text).map_or_else(|| data.clone(), Json::from)
        }
        _ => data.clone(),
    }
}

/// Whether a stand-in came out as text.
fn has_mark(manifest: &Manifest) -> bool {
    let data = &manifest.data;
    let mut decoded = json::entries(&data["data"]).filter_map(|(key, _)| values::entry(data, key));
    data.to_string().contains(MARK) || decoded.any(|text| text.contains(MARK))
}
