//! A checkout with a release in it, and a store beside that.

use std::path::PathBuf;

use ken::{Diagnostic, FieldPath, Json, KubeVersion, Object, Validator};
use ken_host::{Host, Network, Outcome};
use ken_object::json;
use ken_packages::Fetcher;
use ken_project::LockUse;
use ken_repo::charts::{Charts, Cluster, Expansion, Inputs, Settings, inputs_of};
use ken_repo::tool::Permissions;

use crate::scratch::Scratch;

/// The `chart` of a release whose chart is `charts/web` in the checkout.
pub const LOCAL: &str = "chart: {spec: {chart: ./charts/web, sourceRef: {kind: GitRepository, name: own}}}";

/// A template that shows the chart's version and all its values.
pub const ECHO: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: '{{ .Release.Name }}'}\n\
    data: {version: '{{ .Chart.Version }}', values: {{ toJson .Values | toJson }}}\n";

pub struct Repository {
    pub files: Scratch,
    pub store: Scratch,
    pub host: Host,
    pub settings: Settings,
    pub validator: Validator,
}

impl Repository {
    /// It has the chart `charts/web` with these files. None if helm is missing.
    pub fn new(chart: &[(&str, &str)]) -> Option<Repository> {
        crate::has("helm").then_some(())?;
        let files = Scratch::new(&[(".git/HEAD", ""), ("charts/web/Chart.yaml", &metadata("web", "1.0.0"))]);
        chart.iter().for_each(|(name, text)| files.write(&format!("charts/web/{name}"), text));
        let settings = Settings {
            top: files.path(""),
            network: Network::default(),
            lock: LockUse::Extend,
            fallback_lock: None,
            permissions: Permissions::default(),
        };
        let host = Host::new(files.path("")).unwrap();
        Some(Repository {
            files,
            store: Scratch::new(&[]),
            host,
            settings,
            validator: Validator::new(KubeVersion::default()),
        })
    }

    /// Expands the HelmRelease `shop/web` with these lines for its spec, beside the objects in `others`.
    pub fn try_expand(&self, spec: &str, others: &str) -> Outcome<Expansion> {
        let mut fetching = ken_packages::Settings::from_environment();
        fetching.store = self.store.path("");
        fetching.offline = self.settings.network.offline;
        let charts = Charts::with_fetcher(&self.host, self.settings.clone(), Fetcher::new(fetching))?;
        let cluster = self.cluster(spec, others);
        let expansion = charts.expand(&cluster.objects[0], &cluster, &self.validator)?;
        charts.finish()?;
        Ok(expansion)
    }

    pub fn expand(&self, spec: &str, others: &str) -> Vec<Object> {
        match self.try_expand(spec, others).unwrap() {
            Expansion::Objects { objects, .. } => objects,
            Expansion::Unknown { reason } => panic!("{reason}"),
        }
    }

    /// The version and the values that [`ECHO`] shows.
    pub fn echo(&self, spec: &str, others: &str) -> (String, Json) {
        let data = self.expand(spec, others).remove(0).data["data"].take();
        (json::text(&data["version"]).to_owned(), json::text(&data["values"]).parse().unwrap())
    }

    pub fn fault(&self, spec: &str, others: &str) -> Diagnostic {
        self.try_expand(spec, others).unwrap_err().into_diagnostics().remove(0)
    }

    pub fn unknown(&self, spec: &str, others: &str) -> String {
        let Expansion::Unknown { reason } = self.try_expand(spec, others).unwrap() else {
            panic!("it was expanded")
        };
        reason
    }

    pub fn inputs(&self, spec: &str, others: &str) -> Inputs {
        let cluster = self.cluster(spec, others);
        inputs_of(&cluster.objects[0].data, &cluster)
    }

    /// The file and the line that set a field.
    pub fn line_of(&self, object: &Object, path: impl Into<FieldPath>) -> String {
        let place = self.host.sources.locate(object.place_of(&path.into()).start).unwrap();
        format!("{}:{}", place.file, place.line)
    }

    fn cluster(&self, spec: &str, others: &str) -> Objects {
        let text = format!(
            "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: web, namespace: shop}}\n\
             spec:\n  {}\n---\n{others}",
            spec.replace('\n', "\n  ")
        );
        let file = self.host.sources.add("release.yaml", text).unwrap();
        Objects { objects: ken_object::read::objects(&file).unwrap(), top: self.settings.top.clone() }
    }
}

pub fn metadata(name: &str, version: &str) -> String {
    format!("apiVersion: v2\nname: {name}\nversion: {version}\n")
}

/// An object in the release's namespace, as a document of YAML.
pub fn object(kind: &str, name: &str, fields: &str) -> String {
    format!("---\n{{apiVersion: v1, kind: {kind}, metadata: {{name: {name}, namespace: shop}}, {fields}}}\n")
}

/// The source `own` is the checkout.
struct Objects {
    objects: Vec<Object>,
    top: PathBuf,
}

impl Cluster for Objects {
    fn find(&self, kind: &str, namespace: &str, name: &str) -> Option<&Json> {
        let mut all = self.objects.iter().map(|object| &object.data);
        all.find(|data| {
            data["kind"] == kind && json::namespace(data) == namespace && json::name(data) == name
        })
    }

    fn local_path(&self, _kind: &str, _namespace: &str, name: &str, path: &str) -> Option<PathBuf> {
        (name == "own").then(|| self.top.join(path))
    }
}
