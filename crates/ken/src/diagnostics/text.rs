//! Diagnostics for a terminal, with the source lines that they point at.

use std::fmt::Write;

use ariadne::{Color, Fmt};
use ken_source::{Diagnostic, Label, SourceMap};

use super::excerpt::{self, Excerpt};
use super::place::Place;
use super::{SourceSecrets, details, harmless, severity};

/// Diagnostics after these are given without their source lines.
const MOST_WITH_EXCERPTS: usize = 50;
const MOST_EXCERPTS: usize = 6;
/// Of a longer list of places, the start and the end are shown.
const MOST_PLACES: usize = 12;
const LONGEST_TEXT: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Style {
    pub colour: bool,
    /// Whether to show source lines. Those that may hold a secret are never shown.
    pub excerpts: bool,
}

impl Default for Style {
    fn default() -> Style {
        Style { colour: false, excerpts: true }
    }
}

/// Diagnostics as a person reads them, with an empty line between them.
pub fn text(diagnostics: &[Diagnostic], sources: &SourceMap, style: Style) -> String {
    let mut secrets = SourceSecrets::new(sources);
    let written = diagnostics.iter().enumerate().map(|(index, diagnostic)| {
        let excerpts = style.excerpts && index < MOST_WITH_EXCERPTS && !diagnostic.hide_excerpts;
        one(&secrets.mask(diagnostic), sources, &mut secrets, Style { excerpts, ..style })
    });
    written.collect::<Vec<_>>().join("\n")
}

fn one(diagnostic: &Diagnostic, sources: &SourceMap, secrets: &mut SourceSecrets, style: Style) -> String {
    let colour = style.colour.then_some(if diagnostic.is_error() { Color::Red } else { Color::Yellow });
    let title = format!("{}[{}]", severity(diagnostic), diagnostic.code);
    let mut text = format!("{}: {}\n", title.fg(colour), clean(&diagnostic.message, 2));

    let place_of = |label: &Label| Place::of(label.span, sources);
    let mut excerpts = Vec::new();
    let mut bare = Vec::new();
    for (index, label) in diagnostic.labels.iter().enumerate() {
        let may_show = style.excerpts && index < MOST_EXCERPTS && !secrets.holds_secret(label.span);
        let can_show = |place: &Place| place.start.line <= Excerpt::LAST_LINE;
        match may_show.then(|| place_of(label)).flatten().filter(can_show) {
            Some(place) => {
                let message = if label.message.is_empty() { "here" } else { &label.message };
                excerpts.push(Excerpt::new(&place, clean(&message.replace('\n', " "), 0)));
            }
            None => bare.push(label),
        }
    }
    list_places(&mut text, "at", &bare, sources);
    text.push_str(&excerpt::draw(&excerpts, colour));

    for (name, detail) in details(diagnostic) {
        let name_colour = colour.map(|_| Color::Cyan);
        let _ = writeln!(text, "  {}: {}", name.fg(name_colour), clean(&detail, name.len() + 4));
    }
    list_places(&mut text, "from", &diagnostic.trace.iter().collect::<Vec<_>>(), sources);
    text
}

fn list_places(text: &mut String, word: &str, labels: &[&Label], sources: &SourceMap) {
    let skipped = match labels.len() {
        count if count > MOST_PLACES + 1 => MOST_PLACES / 2..count - MOST_PLACES / 2,
        _ => 0..0,
    };
    for (index, label) in labels.iter().enumerate() {
        if skipped.contains(&index) {
            if index == skipped.start {
                let _ = writeln!(text, "  … {} more", skipped.len());
            }
        } else if let Some(location) = sources.locate(label.span.start) {
            let separator = if label.message.is_empty() { "" } else { ": " };
            let _ =
                writeln!(text, "  {word} {}", clean(&format!("{location}{separator}{}", label.message), 4));
        }
    }
}

/// Users' text, made harmless and short. Its later lines are indented, so that none passes for ken's own.
fn clean(text: &str, indent: usize) -> String {
    let text = text.trim_end_matches('\n');
    let shown = &text[..text.floor_char_boundary(LONGEST_TEXT)];
    let mut cleaned = harmless(shown).replace('\n', &format!("\n{:indent$}", ""));
    if shown.len() < text.len() {
        let _ = write!(cleaned, "… ({} more bytes)", text.len() - shown.len());
    }
    cleaned
}
