//! Follows a field of the output through the KCL step that set it, back to the XR or whatever else the step was given.

use std::rc::Rc;

use ken_source::provenance::{EventKind, Provenance, Traced};
use ken_source::{FieldPath, Span, Step};

use crate::composed::Rendering;
use crate::origin::Setter;
use crate::part::Part;

impl Rendering {
    /// The history of `field`, if KCL has set it. The first question about a step runs that again.
    pub fn trace(&self, part: Part<&str>, field: &FieldPath) -> Option<Traced> {
        let Setter::Kcl { kcl, run, document } = self.setter(part, field) else { return None };
        kcl.traced(run, document, |provenance| self.place_inputs(provenance))?.follow(field.steps())
    }

    /// A program gets all of its inputs in one argument. This gives their fields their places in the files.
    fn place_inputs(&self, provenance: &mut Provenance) {
        let placed = provenance
            .arguments
            .iter()
            .filter_map(|(event, path)| Some((*event, self.place_of_input(path)?)));
        for (event, span) in placed.filter(|(_, span)| !span.is_none()).collect::<Vec<_>>() {
            let event = provenance.event_mut(event);
            event.kind = EventKind::Data;
            event.span = span;
        }
    }

    /// Where the part of `option("params")` at `path` was written.
    fn place_of_input(&self, path: &FieldPath) -> Option<Span> {
        let field = |steps: &[Step]| FieldPath(steps.to_vec());
        match path.steps() {
            [Step::Key(argument), ..] if argument != "params" => None,
            [_, Step::Key(input), rest @ ..] if input == "oxr" && !rest.is_empty() => {
                self.composite.origin_of(&field(rest)).map(|origin| origin.span())
            }
            [_, Step::Key(input), Step::Key(key), Step::Key(half), rest @ ..]
                if input == "ocds" && half == "Resource" =>
            {
                self.observed.get(key).map(|observed| observed.place_of(&field(rest)))
            }
            _ => None,
        }
    }
}

/// The origins of an XR or a composed resource.
pub struct PartOrigins {
    pub rendering: Rc<Rendering>,
    pub part: Part<String>,
    /// Finds the place of a field. The caller chooses it, since callers differ on fields that Crossplane set.
    pub place_of: fn(&Rendering, Part<&str>, &FieldPath) -> Span,
}

impl ken::Origins for PartOrigins {
    fn place_of(&self, field: &FieldPath) -> Span {
        (self.place_of)(&self.rendering, self.part.borrowed(), field)
    }

    fn trace(&self, field: &FieldPath) -> Option<Traced> {
        self.rendering.trace(self.part.borrowed(), field)
    }
}
