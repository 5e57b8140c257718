//! The findings as CSV. Besides risks they list the gaps in coverage, so that an empty list means that all is well.

use ken_source::SourceMap;
use rustc_hash::FxHashMap;
use serde_json::json;

use super::html::{Html, script_data, visible};
use super::model::{Item, Model, field_path};

const HEADINGS: [&str; COLUMNS] =
    ["Target", "Level", "Finding", "Why it matters", "Kind", "Object", "Detail", "Setting", "Set in"];
const COLUMNS: usize = 9;
/// Without this mark, Excel reads the file in a legacy encoding.
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// One row, whose cells are already quoted.
pub type Row = [String; COLUMNS];

/// One finding, which becomes a row.
pub struct Finding<'a> {
    pub level: &'static str,
    pub finding: &'static str,
    pub reason: &'a str,
    /// The object, and the path in it.
    pub field: Option<(&'a Item<'a>, &'a str)>,
    pub detail: String,
}

impl Finding<'_> {
    /// The finding as a row for `target`.
    pub fn row(&self, target: &str, model: &Model, sources: &SourceMap) -> Row {
        let mut object: [String; 4] = Default::default();
        if let Some((item, path)) = self.field {
            let span =
                if path.is_empty() { item.object.place() } else { item.object.place_of(&field_path(path)) };
            let place = sources.locate(span.start).map(|location| model.place(&location));
            object = [
                item.kind().to_owned(),
                item.full_name(),
                model.secrets.scrub(path),
                place.unwrap_or_default(),
            ];
        }
        let [kind, name, path, place] = &object;
        let [reason, detail] = [self.reason, &self.detail].map(|text| model.secrets.scrub(text));
        [target, self.level, self.finding, &reason, kind, name, &detail, path, place].map(cell)
    }
}

/// Quotes a cell. A spreadsheet runs `=1+1` and `@A1` as formulas, and reads `007` and `1/2` as numbers. A leading
/// apostrophe prevents both.
fn cell(text: &str) -> String {
    let guard = if text.starts_with(|first: char| !first.is_alphabetic()) { "'" } else { "" };
    format!("\"{guard}{}\"", visible(text).replace('"', "\"\""))
}

fn head() -> String {
    format!("{BYTE_ORDER_MARK}{}\r\n", HEADINGS.map(cell).join(","))
}

/// The whole file, with its header.
pub fn text<'a>(rows: impl Iterator<Item = &'a Row>) -> String {
    rows.fold(head(), |text, row| text + &row.join(",") + "\r\n")
}

/// The rows as data for the page's script, which only joins them. Cells repeat, so each is stored once and rows refer
/// to it by number.
pub fn data<'a>(rows: impl Iterator<Item = &'a Row>) -> Html {
    let mut cells = Vec::new();
    let mut numbers = FxHashMap::default();
    let mut number = |cell: &'a String| {
        *numbers.entry(cell).or_insert_with(|| {
            cells.push(cell);
            cells.len() - 1
        })
    };
    let rows: Vec<_> = rows.map(|row| row.each_ref().map(&mut number)).collect();
    script_data(&json!({"head": head(), "cells": cells, "rows": rows}))
}
