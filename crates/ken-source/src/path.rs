//! Virtual paths: absolute, `/`-separated, without `.`, `..` or a trailing slash.

/// Where `path` leads from the folder `base`. Like `cd`, it stops at `/`, which holds no files.
pub fn join(base: &str, path: &str) -> String {
    let base = if path.starts_with('/') { "" } else { base };
    let mut joined = String::with_capacity(base.len() + path.len() + 1);
    for part in base.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => joined.truncate(joined.rfind('/').unwrap_or(0)),
            name => {
                joined.push('/');
                joined.push_str(name);
            }
        }
    }
    if joined.is_empty() { "/".to_owned() } else { joined }
}

/// The folder that holds `path`.
pub fn parent(path: &str) -> &str {
    match path.rfind('/') {
        Some(0) | None => "/",
        Some(slash) => &path[..slash],
    }
}

/// The last part of `path`.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// `path` as seen from `folder`, if it is inside. The folder itself gives the empty string.
pub fn relative_to<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder.trim_end_matches('/'))?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// Whether the name of a file ends in `.yaml` or `.yml`, in upper or lower case.
pub fn is_yaml(name: &str) -> bool {
    has_extension(name, "yaml") || has_extension(name, "yml")
}

/// Whether the name of a file says that it holds YAML or JSON, in upper or lower case.
pub fn is_yaml_or_json(name: &str) -> bool {
    is_yaml(name) || has_extension(name, "json")
}

fn has_extension(name: &str, wanted: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, extension)| extension.eq_ignore_ascii_case(wanted))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joins_and_splits() {
        assert_eq!(join("/a/b", "../c/./d.k"), "/a/c/d.k");
        assert_eq!(join("/a", "/b/"), "/b");
        assert_eq!(join("/a", "../../.."), "/");
        assert_eq!((parent("/a/b"), parent("/a"), file_name("/a/b.k")), ("/a", "/", "b.k"));
        assert_eq!((relative_to("/a/b", "/a"), relative_to("/ab", "/a")), (Some("b"), None));
    }

    #[test]
    fn data_files_are_known_in_any_case() {
        assert!(["a.yaml", "a/B.YML", "a.b.Json"].into_iter().all(is_yaml_or_json));
        assert!(!["yaml", "a.yaml.bak", "a.yaml/b", "a.k"].into_iter().any(is_yaml_or_json));
    }
}
