//! What each name means: a local, an earlier entry of a config, an attribute, a global or a built-in.

use ken_source::{Diagnostic, Span, Str};
use ken_types::{ImportTarget, PackageId};
use rustc_hash::FxHashMap;

use super::{Lowerer, unknown_name};
use crate::ir::{FrameSize, Name, Slot};
use crate::value::{Function, Value};
use crate::{Result, builtins, codes};

#[derive(Default)]
pub struct Frame {
    pub size: FrameSize,
    pub depth: u32,
    pub captures: Vec<(Slot, Slot)>,
    pub reads_instance: bool,
    /// The write-back slots that its own statements fill.
    pub written: Vec<Slot>,
    /// The code may run a lambda or a schema.
    pub calls: bool,
    pub largest_literal: Option<i64>,
    pub bounds: Vec<(Vec<Str>, Name)>,
}

impl Frame {
    pub fn new_slot(&mut self) -> Slot {
        self.size.slots += 1;
        self.size.slots - 1
    }

    fn capture(&mut self, outer: Slot) -> Slot {
        if let Some((_, inner)) = self.captures.iter().find(|(from, _)| *from == outer) {
            return *inner;
        }
        let inner = self.new_slot();
        self.captures.push((outer, inner));
        inner
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A parameter that still stands for the caller's value.
    Param,
    Local,
    Loop,
    /// An earlier entry of a dict.
    Sibling,
    /// An earlier entry of an instance's config.
    Configured,
    /// The name under which a local lambda calls itself.
    Itself,
}

pub struct Binding {
    pub name: Str,
    pub role: Role,
    /// Given on first use, as most siblings are never read.
    pub slot: Option<Slot>,
    /// It has a value wherever it is in sight.
    pub certain: bool,
    pub write_back_slot: Option<Slot>,
    /// How many frames are around its own.
    pub level: usize,
    shadows: Option<usize>,
}

#[derive(Default)]
pub struct Bindings {
    pub stack: Vec<Binding>,
    innermost: FxHashMap<Str, usize>,
}

impl Bindings {
    pub fn find(&self, name: &str) -> Option<usize> {
        self.innermost.get(name).copied()
    }

    /// The bindings of `name`, from the inside out.
    fn all(&self, name: &str) -> impl Iterator<Item = usize> {
        std::iter::successors(self.find(name), |index| self.stack[*index].shadows)
    }

    /// Ends the bindings from `mark` on, and returns them.
    pub fn leave(&mut self, mark: usize) -> Vec<Binding> {
        let left = self.stack.split_off(mark);
        for binding in left.iter().rev() {
            match binding.shadows {
                Some(outer) => self.innermost.insert(binding.name.clone(), outer),
                None => self.innermost.remove(&binding.name),
            };
        }
        left
    }
}

#[derive(Default)]
pub struct SchemaNames {
    pub attributes: FxHashMap<Str, u32>,
    /// Parameters, and the index signature's key.
    pub internals: FxHashMap<Str, u32>,
    pub is_rule: bool,
    pub key_variable: Option<u32>,
    pub key_was_read: bool,
}

impl Lowerer<'_, '_> {
    pub(super) fn bind(&mut self, name: &Str, role: Role, slot: Option<Slot>, certain: bool) -> usize {
        let index = self.bindings.stack.len();
        let shadows = self.bindings.innermost.insert(name.clone(), index);
        let level = self.outer_frames.len();
        self.bindings.stack.push(Binding {
            name: name.clone(),
            role,
            slot,
            certain,
            write_back_slot: None,
            level,
            shadows,
        });
        index
    }

    /// The innermost binding of `name`, if it belongs to the current frame.
    pub(super) fn own_binding(&self, name: &str) -> Option<usize> {
        self.bindings.find(name).filter(|index| self.bindings.stack[*index].level == self.outer_frames.len())
    }

    pub(super) fn is_loop_variable(&self, name: &str) -> bool {
        let mut bindings = self.bindings.all(name).map(|index| &self.bindings.stack[index]);
        bindings.any(|binding| binding.role == Role::Loop && binding.level == self.outer_frames.len())
    }

    /// The binding's slot in the current frame. Each lambda between captures it.
    pub(super) fn slot_of(&mut self, index: usize) -> Slot {
        let binding = &mut self.bindings.stack[index];
        let mut frames = self.outer_frames[binding.level..].iter_mut().chain([&mut self.frame]);
        let home = frames.next().map_or(0, |home| *binding.slot.get_or_insert_with(|| home.new_slot()));
        frames.fold(home, |outer, frame| frame.capture(outer))
    }

    /// A callee may be a built-in even where an unset attribute has its name.
    pub(super) fn resolve(&mut self, name: &Str, span: Span, is_callee: bool) -> Result<Name> {
        self.try_resolve(name, is_callee).ok_or_else(|| unknown_name(name, span))
    }

