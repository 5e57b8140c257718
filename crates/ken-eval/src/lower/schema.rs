//! A schema, its parents and its mixins, folded into one plan.

use std::rc::Rc;

use ken_source::{Diagnostic, Str};
use ken_syntax::ast::{self, ExprKind, Literal, SchemaKind, StmtKind};
use ken_types::PackageId;
use rustc_hash::FxHashMap;

use super::block::{BlockBuilder, each_target};
use super::names::SchemaNames;
use super::{Linker, Lowerer};
use crate::ir::{Action, Attribute, Block, Deprecation, IndexSignature, Kind, Plan, PlannedCheck, Type};
use crate::value::{Dict, Entry, Op, Schema, Value};
use crate::{Result, codes};

const DEEPEST_INHERITANCE: usize = 2000;

/// One definition's share of a plan.
struct Layer {
    id: u32,
    package: PackageId,
    syntax: Rc<ast::SchemaDef>,
    is_mixin: bool,
}

impl Linker<'_> {
    /// Adds the layers in the order that they run: the parent's, the schema's own, then its mixins'.
    fn add_layers(
        &mut self,
        schema: &Schema,
        is_mixin: bool,
        path: &mut Vec<u32>,
        layers: &mut Vec<Layer>,
    ) -> Result<()> {
        let syntax = self.program.definition(schema.package, schema.definition)?;
        if path.contains(&schema.id) || path.len().max(layers.len()) >= DEEPEST_INHERITANCE {
            let message = format!(
                "`{}` inherits from itself, or through over {DEEPEST_INHERITANCE} schemas",
                syntax.name.text
            );
            return Err(Diagnostic::error(codes::CYCLE, message).at(syntax.name.span, "defined here").into());
        }
        // Two parents of a rule may share one of their own. A mixin runs wherever it is listed.
        if !is_mixin && layers.iter().any(|layer| layer.id == schema.id) {
            return Ok(());
        }
        path.push(schema.id);
        for parent in &syntax.parents {
            let parent = self.schema_named(schema.package, parent)?;
            self.add_layers(&parent, is_mixin, path, layers)?;
        }
        layers.push(Layer { id: schema.id, package: schema.package, syntax: Rc::clone(&syntax), is_mixin });
        for mixin in &syntax.mixins {
            let mixin = self.schema_named(schema.package, mixin)?;
            self.add_layers(&mixin, true, path, layers)?;
        }
        path.pop();
        Ok(())
    }

    fn schema_named(&mut self, package: PackageId, name: &ast::DottedName) -> Result<Rc<Schema>> {
        match self.named_type(package, name)? {
            Type::Schema(schema) => Ok(schema),
            other => {
                let error =
                    Diagnostic::error(codes::TYPE_MISMATCH, "only a schema can be inherited or mixed in");
                Err(error.at(name.span, "named here").with_mismatch("a schema", other.to_string()).into())
            }
        }
    }

    pub(super) fn lower_schema(&mut self, schema: &Schema) -> Result<Plan> {
        let mut layers = Vec::new();
        self.add_layers(schema, false, &mut Vec::new(), &mut layers)?;
        let mut names = Vec::new();
        let mut slots = FxHashMap::default();
        let mut attributes = Vec::new();
        for statement in layers.iter().flat_map(|layer| &layer.syntax.body) {
            each_target(statement, &mut |name| {
                slots.entry(name.text.clone()).or_insert_with(|| {
                    let is_quoted = (name.span.end - name.span.start) as usize >= name.text.len() + 2;
                    names.push(if is_quoted { self.quoted_key(&name.text) } else { self.key(&name.text) });
                    attributes.push(Attribute {
                        ty: None,
                        deprecated: None,
                        is_written_into: false,
                        span: name.span,
                    });
                    names.len() as u32 - 1
                });
            });
        }
        let is_rule = layers.iter().any(|layer| layer.syntax.kind == SchemaKind::Rule);
        let mut builder = BlockBuilder::new(&names, &slots, false);
        let visible = SchemaNames { attributes: slots.clone(), is_rule, ..SchemaNames::default() };
        let mut lowerer = Lowerer::new(self, schema.package, Some(visible));
        let internals = lowerer.declare_internals(&layers, &mut builder);

        let mut required = vec![false; names.len()];
        for (layer, internals) in layers.iter().zip(&internals) {
            lowerer.enter(layer, internals);
            for statement in &layer.syntax.body {
                lowerer.block_statement(&mut builder, statement, None)?;
                if let StmtKind::Attribute(declared) = &statement.kind {
                    let slot = slots[&declared.name.text] as usize;
                    required[slot] = !declared.optional;
                    attributes[slot].span = declared.name.span;
                    attributes[slot].deprecated =
                        deprecation(&declared.decorators).or(attributes[slot].deprecated.take());
                }
            }
        }
        carry_types_forward(&mut builder.block, &mut attributes);

        let mut params = Vec::new();
        let mut checks = Vec::new();
        let mut index_signature = None;
        for (layer, internals) in layers.iter().zip(&internals) {
            lowerer.enter(layer, internals);
            if !layer.syntax.params.is_empty() {
                let lowered = layer
                    .syntax
                    .params
                    .iter()
                    .map(|param| Ok((lowerer.param(param)?, internals[&param.name.text])));
                params.push(lowered.collect::<Result<_>>()?);
            }
            if let Some(signature) = &layer.syntax.index_signature {
                index_signature = Some(lowerer.index_signature(signature)?);
            }
            for check in &layer.syntax.checks {
                checks.push(lowerer.planned_check(check)?);
            }
        }

        let has_code = |signature: &IndexSignature| signature.default.is_some();
        let defaults = constant_defaults(&builder.block, names.len());
        let declarative =
            defaults.is_some() && params.is_empty() && !index_signature.as_ref().is_some_and(has_code);
        // A default dict can become an instance, and so recurse, with no call in sight.
        let is_collection = |entry: &Entry| matches!(entry.value, Value::List(_) | Value::Dict(_));
        lowerer.frame.calls |= !declarative || defaults.iter().flat_map(Dict::entries).any(is_collection);
        let arguments = builder.block.variables.iter().map(|variable| variable.name.clone()).collect();
        let mut blank = defaults.unwrap_or_else(|| blank(&names));
        for entry in blank.entries_mut() {
            entry.is_data = lowerer.linker.is_data_key(entry.key());
        }
        Ok(Plan {
            blank,
            recursion: lowerer.frame.recursion(&schema.name.name, arguments),
            frame: lowerer.frame.size,
            block: Rc::new(builder.block),
            required: (0..).zip(required).filter_map(|(slot, required)| required.then_some(slot)).collect(),
            deprecated: layers.iter().find_map(|layer| deprecation(&layer.syntax.decorators)),
            lineage: layers.iter().filter(|layer| !layer.is_mixin).map(|layer| layer.id).collect(),
            open: is_rule,
            attributes,
            declarative,
            params,
            index_signature,
            checks,
        })
    }
}

