//! Tells which file set a field of a built object.
//!
//! kustomize says only which file an object came from. So a field is looked for there, and if it has another value
//! now, in the patches and the settings of the build, from the last applied to the first.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use ken::{FieldPath, Json, SourceFile, Span, Step};
use ken_object::json::{self, entries, list, text};
use ken_object::{Blame, Object, Origins, read};
use ken_yaml::Dialect;

use super::Build;
use crate::artifact::normalised;
use crate::checkout::{Checkout, documents_of_text};

const ORIGIN: &str = "config.kubernetes.io/origin";
const PATCH_LISTS: [&str; 3] = ["patchesJson6902", "patches", "patchesStrategicMerge"];

/// Gives the objects of one build their origins.
pub struct Tracer {
    folder: PathBuf,
    keeps_origins: bool,
    /// The texts that went in, by their paths in the build.
    texts: HashMap<PathBuf, Arc<SourceFile>>,
    /// The kustomizations with their folders, the last applied first.
    layers: Vec<(Arc<SourceFile>, PathBuf)>,
    /// The Flux Kustomization whose `spec` was laid over them.
    owner: Option<Object>,
    /// Where each of its variables got its value.
    variables: HashMap<String, Span>,
    documents: RefCell<HashMap<PathBuf, Rc<[Object]>>>,
    edits: OnceCell<Edits>,
}

/// All that may change an object after it is read.
#[derive(Default)]
struct Edits {
    patches: Vec<Patch>,
    /// Each kustomization, with the way to its settings.
    settings: Vec<(Object, FieldPath)>,
}

struct Patch {
    /// A part of an object, or a list of JSON Patch operations.
    body: Object,
    /// The patch's `target` selector, or null.
    target: Json,
}

impl Tracer {
    /// A tracer for `build`, which `owner` has asked for with these `variables`.
    pub fn new(
        build: &Build,
        checkout: &Checkout,
        owner: Option<&Object>,
        variables: HashMap<String, Span>,
    ) -> Rc<Tracer> {
        let plan = &build.plan;
        let is_text = |path: &Path| ken_source::path::is_yaml_or_json(&path.to_string_lossy());
        let inputs = plan.files.iter().filter(|(path, _)| is_text(path));
        let mut texts: HashMap<_, _> =
            inputs.filter_map(|(path, real)| Some((path.clone(), checkout.text(real).ok()?))).collect();
        for (link, target) in &plan.links {
            let behind = texts.iter().filter_map(|(path, file)| {
                Some((normalised(&link.join(path.strip_prefix(target).ok()?)), Arc::clone(file)))
            });
            texts.extend(behind.collect::<Vec<_>>());
        }
        let layers =
            plan.layers.iter().filter_map(|(real, folder)| Some((checkout.text(real).ok()?, folder.clone())));
        Rc::new(Tracer {
            folder: plan.folder.clone(),
            keeps_origins: build.keeps_origins,
            texts,
            layers: layers.collect(),
            owner: owner.cloned(),
            variables,
            documents: RefCell::default(),
            edits: OnceCell::new(),
        })
    }

    /// Makes an object of a document of the build.
    pub fn object(self: &Rc<Tracer>, mut data: Json) -> Object {
        let origin =
            documents_of_text(json::annotation(&data, ORIGIN)).unwrap_or_default().pop().unwrap_or_default();
        if !self.keeps_origins
            && json::remove(&mut data, &["metadata", "annotations", ORIGIN]).is_some()
            && entries(&data["metadata"]["annotations"]).next().is_none()
        {
            json::remove(&mut data, &["metadata", "annotations"]);
        }
        let origins = Traced { tracer: Rc::clone(self), data: data.clone(), origin, base: OnceCell::new() };
        Object::with_origins(data, origins)
    }

    /// The documents of an input, with lists opened.
    fn documents(&self, path: &Path) -> Rc<[Object]> {
        let read = || {
            let files = self.texts.get(path).map(std::slice::from_ref).unwrap_or_default();
            ken::objects_in(files, ken::Rules::Baseline).0.into()
        };
        Rc::clone(self.documents.borrow_mut().entry(path.to_owned()).or_insert_with(read))
    }