    pub(super) fn try_resolve(&mut self, name: &Str, is_callee: bool) -> Option<Name> {
        let attribute = self.schema.as_ref().and_then(|schema| schema.attributes.get(name)).copied();
        // In a schema's own statements an attribute hides an earlier entry of a plain dict, even if it is unset.
        let hides_attribute = |index: usize| self.bindings.stack[index].role != Role::Sibling;
        if let Some(variable) = attribute
            && self.outer_frames.is_empty()
            && !self.bindings.all(name).any(hides_attribute)
        {
            // Only a variable stands in for an unset attribute. A schema of its name is there to be called.
            let otherwise = self.outer_name(name, is_callee);
            let otherwise = otherwise.filter(|outer| is_callee || !matches!(outer, Name::Constant(_)));
            return Some(Name::Attribute(variable, otherwise.map(Box::new)));
        }
        self.through_bindings(name, |this| {
            let Some(schema) = &mut this.schema else { return this.outer_name(name, true) };
            let internal = schema.internals.get(name).copied();
            schema.key_was_read |= internal.is_some() && internal == schema.key_variable;
            let is_rule = schema.is_rule;
            let resolved = match (attribute, internal) {
                (Some(variable), _) => {
                    Name::Attribute(variable, this.outer_name(name, is_callee).map(Box::new))
                }
                (None, Some(variable)) => Name::Attribute(variable, None),
                (None, None) => match this.outer_name(name, true) {
                    Some(outer) if !is_rule || is_callee => return Some(outer),
                    outer => {
                        Name::Extra(name.clone(), Box::new(outer.unwrap_or(Name::Constant(Value::Undefined))))
                    }
                },
            };
            this.outer_frames
                .iter_mut()
                .chain([&mut this.frame])
                .for_each(|frame| frame.reads_instance = true);
            Some(resolved)
        })
    }

    fn through_bindings(
        &mut self,
        name: &Str,
        beyond: impl FnOnce(&mut Self) -> Option<Name>,
    ) -> Option<Name> {
        let mut candidates: Vec<usize> = Vec::new();
        for index in self.bindings.all(name) {
            candidates.push(index);
            if self.bindings.stack[index].certain {
                break;
            }
        }
        let last = match candidates.pop_if(|index| self.bindings.stack[*index].certain) {
            Some(index) => Name::Local(self.slot_of(index)),
            None if candidates.is_empty() => return beyond(self),
            None => beyond(self).unwrap_or(Name::Constant(Value::Undefined)),
        };
        Some(
            candidates
                .into_iter()
                .rfold(last, |outer, index| Name::LocalOr(self.slot_of(index), Box::new(outer))),
        )
    }

    fn outer_name(&mut self, name: &Str, or_builtin: bool) -> Option<Name> {
        self.package_member(self.package, name).or_else(|| {
            let builtin = builtins::global(name).filter(|_| or_builtin)?;
            Some(Name::Constant(Function::Builtin(builtin, None).into()))
        })
    }

    fn package_member(&mut self, package: PackageId, name: &Str) -> Option<Name> {
        if let Some(variable) = self.linker.names(package).variables.get(name) {
            return Some(Name::Global(package, *variable));
        }
        let value = match self.linker.schema(package, name) {
            Some(schema) => Function::Schema(schema).into(),
            None => self.linker.aliased_value(package, name)?,
        };
        Some(Name::Constant(value))
    }

    /// `module.member`, if `module` names an import here. Only parameters and loop variables hide one.
    pub(super) fn imported(&mut self, module: &Str, member: &Str, span: Span) -> Result<Option<Name>> {
        let Some(import) = self.linker.program.package(self.package).imports.get(module) else {
            return Ok(None);
        };
        let hides = |index: usize| matches!(self.bindings.stack[index].role, Role::Param | Role::Loop);
        let is_local = self.bindings.all(module).any(hides);
        let found = match &import.target {
            _ if is_local => return Ok(None),
            ImportTarget::System(system) => builtins::member(system, member).map(Name::Constant),
            ImportTarget::Package(package) => {
                if !self.mentioned.contains(package) {
                    self.mentioned.push(*package);
                }
                self.package_member(*package, member)
            }
        };
        match found {
            Some(_) => Ok(found),
            None if self.try_resolve(module, false).is_some_and(|name| !matches!(name, Name::Extra(..))) => {
                Ok(None)
            }
            None => {
                let message = format!("module `{module}` has no `{member}`");
                Err(Diagnostic::error(codes::UNKNOWN_ATTRIBUTE, message).at(span, "used here").into())
            }
        }
    }

    /// Notes a variable, or a field of one, that may hold a bound for the progress rule.
    pub(super) fn note_bound(&mut self, path: Vec<Str>, name: &Name) {
        const MOST: usize = 64;
        let is_fixed = |index: usize| self.bindings.stack[index].role == Role::Param && path.len() > 1;
        if (self.schema.is_some() || !self.outer_frames.is_empty())
            && !matches!(name, Name::Constant(_))
            && self.own_binding(&path[0]).is_none_or(is_fixed)
            && self.frame.bounds.len() < MOST
            && self.frame.bounds.iter().all(|(known, _)| *known != path)
        {
            self.frame.bounds.push((path, name.clone()));
        }
    }
}
