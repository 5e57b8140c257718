//! The pipelines of all Compositions. Each is loaded when an XR first needs it, so the others may be broken.

use std::rc::Rc;

use ken::Diagnostic;
use ken_object::Findings;

use super::{Functions, Pipeline};
use crate::read::composition::Composition;

/// All Compositions, each with its pipeline once that is loaded.
pub struct Catalog<'a> {
    pub compositions: Vec<Composition>,
    functions: Functions<'a>,
    loaded: Vec<Option<Loaded>>,
}

struct Loaded {
    pipeline: Option<Rc<Pipeline>>,
    /// The diagnostics of loading that have not been reported yet.
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Catalog<'a> {
    pub fn new(compositions: Vec<Composition>, functions: Functions<'a>) -> Catalog<'a> {
        Catalog { loaded: compositions.iter().map(|_| None).collect(), compositions, functions }
    }

    /// The pipeline of the Composition at `position`. Its faults are reported on the first call only.
    pub fn get(&mut self, position: usize, findings: &mut Findings) -> Option<Rc<Pipeline>> {
        let loaded = self.load(position);
        findings.extend(loaded.diagnostics.drain(..));
        loaded.pipeline.clone()
    }

    /// Loads every pipeline up front if a worker will run them. A worker cannot open a program later, and only a run
    /// shows which nested XRs there are.
    pub fn load_all_for_a_worker(&mut self) {
        if !self.functions.runs_here() {
            for position in 0..self.compositions.len() {
                self.load(position);
            }
        }
    }

    fn load(&mut self, position: usize) -> &mut Loaded {
        self.loaded[position].get_or_insert_with(|| {
            let mut findings = Findings::default();
            let pipeline =
                Pipeline::load(self.compositions[position].clone(), &mut self.functions, &mut findings);
            Loaded { pipeline: pipeline.map(Rc::new), diagnostics: findings.finish() }
        })
    }
}
