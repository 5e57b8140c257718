//! Built-in functions, string methods and system modules.

pub mod codes;

use ken_source::{Files, Span, Str};
use ken_types::Project;

use crate::value::Value;
use crate::{Meter, Result, Settings, Stream};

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
    fn project(&self) -> &Project;
    fn files(&self) -> &dyn Files;
    /// The virtual path of the source file that holds `span`.
    fn file_of(&self, span: Span) -> &str;
    /// What built-ins keep from one call to the next.
    fn state(&mut self) -> &mut State;
    fn call(&mut self, function: &Value, args: &mut [Value], span: Span) -> Result<Value>;
    /// Whether `None` fits the declared type of a lambda's parameter.
    fn accepts_none(&mut self, function: &Value, param: usize) -> bool;
}

#[derive(Default)]
pub struct State {
    pub printed: String,
    pub streams: Vec<Stream>,
}

/// A function that needs no import.
pub fn global(name: &str) -> Option<&'static Builtin> {
    GLOBALS.iter().find(|builtin| builtin.name == name)
}

static GLOBALS: &[Builtin] = &[];

/// The method `name` of `receiver`.
pub fn method(_receiver: &Value, _name: &str) -> Option<&'static Builtin> {
    None
}

/// A function or constant of a system module.
pub fn member(_module: &str, _name: &str) -> Option<Value> {
    None
}
