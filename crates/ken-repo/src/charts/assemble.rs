//! Puts a chart together as Flux's source-controller does: with its `valuesFiles` and its dependencies.

use ken::Json;
use ken_object::json;
use ken_project::packages::{self, Remote, folder_name};

use super::chart::{Chart, METADATA, faulty};
use super::download::{self, Selector};
use super::range::{self, Range};
use super::source::{self, Reference};
use super::tree::{self, Tree};
use super::{Charts, Cluster, Result, Stop, values};

/// The files that can list a chart's dependencies. The first that lists any counts.
pub const DEPENDENCY_FILES: [&str; 4] = ["Chart.lock", "requirements.lock", METADATA, "requirements.yaml"];

impl Charts {
    /// The chart that helm is to get for `reference`.
    pub(super) fn assemble(&self, reference: &Reference, cluster: &dyn Cluster) -> Result<Chart> {
        let name = &reference.source;
        if reference.local_chart(cluster).is_some() {
            let tree =
                Tree::Own { source: name, cluster, boundary: &self.boundary, work_dir: self.host.work_dir() };
            return self.chart_in_tree(&tree, reference);
        }
        let source = name.require(cluster)?;
        let spec = &source["spec"];
        let address = [&spec["url"], &spec["ref"], &reference.spec["chart"], &reference.spec["version"]];
        if address
            .iter()
            .map(ToString::to_string)
            .any(|text| text.contains("${") || values::is_encrypted(&text))
        {
            return Err(Stop::Unknown(format!(
                "its chart in {name} is named by a value that only the cluster has"
            )));
        }
        match name.kind.as_str() {
            "HelmRepository" => {
                let version = values::scalar_text(&reference.spec["version"]);
                let credentials = source::credentials(source, cluster);
                let mut chart = self.downloads.chart(
                    json::text(&spec["url"]),
                    credentials,
                    reference.chart(),
                    &version,
                )?;
                let own_file = |path: &str, chart: &mut Chart| {
                    Ok(chart.files.get(&tree::inside(path)).map(|file| file.to_vec()))
                };
                apply_values_files(&mut chart, reference, own_file)?;
                Ok(chart)
            }
            "OCIRepository" => self.chart_in_artifact(source, cluster),
            "GitRepository" => {
                let remote = git_remote(spec).ok_or_else(|| {
                    Stop::Unknown(format!(
                        "{name} is another repository, and names no branch, tag or commit on a server"
                    ))
                })?;
                self.chart_in_tree(&Tree::Foreign(self.downloads.checkout(&remote)?), reference)
            }
            _ => Err(Stop::Unknown(format!(
                "its source, {name}, is not this repository, and ken cannot download it"
            ))),
        }
    }

    fn chart_in_artifact(&self, source: &Json, cluster: &dyn Cluster) -> Result<Chart> {
        let spec = &source["spec"];
        let [digest, range, filter, tag] =
            ["digest", "semver", "semverFilter", "tag"].map(|key| values::scalar_text(&spec["ref"][key]));
        let selector = if !digest.is_empty() {
            Selector::Digest(&digest)
        } else if !range.is_empty() {
            Selector::Highest { range: &range, filter: &filter }
        } else {
            Selector::Tag(if tag.is_empty() { "latest" } else { &tag })
        };
        let layers = Vec::from_iter(spec["layerSelector"]["mediaType"].as_str().map(str::to_owned));
        let credentials = source::credentials(source, cluster);
        let (mut chart, pin) =
            self.downloads.artifact(json::text(&spec["url"]), credentials, &selector, &layers)?;
        download::require_version(&chart, &pin)?;
        // helm-controller marks the version with the digest, and templates copy that into labels.
        let mut metadata = chart.metadata()?;
        if let Some(mut version) = range::loose_version(&chart.version()?) {
            let mark: String = pin.digest.trim_start_matches("sha256:").chars().take(12).collect();
            version.build = mark.parse().unwrap_or_default();
            json::set(&mut metadata, &["version"], version.to_string());
            chart.set_document(METADATA, &metadata);
        }
        Ok(chart)
    }

