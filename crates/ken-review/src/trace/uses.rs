//! The fields that one line reaches.

use ken_source::Span;
use ken_source::provenance::{Event, EventKind, FieldId, Provenance};

use super::choices::{Extent, dependencies};

/// What a line does to a field. The stronger is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    /// It goes into a condition or a key that chose the value.
    Choice,
    /// The value, or a part of it, stands on the line or passes through it.
    Value,
}

/// What some lines do to each event of a run.
pub struct Reach {
    /// For each event, what the lines do to its value, and to a member that is taken out of it.
    uses: Vec<[Option<Use>; 2]>,
}

impl Reach {
    /// Works out what `lines` do to each event. Events come after their causes, so one pass is enough.
    pub fn of(provenance: &Provenance, lines: &[Span]) -> Reach {
        let mut reach = Reach { uses: Vec::with_capacity(provenance.ids().len()) };
        for id in provenance.ids() {
            let event = provenance.event(id);
            let is_on_line = lines.iter().any(|line| stands_on(event, *line));
            let uses = [Extent::Value, Extent::Container].map(|extent| {
                let own = is_on_line && (extent == Extent::Value || event.is_collection);
                let inherited = dependencies(provenance, id, extent).filter_map(|dependency| {
                    let found = reach.uses[dependency.event.index()][dependency.extent as usize]?;
                    Some(if dependency.is_choice { Use::Choice } else { found })
                });
                inherited.chain(own.then_some(Use::Value)).max()
            });
            reach.uses.push(uses);
        }
        reach
    }

    /// What the lines do to `field`, which is a scalar or an empty collection.
    pub fn use_of(&self, provenance: &Provenance, field: FieldId) -> Option<Use> {
        let uses = |field: FieldId| self.uses[provenance.field(field).event.index()];
        let around = provenance.ancestors(field).map(|holder| uses(holder)[Extent::Container as usize]);
        around.chain([uses(field)[Extent::Value as usize]]).max().flatten()
    }
}

/// Whether an event is on `line`. A text or a file is on all of its lines, and anything else only where it starts.
fn stands_on(event: &Event, line: Span) -> bool {
    let end = match event.kind {
        // What was added has an event of its own, and the rest does not stand here.
        EventKind::Merged => return false,
        EventKind::Literal | EventKind::Template | EventKind::File | EventKind::Data => {
            event.span.end.saturating_sub(1).max(event.span.start)
        }
        _ => event.span.start,
    };
    event.span.start <= line.end && line.start <= end
}