impl Lowerer<'_, '_> {
    /// Gives variables to each layer's parameters, and one to the index signature's key.
    fn declare_internals(
        &mut self,
        layers: &[Layer],
        builder: &mut BlockBuilder,
    ) -> Vec<FxHashMap<Str, u32>> {
        let Some(visible) = &mut self.schema else { return Vec::new() };
        let declare = |layer: &Layer| {
            let names = layer.syntax.params.iter().map(|param| &param.name.text);
            let mut own: FxHashMap<Str, u32> =
                names.map(|name| (name.clone(), builder.internal_variable(name))).collect();
            if let Some(key) =
                layer.syntax.index_signature.as_ref().and_then(|signature| signature.key_name.as_ref())
            {
                let variable =
                    *visible.key_variable.get_or_insert_with(|| builder.internal_variable(&key.text));
                own.insert(key.text.clone(), variable);
            }
            visible.internals.extend(own.clone());
            own
        };
        layers.iter().map(declare).collect()
    }

    fn enter(&mut self, layer: &Layer, internals: &FxHashMap<Str, u32>) {
        self.package = layer.package;
        if let Some(visible) = &mut self.schema {
            visible.internals.extend(internals.clone());
        }
    }

    fn index_signature(&mut self, signature: &ast::IndexSignature) -> Result<IndexSignature> {
        Ok(IndexSignature {
            key_variable: self.schema.as_ref().and_then(|visible| visible.key_variable),
            key: self.resolve_type(&signature.key)?,
            value: self.resolve_type(&signature.value)?,
            default: self.optional_expr(signature.default.as_ref())?,
            span: signature.span,
        })
    }

