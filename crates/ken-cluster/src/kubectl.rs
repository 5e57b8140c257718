//! Reaches a cluster by running kubectl, so that every kubeconfig and credential plugin works as it does there.

use std::io::{ErrorKind, IsTerminal};
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use ken_object::json::{group_and_version, text};
use ken_source::Diagnostic;
use ken_validate::KubeVersion;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value as Json;

use crate::Result;
use crate::codes::CANNOT_READ_CLUSTER;

/// How many objects are asked for at a time. A CRD can take a megabyte.
const PAGE: &str = "100";

/// Which cluster is meant. The default is the one that kubectl would use.
#[derive(Clone, Debug, Default)]
pub struct Target {
    /// A kubeconfig to read in place of the usual ones.
    pub kubeconfig: Option<PathBuf>,
    /// A context to use in place of the current one.
    pub context: Option<String>,
}

/// The objects of one kind, as the API server's paths name them.
#[derive(Clone, Copy, Debug)]
pub struct Resource<'a> {
    /// The API version, such as `apps/v1`.
    pub api_version: &'a str,
    /// The kind, such as `Deployment`.
    pub kind: &'a str,
    /// The plural, such as `deployments`.
    pub plural: &'a str,
}

/// A cluster that has answered. Only requests that read are ever sent.
pub struct Kubectl {
    target: Target,
    /// What each request's path must start with.
    prefix: String,
    version: Json,
}

impl Kubectl {
    /// Asks the cluster for its version. On a terminal, a credential plugin can talk to the user meanwhile.
    pub fn connect(target: Target) -> Result<Kubectl> {
        let mut kubectl = Kubectl { target, prefix: String::new(), version: Json::Null };
        kubectl.prefix = kubectl.dropped_prefix()?;
        let mut command = kubectl.request("/version");
        if std::io::stderr().is_terminal() {
            command.stdin(Stdio::inherit()).stderr(Stdio::inherit());
        }
        kubectl.version = answer("/version", run(&mut command)?)?;
        Ok(kubectl)
    }

    /// The server's answer to `/version`.
    pub fn version(&self) -> &Json {
        &self.version
    }

    /// The JSON at `path`.
    pub fn get(&self, path: &str) -> Result<Json> {
        answer(path, run(&mut self.request(path))?)
    }

    /// All the objects of a resource in `namespace`, or in the whole cluster if that is empty. `query` may have
    /// selectors. Each object gets its `apiVersion` and `kind`, which the items of a list may lack.
    pub fn list(&self, resource: Resource, namespace: &str, query: &[(&str, &str)]) -> Result<Vec<Json>> {
        let scope =
            if namespace.is_empty() { String::new() } else { format!("/namespaces/{}", encoded(namespace)) };
        let path = format!("{}{scope}/{}", api_path(resource.api_version), resource.plural);
        let mut objects = Vec::new();
        let mut token = String::new();
        loop {
            let paging = [("limit", PAGE), ("continue", &token)];
            let pairs = paging.iter().chain(query).filter(|(_, value)| !value.is_empty());
            let pairs: Vec<_> = pairs.map(|(key, value)| format!("{key}={}", encoded(value))).collect();
            let mut page = self.get(&format!("{path}?{}", pairs.join("&")))?;
            match page.get_mut("items").map(Json::take) {
                Some(Json::Array(items)) if items.iter().all(Json::is_object) => objects.extend(items),
                Some(Json::Null) => {}
                _ => return Err(unreadable(&path, "the answer is not a list of objects").into()),
            }
            match text(&page["metadata"]["continue"]) {
                "" => break,
                next if next == token => return Err(unreadable(&path, "the list does not end").into()),
                next => token = next.to_owned(),
            }
        }
        for object in &mut objects {
            object["apiVersion"] = resource.api_version.into();
            object["kind"] = resource.kind.into();
        }
        Ok(objects)
    }

    /// Where kubectl sends objects that name no namespace.
    pub fn default_namespace(&self) -> Result<String> {
        let query = ["config", "view", "--minify", "--output=jsonpath={.contexts[0].context.namespace}"];
        let named = run(self.command().args(query))?.stdout;
        Ok(match String::from_utf8_lossy(&named).trim() {
            "" => "default".to_owned(),
            namespace => namespace.to_owned(),
        })
    }

    /// The path in the server's address, if this kubectl leaves it out of raw requests, as those before 1.34 do.
    /// Behind a proxy for many clusters, another cluster could answer those.
    fn dropped_prefix(&self) -> Result<String> {
        // This fails in a pod, which has no context. Any other cause comes up again with the first request.
        let query = ["config", "view", "--minify", "--output=jsonpath={.clusters[0].cluster.server}"];
        let address = run(self.command().args(query))?.stdout;
        let prefix = path_in(&String::from_utf8_lossy(&address)).to_owned();
        if prefix.is_empty() {
            return Ok(prefix);
        }
        let own = run(self.command().args(["version", "--client", "--output=json"]))?.stdout;
        let own: Json = serde_json::from_slice(&own).unwrap_or_default();
        let minor = KubeVersion::minor_in(text(&own["clientVersion"]["gitVersion"]));
        Ok(if minor.is_some_and(|minor| minor >= 34) { String::new() } else { prefix })
    }

    fn request(&self, path: &str) -> Command {
        let mut command = self.command();
        command.arg("get").arg(format!("--raw={}{path}", self.prefix));
        command
    }

    /// kubectl, with the flags that choose this cluster.
    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new("kubectl");
        if let Some(file) = &self.target.kubeconfig {
            command.arg("--kubeconfig").arg(file);
        }
        command.args(self.target.context.iter().map(|name| format!("--context={name}")));
        command
    }
}

/// The path under which an API version is served, such as `/apis/apps/v1`.
pub(crate) fn api_path(api_version: &str) -> String {
    let root = if group_and_version(api_version).0.is_empty() { "api" } else { "apis" };
    format!("/{root}/{api_version}")
}

/// The error for a path whose content ken could not get.
pub(crate) fn unreadable(path: &str, why: &str) -> Diagnostic {
    let path = path.split('?').next().unwrap_or_default();
    Diagnostic::error(CANNOT_READ_CLUSTER, format!("cannot read {path} from the cluster: {why}"))
}

fn run(command: &mut Command) -> Result<Output> {
    command.output().map_err(|error| {
        let why = if error.kind() == ErrorKind::NotFound {
            "it is not on PATH".to_owned()
        } else {
            error.to_string()
        };
        let fault = Diagnostic::error(CANNOT_READ_CLUSTER, format!("cannot run kubectl: {why}"));
        fault.hint("ken reaches a cluster through kubectl, so install that").into()
    })
}

fn answer(path: &str, output: Output) -> Result<Json> {
    if output.status.success() {
        let answer = serde_json::from_slice(&output.stdout).ok().filter(Json::is_object);
        return answer.ok_or_else(|| unreadable(path, "the answer is not a JSON object").into());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let why = if said.trim().is_empty() { "kubectl failed" } else { said.trim() };
    let hint = if said.contains("(Forbidden)") {
        "use an account that may list this; ken's manual has a ClusterRole for snapshots"
    } else {
        "check that `kubectl version` reaches the cluster, with the same `--context` and `--kubeconfig`"
    };
    Err(unreadable(path, why).hint(hint).into())
}

/// `text` as one part of a path or a query.
pub(crate) fn encoded(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

/// The path in an address: `/k8s/prod` for `https://example.com/k8s/prod/`.
fn path_in(address: &str) -> &str {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    rest.find('/').map_or("", |start| rest[start..].trim_end().trim_end_matches('/'))
}
