//! The values of Helm charts.
//!
//! The types start as those of `values.schema.json`, if the chart has one. `values` then adds and widens fields until
//! they take the chart's `values.yaml`, its examples, and what its templates read (`uses`). No field is required or has
//! a default, so an instance holds only what its author set.

mod chart;
mod uses;
mod values;

use std::rc::Rc;
use std::sync::Arc;

use ken_object::json;
use ken_source::SourceFile;
use ken_yaml::{Dialect, Node};
use serde_json::Value;

use self::chart::{Chart, MANIFEST};
use self::uses::Use;
use self::values::{Sample, Types};
use super::schemas;
use crate::Result;
use crate::document::{self, At};
use crate::lower::reference::neighbour;
use crate::lower::{Name, Output};
use crate::model::{DefinitionId, Kind, Module, Shape};
use crate::naming::{self, Unique};

const SCHEMA: &str = "values.schema.json";
/// Helm reads values as kubectl does, but lets a key be repeated.
const DIALECT: Dialect = Dialect { refuse_duplicate_keys: false, ..Dialect::KUBERNETES_DATA };

/// One file for each chart whose files are among `inputs`.
pub fn read(inputs: &[Arc<SourceFile>], out: &mut Output) -> Result<()> {
    let charts = Chart::all_in(inputs);
    if charts.is_empty() {
        return Err(super::nothing_to_import(MANIFEST, inputs));
    }
    let mut stems = Unique::default();
    for chart in &charts {
        let manifest = data_of(chart, MANIFEST)?;
        let title = json::text(&manifest["name"]);
        let module =
            Module { folder: Vec::new(), stem: stems.take(&naming::importable(&format!("{title}_values"))) };
        let name =
            Name::declared(naming::type_name(&format!("{}Values", naming::pascal(title))), Rc::new(module));
        let root = values_of(chart, &name, inputs, out)?;
        out.model.definitions[root.0].doc = Some(format!("The values of the Helm chart {title}."));
    }
    Ok(())
}

fn values_of(
    chart: &Chart<'_>,
    name: &Name,
    inputs: &[Arc<SourceFile>],
    out: &mut Output,
) -> Result<DefinitionId> {
    let first = out.model.definitions.len();
    let find = |path: &str| inputs.iter().find(|file| neighbour(file.name(), "") == path).cloned();
    let declared = match chart.file(SCHEMA) {
        Some(own) => {
            let of_subcharts = chart.subcharts.iter().filter_map(|subchart| subchart.file(SCHEMA));
            let files: Vec<_> = [own].into_iter().chain(of_subcharts).cloned().collect();
            schemas::read_chart_schema(&files, name, &find, out)?
        }
        None => None,
    };
    let mut types = Types { model: &mut out.model };
    types.make_partial(first);
    let root = declared.unwrap_or_else(|| types.add_record(name));
    // JSON Schema takes any key unless it is told otherwise, and so would let a misspelt one pass.
    types.set_open(root, false);

    let mut named_by_manifest = Vec::new();
    let mut templates = vec![chart];
    let mut subchart_keys = Vec::new();
    let mut may_use_library = false;
    for (dependency, subchart) in dependencies(chart)? {
        named_by_manifest.extend(json::text(&dependency["condition"]).split(',').map(str::to_owned));
        named_by_manifest
            .extend(json::list(&dependency["tags"]).iter().map(|tag| format!("tags.{}", json::text(tag))));
        let key = json::text(dependency.get("alias").unwrap_or(&dependency["name"]));
        let kind = match subchart {
            // The templates of a library read the values of the chart that calls them.
            Some(library) if data_of(library, MANIFEST)?["type"] == "library" => {
                templates.push(library);
                Kind::Object
            }
            Some(subchart) => Kind::Record(values_of(subchart, &name.of_property(key), inputs, out)?),
            None => Kind::Object,
        };
        may_use_library |= kind == Kind::Object;
        if let Some(field) = (Types { model: &mut out.model }).field(root, key) {
            field.shape = Shape::of(kind);
        }
        subchart_keys.push(key.to_owned());
    }

    admit_own_values(chart, root, name, out)?;
    let mut types = Types { model: &mut out.model };
    let has_own_values = types.record(root).is_some_and(|record| record.fields.len() > subchart_keys.len());
    for path in
        named_by_manifest.iter().map(|path| path.trim()).filter(|path| !path.is_empty()).chain(["global"])
    {
        types.admit_use(root, &Use { path: path.split('.').collect(), is_whole: false }, false);
    }
    let texts =
        templates.iter().flat_map(|chart| &chart.files).filter(|(path, _)| path.starts_with("templates/"));
    for used in texts.flat_map(|(_, file)| uses::in_template(file.text())) {
        let is_subchart = matches!(used.path[..], [key] if subchart_keys.iter().any(|own| own == key));
        types.admit_use(root, &used, !is_subchart);
    }
    // A library may then define all the values, and no template of the chart need name one.
    if !has_own_values
        && may_use_library
        && let Some(record) = types.record(root)
    {
        record.rest = Some(Shape::default());
    }
    Ok(root)
}

fn admit_own_values(chart: &Chart<'_>, root: DefinitionId, name: &Name, out: &mut Output) -> Result<()> {
    let mut types = Types { model: &mut out.model };
    let mut admit = |documents: &[Node<'_>], sample| {
        documents
            .iter()
            .filter_map(Node::as_map)
            .for_each(|entries| types.admit_entries(root, entries, name, sample));
    };
    if let Some(defaults) = chart.file("values.yaml") {
        admit(&document::nodes(defaults, DIALECT)?, Sample::Defaults(defaults));
    }
    for example in chart.examples() {
        match document::nodes(example, DIALECT) {
            Ok(documents) => admit(&documents, Sample::Example),
            Err(_) => out
                .notes
                .left_out(format!("{} is not YAML, and is passed over", example.name()), &At::default()),
        }
    }
    Ok(())
}

/// Each dependency as the chart declares it, with its subchart if that is present. Helm also accepts a subchart that
/// is not declared.
fn dependencies<'c, 'a>(chart: &'c Chart<'a>) -> Result<Vec<(Value, Option<&'c Chart<'a>>)>> {
    let mut declared = Vec::new();
    for path in [MANIFEST, "requirements.yaml"] {
        declared.extend(json::list(&data_of(chart, path)?["dependencies"]).iter().cloned());
    }
    let mut present = Vec::new();
    for subchart in &chart.subcharts {
        let name = data_of(subchart, MANIFEST)?["name"].clone();
        if declared.iter().all(|dependency| dependency["name"] != name) {
            declared.push(Value::from_iter([("name", name.clone())]));
        }
        present.push((name, subchart));
    }
    let with_subchart = |dependency: Value| {
        let subchart =
            present.iter().find(|(name, _)| *name == dependency["name"]).map(|(_, subchart)| *subchart);
        (dependency, subchart)
    };
    Ok(declared.into_iter().filter(|dependency| dependency["name"].is_string()).map(with_subchart).collect())
}

/// What a file of the chart holds. It is null if there is none.
fn data_of(chart: &Chart<'_>, path: &str) -> Result<Value> {
    let Some(file) = chart.file(path) else { return Ok(Value::Null) };
    Ok(document::read(file, DIALECT)?.into_iter().next().map(|document| document.value).unwrap_or_default())
}