    fn chart_in_tree(&self, tree: &Tree, reference: &Reference) -> Result<Chart> {
        let (mut chart, is_folder) = tree.chart(reference.chart())?;
        apply_values_files(&mut chart, reference, |path, chart| tree.file(path, chart))?;
        if !is_folder {
            return Ok(chart);
        }
        let vendored = chart.subcharts()?;
        for dependency in dependencies(&chart)? {
            let name = json::text(&dependency["name"]);
            if !vendored.iter().any(|present| present == name) {
                let subchart = self.dependency(&dependency, tree, reference.chart())?;
                // Two aliases may take two versions of one chart.
                let is_taken = chart.files.contains_key(&format!("charts/{name}/{METADATA}"));
                let version = is_taken.then(|| subchart.version()).transpose()?;
                chart.insert(&format!("charts/{}", folder_name(name, version.as_deref())), subchart);
            }
        }
        Ok(chart)
    }

    /// Gets a dependency of the chart at `parent` in `tree`.
    fn dependency(&self, dependency: &Json, tree: &Tree, parent: &str) -> Result<Chart> {
        let name = json::text(&dependency["name"]);
        let wanted = values::scalar_text(&dependency["version"]);
        let Some(path) = local_path(dependency, parent) else {
            let url = json::text(&dependency["repository"]);
            if !url.contains("://") {
                let error = faulty(format!("the repository of the dependency `{name}` is no address"));
                return Err(error
                    .hint("Flux knows no aliases from `helm repo add`, so write the URL")
                    .into());
            }
            return self.downloads.chart(url, Vec::new(), name, &wanted);
        };
        let (chart, _) = tree.chart(&path)?;
        let version = chart.version()?;
        let fits = Range::parse(&wanted).zip(range::loose_version(&version));
        if fits.is_some_and(|(range, version)| !range.holds(&version)) {
            let error = faulty(format!(
                "the dependency `{name}` is version {version}, and the chart wants `{wanted}`"
            ));
            return Err(error
                .hint("change Chart.yaml, and run `helm dependency update` if there is a Chart.lock")
                .into());
        }
        Ok(chart)
    }
}

/// What `chart` lists as its dependencies.
pub fn dependencies(chart: &Chart) -> Result<Vec<Json>> {
    for file in DEPENDENCY_FILES {
        if let Some(Json::Array(listed)) = chart.document(file)?.unwrap_or_default().get("dependencies") {
            return Ok(listed.clone());
        }
    }
    Ok(Vec::new())
}

/// Where in its source the chart at `parent` has `dependency`, unless that is to be downloaded.
pub fn local_path(dependency: &Json, parent: &str) -> Option<String> {
    match json::text(&dependency["repository"]) {
        "" => Some(format!("{parent}/charts/{}", json::text(&dependency["name"]))),
        url => Some(tree::inside(&format!("{parent}/{}", url.strip_prefix("file://")?))),
    }
}

/// Puts the merged `valuesFiles` in the place of the chart's values.yaml. `read` gives a file, if it is there.
fn apply_values_files(
    chart: &mut Chart,
    reference: &Reference,
    read: impl Fn(&str, &mut Chart) -> Result<Option<Vec<u8>>>,
) -> Result<()> {
    let paths = reference.values_files();
    let mut merged = Json::Object(Default::default());
    for path in &paths {
        match read(path, chart)? {
            Some(content) => {
                let layer = values::parse(&content)
                    .map_err(|why| faulty(format!("the values file `{path}` {why}")))?;
                values::merge(&mut merged, &layer);
            }
            None if reference.spec["ignoreMissingValuesFiles"] == true => {}
            None => {
                let hint =
                    "the path starts at the top of the source, or in a Helm repository at the chart's folder";
                return Err(faulty(format!("there is no values file `{path}`")).hint(hint).into());
            }
        }
    }
    if !paths.is_empty() {
        chart.set_document("values.yaml", &merged);
    }
    Ok(())
}

/// What the spec of a GitRepository names, by Flux's order of precedence.
fn git_remote(spec: &Json) -> Option<Remote> {
    let url = json::text(&spec["url"]);
    let given = |key: &str| Some(values::scalar_text(&spec["ref"][key])).filter(|text| !text.is_empty());
    let reference = if let Some(commit) = given("commit") {
        packages::Reference::Commit(commit)
    } else if let Some(name) = given("name") {
        packages::Reference::Tag(name)
    } else if given("semver").is_some() {
        return None;
    } else if let Some(tag) = given("tag") {
        packages::Reference::Tag(format!("refs/tags/{tag}"))
    } else {
        packages::Reference::Branch(given("branch").unwrap_or_else(|| "master".to_owned()))
    };
    ["https://", "http://", "ssh://"]
        .iter()
        .any(|scheme| url.starts_with(scheme))
        .then(|| Remote::git(url, reference))
}
