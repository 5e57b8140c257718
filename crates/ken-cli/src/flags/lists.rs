//! The values of flags that can be repeated.

use std::path::PathBuf;

use ken_project::split_argument;

use crate::console::Outcome;

/// Takes each `NAME=VALUE` apart.
pub fn named_values(texts: &[String]) -> Outcome<Vec<(String, String)>> {
    texts.iter().map(|text| Ok(split_argument(text)?)).collect()
}

/// The files of `-Y`. Without any, kcl.yaml is read.
pub fn settings_files(files: Vec<PathBuf>) -> Option<Vec<PathBuf>> {
    if files.is_empty() { None } else { Some(files) }
}

/// The overrides of `-O`, of which one flag may give several.
pub fn split_overrides(lists: &[String]) -> Vec<String> {
    split_lists(lists, |item| item.contains(['=', ':']) || item.ends_with('-'))
}

/// Splits each of `lists` at its commas, but not inside brackets or quotes, and only if every part is an item.
pub fn split_lists(lists: &[String], is_item: impl Fn(&str) -> bool) -> Vec<String> {
    let mut items = Vec::new();
    for list in lists {
        let mut depth = 0_isize;
        let mut quote = None;
        let mut escaped = false;
        let is_separator = |character: char| {
            match (quote, character) {
                _ if std::mem::take(&mut escaped) => {}
                (Some(_), '\\') => escaped = true,
                (Some(open), _) => quote = Some(open).filter(|open| *open != character),
                (None, '"' | '\'') => quote = Some(character),
                (None, '(' | '[' | '{') => depth += 1,
                (None, ')' | ']' | '}') => depth -= 1,
                (None, _) => return character == ',' && depth == 0,
            }
            false
        };
        let parts: Vec<_> = list.split(is_separator).collect();
        let parts = if parts.iter().all(|part| is_item(part)) { parts } else { vec![list.as_str()] };
        items.extend(parts.into_iter().map(str::to_owned));
    }
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commas_split_only_between_whole_items() {
        let split = |list: &str| split_lists(&[list.to_owned()], |item| item.contains('='));
        assert_eq!(split("a=1,b=[1,2]"), ["a=1", "b=[1,2]"]);
        assert_eq!(split(r#"a="x\",b=y",c={d=1,e=2}"#), [r#"a="x\",b=y""#, "c={d=1,e=2}"]);
        assert_eq!(split("a=one,two"), ["a=one,two"]);
    }
}
