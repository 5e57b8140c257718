//! Reads the CRDs that `--crd` names.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use ken::diagnostics::{Style, text};
use ken::{SourceMap, Validator};
use ken_function::Schemas;
use ken_host::files;

/// Each CRD as JSON. Files are read one by one and cut down at once, since a provider's CRDs take many megabytes.
pub fn read(paths: &[PathBuf]) -> Result<Vec<String>, String> {
    let mut definitions = Vec::new();
    for path in paths {
        let before = definitions.len();
        let found = files::find(Path::new("."), std::slice::from_ref(path), files::is_data);
        for file in found.map_err(|failure| failure.to_string())? {
            let sources = SourceMap::new();
            let mut validator = Validator::default();
            let describe = |errors: Vec<_>| text(&errors, &sources, Style::default());
            let content = ken_project::read_file(&file).map_err(|error| describe(vec![*error]))?;
            let file = sources
                .add(file.display().to_string(), content)
                .map_err(|error| describe(vec![error.into()]))?;
            ken::add_definitions(&[file], &mut validator, NonZeroUsize::MIN).map_err(describe)?;
            definitions.extend(validator.definitions().map(|crd| Schemas::cut_down(crd).to_string()));
        }
        if definitions.len() == before {
            return Err(format!("there is no CRD or XRD in {}", path.display()));
        }
    }
    Ok(definitions)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_folder_gives_its_files_in_any_case() {
        let folder = tempfile::tempdir().unwrap();
        let crd = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {group: a.io, \
                   names: {kind: Widget}, scope: Cluster, versions: [{name: v1, served: true, \
                   schema: {openAPIV3Schema: {type: object}}}]}}";
        std::fs::write(folder.path().join("WIDGETS.YAML"), crd).unwrap();
        assert_eq!(super::read(&[folder.path().to_owned()]).unwrap().len(), 1);
    }
}
