//! `ken compose`, and compositions in `ken diff`, `ken explain` and `ken test`.

mod definitions;
mod environment;
mod example;
mod faults;
mod inputs;
mod nested;
mod operations;
mod output;
mod patches;
mod remote;
mod review;
mod revisions;
mod sandbox;
mod sources;
mod upbound;

use serde_json::Value;

use crate::scratch::{Run, Scratch};

const XR: &str = "apiVersion: example.com/v1\nkind: XApp\nmetadata:\n  name: shop\nspec:\n  size: 2\n";

const XRD: &str = "\
apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata: {name: xapps.example.com}
spec:
  group: example.com
  names: {kind: XApp, plural: xapps}
  claimNames: {kind: App, plural: apps}
  versions:
    - name: v1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema:
          properties:
            spec:
              required: [size]
              properties:
                size: {type: integer, maximum: 9}
                tier: {type: string, default: basic}
            status:
              properties:
                phase: {type: string, enum: [Up, Down]}
";

/// Gives each program `oxr`, `params`, and `config(KEY, DATA)` for a ConfigMap with no name.
const PRELUDE: &str = "\
params = option('params')
oxr = params.oxr
config = lambda key, data {
    {
        apiVersion = 'v1'
        kind = 'ConfigMap'
        metadata = {namespace = 'apps', annotations = {'krm.kcl.dev/composition-resource-name' = key}}
        data = data
    }
}
";

const AUTO_READY: &str = "    - step: ready\n      functionRef: {name: function-auto-ready}\n";

fn kcl_step(name: &str, code: &str) -> String {
    let code: String =
        PRELUDE.lines().chain(code.lines()).map(|line| format!("            {line}\n")).collect();
    format!(
        "    - step: {name}\n      functionRef: {{name: kcl}}\n      input:\n        \
         apiVersion: krm.kcl.dev/v1alpha1\n        kind: KCLInput\n        spec:\n          source: |\n{code}"
    )
}

fn composition(steps: &str) -> String {
    format!(
        "apiVersion: apiextensions.crossplane.io/v1\nkind: Composition\nmetadata:\n  name: app\nspec:\n  \
         compositeTypeRef: {{apiVersion: example.com/v1, kind: XApp}}\n  mode: Pipeline\n  pipeline:\n{steps}"
    )
}

fn with_steps(steps: &str) -> Scratch {
    Scratch::new(&[("xr.yaml", XR), ("xrd.yaml", XRD), ("composition.yaml", &composition(steps))])
}

fn project(code: &str) -> Scratch {
    with_steps(&kcl_step("make", code))
}

/// An observed ConfigMap. `metadata` is more of its metadata, and `rest` more of it, in flow style.
fn observed(key: &str, metadata: &str, rest: &str) -> String {
    format!(
        "---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {key}-x, namespace: apps, \
         annotations: {{crossplane.io/composition-resource-name: {key}}}, {metadata}}}, {rest}}}\n"
    )
}

impl Scratch {
    fn compose(&self, flags: &str) -> Run {
        self.ken(&format!("compose xr.yaml composition.yaml {flags}"))
    }

    /// The documents of a run that must succeed.
    #[track_caller]
    fn composed(&self, flags: &str) -> Vec<Value> {
        let list: Value =
            serde_json::from_str(&self.compose(&format!("{flags} --format json")).output()).unwrap();
        list["items"].as_array().unwrap().clone()
    }

    #[track_caller]
    fn edit(&self, name: &str, old: &str, new: &str) {
        let text = self.read(name);
        assert!(text.contains(old), "`{old}` is not in {name}");
        self.write(name, text.replace(old, new));
    }

    /// `NAME:LINE:COLUMN` of the first `text` in a file.
    #[track_caller]
    fn place_of(&self, name: &str, text: &str) -> String {
        let content = self.read(name);
        let before = &content[..content.find(text).unwrap()];
        let column = before.rsplit('\n').next().unwrap().chars().count() + 1;
        format!("{name}:{}:{column}", before.matches('\n').count() + 1)
    }

    /// `NAME:LINE`.
    #[track_caller]
    fn line_of(&self, name: &str, text: &str) -> String {
        self.place_of(name, text).rsplit_once(':').unwrap().0.to_owned()
    }
}

impl Run {
    /// Standard error, after checking that the run succeeded with a warning of this code.
    #[track_caller]
    fn warned(self, code: &str) -> String {
        assert!(self.code == Some(0) && self.stderr.contains(&format!("warning[{code}]")), "{self:#?}");
        self.stderr
    }
}
