//! What sets an instance apart from a dict.

use std::cell::Cell;
use std::rc::Rc;

use ken_source::{Str, gauge};
use ken_types::PackageId;

use super::{Origin, Value, release};

/// What an instance knows of its schema's name.
#[derive(Debug)]
pub struct SchemaName {
    pub name: Str,
    /// The dotted path of its package, or `__main__`.
    pub package: Str,
}

/// A schema, mixin, protocol or rule, which need not have been parsed yet.
#[derive(Debug)]
pub struct Schema {
    pub(crate) id: u32,
    pub(crate) name: SchemaName,
    pub(crate) package: PackageId,
    pub(crate) definition: u32,
}

/// The arguments of `Schema(a, b = 1)`. An instance keeps them, as a merge makes it again.
#[derive(Debug)]
pub(crate) struct Arguments {
    pub positional: Vec<Value>,
    pub named: Vec<(Str, Value)>,
}

impl Arguments {
    pub fn shared(positional: &[Value], named: &[(Str, Value)]) -> Option<Rc<Arguments>> {
        if positional.is_empty() && named.is_empty() {
            return None;
        }
        gauge::add(size_of::<Arguments>() + size_of_val(positional) + size_of_val(named));
        Some(Rc::new(Arguments { positional: positional.to_vec(), named: named.to_vec() }))
    }
}

impl Drop for Arguments {
    fn drop(&mut self) {
        gauge::remove(size_of::<Arguments>() + size_of_val(&*self.positional) + size_of_val(&*self.named));
        release::release(self.positional.iter_mut().chain(self.named.iter_mut().map(|(_, value)| value)));
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Instance {
    pub schema: Rc<Schema>,
    pub arguments: Option<Rc<Arguments>>,
    pub site: Origin,
    /// How many keys its index signature let in.
    pub extras: u32,
    pub validity: Cell<Validity>,
}

/// How far an instance is known to satisfy its schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Validity {
    /// It does, and so do all instances inside it.
    Sound,
    /// It does itself.
    Complete,
    /// It lacks a required attribute, which a later merge may bring.
    Incomplete,
    /// It was changed after its checks ran.
    Edited,
}
