//! Fills a template with data, which it sees as JSON with sorted keys.

use std::cmp::Ordering;

use super::parse::{Argument, Node, Tag};
use super::{bad_template, check_nesting, escape};
use crate::output::{Filter, json, text};
use crate::value::{Dict, Flaw, Value, equal, order};
use crate::{Meter, Result};

const HELPERS: [&str; 13] =
    ["and", "eq", "gt", "gte", "len", "log", "lookup", "lt", "lte", "ne", "not", "or", "raw"];

fn as_json() -> Filter {
    Filter { sort_keys: true, ..Filter::default() }
}

pub(super) fn render(nodes: &[Node<'_>], data: Value, meter: &mut Meter) -> Result<String> {
    let scopes = vec![Scope { this: data, ..Scope::default() }];
    let mut renderer = Renderer { out: String::new(), meter, scopes, partials: Vec::new(), depth: 0 };
    renderer.nodes(nodes)?;
    Ok(renderer.out)
}

#[derive(Default)]
struct Scope<'a> {
    this: Value,
    /// `@index` and the like, and the names after `as`.
    names: Vec<(&'a str, Value)>,
}

struct Renderer<'a, 'm> {
    out: String,
    meter: &'m mut Meter,
    scopes: Vec<Scope<'a>>,
    partials: Vec<(Value, &'a [Node<'a>])>,
    depth: usize,
}

/// A list's items, without those that JSON cannot hold.
fn items_of(items: &[Value]) -> impl Iterator<Item = &Value> {
    items.iter().filter(|item| as_json().shows_value(item))
}

fn length_of(value: &Value) -> usize {
    match value {
        Value::Str(text) => text.len(),
        Value::List(items) => items_of(items).count(),
        Value::Dict(dict) => dict.entries().iter().filter(|entry| as_json().shows(entry)).count(),
        _ => 0,
    }
}

fn is_truthy(value: &Value) -> bool {
    match value {
        Value::List(items) => items_of(items).next().is_some(),
        Value::Dict(dict) => dict.entries().iter().any(|entry| as_json().shows(entry)),
        _ => as_json().shows_value(value) && value.is_truthy(),
    }
}

