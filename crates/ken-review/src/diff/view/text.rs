//! A diff as text for a terminal.

use super::{MOST_NAMED, label, line_of, one_line};
use crate::diff::{Diff, Effect};

impl Diff {
    /// The diff for a terminal or a log. It is empty when nothing has changed or drifted.
    pub fn text(&self, colour: bool, excerpts: bool) -> String {
        if self.is_empty() && self.drift.is_empty() {
            return String::new();
        }
        let mut out = String::new();
        let mut write = |style: &str, line: &str| match (colour && !style.is_empty(), one_line(line)) {
            (true, line) => out += &format!("\x1b[{style}m{line}\x1b[0m\n"),
            (false, line) => out += &format!("{line}\n"),
        };
        let names = self.namer(str::to_owned);
        write("1", &self.summary(str::to_owned));
        for (position, unseen) in self.unseen.iter().enumerate() {
            if position == 0 {
                write("", "");
            }
            write("1;35", &format!("{:<9} {}", "unseen", unseen.reason));
            write("", &format!("{:<9} {}{}", "", unseen.subject, names.targets(&unseen.targets)));
        }
        for (position, (label, phrases)) in
            self.rollout.iter().flat_map(|rollout| rollout.rows(names)).enumerate()
        {
            if position == 0 {
                write("", "");
            }
            for (line, phrase) in phrases.iter().enumerate() {
                write("", &format!("{:<9} {phrase}", if line == 0 { &label } else { "" }));
            }
        }
        for (position, group) in self.consequences().iter().enumerate() {
            if position == 0 {
                write("", "");
            }
            let style = if group.what.severe { "1;31" } else { "33" };
            write(style, &format!("{:<9} {}", label(&group.what), group.what.message));
            if group.what.effect != Effect::Delete {
                let source = group.what.source.as_ref().map(|place| format!("  (at {})", line_of(place)));
                let objects = names.objects(&group.objects, MOST_NAMED);
                write("", &format!("{:<9} {objects}{}", "", source.unwrap_or_default()));
                if let Some(way_out) = &group.what.way_out {
                    write("2", &format!("{:<9} way out: {way_out}", ""));
                }
                continue;
            }
            for copies in group.objects.chunk_by(|left, right| left.id == right.id) {
                let source = copies[0].source.as_ref().map(|place| format!("  (was at {})", line_of(place)));
                let object = names.objects(copies, MOST_NAMED);
                write("", &format!("{:<9} {object}{}", "", source.unwrap_or_default()));
            }
        }
        for section in self.sections(excerpts) {
            write("", "");
            write("1", &format!("{} {}", section.verb, names.objects(&section.objects, MOST_NAMED)));
            for line in &section.lines {
                let style = match line.chars().next() {
                    Some('+') => "32",
                    Some('-') => "31",
                    Some('@') => "36",
                    Some('#') => "2",
                    _ => "",
                };
                write(style, &format!("  {line}"));
            }
        }
        out
    }
}
