//! Takes the objects of a run through the gate in order, while other threads [precheck](Precheck) the next ones.

use std::rc::Rc;
use std::thread;

use ken_eval::output;
use ken_eval::{Meter, Result};
use ken_object::Object;
use serde_json::Value as Json;

use super::find::Found;
use super::queue::Queue;
use super::type_of;
use crate::gate::{Cleared, Gate, Precheck, Written};
use crate::rerun::Rerun;

/// Enough work to be worth handing to another thread, and little enough to stay in the processor's cache.
const BATCH: usize = 16;
/// With fewer objects than this for each, a thread costs more than it saves.
const OBJECTS_PER_HELPER: usize = 100;
/// The calling thread converts every object, and cannot keep more helpers busy.
const MOST_HELPERS: usize = 3;

/// The objects that a run found, which are made one at a time.
pub struct Source<'a> {
    pub found: &'a Found,
    pub rerun: Rc<Rerun>,
    pub meter: &'a mut Meter,
}

/// An object on its way to the gate.
struct Pending {
    position: usize,
    data: Json,
    cleared: Option<Cleared>,
}

impl<'a> Source<'a> {
    /// The `apiVersion` and the kind of the object at `position` in the output.
    pub fn type_at(&self, position: usize) -> (&'a str, &'a str) {
        type_of(&self.found.documents[position])
    }

    pub fn object_at(&mut self, position: usize) -> Result<Object> {
        let data = self.data_at(position, Json::Null)?;
        Ok(self.with_origins(position, data))
    }

    fn data_at(&mut self, position: usize, spare: Json) -> Result<Json> {
        let document = &self.found.documents[position];
        output::to_json_reusing(spare, &document.value, document.filter, self.meter)
    }

    fn with_origins(&self, position: usize, data: Json) -> Object {
        let document = self.found.documents[position].clone();
        let written = Written::new(vec![document]).at_route(&self.found.routes[position]);
        written.in_run(&self.rerun, position).into_object(data)
    }

    /// Has `gate` judge every object, and gives each to `take`, which returns those that it does not keep. The result
    /// does not depend on `helpers`, the number of other threads that may be used.
    pub fn admit_all(
        &mut self,
        gate: &mut Gate,
        helpers: usize,
        mut take: impl FnMut(Object) -> Option<Object>,
    ) -> Result<()> {
        let count = self.found.documents.len();
        let helpers = helpers.min(count / OBJECTS_PER_HELPER).min(MOST_HELPERS);
        let batch_size = if helpers == 0 { 1 } else { BATCH };
        let precheck = gate.precheck();
        let work = |batch: &mut Vec<Pending>| {
            if helpers > 0 {
                clear(batch, &precheck);
            }
        };
        let mut spares = Spares::default();
        thread::scope(|scope| {
            let mut queue = Queue::start(scope, helpers, &work);
            let mut starts = (0..count).step_by(batch_size);
            loop {
                while queue.len() <= 4 * helpers
                    && let Some(start) = starts.next()
                {
                    let mut batch = Vec::with_capacity(batch_size);
                    for position in (start..count).take(batch_size) {
                        let data = self.data_at(position, spares.take(self.type_at(position).1))?;
                        batch.push(Pending { position, data, cleared: None });
                    }
                    queue.push(batch);
                }
                let Some(batch) = queue.pop() else { return Ok(()) };
                for Pending { position, data, cleared } in batch {
                    let mut object = self.with_origins(position, data);
                    object.unchecked = match cleared {
                        Some(cleared) => gate.admit_cleared(&object, cleared),
                        None => gate.admit(&object),
                    };
                    if let Some(done) = take(object) {
                        spares.put(self.type_at(position).1, done.data);
                    }
                }
            }
        })
    }
}

fn clear(batch: &mut [Pending], precheck: &Precheck) {
    for pending in batch {
        pending.cleared = precheck.clear(&mut pending.data);
    }
}

/// The data of objects that were judged, by kind. Later objects are [written over](output::to_json_reusing) them.
#[derive(Default)]
struct Spares<'a>(Vec<(&'a str, Json)>);

impl<'a> Spares<'a> {
    /// Enough for a batch, and for one of each kind that a program usually makes in turn.
    const MOST: usize = 2 * BATCH;

    fn take(&mut self, kind: &str) -> Json {
        let found = self.0.iter().rposition(|(spare_kind, _)| *spare_kind == kind);
        found.map_or(Json::Null, |index| self.0.remove(index).1)
    }

    fn put(&mut self, kind: &'a str, data: Json) {
        if self.0.len() == Spares::MOST {
            self.0.remove(0);
        }
        self.0.push((kind, data));
    }
}
