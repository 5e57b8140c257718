//! A schema's attributes, as its layers declare them and give them defaults one after another.

use std::rc::Rc;

use indexmap::IndexMap;
use ken::Json;
use ken_source::Str;
use ken_syntax::ast::{self, Expr, ExprKind, Literal, Name, Stmt, StmtKind};
use ken_types::PackageId;
use rustc_hash::FxHashSet;

use super::{Layer, Reader};
use crate::model::{Attribute, Initial, SchemaId, Type};

type Attributes = IndexMap<Str, Attribute>;

impl Reader<'_> {
    pub(super) fn read_attributes(&mut self, id: SchemaId, layers: &[Layer]) {
        let own_names = own_names(layers);
        let mut attributes = Attributes::new();
        for layer in layers {
            for statement in &layer.syntax.body {
                self.read_statement(statement, layer, &own_names, &mut attributes);
            }
            if let Some(signature) = &layer.syntax.index_signature {
                let types =
                    (self.ty(layer.package, &signature.key), self.ty(layer.package, &signature.value));
                self.model.schemas[id.0].others = Some(types);
            }
        }
        let shared = attributes.into_iter().map(|(name, attribute)| (name, Rc::new(attribute)));
        self.model.schemas[id.0].attributes = shared.collect();
    }

    fn read_statement(
        &mut self,
        statement: &Stmt,
        layer: &Layer,
        own_names: &FxHashSet<Str>,
        attributes: &mut Attributes,
    ) {
        let package = layer.package;
        match &statement.kind {
            StmtKind::Attribute(declared) => {
                let attribute = self.attribute(&declared.name, layer, attributes);
                attribute.span = declared.name.span;
                attribute.ty = self.ty(package, &declared.ty);
                attribute.is_optional = declared.optional;
                attribute.info.extend(self.info(package, &declared.decorators));
                attribute.deprecation =
                    self.deprecation(package, &declared.decorators).or(attribute.deprecation.take());
                match (&declared.default, &attribute.ty, &attribute.initial) {
                    (Some((None, value)), ..) => attribute.initial = self.initial(package, value, own_names),
                    (Some((Some(_), _)), ..) => {
                        attribute.initial = Initial::Computed(self.text(statement.span))
                    }
                    // An attribute that can have only one value has it by default.
                    (None, Type::Literal(only), Initial::Unset) if !declared.optional => {
                        attribute.initial = Initial::Constant(only.clone());
                    }
                    (None, ..) => {}
                }
            }
            StmtKind::Assign { targets, value, .. }
                if targets.iter().all(|target| target.path.is_empty()) =>
            {
                for target in targets {
                    self.attribute(&target.name, layer, attributes).initial =
                        self.initial(package, value, own_names);
                }
            }
            StmtKind::Unify { target, value: value @ Expr { kind: ExprKind::Instance(instance), .. } } => {
                let attribute = self.attribute(target, layer, attributes);
                let ty = ast::Type {
                    kind: ast::TypeKind::Named(instance.schema.clone()),
                    span: instance.schema.span,
                };
                attribute.ty = self.ty(package, &ty);
                attribute.initial = match attribute.initial {
                    Initial::Unset => self.initial(package, value, own_names),
                    _ => Initial::Computed(self.text(value.span)),
                };
            }
            _ => {
                for name in statement.assigned_names() {
                    self.attribute(name, layer, attributes).initial =
                        Initial::Computed(self.text(statement.span));
                }
            }
        }
    }

    /// The attribute `name`, which is made if no earlier statement has.
    fn attribute<'a>(&self, name: &Name, layer: &Layer, attributes: &'a mut Attributes) -> &'a mut Attribute {
        let attribute = attributes.entry(name.text.clone()).or_insert_with(|| Attribute {
            name: name.text.clone(),
            span: name.span,
            ty: Type::Any,
            is_optional: true,
            initial: Initial::Unset,
            doc: String::new(),
            deprecation: None,
            info: Vec::new(),
        });
        let doc = self.doc(layer.docstring.attributes.get(name.text.as_str()), name.span);
        if !doc.is_empty() {
            attribute.doc = doc;
        }
        attribute
    }

    fn initial(&mut self, package: PackageId, value: &Expr, own_names: &FxHashSet<Str>) -> Initial {
        if let ExprKind::Literal(Literal::None | Literal::Undefined) = value.kind {
            return Initial::Unset;
        }
        match self.constant(package, value, |name| own_names.contains(name)) {
            Some(Json::Null) => Initial::Unset,
            Some(constant) => Initial::Constant(constant),
            None => Initial::Computed(self.text(value.span)),
        }
    }

    /// The value of code in a schema's body, if it is the same in every instance. `is_own` tells the names that the
    /// schema binds.
    ///
    /// Code that reads such a name fails at the top level, unless a variable there has the same one.
    pub(super) fn constant(
        &mut self,
        package: PackageId,
        value: &Expr,
        is_own: impl Fn(&Str) -> bool,
    ) -> Option<Json> {
        let words = self.constants.words_in(value.span);
        if words.iter().any(|word| is_own(word) && self.constants.is_variable(package, word)) {
            return None;
        }
        self.constants.value(package, value)
    }
}

/// The names that the layers bind: attributes, parameters and the key of an index signature.
pub(super) fn own_names(layers: &[Layer]) -> FxHashSet<Str> {
    let mut names = FxHashSet::default();
    for syntax in layers.iter().map(|layer| &layer.syntax) {
        let assigned = syntax.body.iter().flat_map(Stmt::assigned_names);
        let parameters = syntax.params.iter().map(|param| &param.name);
        let key = syntax.index_signature.iter().filter_map(|signature| signature.key_name.as_ref());
        names.extend(assigned.chain(parameters).chain(key).map(|name| name.text.clone()));
    }
    names
}
