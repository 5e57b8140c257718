//! Faults of many objects. One line can make a thousand objects, so its fault is told once, with the objects
//! that have it.

use ken_source::{Code, Diagnostic, FieldPath, Label, Span};
use rustc_hash::FxHashMap;

const MOST_NAMED: usize = 5;

/// Gathers diagnostics, and tells equal ones once.
#[derive(Default)]
pub struct Findings {
    groups: Vec<Group>,
    positions: FxHashMap<Likeness, usize>,
    has_errors: bool,
}

struct Group {
    diagnostic: Diagnostic,
    /// The first few that it holds for. A fault of no object has none.
    subjects: Vec<String>,
    /// How many more it holds for.
    unnamed: usize,
}

/// What two diagnostics must share to be told as one. They may have found different values.
#[derive(PartialEq, Eq, Hash)]
struct Likeness {
    code: Code,
    message: String,
    place: Span,
    path: Option<FieldPath>,
}

impl Likeness {
    fn of(place: Span, Diagnostic { code, message, path, .. }: &Diagnostic) -> Likeness {
        Likeness { code: *code, message: message.clone(), place, path: path.clone() }
    }
}

impl Findings {
    /// Adds a diagnostic that is about no one object, or that names its object itself.
    pub fn add(&mut self, diagnostic: Diagnostic) {
        self.group(diagnostic.span(), diagnostic);
    }

    /// Adds a diagnostic whose message does not name its `subject`.
    pub fn add_about(&mut self, subject: &str, diagnostic: Diagnostic) {
        self.group(diagnostic.span(), diagnostic).name(subject);
    }

    /// As [`Findings::add_about`]. `trace` may put the origin of a value before the diagnostic's place. Equal ones are
    /// still told once, with the origin for each subject that is named.
    pub fn add_traced(
        &mut self,
        subject: &str,
        mut diagnostic: Diagnostic,
        trace: impl FnOnce(&mut Diagnostic),
    ) {
        let place = diagnostic.span();
        let known =
            self.positions.get(&Likeness::of(place, &diagnostic)).map(|position| &self.groups[*position]);
        if known.is_none_or(|group| group.subjects.len() <= MOST_NAMED) {
            trace(&mut diagnostic);
        }
        let origin = diagnostic.span();
        let group = self.group(place, diagnostic);
        group.name(subject);
        let Diagnostic { labels, trace, .. } = &mut group.diagnostic;
        if origin != place && labels.iter().chain(&*trace).all(|label| label.span != origin) {
            trace.push(Label { span: origin, message: format!("the value for {subject} comes from here") });
        }
    }

    /// As [`Findings::add_about`], for a diagnostic that is the same wherever it points, such as a lack of a CRD.
    pub fn add_about_anywhere(&mut self, subject: &str, diagnostic: Diagnostic) {
        self.group(Span::NONE, diagnostic).name(subject);
    }

    /// Adds a hint to the last error.
    pub fn hint(&mut self, hint: String) {
        if let Some(group) = self.groups.iter_mut().rfind(|group| group.diagnostic.is_error()) {
            group.diagnostic.hints.push(hint);
        }
    }

    pub fn has_errors(&self) -> bool {
        self.has_errors
    }

    /// The diagnostics in the order in which they first came, each with its subjects named.
    pub fn finish(self) -> Vec<Diagnostic> {
        self.groups.into_iter().map(Group::finish).collect()
    }

    fn group(&mut self, place: Span, diagnostic: Diagnostic) -> &mut Group {
        self.has_errors |= diagnostic.is_error();
        let position = *self.positions.entry(Likeness::of(place, &diagnostic)).or_insert(self.groups.len());
        if let Some(known) = self.groups.get_mut(position) {
            known.diagnostic.severity = known.diagnostic.severity.max(diagnostic.severity);
            // One line may make both a Secret and a ConfigMap.
            let shares_place = |label: &Label| diagnostic.labels.iter().any(|other| other.span == label.span);
            known.diagnostic.hide_excerpts |=
                diagnostic.hide_excerpts && known.diagnostic.labels.iter().any(shares_place);
        } else {
            self.groups.push(Group { diagnostic, subjects: Vec::new(), unnamed: 0 });
        }
        &mut self.groups[position]
    }
}

impl Extend<Diagnostic> for Findings {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, diagnostics: I) {
        diagnostics.into_iter().for_each(|diagnostic| self.add(diagnostic));
    }
}

impl Group {
    fn name(&mut self, subject: &str) {
        if self.subjects.iter().any(|named| named == subject) {
            return;
        }
        // The first is named in the message, and the others in a hint.
        if self.subjects.len() <= MOST_NAMED {
            self.subjects.push(subject.to_owned());
        } else {
            self.unnamed += 1;
        }
    }

    fn finish(self) -> Diagnostic {
        let Group { mut diagnostic, subjects, unnamed } = self;
        let Some((first, others)) = subjects.split_first() else { return diagnostic };
        diagnostic.message = format!("{first}: {}", diagnostic.message);
        match (others, unnamed) {
            ([], _) => diagnostic,
            (_, 0) => diagnostic.hint(format!("the same holds for {}", others.join(", "))),
            _ => diagnostic.hint(format!("the same holds for {} and {unnamed} more", others.join(", "))),
        }
    }
}
