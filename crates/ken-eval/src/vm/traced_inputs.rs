//! Built-ins in a traced run, and the arguments and files that come in through them.

use std::rc::Rc;

use ken_source::provenance::{Cause, Digest, EventId, EventKind, Relation};
use ken_source::{FieldPath, Span, Step, Str};
use ken_yaml::{Data, Node};
use rustc_hash::FxHashMap;

use super::Vm;
use super::tracer::Tracer;
use crate::Result;
use crate::builtins::{self, Builtin};
use crate::trace::{is_collection, origin_of};
use crate::value::{Origin, Value};

/// What the tracer knows of the program's inputs.
#[derive(Default)]
pub struct Inputs {
    /// The whole of the file that the running built-in has read.
    pub file: Option<Span>,
    /// What each call of `option` gives, with events in all its members.
    arguments: FxHashMap<(u32, Str), (Value, EventId)>,
}

impl Inputs {
    /// What the calls of `option(name)` have given. In a traced run, each has a copy of its own.
    pub fn copies_of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Value> {
        self.arguments.iter().filter(move |((_, key), _)| key == name).map(|(_, (value, _))| value)
    }
}

/// A built-in that is being called.
pub struct BuiltinCall {
    name: &'static str,
    span: Span,
    mark: usize,
    /// The event of the first argument.
    first: Option<EventId>,
    /// For `option`: the argument's name, whether the run was given it, and the event of the default.
    option: Option<(Str, bool, Option<EventId>)>,
    /// The lists whose items the result may hold.
    lists: Vec<Value>,
}

impl Vm<'_> {
    #[inline(never)]
    pub(super) fn enter_builtin_traced(
        &mut self,
        builtin: &'static Builtin,
        positional: &[Value],
        named: &[(Str, Value)],
        span: Span,
    ) -> Option<BuiltinCall> {
        let tracer = self.tracer.as_deref_mut()?;
        let name = builtin.name;
        let values = positional.iter().chain(named.iter().map(|(_, value)| value));
        let rearranges = matches!(name, "sorted" | "sum" | "zip" | "list");
        let lists = values.filter(|_| rearranges).cloned().collect();
        let first = builtin.params.first().and_then(|param| tracer.argument(0, param));
        let key =
            positional.first().or_else(|| named.iter().find(|(name, _)| name == "key").map(|(_, key)| key));
        let option = match key {
            Some(Value::Str(key)) if name == "option" => {
                let is_given = self.settings.arguments.iter().any(|(given, _)| key == given.as_str());
                Some((key.clone(), is_given, tracer.argument(3, "default")))
            }
            _ => None,
        };
        let mark = tracer.causes.len();
        for (_, argument) in &tracer.call.arguments {
            // A built-in has no lines of its own, so its arguments are parts of the expression that calls it.
            tracer.trace.provenance.event_mut(*argument).kind = EventKind::Link;
            tracer.causes.push(Cause::new(*argument, Relation::Value));
        }
        tracer.call.is_direct = false;
        Some(BuiltinCall { name, span, mark, first, option, lists })
    }

    /// Makes the event of a built-in's result, and gives one to each member that the built-in made.
    #[inline(never)]
    pub(super) fn leave_builtin_traced(&mut self, call: BuiltinCall, result: &mut Value) -> Result<()> {
        let Some(tracer) = self.tracer.as_deref_mut() else { return Ok(()) };
        let BuiltinCall { name, span, mark, first, option, lists } = call;
        if let Some((key, is_given, default)) = option {
            tracer.causes.truncate(mark);
            let event = if is_given {
                tracer.given_argument(key, span, result)
            } else {
                tracer.missing_argument(key, default, span, result)
            };
            tracer.read(event);
            return Ok(());
        }
        if let Some(whole_file) = tracer.inputs.file.take() {
            tracer.recast(mark, Relation::Choice);
            tracer.close(mark, EventKind::File, whole_file, result);
            tracer.close(mark, EventKind::Set, span, result);
            return Ok(());
        }
        let is_decoder = name.starts_with("yaml.decode") || name == "json.decode";
        if is_decoder
            && let Some(event) = first.and_then(|text| tracer.decoded_file(text, name, span, result))
        {
            tracer.causes.truncate(mark);
            tracer.read(event);
            return Ok(());
        }
        if matches!(name, "typeof" | "bool" | "isnullish") {
            tracer.pass_over_members(mark);
        }
        tracer.inherit_items(result, &lists);
        if is_collection(result) {
            tracer.built(mark);
        }
        let origin = origin_of(tracer.close(mark, EventKind::Link, span, result));
        if name == "reduce" { Ok(()) } else { self.adopt(result, span.into(), origin, 0) }
    }

    /// Gives `origin` to the entries that a built-in has made at `made_at`.
    fn adopt(&mut self, value: &mut Value, made_at: Origin, origin: Origin, depth: usize) -> Result<()> {
        self.meter.visit(depth)?;
        match value {
            Value::List(list) => {
                // A list that something else holds is not the built-in's own.
                let items = Rc::get_mut(list).into_iter().flat_map(|list| list.iter_mut());
                items.into_iter().try_for_each(|item| self.adopt(item, made_at, origin, depth + 1))
            }
            Value::Dict(dict) => {
                let is_made = |entry_origin: Origin| [made_at, Origin::NONE].contains(&entry_origin);
                let entries = Rc::get_mut(dict).into_iter().flat_map(|dict| dict.entries_mut());
                entries.filter(|entry| is_made(entry.origin)).try_for_each(|entry| {
                    entry.origin = origin;
                    self.adopt(&mut entry.value, made_at, origin, depth + 1)
                })
            }
            _ => Ok(()),
        }
    }
}

