//! A call's arguments by position or name, and the errors that they can give.

use std::fmt::Display;
use std::rc::Rc;

use ken_source::{Diagnostic, Str};

use super::Call;
use crate::output::text;
use crate::value::{Flaw, List, Value};
use crate::{Error, Meter, Result, codes};

impl Call<'_> {
    #[inline]
    pub(super) fn meter(&mut self) -> &mut Meter {
        self.runtime.meter()
    }

    #[inline]
    pub(super) fn check_arguments(&self) -> Result<()> {
        let params = self.builtin.params;
        if self.builtin.variadic || self.named.is_empty() && self.positional.len() <= params.len() {
            return Ok(());
        }
        if self.positional.len() > params.len() {
            let given = self.positional.len();
            return Err(self
                .misused(format!("takes at most {} arguments, not {given}", params.len()))
                .into());
        }
        for (name, _) in self.named.iter() {
            match params.iter().position(|param| name == param) {
                None => return Err(self.unknown_name(name, params)),
                Some(at) if at < self.positional.len() => {
                    return Err(self.misused(format!("was given `{name}` twice")).into());
                }
                Some(_) => {}
            }
        }
        Ok(())
    }

    pub(super) fn unknown_name(&self, name: &str, known: &[&str]) -> Error {
        self.misused(format!("has no parameter `{name}`")).suggest(name, known).into()
    }

    pub(super) fn by_name(&self, name: &str) -> Option<&Value> {
        self.named.iter().find(|(given, _)| given == name).map(|(_, value)| value)
    }

    /// The argument for parameter `index`, if one was given.
    #[inline]
    pub(super) fn given(&self, index: usize) -> Option<&Value> {
        self.positional.get(index).or_else(|| self.by_name(self.builtin.params.get(index)?))
    }

    /// Takes the argument for parameter `index`, so that it can change in place if nothing else holds it.
    pub(super) fn take(&mut self, index: usize) -> Option<Value> {
        let param = self.builtin.params.get(index);
        let named = self.named.iter_mut().find(|(name, _)| param.is_some_and(|param| name == param));
        self.positional.get_mut(index).or(named.map(|(_, value)| value)).map(std::mem::take)
    }

    #[inline]
    pub(super) fn value(&self, index: usize) -> Result<&Value> {
        self.given(index)
            .ok_or_else(|| self.misused(format!("needs its argument `{}`", self.param(index))).into())
    }

    /// Reads an argument that may be left out, or be `None` or `Undefined`.
    #[inline]
    pub(super) fn optional<T>(&self, index: usize, read: fn(&Self, usize) -> Result<T>) -> Result<Option<T>> {
        self.given(index).filter(|value| !value.is_nullish()).map(|_| read(self, index)).transpose()
    }

    pub(super) fn flag(&self, index: usize) -> bool {
        self.given(index).is_some_and(Value::is_truthy)
    }

    pub(super) fn int(&self, index: usize) -> Result<i64> {
        match self.value(index)? {
            Value::Int(number) => Ok(*number),
            _ => Err(self.wrong_type(index, "int")),
        }
    }

    pub(super) fn number(&self, index: usize) -> Result<f64> {
        match self.value(index)? {
            Value::Int(number) => Ok(*number as f64),
            Value::Float(number) => Ok(*number),
            Value::Unit(unit) => Ok(unit.value()),
            _ => Err(self.wrong_type(index, "int | float")),
        }
    }

    #[inline]
    pub(super) fn str(&self, index: usize) -> Result<Str> {
        match self.value(index)? {
            Value::Str(text) => Ok(text.clone()),
            _ => Err(self.wrong_type(index, "str")),
        }
    }

    /// A string that is about to be read through, which this pays for.
    pub(super) fn text(&mut self, index: usize) -> Result<Str> {
        let text = self.str(index)?;
        self.meter().scan(text.len())?;
        Ok(text)
    }

    /// As [`Call::text`], for the functions to which a missing value is empty text. Their result is then
    /// marked, as the base 64 of a forgotten password must not pass for one.
    pub(super) fn text_or_empty(&mut self, index: usize) -> Result<Str> {
        let Some(flaw) = Flaw::of_absent(self.value(index)?) else { return self.text(index) };
        self.meter().written_flaw = Some(flaw);
        Ok(Str::default())
    }

    /// Records that `result` was put together from `parts`.
    pub(super) fn made_from(&mut self, mut result: Value, parts: &[Value]) -> Value {
        if let Value::Dict(made) = &mut result {
            for part in parts {
                if let Some(missing) = part.missing_key() {
                    Rc::make_mut(made).notes.add_missing(Some(missing));
                }
            }
            parts
                .iter()
                .filter_map(Value::as_dict)
                .for_each(|base| self.runtime.state().lineage.record(made, base));
        }
        result
    }

    pub(super) fn list(&self, index: usize) -> Result<Rc<List>> {
        match self.value(index)? {
            Value::List(items) => Ok(items.clone()),
            _ => Err(self.wrong_type(index, "a list")),
        }
    }

    /// What a loop over the argument sees: a list's items, a dict's keys or a string's characters.
    pub(super) fn items(&mut self, index: usize) -> Result<Rc<List>> {
        let items = match self.value(index)?.clone() {
            Value::List(items) => return self.meter().steps(items.len()).map(|()| items),
            Value::Dict(dict) => self.gather(dict.iter().map(|(key, _)| key.clone()))?,
            Value::Str(text) => self.gather(text.chars().map(Str::from))?,
            _ => return Err(self.wrong_type(index, "a list, a dict or a str")),
        };
        Ok(Rc::new(items))
    }

    fn gather(&mut self, items: impl Iterator<Item = impl Into<Value>>) -> Result<List> {
        let meter = self.meter();
        let mut list = List::new(Vec::with_capacity(8));
        for item in items {
            list.push(item.into());
            meter.steps(1)?;
        }
        Ok(list)
    }

    /// Makes a list, paying for each item as it comes.
    pub(super) fn collect(&mut self, items: impl Iterator<Item = impl Into<Value>>) -> Result<Value> {
        Ok(Value::List(Rc::new(self.gather(items)?)))
    }

    /// Appends what `str` gives for each value, with `separator` between them.
    pub(super) fn write_joined(
        meter: &mut Meter,
        values: &[Value],
        separator: &Str,
        out: &mut String,
    ) -> Result<()> {
        for (index, value) in values.iter().enumerate() {
            if index > 0 {
                text::pay_for_text(separator, out, meter)?;
                out.push_str(separator);
            }
            text::write(value, out, meter)?;
            meter.room_for(out.len())?;
        }
        Ok(())
    }

    fn param(&self, index: usize) -> String {
        self.builtin.params.get(index).map_or_else(|| (index + 1).to_string(), |name| (*name).to_owned())
    }

    /// A [`codes::BAD_ARGUMENT`] whose message goes on after the function's name.
    pub(super) fn misused(&self, what: impl Display) -> Diagnostic {
        Diagnostic::error(codes::BAD_ARGUMENT, format!("`{}` {what}", self.builtin.name))
    }

    pub(super) fn refuse<T>(&self, what: impl Display) -> Result<T> {
        Err(self.misused(what).into())
    }

    #[cold]
    pub(super) fn wrong_type(&self, index: usize, expected: &str) -> Error {
        let found = self.given(index).map_or("nothing", Value::type_name);
        let message =
            format!("the argument `{}` of `{}` has the wrong type", self.param(index), self.builtin.name);
        Diagnostic::error(codes::TYPE_MISMATCH, message).with_mismatch(expected, found).into()
    }

    #[cold]
    pub(super) fn overflow(&self) -> Error {
        let message = format!("overflow: the result of `{}` does not fit in 64 bits", self.builtin.name);
        Diagnostic::error(codes::OVERFLOW, message).into()
    }

    /// The result of checked integer arithmetic.
    pub(super) fn checked(&self, number: Option<i64>) -> Result<Value> {
        number.map(Value::Int).ok_or_else(|| self.overflow())
    }

    pub(super) fn finite(&self, number: f64) -> Result<f64> {
        match number {
            _ if number.is_nan() => self.refuse("has no real result for this input"),
            _ if number.is_infinite() => Err(self.overflow()),
            _ => Ok(number),
        }
    }

    /// The whole part of a float.
    pub(super) fn truncated(&self, number: f64) -> Result<i64> {
        const BOUND: f64 = -(i64::MIN as f64);
        if (-BOUND..BOUND).contains(&self.finite(number)?) { Ok(number as i64) } else { Err(self.overflow()) }
    }

    pub(super) fn impure(&self) -> Result<Value> {
        let name = self.builtin.name;
        let impurity = name
            .split_once('.')
            .and_then(|(module, name)| ken_types::stdlib::module(module)?.declaration(name)?.impurity());
        let error = Diagnostic::error(codes::IMPURE, format!("`{name}` is not pure, and a program must be"));
        Err(impurity.iter().fold(error, |error, impurity| error.hint(impurity.instead)).into())
    }
}

/// Text for a message: quoted, and cut short.
pub(super) fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
