use ken::{Dependency, Format, MissingDependency};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Options {
    arguments: Vec<(String, String)>,
    withheld: Vec<(String, String)>,
    overrides: Vec<String>,
    path_selectors: Vec<String>,
    is_json: bool,
    disable_none: bool,
    sort_keys: bool,
    show_hidden: bool,
    include_schema_type_path: bool,
    strict_range_check: bool,
    debug: bool,
    allow_empty: bool,
    leak: bool,
    steps: u64,
    memory: usize,
    depth: usize,
    output: usize,
}

impl Options {
    /// Nothing if `options` hold a setting that this type lacks, since to drop it could change the output.
    pub fn pack(options: &ken::Options) -> Option<Options> {
        let packed = Options {
            arguments: options.arguments.clone(),
            withheld: options.withheld.clone(),
            overrides: options.overrides.clone(),
            path_selectors: options.path_selectors.clone(),
            is_json: options.format == Format::Json,
            disable_none: options.disable_none,
            sort_keys: options.sort_keys,
            show_hidden: options.show_hidden,
            include_schema_type_path: options.include_schema_type_path,
            strict_range_check: options.strict_range_check,
            debug: options.debug,
            allow_empty: options.allow_empty,
            leak: options.leak,
            steps: options.limits.steps,
            memory: options.limits.memory,
            depth: options.limits.depth,
            output: options.limits.output,
        };
        (packed.unpack() == *options).then_some(packed)
    }

    pub fn unpack(&self) -> ken::Options {
        let mut options = ken::Options::default();
        options.arguments.clone_from(&self.arguments);
        options.withheld.clone_from(&self.withheld);
        options.overrides.clone_from(&self.overrides);
        options.path_selectors.clone_from(&self.path_selectors);
        options.format = if self.is_json { Format::Json } else { Format::Yaml };
        options.disable_none = self.disable_none;
        options.sort_keys = self.sort_keys;
        options.show_hidden = self.show_hidden;
        options.include_schema_type_path = self.include_schema_type_path;
        options.strict_range_check = self.strict_range_check;
        options.debug = self.debug;
        options.allow_empty = self.allow_empty;
        options.leak = self.leak;
        options.limits.steps = self.steps;
        options.limits.memory = self.memory;
        options.limits.depth = self.depth;
        options.limits.output = self.output;
        options
    }
}

#[derive(Serialize, Deserialize)]
pub struct Project {
    root: String,
    work_dir: String,
    entries: Vec<String>,
    entry_roots: Vec<String>,
    dependencies: Vec<(String, String)>,
    missing: Vec<(String, Vec<String>)>,
    overrides: Vec<String>,
}

impl From<ken::Project> for Project {
    fn from(project: ken::Project) -> Project {
        let ken::Project { root, work_dir, entries, entry_roots, dependencies, missing, overrides } = project;
        let dependencies = dependencies.into_iter().map(|Dependency { name, root }| (name, root)).collect();
        let missing = missing.into_iter().map(|MissingDependency { name, hints }| (name, hints)).collect();
        Project { root, work_dir, entries, entry_roots, dependencies, missing, overrides }
    }
}

impl From<Project> for ken::Project {
    fn from(project: Project) -> ken::Project {
        let Project { root, work_dir, entries, entry_roots, dependencies, missing, overrides } = project;
        let dependencies = dependencies.into_iter().map(|(name, root)| Dependency { name, root }).collect();
        let missing = missing.into_iter().map(|(name, hints)| MissingDependency { name, hints }).collect();
        ken::Project { root, work_dir, entries, entry_roots, dependencies, missing, overrides }
    }
}
