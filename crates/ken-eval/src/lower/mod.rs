//! Syntax trees to [`ir`](crate::ir). Packages and schemas are lowered on first use, and once.

mod block;
mod config;
mod expr;
mod kept;
mod lambda;
mod last_use;
mod names;
mod package;
mod schema;
mod types;
mod unify;

use std::rc::Rc;

use ken_source::{Diagnostic, Span, Str};
use ken_types::{PackageId, Program};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::kept::Lowered;
use self::kept::LoweredPackage;
use self::names::{Bindings, Frame, SchemaNames};
use self::package::PackageNames;
use crate::ir::{Plan, Type};
use crate::value::{Schema, SchemaName};
use crate::{Error, Result, codes};

/// All that has been lowered of a program.
pub struct Linker<'p> {
    pub program: &'p Program,
    names: Vec<Option<Rc<PackageNames<'p>>>>,
    packages: FxHashMap<PackageId, LoweredPackage>,
    schemas: FxHashMap<(PackageId, u32), Rc<Schema>>,
    /// By schema id.
    plans: Vec<Option<Rc<Plan>>>,
    /// `None` while the alias is being resolved.
    aliases: FxHashMap<(PackageId, Str), Option<Type>>,
    aliases_under_way: usize,
    /// One copy of each key, so that most comparisons end at the pointer.
    keys: FxHashSet<Str>,
    pub warnings: Vec<Diagnostic>,
    /// Whether the code is for a traced run.
    pub is_traced: bool,
}

impl<'p> Linker<'p> {
    pub fn new(program: &'p Program) -> Linker<'p> {
        Linker {
            program,
            names: vec![None; program.packages.len()],
            packages: FxHashMap::default(),
            schemas: FxHashMap::default(),
            plans: Vec::new(),
            aliases: FxHashMap::default(),
            aliases_under_way: 0,
            keys: FxHashSet::default(),
            warnings: Vec::new(),
            is_traced: false,
        }
    }

    #[inline]
    pub fn plan(&mut self, schema: &Rc<Schema>) -> Result<Rc<Plan>> {
        if let Some(plan) = &self.plans[schema.id as usize] {
            return Ok(Rc::clone(plan));
        }
        let plan = Rc::new(ken_source::with_large_stack(|| self.lower_schema(schema))?);
        self.plans[schema.id as usize] = Some(Rc::clone(&plan));
        Ok(plan)
    }

    pub fn schema(&mut self, package: PackageId, name: &str) -> Option<Rc<Schema>> {
        let owner = self.program.package(package);
        let (name, &definition) = owner.definition_names.get_key_value(name)?;
        let schema = self.schemas.entry((package, definition)).or_insert_with(|| {
            self.plans.push(None);
            let name = SchemaName { name: name.clone(), package: owner.name.clone() };
            Rc::new(Schema { id: self.plans.len() as u32 - 1, name, package, definition })
        });
        Some(Rc::clone(schema))
    }

    fn key(&mut self, text: &Str) -> Str {
        if let Some(key) = self.keys.get(text) {
            return key.clone();
        }
        self.keys.insert(text.clone());
        text.clone()
    }

    /// A key that stands in quotes. One that starts with `_` shares no text with the bare name.
    fn quoted_key(&mut self, text: &Str) -> Str {
        if text.starts_with('_') { text.as_str().into() } else { self.key(text) }
    }

    /// Whether `key` starts with `_` and is not a bare name of the program. So a helper stays one when a loop
    /// copies its key.
    #[inline]
    pub fn is_data_key(&self, key: &Str) -> bool {
        key.starts_with('_') && self.keys.get(key).is_none_or(|name| name.as_ptr() != key.as_ptr())
    }
}

/// Lowers the code of one package or one schema.
struct Lowerer<'l, 'p> {
    linker: &'l mut Linker<'p>,
    /// The package whose text is being lowered. A schema's parents and mixins may each have their own.
    package: PackageId,
    schema: Option<SchemaNames>,
    bindings: Bindings,
    /// The frame of the statement or lambda being lowered.
    frame: Frame,
    /// The frames around it, outermost first.
    outer_frames: Vec<Frame>,
    /// The imported packages that the code names.
    mentioned: Vec<PackageId>,
}

impl<'l, 'p> Lowerer<'l, 'p> {
    fn new(linker: &'l mut Linker<'p>, package: PackageId, schema: Option<SchemaNames>) -> Self {
        Lowerer {
            linker,
            package,
            schema,
            bindings: Bindings::default(),
            frame: Frame::default(),
            outer_frames: Vec::new(),
            mentioned: Vec::new(),
        }
    }
}

fn unknown_name(name: &str, span: Span) -> Error {
    Diagnostic::error(codes::UNKNOWN_NAME, format!("`{name}` is not defined")).at(span, "used here").into()
}
