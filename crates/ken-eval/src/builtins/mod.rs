//! Built-in functions, string methods and system modules.

#[macro_use]
mod table;

mod call;
pub mod codes;
mod convert;
mod format;
mod globals;
mod modules;
mod numbers;
mod option;
mod sequences;
mod strings;

use std::rc::Rc;

use ken_source::{Diagnostic, Files, Span, Str};
use ken_types::Project;

pub(crate) use self::modules::YAML_DIALECT;
use self::table::Table;
use crate::value::{Function, Value};
use crate::{Lineage, Meter, Result, Settings, Stream};

/// A function written in Rust.
pub struct Builtin {
    /// As programs spell it: `len`, `regex.match`, `str.upper`.
    pub name: &'static str,
    /// The names by which arguments may be given. A method's receiver is not among them.
    pub params: &'static [&'static str],
    /// Whether positional arguments may go on past `params`.
    pub variadic: bool,
    pub run: fn(&mut Call<'_>) -> Result<Value>,
}

/// One call of a built-in. An error that names no place is given the call's.
pub struct Call<'a> {
    pub builtin: &'static Builtin,
    pub runtime: &'a mut dyn Runtime,
    pub receiver: Option<Value>,
    /// The positional arguments, as given. A built-in may take them, to work on them in place.
    pub positional: &'a mut [Value],
    pub named: &'a mut [(Str, Value)],
    pub span: Span,
}

/// What a built-in may ask of the evaluation that called it.
pub trait Runtime {
    fn meter(&mut self) -> &mut Meter;
    fn settings(&self) -> &Settings;
    /// Says that the result is made from the file at this virtual path. Only a traced run keeps that.
    fn note_file(&mut self, path: &str, content: &[u8]);
    fn project(&self) -> &Project;
    fn files(&self) -> &dyn Files;
    /// The virtual path of the source file that holds `span`.
    fn file_of(&self, span: Span) -> &str;
    /// What built-ins keep from one call to the next.
    fn state(&mut self) -> &mut State;
    /// Gives a warning after which a value is probably wrong. See [`Outcome::doubts`](crate::Outcome::doubts).
    fn doubt(&mut self, warning: Diagnostic);
    fn call(&mut self, function: &Value, args: &mut [Value], span: Span) -> Result<Value>;
    /// Whether `None` fits the declared type of a lambda's parameter.
    fn accepts_none(&mut self, function: &Value, param: usize) -> bool;
}

#[derive(Default)]
pub struct State {
    pub printed: String,
    pub streams: Vec<Stream>,
    pub argument_reads: Vec<crate::value::Origin>,
    /// The names that `option` was called with.
    pub asked_options: std::collections::BTreeSet<Str>,
    pub lineage: Lineage,
    options: option::Cache,
    patterns: modules::Patterns,
}

impl State {
    /// The argument `name`, if `option` has read it.
    pub fn parsed_argument(&self, name: &str) -> Option<&Value> {
        self.options.get(&Str::from(name))
    }
}

/// A function that needs no import.
pub fn global(name: &str) -> Option<&'static Builtin> {
    (globals::TABLE.find)(name)
}

/// The method `name` of `receiver`.
#[inline]
pub fn method(receiver: &Value, name: &str) -> Option<&'static Builtin> {
    receiver.as_str().and_then(|_| (strings::TABLE.find)(name))
}

/// A function or constant of a system module.
pub fn member(module: &str, name: &str) -> Option<Value> {
    match (modules::table(module)?.find)(name) {
        Some(builtin) => Some(Value::Function(Rc::new(Function::Builtin(builtin, None)))),
        None => modules::constant(module, name),
    }
}

#[cfg(test)]
mod tests {
    use ken_types::stdlib::{self, Kind, Module};

    use super::*;

    fn assert_agree(module: &Module, table: &Table) {
        let mut declared = Vec::new();
        for declaration in module.declarations() {
            let name = declaration.name;
            match declaration.kind() {
                Kind::Type => {}
                Kind::Constant => assert!(member(module.name, name).is_some(), "{name} has no value"),
                Kind::Function => {
                    declared.push(name);
                    let builtin = (table.find)(name).unwrap_or_else(|| panic!("{name} is only declared"));
                    let params = declaration.params();
                    let mut params: Vec<&str> = params.iter().map(|param| &*param.name.text).collect();
                    assert_eq!(builtin.variadic, params.contains(&"args"), "{name}");
                    params.retain(|param| !matches!(*param, "args" | "kwargs"));
                    assert_eq!(builtin.params, params, "{name}");
                }
            }
        }
        let mut implemented = table.names.to_vec();
        implemented.sort_unstable();
        declared.sort_unstable();
        assert_eq!(implemented, declared);
    }

    #[test]
    fn the_declarations_match_what_is_implemented() {
        assert_agree(&stdlib::BUILTINS, &globals::TABLE);
        assert_agree(&stdlib::STRING_METHODS, &strings::TABLE);
        for module in stdlib::modules() {
            assert_agree(module, modules::table(module.name).unwrap());
        }
    }
}