impl Tracer {
    fn missing_argument(&mut self, key: Str, default: Option<EventId>, span: Span, value: &Value) -> EventId {
        let causes = Vec::from_iter(default.map(|default| Cause::new(default, Relation::Value)));
        let event = self.trace.add(EventKind::MissingArgument, span, value, &causes, self.under);
        self.trace.provenance.arguments.insert(event, [key.as_str()].into());
        event
    }

    fn given_argument(&mut self, key: Str, span: Span, value: &mut Value) -> EventId {
        let call = (span.start, key);
        if let Some((known, event)) = self.inputs.arguments.get(&call) {
            value.clone_from(known);
            return *event;
        }
        let event = self.argument_part(&mut [call.1.as_str()].into(), span, value);
        self.inputs.arguments.insert(call, (value.clone(), event));
        event
    }

    /// The parser of arguments limits how deep they nest.
    fn argument_part(&mut self, path: &mut FieldPath, span: Span, value: &mut Value) -> EventId {
        let members = self.give_members(value, |tracer, step, member| {
            path.0.push(step);
            let event = tracer.argument_part(path, span, member);
            path.0.pop();
            event
        });
        let event = self.trace.add(EventKind::Argument, span, value, &members, None);
        self.trace.provenance.arguments.insert(event, path.clone());
        event
    }

    /// If `text` is the content of a file, gives each member of `value` its place in that file.
    fn decoded_file(
        &mut self,
        text: EventId,
        decoder: &str,
        call: Span,
        value: &mut Value,
    ) -> Option<EventId> {
        let provenance = &self.trace.provenance;
        let content = provenance.event(text).digest;
        let mut read = text;
        while provenance.event(read).kind != EventKind::File {
            let passes_content_on = |cause: &&Cause| {
                cause.relation == Relation::Value && provenance.event(cause.event).digest == content
            };
            read = provenance
                .causes(read)
                .iter()
                .find(passes_content_on)
                .filter(|_| content != Digest::default())?
                .event;
        }
        let file = provenance.sources.file_at(provenance.event(read).span.start)?;
        let choices = provenance.causes(read).to_vec();
        let mut documents = ken_yaml::read(&file, builtins::YAML_DIALECT).ok()?;
        if decoder == "yaml.decode_manifests" {
            documents.retain(|document| !document.is_null());
        }
        let node = match decoder {
            "yaml.decode" | "json.decode" => documents.pop()?,
            _ => Node { span: Span::point(file.base()), data: Data::List(documents) },
        };
        Some(self.decoded_part(&Decoding { call, choices, read }, Some((&node, Span::NONE)), value))
    }

    /// `written` is the node of `value` and its key. The YAML reader limits how deep they nest.
    fn decoded_part(
        &mut self,
        decoding: &Decoding,
        written: Option<(&Node, Span)>,
        value: &mut Value,
    ) -> EventId {
        let node = written.map(|(node, _)| node);
        let entries = node.and_then(Node::as_map).unwrap_or_default().iter();
        let entries: FxHashMap<&str, _> =
            entries.map(|entry| (&*entry.key, (&entry.value, entry.key_span))).collect();
        let members = self.give_members(value, |tracer, step, member| {
            let written = match step {
                Step::Key(key) => entries.get(key.as_str()).copied(),
                Step::Index(index) => node.and_then(|node| Some((node.as_list()?.get(index)?, Span::NONE))),
                Step::Each => None,
            };
            tracer.decoded_part(decoding, written, member)
        });
        let data = match written {
            Some((node, key)) => {
                let span = if members.is_empty() { node.span } else { key };
                self.trace.add(EventKind::Data, span, value, &members, None)
            }
            None => decoding.read,
        };
        let causes = [&[Cause::new(data, Relation::Value)], decoding.choices.as_slice()].concat();
        self.trace.add(EventKind::Set, decoding.call, value, &causes, None)
    }

    /// Gives each member of `value` the event that `event_of` makes for it. Returns them as causes of the whole.
    fn give_members(
        &mut self,
        value: &mut Value,
        mut event_of: impl FnMut(&mut Tracer, Step, &mut Value) -> EventId,
    ) -> Vec<Cause> {
        let mut members = Vec::new();
        match value {
            Value::Dict(dict) => {
                for entry in Rc::make_mut(dict).entries_mut() {
                    let event = event_of(self, entry.key().as_str().into(), &mut entry.value);
                    entry.origin = origin_of(event);
                    members.push(Cause::inner(event, Relation::Value));
                }
            }
            Value::List(list) => {
                let list = Rc::make_mut(list);
                for at in 0..list.len() {
                    let event = event_of(self, at.into(), list.item_mut(at));
                    list.notes.set_item_origin(at, origin_of(event));
                    members.push(Cause::inner(event, Relation::Value));
                }
            }
            _ => {}
        }
        members
    }
}

/// A file that a built-in has decoded.
struct Decoding {
    call: Span,
    /// The event that read the file.
    read: EventId,
    /// What its path was made from.
    choices: Vec<Cause>,
}