    fn edits(&self) -> &Edits {
        self.edits.get_or_init(|| {
            let mut edits = Edits::default();
            if let Some(owner) = &self.owner {
                self.add_edits(&mut edits, owner.clone(), ["spec"].into(), None, &self.folder);
            }
            for (file, folder) in &self.layers {
                for settings in data_in(file) {
                    self.add_edits(&mut edits, settings, FieldPath::default(), Some(file), folder);
                }
            }
            edits
        })
    }

    fn add_edits(
        &self,
        edits: &mut Edits,
        holder: Object,
        way: FieldPath,
        file: Option<&Arc<SourceFile>>,
        folder: &Path,
    ) {
        for key in PATCH_LISTS {
            let patches = holder.at(&way).map_or(&[][..], |settings| list(&settings[key]));
            for (index, entry) in patches.iter().enumerate().rev() {
                let path = entry.get("path").unwrap_or(entry);
                let bodies = match self.texts.get(&normalised(&folder.join(text(path)))) {
                    Some(patch_file) => data_in(patch_file),
                    None => {
                        let place = holder.place_of(&way.clone().join(key).join(index).join("patch"));
                        inline_patch(text(entry.get("patch").unwrap_or(entry)), place, file)
                    }
                };
                edits
                    .patches
                    .extend(bodies.into_iter().map(|body| Patch { body, target: entry["target"].clone() }));
            }
        }
        edits.settings.push((holder, way));
    }
}

fn data_in(file: &SourceFile) -> Vec<Object> {
    read::documents(file, Dialect::KUBERNETES_DATA).unwrap_or_default().iter().map(read::data).collect()
}

/// A patch that is a text at `place` in `file`. A field of it points at the same line of the text there.
fn inline_patch(patch: &str, place: Span, file: Option<&Arc<SourceFile>>) -> Vec<Object> {
    let Ok(own) = ken::SourceMap::new().add("", patch) else { return Vec::new() };
    let relocated = |body: Object| {
        let own = Arc::clone(&own);
        let file = file.cloned();
        Object::new(body.data.clone(), move |path| {
            let inner = own.locate(body.place_of(path).start.max(own.base()));
            file.as_ref().and_then(|file| line_below(file, place, inner.line, own.text())).unwrap_or(place)
        })
    };
    data_in(&own).into_iter().map(relocated).collect()
}

/// Where line `number` of `block` is, if that text stands as a block on the lines below `place`.
fn line_below(file: &SourceFile, place: Span, number: usize, block: &str) -> Option<Span> {
    let wanted = block.lines().nth(number.checked_sub(1)?)?.trim();
    let rest = file.text().get(place.start.checked_sub(file.base())? as usize..)?;
    let (start, _) = rest.match_indices('\n').nth(number - 1)?;
    let line = rest[start + 1..].trim_start();
    line.starts_with(wanted).then(|| Span::point(place.start + (rest.len() - line.len()) as u32))
}

/// The origins of one built object.
struct Traced {
    tracer: Rc<Tracer>,
    data: Json,
    /// The annotation in which kustomize names the object's file.
    origin: Json,
    base: OnceCell<Option<Object>>,
}

impl Origins for Traced {
    fn place_of(&self, path: &FieldPath) -> Span {
        self.trace(path, &|holder, path| holder.place_of(path))
    }

    fn underline(&self, path: &FieldPath, blame: Blame) -> Span {
        self.trace(path, &|holder, path| holder.underline(path, blame))
    }
}

type Pointer<'a> = &'a dyn Fn(&Object, &FieldPath) -> Span;

