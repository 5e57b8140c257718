//! Source lines, drawn by ariadne.

use std::ops::Range;

use ariadne::{Cache, Color, Config, Label, LabelAttach, Report, ReportKind, Source};

use super::harmless;
use super::place::Place;

/// The characters of a long line that are shown before a label, and in all.
const LEAD: usize = 60;
const WIDTH: usize = 160;

/// One label on one line, cut to a width that a terminal can show.
pub struct Excerpt {
    name: String,
    source: Source<String>,
    characters: Range<usize>,
    /// How ariadne names the place, which is off when the line was cut, and its true name.
    headings: (String, String),
    message: String,
}

impl Excerpt {
    /// ariadne numbers lines by counting them, which takes time and memory.
    pub const LAST_LINE: usize = 2_000_000;

    pub fn new(place: &Place, message: String) -> Excerpt {
        let text = place.file.text();
        let line = place.line();
        let before = &text[line.start..place.bytes.start];
        let after = &text[place.bytes.start..line.end];
        let fits = text[line.clone()].chars().nth(WIDTH).is_none();
        let mut shown = match before.char_indices().nth_back(LEAD) {
            Some((cut, _)) if !fits => format!("…{}", &before[cut..]),
            _ => before.to_owned(),
        };
        let column = shown.chars().count();
        let cut = after.char_indices().nth(WIDTH - column).map_or(after.len(), |(cut, _)| cut);
        shown.push_str(&after[..cut]);
        // The space gives a label at the end of the line something to point at.
        shown.push_str(match cut {
            _ if cut < after.len() => "…",
            0 => " ",
            _ => "",
        });
        let length = after[..cut.min(place.bytes.len())].chars().count().max(1);

        let name = harmless(place.file.name()).replace('\n', "␊");
        let heading = |column: usize| format!(" {name}:{}:{column} ", place.start.line);
        let lines_above = place.start.line - 1;
        Excerpt {
            source: Source::from("\n".repeat(lines_above) + &harmless(&shown)),
            characters: lines_above + column..lines_above + column + length,
            headings: (heading(column + 1), heading(place.start.column)),
            name,
            message,
        }
    }
}

struct Excerpts<'a>(&'a [Excerpt]);

impl Cache<usize> for Excerpts<'_> {
    type Storage = String;

    fn fetch(&mut self, index: &usize) -> Result<&Source<String>, impl std::fmt::Debug> {
        self.0.get(*index).map(|excerpt| &excerpt.source).ok_or("no such excerpt")
    }

    fn display<'a>(&self, index: &'a usize) -> Option<impl std::fmt::Display + 'a> {
        self.0.get(*index).map(|excerpt| excerpt.name.clone())
    }
}

/// Draws each excerpt under its own `file:line:col`. With a colour, the first label has it.
pub fn draw(excerpts: &[Excerpt], colour: Option<Color>) -> String {
    let Some(first) = excerpts.first() else { return String::new() };
    let labels = excerpts.iter().enumerate().map(|(index, excerpt)| {
        let label = Label::new((index, excerpt.characters.clone())).with_message(&excerpt.message);
        match colour {
            Some(colour) => label.with_color(if index == 0 { colour } else { Color::Blue }),
            None => label,
        }
    });
    let config = Config::new().with_color(colour.is_some()).with_label_attach(LabelAttach::Start);
    let report = Report::build(ReportKind::Error, (0, first.characters.clone())).with_config(config);
    let mut drawn = Vec::new();
    if report.with_labels(labels).finish().write(Excerpts(excerpts), &mut drawn).is_err() {
        return String::new();
    }

    let mut headings = excerpts.iter().map(|excerpt| &excerpt.headings).peekable();
    let mut picture = String::new();
    // The first line is ariadne's title, and the caller has its own.
    for line in String::from_utf8_lossy(&drawn).lines().skip(1) {
        match headings.next_if(|(drawn, _)| line.contains(drawn)) {
            Some((drawn, exact)) => picture.push_str(&line.replacen(drawn, exact, 1)),
            None => picture.push_str(line.trim_end()),
        }
        picture.push('\n');
    }
    picture
}
