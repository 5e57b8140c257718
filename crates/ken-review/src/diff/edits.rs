//! Guesses which edit of a program caused a change.
//!
//! A shared module sets most fields, but the edit is often in a file that only gives it a value.

use std::ops::Range;

use ken_source::{SourceFile, Span};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value as Json;

use super::compare::align;
use crate::Objects;

/// With more different literals than this, only whole values are looked up.
const MOST_SEARCHED: usize = 64;

#[derive(Default)]
pub struct Edits<'a> {
    /// The edited lines of the old and of the new side, by the literals that only they have.
    literals: [FxHashMap<&'a str, Vec<Span>>; 2],
    /// The edited lines of both sides, sorted.
    lines: Vec<Span>,
    /// The first line of each run of edited lines.
    runs: Vec<Span>,
}

impl<'a> Edits<'a> {
    pub fn between(old: &'a Objects, new: &'a Objects) -> Edits<'a> {
        let mut edits = Edits::default();
        if old.program.is_empty() || new.program.is_empty() {
            return edits;
        }
        let gone = old.program.keys().filter(|path| !new.program.contains_key(*path));
        for path in new.program.keys().chain(gone) {
            let files = [old, new].map(|side| side.program.get(path).map(|file| &**file));
            if files[0].map(SourceFile::text) != files[1].map(SourceFile::text) {
                edits.add_file(files.map(|file| file.map(code_lines).unwrap_or_default()));
            }
        }
        edits.lines.sort_unstable();
        edits
    }

    fn add_file(&mut self, lines: [Vec<(&'a str, Span)>; 2]) {
        let [old, new] = lines.each_ref().map(|side| side.iter().map(|(text, _)| *text).collect::<Vec<_>>());
        for (_, before, after) in align(&old, &new).into_iter().filter(|(is_same, ..)| !is_same) {
            let run: [Range<usize>; 2] = [before, after];
            let run = [0, 1].map(|side| &lines[side][run[side].clone()]);
            self.runs.extend(run[1].first().or(run[0].first()).map(|(_, span)| *span));
            for side in [0, 1] {
                let kept: FxHashSet<_> = run[1 - side].iter().flat_map(|(text, _)| literals(text)).collect();
                for (text, span) in run[side] {
                    self.lines.push(*span);
                    for literal in literals(text).filter(|literal| !kept.contains(literal)) {
                        self.literals[side].entry(literal).or_default().push(*span);
                    }
                }
            }
        }
    }

    /// The edit behind `value`, which was set at `place` on `side`. None if that line is itself the edit, or
    /// if several are as likely.
    pub fn cause(&self, side: usize, value: &Json, place: Span) -> Option<Span> {
        let line = self.lines.get(self.lines.partition_point(|line| line.end < place.start));
        if self.runs.is_empty() || line.is_some_and(|line| line.start <= place.start) {
            return None;
        }
        let mut found = FxHashSet::default();
        self.search(side, value, &mut found);
        match (found.len(), &self.runs[..]) {
            (1, _) => found.into_iter().next(),
            (_, [only]) => Some(*only),
            _ => None,
        }
    }

    fn search(&self, side: usize, value: &Json, found: &mut FxHashSet<Span>) {
        let known = &self.literals[side];
        let text = match value {
            Json::Array(items) => return items.iter().for_each(|it| self.search(side, it, found)),
            Json::Object(fields) => return fields.values().for_each(|it| self.search(side, it, found)),
            Json::Bool(flag) => if *flag { "True" } else { "False" }.to_owned(),
            Json::String(text) => text.clone(),
            _ => value.to_string(),
        };
        // Two are enough to know that there is no single one.
        if let Some(lines) = known.get(text.as_str()) {
            found.extend(lines.iter().take(2));
        } else if value.is_string() && known.len() <= MOST_SEARCHED {
            let parts = known.iter().filter(|(literal, _)| literal.len() >= 3 && text.contains(**literal));
            found.extend(parts.flat_map(|(_, lines)| lines.iter().take(2)));
        }
    }
}

/// The lines that are neither blank nor comments.
fn code_lines(file: &SourceFile) -> Vec<(&str, Span)> {
    let mut next = file.base();
    let lines = file.text().split_inclusive('\n').map(|line| {
        let start = next;
        next += line.len() as u32;
        (line.trim_end(), Span::new(start, start + line.trim_end().len() as u32))
    });
    lines.filter(|(text, _)| !text.is_empty() && !text.trim_start().starts_with('#')).collect()
}

/// Quoted texts, numbers and truth values, as far as one line shows them.
fn literals(line: &str) -> impl Iterator<Item = &str> {
    line.split(['"', '\'']).enumerate().flat_map(|(position, part)| {
        let is_quoted = position % 2 == 1;
        let words = part.split(move |it: char| !is_quoted && !it.is_alphanumeric() && it != '.');
        words.filter(move |word| is_quoted || word.parse::<f64>().is_ok() || ["True", "False"].contains(word))
    })
}
