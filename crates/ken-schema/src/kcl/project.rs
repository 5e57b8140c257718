//! Writes a folder of manifests as a project that renders the same objects.
//!
//! `apps/web.yaml` becomes the list `web` in `objects/apps/web.k`, and `main.k` prints all the lists.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use ken_object::codes::DUPLICATE_OBJECT;
use ken_object::{Object, Slot, json, read};
use ken_source::{Diagnostic, SourceFile, Span, path};
use ken_validate::Validator;
use ken_yaml::{Dialect, Node};

use super::{data, literal};
use crate::document::{self, At};
use crate::naming::{self, Unique};
use crate::notes::Notes;
use crate::{GeneratedFile, Options, Result, Role, codes, sources};

/// The package that holds the objects.
const TOP: &str = "objects";

/// `main.k`, and one file for each of `inputs` that holds an object.
pub fn write(inputs: &[Arc<SourceFile>], options: &Options, notes: &mut Notes) -> Result<Vec<GeneratedFile>> {
    let root = shared_folder(inputs);
    let mut layout = Layout::default();
    let mut objects = Vec::new();
    let mut lists = String::new();
    let mut files = Vec::new();
    for file in inputs {
        let mut documents = document::nodes(file, Dialect::KUBERNETES_DATA)?;
        documents.retain(|node| !node.is_null() && is_wanted(node, notes));
        if documents.is_empty() {
            continue;
        }
        for section in ken_yaml::sections(file) {
            read::each_object(file, section, Dialect::KUBERNETES_DATA, |object, _| objects.push(object))
                .map_err(|fault| vec![*fault])?;
        }
        let relative = &file.name()[root.len()..];
        let folder = relative.rsplit_once('/').map_or("", |(folder, _)| folder);
        let package = layout.package(folder);
        let variable = layout.name_in(&package, document::stem_of(relative));
        lists += &format!("    *{}.{variable}\n", layout.alias(&package));
        let text = data::list_of_documents(&variable, file, &documents, notes);
        files.push(GeneratedFile { path: format!("{package}/{variable}.k"), text, role: Role::Program });
    }
    if files.is_empty() {
        return Err(sources::nothing_to_import("Kubernetes object", inputs));
    }
    objects.retain(|object| !object.kind().is_empty() && json::has_name(&object.data));
    check(&objects, options, notes);

    let import = |(package, alias): (&String, &String)| match package.replace('/', ".") {
        dotted if path::file_name(package) == alias => format!("import {dotted}\n"),
        dotted => format!("import {dotted} as {alias}\n"),
    };
    let imports: String = layout.aliases.iter().map(import).collect();
    let text = format!("import manifests\n{imports}\nmanifests.yaml_stream([\n{lists}])\n");
    files.push(GeneratedFile { path: "main.k".to_owned(), text, role: Role::Program });
    Ok(files)
}

/// Whether a document is an object that a cluster could get, or a list of some.
pub fn is_object(node: &Node<'_>) -> bool {
    let has_name = ["name", "generateName"]
        .iter()
        .any(|key| node.get("metadata").and_then(|all| all.get(key)).is_some());
    let has_type = node.get("apiVersion").is_some() && node.get("kind").is_some();
    has_type && (has_name || read::list_of(node).is_some()) && !is_kustomization(node)
}

fn is_kustomization(node: &Node<'_>) -> bool {
    match node.get("apiVersion").and_then(Node::as_str) {
        Some(api_version) => api_version.starts_with("kustomize.config.k8s.io/"),
        None => ["resources", "bases"].iter().any(|key| node.get(key).and_then(Node::as_list).is_some()),
    }
}