    fn planned_check(&mut self, check: &ast::Check) -> Result<PlannedCheck> {
        let take_key_was_read = |this: &mut Self| {
            this.schema.as_mut().is_some_and(|names| std::mem::take(&mut names.key_was_read))
        };
        take_key_was_read(self);
        let check = self.check(check)?;
        Ok(PlannedCheck { check, per_key: take_key_was_read(self) })
    }
}

/// Gives each assignment the type that its attribute was last declared with, and each attribute its last.
fn carry_types_forward(block: &mut Block, attributes: &mut [Attribute]) {
    for node in &mut block.nodes {
        let Some(attribute) = node.target().and_then(|slot| attributes.get_mut(slot as usize)) else {
            continue;
        };
        attribute.is_written_into |= matches!(&node.action, Action::Set(_, write) if !write.path.is_empty());
        match &mut node.action {
            Action::Declare(_, ty) => attribute.ty = Some(ty.clone()),
            Action::Set(_, write) if write.ty.is_none() => write.ty.clone_from(&attribute.ty),
            Action::Set(_, write) if node.guard.is_none() => attribute.ty.clone_from(&write.ty),
            _ => {}
        }
    }
}

fn blank(names: &[Str]) -> Dict {
    let mut dict = Dict::with_capacity(names.len());
    names.iter().for_each(|name| dict.insert(name.clone(), Value::Undefined));
    dict
}

/// The attributes with their defaults, if each is set once, and to a constant or to nothing.
fn constant_defaults(block: &Block, attributes: usize) -> Option<Dict> {
    let mut defaults = Dict::with_capacity(attributes);
    for (slot, node) in block.nodes.iter().enumerate() {
        let (value, op) = match &node.action {
            _ if slot >= attributes || node.target() != Some(slot as u32) => return None,
            Action::Set(_, write) => match &write.value.kind {
                Kind::Constant(value) | Kind::Literal(value) if write.replaces() => {
                    (value.clone(), Op::Override)
                }
                _ => return None,
            },
            _ => (Value::Undefined, Op::Union),
        };
        defaults.push(Entry::new(block.variables[slot].name.clone(), value, op, node.span.into()));
    }
    Some(defaults)
}

fn deprecation(decorators: &[ast::Decorator]) -> Option<Deprecation> {
    let decorator = decorators.iter().find(|decorator| decorator.name.parts[0].text == "deprecated")?;
    let argument = |position: usize, name: &str| {
        let mut args = decorator.args.iter().enumerate();
        let (_, arg) = args
            .find(|(index, arg)| arg.name.as_ref().map_or(*index == position, |given| given.text == name))?;
        if let ExprKind::Literal(value) = &arg.value.kind { Some(value) } else { None }
    };
    let text = |value: Option<&Literal>| {
        if let Some(Literal::Str(text)) = value { Some(text.clone()) } else { None }
    };
    Some(Deprecation {
        version: text(argument(0, "version")),
        reason: text(argument(1, "reason")),
        strict: argument(2, "strict") != Some(&Literal::Bool(false)),
        span: decorator.span,
    })
}
