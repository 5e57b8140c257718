//! Follows a HelmRelease to the source of its chart.

use std::fmt;
use std::path::PathBuf;

use ken::Json;
use ken_object::json;
use ken_packages::Credential;

use super::chart::{Chart, faulty};
use super::{Cluster, Inputs, Result, Stop, assemble, tree, values};

/// Names an object in a cluster.
#[derive(Clone, Debug)]
pub struct Name {
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl Name {
    /// What `reference` in the object `holder` names. Its namespace defaults to that of `holder`.
    pub fn of(reference: &Json, holder: &Json) -> Name {
        let namespace = reference["namespace"].as_str().filter(|namespace| !namespace.is_empty());
        Name {
            kind: json::text(&reference["kind"]).to_owned(),
            namespace: namespace.unwrap_or(json::namespace(holder)).to_owned(),
            name: json::text(&reference["name"]).to_owned(),
        }
    }

    /// The object with this name, if the cluster has it.
    pub fn find<'a>(&self, cluster: &'a dyn Cluster) -> Option<&'a Json> {
        cluster.find(&self.kind, &self.namespace, &self.name)
    }

    /// As [`Name::find`], for a source without which the release cannot be expanded.
    pub fn require<'a>(&self, cluster: &'a dyn Cluster) -> Result<&'a Json> {
        self.find(cluster)
            .ok_or_else(|| Stop::Unknown(format!("its source, {self}, is not among the objects")))
    }

    /// The kind, namespace and name, as [`Inputs::objects`] has them.
    pub fn into_parts(self) -> (String, String, String) {
        (self.kind, self.namespace, self.name)
    }

    /// Where `path` of this source is, if the source is this repository.
    pub fn local_path(&self, cluster: &dyn Cluster, path: &str) -> Option<PathBuf> {
        cluster.local_path(&self.kind, &self.namespace, &self.name, &tree::inside(path))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&ken::Identity::new("", &self.kind, &self.namespace, &self.name).title())
    }
}

/// Which chart a release asks for.
pub struct Reference<'a> {
    pub source: Name,
    /// The spec of its HelmChart. It is null if the whole source is the chart.
    pub spec: &'a Json,
}

impl<'a> Reference<'a> {
    /// Reads the `chart` or the `chartRef` of `release`.
    pub fn of(release: &'a Json, cluster: &'a dyn Cluster) -> Result<Reference<'a>> {
        let spec = &release["spec"];
        if spec["chart"].is_null() == spec["chartRef"].is_null() {
            return Err(faulty("a HelmRelease needs either `chart` or `chartRef`").into());
        }
        if spec["chartRef"].is_null() {
            let spec = &spec["chart"]["spec"];
            return Ok(Reference { source: Name::of(&spec["sourceRef"], release), spec });
        }
        let source = Name::of(&spec["chartRef"], release);
        if source.kind != "HelmChart" {
            return Ok(Reference { source, spec: &Json::Null });
        }
        let chart = source.require(cluster)?;
        Ok(Reference { source: Name::of(&chart["spec"]["sourceRef"], chart), spec: &chart["spec"] })
    }

    /// The chart's name in a Helm repository, or its path in any other source.
    pub fn chart(&self) -> &'a str {
        json::text(&self.spec["chart"])
    }

    /// Its `valuesFiles`, after the one `valuesFile` that the beta versions allow.
    pub fn values_files(&self) -> Vec<&'a str> {
        self.spec
            .get("valuesFile")
            .into_iter()
            .chain(json::list(&self.spec["valuesFiles"]))
            .map(json::text)
            .collect()
    }

    /// Where the chart is, if that is in this repository.
    pub fn local_chart(&self, cluster: &dyn Cluster) -> Option<PathBuf> {
        if self.source.kind == "HelmRepository" {
            None
        } else {
            self.source.local_path(cluster, self.chart())
        }
    }
}

/// The sources of `release`, and the files of the repository that they stand for.
pub fn inputs_of(release: &Json, cluster: &dyn Cluster) -> Inputs {
    let mut inputs = Inputs::default();
    let chart_ref = &release["spec"]["chartRef"];
    if chart_ref["kind"] == "HelmChart" {
        inputs.objects.push(Name::of(chart_ref, release).into_parts());
    }
    let Ok(reference) = Reference::of(release, cluster) else { return inputs };
    inputs.objects.push(reference.source.clone().into_parts());
    inputs.local_chart = reference.local_chart(cluster);
    let Some(folder) = &inputs.local_chart else { return inputs };
    let read = |name: &str| {
        Some((name.to_owned(), ken_project::read_regular(&folder.join(name), false).ok()?.into()))
    };
    let outline = Chart {
        files: assemble::DEPENDENCY_FILES.into_iter().filter_map(read).collect(),
        ..Chart::default()
    };
    let dependencies = assemble::dependencies(&outline).unwrap_or_default();
    let paths =
        dependencies.iter().filter_map(|dependency| assemble::local_path(dependency, reference.chart()));
    let paths = paths.chain(reference.values_files().into_iter().map(str::to_owned));
    inputs.local_files.extend(paths.filter_map(|path| reference.source.local_path(cluster, &path)));
    inputs
}

/// The login in the `secretRef` of `source`, if that Secret is among the objects and not encrypted.
pub fn credentials(source: &Json, cluster: &dyn Cluster) -> Vec<Credential> {
    let name = json::text(&source["spec"]["secretRef"]["name"]);
    let secret = cluster.find("Secret", json::namespace(source), name);
    let entry = |key: &str| values::entry(secret?, key).filter(|text| !values::is_encrypted(text));
    if let Some((username, password)) = entry("username").zip(entry("password")) {
        return vec![Credential::new(json::text(&source["spec"]["url"]), username, password)];
    }
    let config = entry(".dockerconfigjson");
    config.and_then(|config| Credential::from_docker_config(config.as_bytes()).ok()).unwrap_or_default()
}