impl Traced {
    fn trace(&self, path: &FieldPath, point: Pointer) -> Span {
        let steps = json::existing(&self.data, path.steps());
        let value = json::at(&self.data, steps).unwrap_or(&Json::Null);
        let is_identity = steps.is_empty() || FieldPath(steps.to_vec()) == ["metadata", "name"].into();
        let in_document = |document: &Object, is_match: fn(&Json, &Json) -> bool| {
            let own = same_field(&self.data, &document.data, steps)?;
            let written = document.at(&own).filter(|written| is_match(written, value))?;
            let variable = self.variable_of(written);
            Some(variable.unwrap_or_else(|| point(document, &own)))
        };
        let in_base =
            |is_match: fn(&Json, &Json) -> bool| self.base().and_then(|base| in_document(base, is_match));
        let in_patches = |is_match: fn(&Json, &Json) -> bool| {
            let mut patches = self.tracer.edits().patches.iter().filter(|patch| self.is_target_of(patch));
            patches.find_map(|patch| match &patch.body.data {
                Json::Array(_) => in_operations(&patch.body, steps, value, point),
                _ => in_document(&patch.body, is_match),
            })
        };
        let traced = if is_identity {
            self.base().map(|base| point(base, path))
        } else {
            in_base(is_same)
                .or_else(|| in_patches(is_same))
                .or_else(|| self.in_settings(steps, value, point))
                .or_else(|| in_patches(has_variable))
                .or_else(|| in_base(has_variable))
        };
        let nearest = || self.base().map(|base| point(base, &nearest_field(&self.data, &base.data, steps)));
        traced.or_else(nearest).unwrap_or_else(|| self.maker())
    }

    /// The document from which the object was built.
    fn base(&self) -> Option<&Object> {
        let find = || {
            let documents =
                self.tracer.documents(&normalised(&self.tracer.folder.join(self.origin["path"].as_str()?)));
            let name = json::name(&self.data);
            // Its name may have got a prefix or a suffix, or have come from a variable.
            let likeness = |document: &&Object| {
                let written = json::name(&document.data);
                let is_in_namespace = json::namespace(&document.data) == json::namespace(&self.data);
                (name.contains(written).then_some(written.len()), is_in_namespace)
            };
            documents
                .iter()
                .filter(|document| document.data["kind"] == self.data["kind"])
                .max_by_key(likeness)
                .cloned()
        };
        self.base.get_or_init(find).as_ref()
    }

    /// Where an object without a document comes from: a generator's entry, or a remote base.
    fn maker(&self) -> Span {
        let tracer = &self.tracer;
        let configured = normalised(&tracer.folder.join(text(&self.origin["configuredIn"])));
        let layer = tracer.layers.iter().find(|(_, folder)| Some(folder.as_path()) == configured.parent());
        let Some((file, _)) = layer.or(tracer.layers.first()) else {
            return tracer.owner.as_ref().map_or(Span::NONE, Object::place);
        };
        let key = if self.data["kind"] == "Secret" { "secretGenerator" } else { "configMapGenerator" };
        let generator = data_in(file).first().and_then(|settings| {
            let is_own = |entry: &Json| json::name(&self.data).contains(text(&entry["name"]));
            let index = list(&settings.data[key]).iter().position(is_own)?;
            Some(settings.place_of(&FieldPath::from([key]).join(index)))
        });
        generator.unwrap_or(Span::point(file.base()))
    }

    /// Where the variable is set, if `written` is nothing but one.
    fn variable_of(&self, written: &Json) -> Option<Span> {
        let name = written.as_str()?.strip_prefix("${")?.strip_suffix('}')?;
        self.tracer.variables.get(name.split([':', '=']).next()?).copied()
    }

    /// Whether the patch may have been meant for this object. A value must match too, so this can be lenient.
    fn is_target_of(&self, patch: &Patch) -> bool {
        let (kind, name) = match &patch.target {
            Json::Null => (text(&patch.body.data["kind"]), json::name(&patch.body.data)),
            target => (text(&target["kind"]), text(&target["name"])),
        };
        let is_pattern = |text: &str| text.contains(['(', '|', '*', '[', '$']);
        let own_names = [json::name(&self.data), self.base().map_or("", |base| json::name(&base.data))];
        (kind.is_empty() || is_pattern(kind) || self.data["kind"] == kind)
            && (is_pattern(name) || own_names.iter().any(|own| own.contains(name)))
    }

