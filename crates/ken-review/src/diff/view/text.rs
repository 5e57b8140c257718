use super::{MOST_NAMED, label, line_of, named, one_line};
use crate::diff::{Diff, Effect, ObjectDiff};

impl Diff {
    /// For a terminal or a log. It is empty when nothing changed.
    pub fn text(&self, colour: bool, excerpts: bool) -> String {
        if self.objects.is_empty() {
            return String::new();
        }
        let mut out = String::new();
        let mut write = |style: &str, line: &str| match (colour && !style.is_empty(), one_line(line)) {
            (true, line) => out += &format!("\x1b[{style}m{line}\x1b[0m\n"),
            (false, line) => out += &format!("{line}\n"),
        };
        let id = |object: &ObjectDiff| object.id.to_string();
        write("1", &self.summary());
        for (position, group) in self.consequences().iter().enumerate() {
            if position == 0 {
                write("", "");
            }
            let style = if group.what.severe { "1;31" } else { "33" };
            write(style, &format!("{:<9} {}", label(&group.what), group.what.message));
            if group.what.effect != Effect::Delete {
                let source = group.what.source.as_ref().map(|place| format!("  (at {})", line_of(place)));
                let objects = named(&group.objects, MOST_NAMED, id);
                write("", &format!("{:<9} {objects}{}", "", source.unwrap_or_default()));
                if let Some(way_out) = &group.what.way_out {
                    write("2", &format!("{:<9} way out: {way_out}", ""));
                }
                continue;
            }
            for object in &group.objects {
                let source = object.source.as_ref().map(|it| format!("  (was at {})", line_of(it)));
                write("", &format!("{:<9} {}{}", "", object.id, source.unwrap_or_default()));
            }
        }
        for section in self.sections(excerpts) {
            write("", "");
            write("1", &format!("{} {}", section.verb(), named(&section.objects, MOST_NAMED, id)));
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
