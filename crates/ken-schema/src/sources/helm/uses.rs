//! Finds the values that a chart's templates name, without running them.
//!
//! Many charts read values that their `values.yaml` lacks, such as `fullnameOverride`, and copy some maps into their
//! output whatever keys those have. Types from `values.yaml` alone would refuse both.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

/// A value that a template reads.
#[derive(Debug, PartialEq, Eq)]
pub struct Use<'a> {
    /// The keys that lead to it from `.Values`.
    pub path: Vec<&'a str>,
    /// Whether all of it is printed or handed on, as by `toYaml`, and not only tested or looked into.
    pub is_whole: bool,
}

/// The keys that lead from `.Values` to what a dot or a variable holds, if it is such a value.
type Binding<'a> = Option<Vec<&'a str>>;

/// A quoted text, or an operand such as `.`, `.a.b`, `$x` and `$.Values.a`.
static OPERAND: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|\$\w*(?:\.\w+)*|(?:\.\w+)+|\."#).ok());

/// The uses in one file.
pub fn in_template(text: &str) -> Vec<Use<'_>> {
    let mut scan = Scan::default();
    let actions = text.split("{{").skip(1).filter_map(|rest| rest.split_once("}}"));
    for (action, _) in actions {
        scan.action(action.trim_matches('-').trim());
    }
    scan.uses
}

#[derive(Default)]
struct Scan<'a> {
    /// The dot of each block that is open.
    dots: Vec<Binding<'a>>,
    variables: HashMap<&'a str, Binding<'a>>,
    uses: Vec<Use<'a>>,
}

impl<'a> Scan<'a> {
    fn action(&mut self, action: &'a str) {
        if action.starts_with("/*") {
            return;
        }
        let (keyword, rest) = action.split_once(char::is_whitespace).unwrap_or((action, ""));
        let assignment = if keyword.starts_with('$') { action.split_once(":=") } else { None };
        let subject = assignment.map_or(rest, |(_, value)| value).trim();
        let bound = if subject.contains(char::is_whitespace) { None } else { self.resolve(subject) };
        let is_binding = bound.is_some() && (keyword == "with" || assignment.is_some());
        let is_whole = !is_binding && !matches!(keyword, "if" | "else");

        let operands =
            OPERAND.iter().flat_map(|operand| operand.find_iter(assignment.map_or(action, |_| subject)));
        let paths: Vec<_> = operands.filter_map(|operand| self.resolve(operand.as_str())).collect();
        self.uses.extend(paths.into_iter().map(|path| Use { path, is_whole }));

        match (keyword, assignment) {
            ("with", _) => self.dots.push(bound),
            ("if", _) => self.dots.push(self.dots.last().cloned().flatten()),
            ("range" | "define" | "block", _) => self.dots.push(None),
            ("end", _) => drop(self.dots.pop()),
            (_, Some((variable, _))) => drop(self.variables.insert(variable.trim(), bound)),
            _ => {}
        }
    }

    fn resolve(&self, operand: &'a str) -> Binding<'a> {
        let mut words = operand.split('.');
        let head = words.next().filter(|head| head.starts_with('$') || operand.starts_with('.'))?;
        let keys: Vec<&str> = words.filter(|key| !key.is_empty()).collect();
        if let Some(position) = keys.iter().position(|key| *key == "Values") {
            return Some(keys[position + 1..].to_vec());
        }
        let start = if head.is_empty() { self.dots.last() } else { self.variables.get(head) };
        Some([start?.as_deref()?, &keys].concat())
    }
}

#[cfg(test)]
mod tests {
    use super::in_template;

    #[test]
    fn dots_and_variables_are_followed() {
        let text = r#"{{- with .Values.image }}{{ if .tag }}{{ .tag | quote }}{{ end }}{{ end }}{{ .Release.Name }}
            {{/* .Values.old */}}{{ $web := $.Values.web }}{{ range $web.hosts }}{{ .name }}{{ end }}
            {{ with .Values.labels }}{{ toYaml . | printf ".Values.text" }}{{ end }}"#;
        let uses = in_template(text).into_iter();
        let told: Vec<_> =
            uses.map(|found| found.path.join(".") + if found.is_whole { "!" } else { "" }).collect();
        assert_eq!(told, ["image", "image.tag", "image.tag!", "web", "web.hosts!", "labels", "labels!"]);
    }
}
