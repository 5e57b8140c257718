//! Which objects were made from which, so that a base is not mistaken for an object that the output lost.
//!
//! Origins cannot tell: two objects from one lambda have the same ones. So a dict with a `kind` gets a number when
//! it is first copied or merged into another, and so does that other. After
//!
//! ```text
//! base = {kind = "ConfigMap", ...}
//! _tuned = base | {data.level = "debug"}
//! items = [{**_tuned, metadata.name = "north"}]
//! ```
//!
//! the steps are "2 from 1" and "3 from 2", and they lead from the item back to `base`.

use std::cell::Cell;

use ken_source::{Str, gauge};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::value::Dict;

thread_local! {
    /// A constant keeps its number from one run of a compiled program to the next, so no run may start anew.
    static LAST_NUMBER: Cell<u64> = const { Cell::new(0) };
}

/// The steps by which a run made dicts out of objects.
#[derive(Debug)]
pub struct Lineage {
    steps: Vec<Step>,
    /// The key `kind`, which knows its hash.
    kind: Str,
}

#[derive(Debug)]
struct Step {
    made: u64,
    base: u64,
}

/// The dicts that others were made from, in one step or many.
pub struct Bases(FxHashSet<u64>);

impl Lineage {
    /// Records that the entries of `base` went into `made`, if `base` is an object or was made from one.
    #[inline]
    pub(crate) fn record(&mut self, made: &Dict, base: &Dict) {
        if self.follows(base) {
            self.add(Step { base: number_of(base), made: number_of(made) });
        }
    }

    /// Records that `dict` is about to change in place. It then counts as a copy of what it was.
    #[inline]
    pub(crate) fn record_reuse(&mut self, dict: &Dict) {
        let base = dict.number.replace(0);
        if base != 0 {
            self.add(Step { base, made: number_of(dict) });
        }
    }

    /// Whether `dict` is an object, or was made from one.
    #[inline]
    pub(crate) fn follows(&self, dict: &Dict) -> bool {
        dict.number.get() != 0 || dict.position(&self.kind).is_some()
    }

    fn add(&mut self, step: Step) {
        gauge::add(size_of::<Step>());
        self.steps.push(step);
    }

    /// All that any of `dicts` was made from.
    pub fn bases_of<'d>(&self, dicts: impl IntoIterator<Item = &'d Dict>) -> Bases {
        let mut direct: FxHashMap<u64, Vec<u64>> = FxHashMap::default();
        for step in &self.steps {
            direct.entry(step.made).or_default().push(step.base);
        }
        let mut waiting: Vec<u64> = dicts.into_iter().map(|dict| dict.number.get()).collect();
        let mut bases = FxHashSet::default();
        while let Some(number) = waiting.pop() {
            let found = direct.remove(&number).unwrap_or_default();
            bases.extend(&found);
            waiting.extend(found);
        }
        Bases(bases)
    }
}

impl Bases {
    /// Whether `dict` is one of them.
    pub fn contains(&self, dict: &Dict) -> bool {
        self.0.contains(&dict.number.get())
    }
}

fn number_of(dict: &Dict) -> u64 {
    if dict.number.get() == 0 {
        LAST_NUMBER.set(LAST_NUMBER.get() + 1);
        dict.number.set(LAST_NUMBER.get());
    }
    dict.number.get()
}

impl Default for Lineage {
    fn default() -> Lineage {
        Lineage { steps: Vec::new(), kind: "kind".into() }
    }
}

impl Drop for Lineage {
    fn drop(&mut self) {
        gauge::remove(size_of_val(self.steps.as_slice()));
    }
}
