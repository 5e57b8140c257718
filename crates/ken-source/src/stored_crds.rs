//! Where `ken import` keeps CRDs beside the code that it generates, and how `ken render` finds them.
//!
//! Each file is one `apiextensions.k8s.io/v1` CustomResourceDefinition as JSON, without descriptions.

use crate::{FileKind, Files, path};

/// The folder inside a generated package. Its last part is the format's version.
pub const FOLDER: &str = "ken-crds/v1";

/// How far below its package a folder of schemas can be. In an Upbound project, each word of the group is a folder.
const DEEPEST: usize = 10;

/// The file for a kind, as seen from the package. `None` if no CRD could have that group and kind.
pub fn file_of(group: &str, kind: &str) -> Option<String> {
    let plain = |text: &str, more: &[u8]| {
        !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || more.contains(&byte))
    };
    (plain(group, b"-.") && plain(kind, b"-"))
        .then(|| format!("{FOLDER}/{}.{group}.json", kind.to_ascii_lowercase()))
}

/// The stored CRD for a kind, given a folder that a program imports, or that holds a file it imports.
pub fn find(files: &dyn Files, imported_folder: &str, group: &str, kind: &str) -> Option<String> {
    let file = file_of(group, kind)?;
    std::iter::successors(Some(imported_folder), |folder| Some(path::parent(folder)))
        .take(DEEPEST + 1)
        .map(|package| path::join(package, &file))
        .find(|candidate| files.kind(candidate) == Ok(FileKind::File))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::MemoryFiles;

    #[test]
    fn is_found_from_each_layout() {
        let stored = "/app/models/ken-crds/v1/widget.example.com.json";
        let mut files = MemoryFiles::new();
        files.insert(stored, "{}");
        for folder in ["/app/models/v1", "/app/models/example_com/v1", "/app/models/com/example/v1"] {
            assert_eq!(find(&files, folder, "example.com", "Widget").as_deref(), Some(stored));
        }
        assert_eq!(find(&files, "/app/other/v1", "example.com", "Widget"), None);
        assert_eq!(file_of("example.com/../..", "Widget"), None);
    }
}
