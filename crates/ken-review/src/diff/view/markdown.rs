//! A pull-request comment. Users' text is always inside code, where no markup, link or mention works.

use super::{MOST_NAMED, Namer, Section, counted, label, line_of, one_line};
use crate::diff::{Diff, Effect};

/// The size limit of a comment. GitHub takes 65,536 characters, and the rest is room for what a pipeline adds.
const MOST_BYTES: usize = 60_000;
const MOST_LINES: usize = 80;
const LONGEST_LINE: usize = 300;
const MOST_DELETED_NAMED: usize = 30;

impl Diff {
    /// The diff as a pull-request comment of at most 60,000 bytes. It says what it left out.
    pub fn markdown(&self, excerpts: bool) -> String {
        let mut out = format!("**{}**\n\n", self.summary(code));
        let names = self.namer(code);
        out.extend(self.ignored_line().map(|line| line + "\n\n"));
        let unseen = self.unseen.iter().map(|unseen| {
            let targets = names.targets(&unseen.targets);
            format!("- **unseen** {}{targets}: {}\n", code(&unseen.subject), code(&unseen.reason))
        });
        let cut_unseen = fill(&mut out, unseen, MOST_BYTES / 4);
        let rows = self.rollout.as_ref().map(|rollout| rollout.rows(names)).unwrap_or_default();
        let steps = rows.iter().map(|(label, phrases)| format!("- **{label}** {}\n", phrases.join("; ")));
        let cut_steps = fill(&mut out, steps, MOST_BYTES / 3);
        let consequences = self.consequences().into_iter().map(|group| {
            let most = if group.what.effect == Effect::Delete { MOST_DELETED_NAMED } else { MOST_NAMED };
            let objects = names.objects(&group.objects, most);
            let mut line = format!("- **{}** {} in {objects}", label(&group.what), code(&group.what.message));
            line.extend(group.what.source.iter().map(|place| format!(", at {}", code(&line_of(place)))));
            line.extend(group.what.way_out.iter().map(|way_out| format!(". Way out: {way_out}")));
            line + "\n"
        });
        let cut_consequences = cut_unseen + cut_steps + fill(&mut out, consequences, MOST_BYTES / 2);
        let sections = self.sections(excerpts);
        let cut_sections = fill(&mut out, sections.iter().map(|part| section(part, names)), MOST_BYTES - 200);
        if cut_consequences + cut_sections > 0 {
            out += &format!(
                "\n**Cut to fit a comment:** {} and {} of changes. `ken diff --format json` has them all.\n",
                counted(cut_consequences, "consequence"),
                counted(cut_sections, "group")
            );
        }
        out
    }
}

/// Appends parts while they fit, and tells how many did not.
fn fill(out: &mut String, parts: impl ExactSizeIterator<Item = String>, limit: usize) -> usize {
    let all = parts.len();
    all - parts.map_while(|part| (out.len() + part.len() <= limit).then(|| out.push_str(&part))).count()
}

fn section(section: &Section, names: Namer) -> String {
    let mut lines: String = section.lines.iter().take(MOST_LINES).map(|line| short(line) + "\n").collect();
    if section.lines.len() > MOST_LINES {
        lines += &format!("# cut: {}\n", counted(section.lines.len() - MOST_LINES, "more line"));
    }
    let fence = "`".repeat(longest_ticks(&lines).max(2) + 1);
    let objects = names.objects(&section.objects, MOST_NAMED);
    format!("\n**{}** {objects}\n\n{fence}diff\n{lines}{fence}\n", section.verb)
}

fn code(text: &str) -> String {
    let text = short(text);
    let ticks = "`".repeat(longest_ticks(&text) + 1);
    let space = if text.starts_with('`') || text.ends_with('`') { " " } else { "" };
    format!("{ticks}{space}{text}{space}{ticks}")
}

fn short(text: &str) -> String {
    let line = one_line(text);
    match line.split_at(line.floor_char_boundary(LONGEST_LINE)) {
        (_, "") => line,
        (kept, cut) => format!("{kept} (cut: {})", counted(cut.len(), "more byte")),
    }
}

fn longest_ticks(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or_default()
}