    /// The setting of a kustomization, such as an entry of `images`, that gives this field its value.
    fn in_settings(&self, steps: &[Step], value: &Json, point: Pointer) -> Option<Span> {
        let Some(Step::Key(field)) = steps.last() else { return None };
        let gives = |written: &Json| {
            !written.is_null() && (written == value || text(value).contains(written.as_str().unwrap_or("\0")))
        };
        self.tracer.edits().settings.iter().find_map(|(holder, way)| {
            let settings = holder.at(way)?;
            let in_each = |key: &str, inner: &[&str]| -> Vec<FieldPath> {
                let items = (0..list(&settings[key]).len()).map(|index| way.clone().join(key).join(index));
                items.map(|item| inner.iter().fold(item, |path, key| path.join(*key))).collect()
            };
            let one = |keys: &[&str]| vec![keys.iter().fold(way.clone(), |path, key| path.join(*key))];
            let candidates = match field.as_str() {
                "image" => ["digest", "newTag", "newName"].map(|key| in_each("images", &[key])).concat(),
                "replicas" => in_each("replicas", &["count"]),
                "namespace" => [one(&["targetNamespace"]), one(&["namespace"])].concat(),
                key => [
                    one(&["commonMetadata", "labels", key]),
                    one(&["commonMetadata", "annotations", key]),
                    one(&["commonLabels", key]),
                    one(&["commonAnnotations", key]),
                    in_each("labels", &["pairs", key]),
                ]
                .concat(),
            };
            candidates.iter().find(|path| holder.at(path).is_some_and(gives)).map(|path| point(holder, path))
        })
    }
}

/// Whether `written` gave the field its `value`. A map or a list counts as set by its first writer, and not by each
/// patch that adds to it.
fn is_same(written: &Json, value: &Json) -> bool {
    written == value || (written.is_object() && value.is_object()) || (written.is_array() && value.is_array())
}

fn has_variable(written: &Json, _: &Json) -> bool {
    text(written).contains("${")
}

/// The last operation of a JSON Patch that writes `value` at `steps`.
fn in_operations(patch: &Object, steps: &[Step], value: &Json, point: Pointer) -> Option<Span> {
    list(&patch.data).iter().enumerate().rev().find_map(|(index, operation)| {
        let tokens: Vec<_> = text(&operation["path"]).split('/').skip(1).collect();
        let (head, rest) = steps.split_at_checked(tokens.len())?;
        let leads_here = tokens.iter().zip(head).all(|(token, step)| match step {
            Step::Key(key) => token.replace("~1", "/").replace("~0", "~") == *key,
            // Later operations may have moved the item.
            _ => *token == "-" || token.parse::<usize>().is_ok(),
        });
        let path = FieldPath([&[index.into(), "value".into()], rest].concat());
        if leads_here
            && patch.at(&path).is_some_and(|written| is_same(written, value) || has_variable(written, value))
        {
            Some(point(patch, &path))
        } else {
            None
        }
    })
}

/// The path in `document` of what is at `steps` in `built`, if the document has it.
fn same_field(built: &Json, document: &Json, steps: &[Step]) -> Option<FieldPath> {
    Some(nearest_field(built, document, steps)).filter(|path| path.steps().len() == steps.len())
}

/// As much of that path as `document` has. Patches reorder lists, so an item is known by its key.
fn nearest_field(mut built: &Json, mut document: &Json, steps: &[Step]) -> FieldPath {
    const ITEM_KEYS: [&str; 4] = ["mountPath", "name", "containerPort", "port"];
    let mut path = FieldPath::default();
    for step in steps {
        let Some(item) = json::at(built, std::slice::from_ref(step)) else { break };
        let own = match step {
            Step::Index(index) => {
                let key = ITEM_KEYS.into_iter().find(|key| item.get(key).is_some());
                let is_same_item = |other: &Json| {
                    key.map_or(other == item, |key| {
                        other[key] == item[key] || has_variable(&other[key], item)
                    })
                };
                match list(document).iter().position(is_same_item) {
                    Some(position) => position.into(),
                    None if key.is_none() => (*index).into(),
                    None => break,
                }
            }
            _ => step.clone(),
        };
        let Some(inner) = json::at(document, std::slice::from_ref(&own)) else { break };
        built = item;
        document = inner;
        path.0.push(own);
    }
    path
}
