//! The one exception to values being copied: a lambda that writes into its parameter changes the caller's
//! variable too.
//!
//! ```kcl
//! scale = lambda app { app.replicas = 3 }
//! web = {replicas = 1}
//! _ = scale(web)
//! ```
//!
//! The assignment in `scale` changes its own copy of `app`, and also stores that copy in the parameter's write-back
//! slot. On return the slot becomes a [`WriteBack`], and the caller puts its value into `web`.

use ken_source::Str;

use super::{Env, Vm};
use crate::Result;
use crate::ir::{Arg, Expr, Kind, Name, Slot, WriteMode};
use crate::value::Value;

/// A parameter that a lambda wrote into, and its value after that.
pub struct WriteBack {
    pub position: usize,
    pub name: Str,
    pub value: Value,
}

impl Vm<'_> {
    /// Gives the caller's variables what the lambda just called wrote into its parameters.
    #[cold]
    pub(super) fn apply_write_backs(&mut self, args: &[Arg], env: Env) -> Result<()> {
        for written in std::mem::take(&mut self.write_backs) {
            let positional = args.get(written.position).filter(|arg| arg.name.is_none());
            let Some(arg) =
                positional.or_else(|| args.iter().find(|arg| arg.name.as_ref() == Some(&written.name)))
            else {
                continue;
            };
            self.write_back(arg, written.value, env)?;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn for_writing<T>(&mut self, writes: bool, read: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.reads_for_writing, writes);
        let result = read(self);
        self.reads_for_writing = before;
        result
    }

    /// Puts `value` where `arg` came from, if that is a variable or a part of one.
    #[cold]
    pub(super) fn write_back(&mut self, arg: &Arg, value: Value, env: Env) -> Result<()> {
        let mut keys = Vec::new();
        let Some(name) = self.place(&arg.value, env, &mut keys)? else { return Ok(()) };
        let mut whole = self.for_writing(true, |vm| vm.read(name, env))?;
        self.write_at(&mut whole, &keys, value, WriteMode::Replace, arg.value.span)?;
        if let Some(slot) = arg.write_back_slot {
            *self.slot(env, slot) = Some(whole.clone());
        }
        self.overwrite(name, whole, env);
        Ok(())
    }

    /// Whether a loop's variable was changed this way since the last time of asking.
    pub(super) fn was_overwritten(&mut self, slot: Slot, env: Env) -> bool {
        let place = env.base + slot as usize;
        let found = self.overwritten.contains(&place);
        self.overwritten.retain(|other| *other != place);
        found
    }

    /// The variable that an argument names, with the keys that lead from it to the argument.
    fn place<'e>(&mut self, expr: &'e Expr, env: Env, keys: &mut Vec<Value>) -> Result<Option<&'e Name>> {
        let (inner, key) = match &expr.kind {
            Kind::Read(name) => return Ok(Some(name)),
            Kind::Select { value, name, .. } => (value, name.clone().into()),
            Kind::Index { value, index, .. } => (value, self.eval(index, env)?),
            _ => return Ok(None),
        };
        let root = self.place(inner, env, keys)?;
        keys.push(key);
        Ok(root)
    }

    fn overwrite(&mut self, name: &Name, value: Value, env: Env) {
        match name {
            Name::LocalOr(slot, otherwise) if self.slot(env, *slot).is_none() => {
                self.overwrite(otherwise, value, env)
            }
            Name::Local(slot) | Name::LocalOr(slot, _) => {
                *self.slot(env, *slot) = Some(value);
                self.was_overwritten(*slot, env);
                self.overwritten.push(env.base + *slot as usize);
            }
            Name::Global(package, variable) => {
                self.conversions.clear();
                if let Some(scope) = self.packages.scope(*package) {
                    scope.overwrite(*variable, value);
                }
            }
            Name::Attribute(variable, _) => {
                if let Some(scope) = env.scope {
                    scope.overwrite(*variable, value);
                }
            }
            Name::Extra(..) | Name::Constant(_) => {}
        }
    }
}
