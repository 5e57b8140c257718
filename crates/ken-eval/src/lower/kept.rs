//! Lowered code that outlives an evaluation.

use std::rc::Rc;

use ken_source::Str;
use ken_types::{PackageId, Program};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Linker;
use crate::Result;
use crate::ir::{Block, Plan, Type};
use crate::value::Schema;

/// A package's statements, and the imported packages that they name.
pub(super) type LoweredPackage = (Rc<Block>, Vec<PackageId>);

/// What earlier evaluations of one program have lowered. It holds code and constants, and nothing that a
/// run has computed.
#[derive(Default)]
pub struct Lowered {
    packages: FxHashMap<PackageId, LoweredPackage>,
    schemas: FxHashMap<(PackageId, u32), Rc<Schema>>,
    plans: Vec<Option<Rc<Plan>>>,
    aliases: FxHashMap<(PackageId, Str), Option<Type>>,
    keys: FxHashSet<Str>,
}

impl<'p> Linker<'p> {
    pub fn resume(program: &'p Program, lowered: Lowered) -> Linker<'p> {
        let Lowered { packages, schemas, plans, aliases, keys } = lowered;
        Linker { packages, schemas, plans, aliases, keys, ..Linker::new(program) }
    }

    /// Takes out all that was lowered.
    pub fn suspend(&mut self) -> Lowered {
        let Linker { packages, schemas, plans, aliases, keys, .. } =
            std::mem::replace(self, Linker::new(self.program));
        Lowered { packages, schemas, plans, aliases, keys }
    }

    pub fn package(&mut self, package: PackageId) -> Result<LoweredPackage> {
        if let Some(lowered) = self.packages.get(&package) {
            return Ok(lowered.clone());
        }
        let (block, mentioned) = ken_source::with_large_stack(|| self.lower_package(package))?;
        Ok(self.packages.entry(package).or_insert((Rc::new(block), mentioned)).clone())
    }
}