/// Says why a document is left out, if it is.
fn is_wanted(node: &Node<'_>, notes: &mut Notes) -> bool {
    if is_object(node) {
        return true;
    }
    let is_plain = |key: &str| ["apiVersion", "kind", "metadata", "resources"].contains(&key);
    let edit = node.as_map().unwrap_or_default().iter().find(|entry| !is_plain(&entry.key));
    let note = match edit {
        Some(edit) if is_kustomization(node) => {
            let message = "a Kustomization changes these objects, so their files are not what a cluster gets";
            Diagnostic::error(codes::CANNOT_GENERATE, message)
                .at(edit.key_span, "")
                .hint("import its build: `mkdir built && kustomize build DIR -o built && ken import built`")
        }
        _ => {
            let message = "this document is no Kubernetes object, and is left out";
            Diagnostic::warning(codes::NOT_IMPORTED, message).at(Span::point(node.span.start), "")
        }
    };
    notes.add_placed(note.without_excerpts());
    false
}

/// Refuses two objects that are the same one, and warns of kinds that a render will not know.
fn check(objects: &[Object], options: &Options, notes: &mut Notes) {
    let mut validator = Validator::new(options.kube_version);
    for object in objects {
        validator.add_definition(&object.data);
    }
    let mut places = HashMap::new();
    for object in objects {
        if let Some(first) = Slot::of(object, &validator).and_then(|slot| places.insert(slot, object.place()))
        {
            let error = Diagnostic::error(
                DUPLICATE_OBJECT,
                format!("{} is in the input twice", object.identity().title()),
            );
            let error = error.at(object.place(), "here").at(first, "and here").without_excerpts();
            notes.add_placed(error.hint("a project is for one cluster: import the folder of each by itself"));
        }
    }
    let is_unknown = |object: &&Object| !validator.has_schema(object.api_version(), object.kind());
    let unknown: BTreeSet<_> = objects.iter().filter(is_unknown).map(Object::kind).collect();
    if !unknown.is_empty() {
        let kinds = unknown.into_iter().collect::<Vec<_>>().join(", ");
        let warning =
            Diagnostic::warning(ken_validate::codes::UNKNOWN_KIND, format!("no CRD here defines {kinds}"));
        notes.add(
            warning.hint("give `ken render` their CRDs with --crd, or pass --allow-unknown-kinds"),
            &At::default(),
        );
    }
}

/// The deepest folder that holds all `inputs`, with its last slash.
fn shared_folder(inputs: &[Arc<SourceFile>]) -> &str {
    let first = inputs.first().map_or("", |file| file.name());
    let mut folders = first.rmatch_indices('/').map(|(position, _)| &first[..=position]);
    folders.find(|folder| inputs.iter().all(|file| file.name().starts_with(folder))).unwrap_or_default()
}

/// Gives each folder and file a name that KCL can spell, and that no neighbour has.
#[derive(Default)]
struct Layout {
    /// The folder of the project for each folder of the input.
    packages: HashMap<String, String>,
    /// The names in each package. A file and a folder of one name would be one import.
    names: HashMap<String, Unique>,
    /// What `main.k` calls each package.
    aliases: BTreeMap<String, String>,
    taken_aliases: Unique,
}

impl Layout {
    fn package(&mut self, folder: &str) -> String {
        if folder.is_empty() {
            return TOP.to_owned();
        }
        if let Some(known) = self.packages.get(folder) {
            return known.clone();
        }
        let (above, own) = folder.rsplit_once('/').unwrap_or(("", folder));
        let parent = self.package(above);
        let package = format!("{parent}/{}", self.name_in(&parent, own));
        self.packages.insert(folder.to_owned(), package.clone());
        package
    }

    /// A free name in `package`. It is in lower case, since some disks treat `A.k` and `a.k` as one file.
    fn name_in(&mut self, package: &str, wanted: &str) -> String {
        let mut name = naming::importable(&heck::AsSnakeCase(wanted).to_string());
        if literal::identifier(&name).is_none_or(|spelt| spelt != name) || name == "manifests" {
            name.push('_');
        }
        self.names.entry(package.to_owned()).or_default().take(&name)
    }

    fn alias(&mut self, package: &str) -> &str {
        self.aliases
            .entry(package.to_owned())
            .or_insert_with(|| self.taken_aliases.take(path::file_name(package)))
    }
}