impl<'a> Renderer<'a, '_> {
    fn nodes(&mut self, nodes: &'a [Node<'a>]) -> Result<()> {
        self.depth += 1;
        check_nesting(self.depth)?;
        self.meter.steps(1 + 4 * nodes.len())?;
        for node in nodes {
            match node {
                Node::Text(text) => {
                    self.meter.scan(text.len())?;
                    self.out.push_str(text);
                }
                Node::Output { tag, escapes } => self.output(tag, *escapes && tag.name != "raw")?,
                Node::Block { tag, body, otherwise } => self.block(tag, body, otherwise)?,
                Node::Definition { tag, body } => {
                    let name = self.argument(tag, 0)?;
                    self.meter.reserve(self.partials.len(), size_of::<Value>())?;
                    self.partials.push((name, body));
                }
                Node::Partial { tag, indent } => self.partial(tag, indent)?,
            }
            self.meter.room_for(self.out.len())?;
        }
        self.depth -= 1;
        Ok(())
    }

    fn within(&mut self, scope: Scope<'a>, nodes: &'a [Node<'a>]) -> Result<()> {
        self.scopes.push(scope);
        self.nodes(nodes)?;
        self.scopes.pop();
        Ok(())
    }

    fn output(&mut self, tag: &Tag<'_>, escapes: bool) -> Result<()> {
        let value = if tag.arguments.is_empty() { self.path(tag.name, tag)? } else { self.helper(tag)? };
        if tag.name != "log" {
            // An absent value leaves nothing behind, which is no better than the word.
            self.meter.written_flaw = self.meter.written_flaw.or(Flaw::of_absent(&value));
        }
        let start = self.out.len();
        self.write(&value, 0)?;
        if escapes {
            let text = self.out.split_off(start);
            self.meter.reserve(text.len(), 6)?;
            escape(&text, &mut self.out);
        }
        Ok(())
    }

    fn write(&mut self, value: &Value, depth: usize) -> Result<()> {
        self.meter.visit(depth)?;
        match value {
            Value::None | Value::Undefined | Value::Missing(_) | Value::Function(_) => {}
            Value::Str(_) => text::write(value, &mut self.out, self.meter)?,
            Value::Dict(_) => self.out.push_str("[object]"),
            Value::List(items) => {
                self.meter.steps(items.len())?;
                self.out.push('[');
                for (index, item) in items_of(items).enumerate() {
                    self.out.push_str(if index == 0 { "" } else { ", " });
                    self.write(item, depth + 1)?;
                }
                self.out.push(']');
            }
            _ => text::write_json(value, &mut self.out, self.meter)?,
        }
        self.meter.room_for(self.out.len())
    }

    fn block(&mut self, tag: &Tag<'a>, body: &'a [Node<'a>], otherwise: &'a [Node<'a>]) -> Result<()> {
        if !matches!(tag.name, "if" | "unless" | "with" | "each") {
            let what = format!("`#{}` is no block; the blocks are if, unless, with and each", tag.name);
            return Err(bad_template(tag.line, what));
        }
        let value = self.argument(tag, 0)?;
        let includes_zero = tag
            .named
            .iter()
            .any(|option| matches!(option, ("includeZero", Argument::Literal(Value::Bool(true)))));
        let holds = is_truthy(&value) || includes_zero && matches!(value, Value::Int(_) | Value::Float(_));
        match tag.name {
            "if" | "unless" if holds == (tag.name == "if") => self.nodes(body),
            "with" if holds => {
                let names = tag.bindings.iter().copied().zip([value.clone()]).collect();
                self.within(Scope { this: value, names }, body)
            }
            "each" if holds && matches!(value, Value::List(_) | Value::Dict(_)) => {
                self.each(tag, &value, body)
            }
            _ => self.nodes(otherwise),
        }
    }

    fn each(&mut self, tag: &Tag<'a>, collection: &Value, body: &'a [Node<'a>]) -> Result<()> {
        let (key_name, members): (_, Vec<(Value, Value)>) = match collection {
            Value::Dict(dict) => {
                let entries = as_json().entries(dict);
                (
                    "@key",
                    entries.iter().map(|entry| (entry.key().clone().into(), entry.value.clone())).collect(),
                )
            }
            other => (
                "@index",
                (0..).map(Value::Int).zip(items_of(other.as_list().unwrap_or(&[])).cloned()).collect(),
            ),
        };
        let count = members.len();
        self.meter.reserve(count, size_of::<(Value, Value)>())?;
        for (index, (key, item)) in members.into_iter().enumerate() {
            let mut names = vec![
                (key_name, key.clone()),
                ("@first", (index == 0).into()),
                ("@last", (index + 1 == count).into()),
            ];
            names.extend(tag.bindings.iter().copied().zip([item.clone(), key]));
            self.within(Scope { this: item, names }, body)?;
        }
        Ok(())
    }

    fn partial(&mut self, tag: &Tag<'a>, indent: &str) -> Result<()> {
        self.meter.steps(self.partials.len())?;
        let Some(&(_, body)) = self.partials.iter().rfind(|(name, _)| name.as_str() == Some(tag.name)) else {
            return Err(bad_template(tag.line, format!("no inline partial is called `{}`", tag.name)));
        };
        let mut this =
            if tag.arguments.is_empty() { self.path("this", tag)? } else { self.argument(tag, 0)? };
        if !tag.named.is_empty() {
            let mut dict = this.as_dict().map_or_else(Dict::new, Dict::clone);
            self.meter.steps(dict.len())?;
            for (name, argument) in &tag.named {
                dict.insert(*name, self.evaluate(argument, tag)?);
            }
            this = dict.into();
        }
        let start = self.out.len();
        self.within(Scope { this, ..Scope::default() }, body)?;
        for line in self.out.split_off(start).split_inclusive('\n') {
            self.out.extend([indent, line]);
            self.meter.scan(indent.len() + line.len())?;
            self.meter.room_for(self.out.len())?;
        }
        Ok(())
    }

    fn argument(&mut self, tag: &Tag<'_>, index: usize) -> Result<Value> {
        let missing = || bad_template(tag.line, format!("`{}` lacks an argument", tag.name));
        self.evaluate(tag.arguments.get(index).ok_or_else(missing)?, tag)
    }

    fn evaluate(&mut self, argument: &Argument<'_>, tag: &Tag<'_>) -> Result<Value> {
        match argument {
            Argument::Literal(value) => Ok(value.clone()),
            Argument::Path(path) => self.path(path, tag),
            Argument::Call(inner) if inner.arguments.is_empty() => self.path(inner.name, tag),
            Argument::Call(inner) => self.helper(inner),
        }
    }

    fn helper(&mut self, tag: &Tag<'_>) -> Result<Value> {
        if !HELPERS.contains(&tag.name) {
            let mut error = bad_template(tag.line, format!("there is no helper called `{}`", tag.name));
            *error = error.suggest(tag.name, HELPERS);
            return Err(error);
        }
        self.meter.steps(tag.arguments.len())?;
        let first = self.argument(tag, 0)?;
        Ok(match tag.name {
            "log" => Value::None,
            "not" => (!is_truthy(&first)).into(),
            "len" => self.meter.steps(length_of(&first)).map(|()| Value::Int(length_of(&first) as i64))?,
            "raw" if first.as_str().is_some() => first,
            "raw" => json::to_json(&first, as_json(), self.meter)?.to_string().into(),
            "and" | "or" => {
                let deciding = tag.name == "or";
                let mut result = is_truthy(&first);
                for index in 1..tag.arguments.len() {
                    result = if result == deciding { result } else { is_truthy(&self.argument(tag, index)?) };
                }
                result.into()
            }
            "lookup" => match self.argument(tag, 1)? {
                Value::Int(index) if first.as_list().is_some() => {
                    self.member(&first, &index.to_string(), tag)?
                }
                Value::Str(key) if first.as_dict().is_some() => self.member(&first, &key, tag)?,
                _ => Value::None,
            },
            name => {
                let second = self.argument(tag, 1)?;
                self.compare(name, &first, &second, tag)?.into()
            }
        })
    }

    fn compare(&mut self, name: &str, left: &Value, right: &Value, tag: &Tag<'_>) -> Result<bool> {
        if let "eq" | "ne" = name {
            let same_kind = std::mem::discriminant(left) == std::mem::discriminant(right);
            return Ok((same_kind && equal(left, right, self.meter)?) == (name == "eq"));
        }
        match order(left, right, self.meter) {
            Ok(Ordering::Equal) => Ok(name.ends_with('e')),
            Ok(ordering) => Ok(ordering.is_lt() == name.starts_with('l')),
            Err(error) if error.code == crate::codes::BAD_OPERAND => {
                Err(bad_template(tag.line, error.message))
            }
            Err(error) => Err(error),
        }
    }

    fn path(&mut self, written: &str, tag: &Tag<'_>) -> Result<Value> {
        self.meter.steps(written.len() + self.scopes.len())?;
        let is_special = written.starts_with('@');
        let unmarked = written.trim_start_matches('@');
        let path = unmarked.trim_start_matches("../");
        let levels_up = (unmarked.len() - path.len()) / 3;
        let scopes = &self.scopes[..self.scopes.len().saturating_sub(levels_up)];
        let (first, rest) = split_step(path);
        let named = |scope: &Scope<'_>| {
            let is_first = |name: &str| name.strip_prefix(if is_special { "@" } else { "" }) == Some(first);
            scope.names.iter().find(|(name, _)| is_first(name)).map(|(_, value)| value.clone())
        };
        let this = || scopes.last().or(self.scopes.first()).map(|scope| scope.this.clone());
        let (value, mut rest) = match first {
            "root" if is_special => (self.scopes.first().map(|scope| scope.this.clone()), rest),
            _ if is_special => (scopes.last().and_then(named), rest),
            "this" | "" => (this(), rest.trim_start_matches('/')),
            _ => scopes
                .iter()
                .rev()
                .find_map(named)
                .map_or_else(|| (this(), path), |value| (Some(value), rest)),
        };
        let mut value = value.unwrap_or(Value::None);
        while !rest.is_empty() {
            let step;
            (step, rest) = split_step(rest);
            value = self.member(&value, step, tag)?;
        }
        Ok(value)
    }

    fn member(&mut self, value: &Value, key: &str, tag: &Tag<'_>) -> Result<Value> {
        let found = match (value, key.parse::<usize>()) {
            (Value::Dict(dict), _) => dict.get(key).filter(|value| as_json().shows_value(value)),
            (Value::List(items), Ok(index)) => {
                self.meter.steps(index.min(items.len()))?;
                items_of(items).nth(index)
            }
            (Value::List(_), Err(_)) => {
                return Err(bad_template(tag.line, format!("a list has no item `{key}`")));
            }
            _ => None,
        };
        Ok(found.cloned().unwrap_or(Value::None))
    }
}

/// The first step of `a.b`, `a/b` or `[a b].c`, and the rest.
fn split_step(path: &str) -> (&str, &str) {
    match path.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((step, rest)) => (step, rest.strip_prefix(['.', '/']).unwrap_or(rest)),
        None => path.split_once(['.', '/']).unwrap_or((path, "")),
    }
}
