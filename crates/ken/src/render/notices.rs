//! Checks and masks the events and conditions of a render, which are no part of its output.

use ken_object::flux::OWN_CONDITIONS;
use ken_object::{Blame, Object, Secrets};
use ken_source::{Diagnostic, FieldPath};
use ken_validate::Fault;

use crate::codes::{BAD_META_RESOURCE, REPORTED};
use crate::diagnostics::harmless;
use crate::notice::{self, Notice, Topic};

/// The bytes of a reason or a condition's type that an Event has room for.
const LONGEST_WORD: usize = 128;

/// The notices in `holders`. Each fault, and each event of the type `Warning`, is added to `diagnostics`.
pub fn gather(holders: &[Object], secrets: &Secrets, diagnostics: &mut Vec<Diagnostic>) -> Vec<Notice> {
    let mut notices = Vec::new();
    let mut found = Vec::new();
    for holder in holders {
        let placed = |fault: Fault| {
            let place = holder.underline(&fault.path, fault.blame);
            fault.into_diagnostic(place, "")
        };
        let entries = notice::read(&holder.data).map_err(|fault| found.push(placed(*fault)));
        for (path, notice) in entries.unwrap_or_default() {
            found.extend(fault_of(&notice, &path).map(placed));
            let notice = masked(notice, secrets);
            if notice.topic == Topic::Warning {
                let warning = Diagnostic::warning(REPORTED, notice.to_string());
                found.push(warning.at(holder.underline(&path, Blame::Key), "").without_excerpts());
            }
            notice.add_to(&mut notices);
        }
    }
    found.iter_mut().for_each(|diagnostic| secrets.mask_diagnostic(diagnostic));
    diagnostics.extend(found);
    notices
}

/// A line for each notice that is not already told as a warning.
pub fn lines(notices: &[Notice]) -> String {
    let untold = notices.iter().filter(|notice| notice.topic != Topic::Warning);
    untold.map(|notice| format!("{}\n", harmless(&notice.to_string()))).collect()
}

/// What would keep the controller from putting `notice` on a KCLRun.
fn fault_of(notice: &Notice, path: &FieldPath) -> Option<Fault> {
    let refuse = |field: &str, message: String, hint: &str| {
        Some(Fault::new(BAD_META_RESOURCE, path.clone().join(field), message).with_hint(hint))
    };
    if let Some(name) = notice.condition_type().filter(|name| OWN_CONDITIONS.contains(name)) {
        let message = format!("the controller sets the condition `{name}` itself");
        return refuse("type", message, "choose a type of your own");
    }
    let words = [("type", notice.condition_type()), ("reason", notice.reason.as_deref())];
    let (field, _) = words.into_iter().find(|(_, word)| word.is_some_and(|word| !is_word(word)))?;
    let hint = "write it in CamelCase, as in `UnmatchedCall`, and put the rest into `message`";
    refuse(field, format!("`{field}` must be one word of up to {LONGEST_WORD} letters and digits"), hint)
}

fn is_word(text: &str) -> bool {
    text.len() <= LONGEST_WORD
        && text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn masked(mut notice: Notice, secrets: &Secrets) -> Notice {
    notice.message = notice.message.map(|message| secrets.scrub(&message));
    let name = match &mut notice.topic {
        Topic::Condition { name, .. } => Some(name),
        _ => None,
    };
    // These must stay one word, so the usual mask cannot stand in them.
    for word in name.into_iter().chain(&mut notice.reason).filter(|word| secrets.scrub(word) != **word) {
        "Redacted".clone_into(word);
    }
    notice
}
