//! Runs the TextMate grammar as an editor does: at each point, the pattern that matches first wins.

use std::collections::HashMap;

use regex::Regex;
use serde_json::Value;

use crate::generate::{EBNF, Generator};

struct Highlighter<'a> {
    grammar: &'a Value,
    compiled: HashMap<&'a str, Regex>,
    /// The `begin` rules that are open.
    open: Vec<&'a Value>,
}

impl<'a> Highlighter<'a> {
    fn rules(&self, holder: &'a Value) -> Vec<&'a Value> {
        let patterns = holder["patterns"].as_array().unwrap().iter();
        let included = |rule: &'a Value| match rule["include"].as_str() {
            Some(name) => &self.grammar["repository"][&name[1..]],
            None => rule,
        };
        let is_group = |rule: &Value| rule["match"].is_null() && rule["begin"].is_null();
        patterns
            .map(included)
            .flat_map(|rule| if is_group(rule) { self.rules(rule) } else { vec![rule] })
            .collect()
    }

    /// Each piece that a pattern names, with its scope.
    fn line<'t>(&mut self, line: &'t str) -> Vec<(&'t str, &'a str)> {
        let mut pieces = Vec::new();
        let mut at = 0;
        loop {
            let inside = self.open.last().copied();
            let rules = self.rules(inside.unwrap_or(self.grammar)).into_iter();
            let starts = rules.map(|rule| (rule, if rule["match"].is_null() { "begin" } else { "match" }));
            let found =
                inside.map(|rule| (rule, "end")).into_iter().chain(starts).filter_map(|(rule, key)| {
                    let pattern = rule[key].as_str().unwrap();
                    let regex = self.compiled.entry(pattern).or_insert_with(|| Regex::new(pattern).unwrap());
                    Some((regex.captures_at(line, at)?, rule, key))
                });
            let Some((found, rule, key)) = found.min_by_key(|(found, ..)| found.get_match().start()) else {
                return pieces;
            };
            for (index, piece) in found.iter().enumerate() {
                let scope =
                    if index == 0 { &rule["name"] } else { &rule["captures"][index.to_string()]["name"] };
                pieces.extend(piece.map(|piece| piece.as_str()).zip(scope.as_str()));
            }
            match key {
                "begin" => self.open.push(rule),
                "end" => _ = self.open.pop(),
                _ => {}
            }
            at = found.get_match().end();
        }
    }
}

fn with_highlighter(test: impl FnOnce(&mut Highlighter<'_>)) {
    let grammar = serde_json::from_str(include_str!("../../../../grammar/kcl.tmLanguage.json")).unwrap();
    test(&mut Highlighter { grammar: &grammar, compiled: HashMap::new(), open: Vec::new() });
}

#[test]
fn pieces_get_their_scopes() {
    let cases = [
        ("schema App(Base):", "App", "entity.name.type"),
        ("    protocol: str", "protocol", "variable.other"),
        ("import k8s.api.core.v1 as core", "k8s.api.core.v1", "entity.name.namespace"),
        ("    check: # why", "# why", "comment"),
        ("    @deprecated()", "@deprecated", "entity.name.function"),
        ("limit = 512Mi", "512Mi", "constant.numeric"),
        ("a = b.filter", "filter", "variable.other.property"),
        ("$if = 1", "$if", "variable.other"),
        ("a = '#' # real", "# real", "comment"),
        ("a = \"${b or None}\"", "None", "constant.language"),
        ("a = \"${b: #json}\" + c", "#json", "storage.type.format"),
        ("a = \"\\${b}\"", "\\${", "constant.character.escape"),
        ("a = r'${\\'' + True", "True", "constant.language"),
    ];
    with_highlighter(|highlighter| {
        for (line, piece, scope) in cases {
            let pieces = highlighter.line(line);
            assert!(
                pieces.iter().any(|found| found.0 == piece && found.1.starts_with(scope)),
                "{line}: {pieces:?}"
            );
        }
    });
}

#[test]
fn every_keyword_and_operator_of_the_grammar_is_highlighted() {
    with_highlighter(|highlighter| {
        for quoted in Regex::new(r#""([^"]+)""#).unwrap().captures_iter(EBNF) {
            let terminal = &quoted[1];
            let line = format!("{terminal} {}", if terminal == "check" { ":" } else { "a" });
            let is_shown =
                |(piece, scope): &(&str, &str)| *piece == terminal && !scope.starts_with("variable");
            assert!(
                "()[]{},:.@".contains(terminal) || highlighter.line(&line).iter().any(is_shown),
                "{terminal}"
            );
        }
    });
}

#[test]
fn no_string_of_a_sound_program_stays_open() {
    let generator = Generator::new();
    with_highlighter(|highlighter| {
        for program in (0..40).map(|seed| generator.program(seed).text) {
            program.lines().for_each(|line| _ = highlighter.line(line));
            assert!(highlighter.open.is_empty(), "{program}");
        }
    });
}
