//! What a schema declares and inherits, worked out once and on first need.

use std::rc::Rc;

use ken_source::{Diagnostic, Span, Str};
use ken_syntax::ast::{DottedName, ExprKind, SchemaDef, SchemaKind, Stmt, StmtKind};
use rustc_hash::FxHashMap;

use super::annotation::dotted;
use super::names::Meaning;
use super::{Checker, Task, Want};
use crate::codes;
use crate::ty::{Kind, SchemaId, Signature, Ty};

/// One definition, without what it inherits.
pub(super) struct Shape {
    pub id: SchemaId,
    pub syntax: Rc<SchemaDef>,

    pub kind: SchemaKind,
    pub constructor: Signature,
    pub parents: Vec<Link>,
    pub mixins: Vec<Link>,
    pub host: Option<Link>,
    pub attributes: FxHashMap<Str, Attribute>,
    /// The names that the body gives a value to, declared or not.
    pub assigned: FxHashMap<Str, Span>,
    /// Attributes without `?` or a default, in order. Left empty if the body does more than declare.
    pub required: Vec<Str>,
    pub index: Option<Index>,
}

/// The name of a parent, mixin or protocol.
#[derive(Clone, Copy)]
pub(super) struct Link {
    /// The definition that is named. `None` if only a run can tell, or if the name is faulty.
    pub target: Option<SchemaId>,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub(super) struct Attribute {
    pub want: Want,
    pub optional: bool,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub(super) struct Index {
    pub key: Want,
    pub value: Want,
}

/// A definition and all that it takes attributes from, nearest first.
pub(super) struct Lineage {
    pub shapes: Vec<Rc<Shape>>,
    /// How many of `shapes` are the definition and its ancestors. Mixins and protocols follow.
    pub ancestors: usize,
    /// Whether a part of the lineage is unknown, so that there may be more attributes.
    pub is_incomplete: bool,
    /// Whether its body may read names that it does not declare.
    pub is_open: bool,
}

/// Past this many definitions a lineage is incomplete, so that a long chain costs linear time.
const LONGEST_LINEAGE: usize = 64;

impl Lineage {
    /// The nearest declaration of an attribute.
    pub fn attribute(&self, name: &str) -> Option<Attribute> {
        self.shapes.iter().find_map(|shape| shape.attributes.get(name)).copied()
    }

    /// Where the nearest body assigns to `name`.
    pub fn assignment(&self, name: &str) -> Option<Span> {
        self.shapes.iter().find_map(|shape| shape.assigned.get(name)).copied()
    }

    /// The nearest index signature.
    pub fn index(&self) -> Option<Index> {
        self.shapes.iter().find_map(|shape| shape.index)
    }

    /// The names of all the declared attributes.
    pub fn attribute_names(&self) -> Vec<Str> {
        let mut names: Vec<Str> =
            self.shapes.iter().flat_map(|shape| shape.attributes.keys()).cloned().collect();
        names.sort_unstable();
        names.dedup();
        names
    }
}

impl Checker<'_> {
    /// The shape of a definition. This parses the definition if need be, and queues its body to be checked.
    pub(super) fn shape(&mut self, id: SchemaId) -> Option<Rc<Shape>> {
        if let Some(shape) = self.shapes.get(&id) {
            return shape.clone();
        }
        let shape = match self.program.parse_definition(id.package, id.index) {
            Ok(syntax) => Some(Rc::new(self.in_package(id.package, |this| this.read_shape(id, syntax))?)),
            Err(errors) => {
                self.diagnostics.extend(errors);
                None
            }
        };
        if self.shapes.insert(id, shape.clone()).is_none() {
            self.tasks.push_back(Task::Definition(id));
        }
        shape
    }

    fn read_shape(&mut self, id: SchemaId, syntax: Rc<SchemaDef>) -> Shape {
        let instance = self.types.make(Kind::Instance(id));
        let mut shape = Shape {
            id,
            kind: syntax.kind,
            constructor: Signature::new(self.parameters(&syntax.params), instance),
            parents: syntax.parents.iter().map(|name| self.link(name)).collect(),
            mixins: syntax.mixins.iter().map(|name| self.link(name)).collect(),
            host: syntax.host.as_ref().map(|name| self.link(name)),
            attributes: FxHashMap::with_capacity_and_hasher(syntax.body.len(), Default::default()),
            assigned: FxHashMap::default(),
            required: Vec::new(),
            index: syntax.index_signature.as_ref().map(|index| Index {
                key: Want::new(self.resolve(&index.key), index.key.span),
                value: Want::new(self.resolve(&index.value), index.value.span),
            }),
            syntax: Rc::clone(&syntax),
        };
        for statement in &syntax.body {
            let (name, want, optional) = match &statement.kind {
                StmtKind::Attribute(attribute) => {
                    let want = Want::new(self.resolve(&attribute.ty), attribute.ty.span);
                    (&attribute.name, want, attribute.optional)
                }
                StmtKind::Unify { target, value } => match &value.kind {
                    ExprKind::Instance(instance) => {
                        (target, Want::new(self.named_type(&instance.schema), instance.schema.span), true)
                    }
                    _ => continue,
                },
                _ => continue,
            };
            shape.attributes.entry(name.text.clone()).or_insert_with(|| {
                // An attribute that can have only one value has it by default.
                let is_required = !optional && !self.types.is_constant(want.ty);
                shape.required.extend(is_required.then(|| name.text.clone()));
                Attribute { want, optional, span: name.span }
            });
        }
        collect_assigned(&syntax.body, &mut shape.assigned);
        let only_declares = syntax
            .body
            .iter()
            .all(|statement| matches!(statement.kind, StmtKind::Attribute(_) | StmtKind::Unify { .. }));
        shape.required.retain(|name| only_declares && !shape.assigned.contains_key(name));
        shape
    }

    fn link(&mut self, name: &DottedName) -> Link {
        let mut ty = self.named_type(name);
        if let (Ty::ANY, [only]) = (ty, &name.parts[..]) {
            ty = self.global(self.scope.package, &only.text, only.span).map_or(ty, |variable| variable.ty);
        }
        let target = match *self.types.kind(ty) {
            Kind::Instance(id) | Kind::Schema(id) => Some(id),
            Kind::Any => None,
            _ => {
                let message =
                    format!("`{}` is not a schema, so nothing can be inherited from it", dotted(name));
                let label = format!("this is {}", self.show_found(ty));
                self.report(Diagnostic::error(codes::BAD_INHERITANCE, message).at(name.span, label));
                None
            }
        };
        Link { target, span: name.span }
    }

    pub(super) fn lineage(&mut self, id: SchemaId) -> Rc<Lineage> {
        if let Some(lineage) = self.lineages.get(&id) {
            return Rc::clone(lineage);
        }
        let mut lineage = Lineage { shapes: Vec::new(), ancestors: 0, is_incomplete: false, is_open: false };
        self.add_to(&mut lineage, Some(id));
        self.extend(&mut lineage, false);
        lineage.ancestors = lineage.shapes.len();
        // A mixin reads its protocol's attributes, but does not give them to the schemas that use it.
        let hosts: Vec<Link> = lineage.shapes.iter().filter_map(|shape| shape.host).collect();
        hosts.iter().for_each(|host| self.add_to(&mut lineage, host.target));
        self.extend(&mut lineage, true);
        let reads_its_host = |shape: &Rc<Shape>| matches!(shape.kind, SchemaKind::Mixin | SchemaKind::Rule);
        lineage.is_open = lineage.is_incomplete || lineage.shapes.first().is_some_and(reads_its_host);
        let lineage = Rc::new(lineage);
        self.lineages.insert(id, Rc::clone(&lineage));
        lineage
    }

    /// Adds the parents of each member in turn, and perhaps its mixins.
    fn extend(&mut self, lineage: &mut Lineage, with_mixins: bool) {
        let mut next = 0;
        while let Some(shape) = lineage.shapes.get(next).cloned() {
            let mixins = if with_mixins { &shape.mixins[..] } else { &[] };
            lineage.is_incomplete |= shape.parents.len() + mixins.len() > LONGEST_LINEAGE;
            for link in shape.parents.iter().chain(mixins).take(LONGEST_LINEAGE) {
                self.add_to(lineage, link.target);
            }
            next += 1;
        }
    }

    fn add_to(&mut self, lineage: &mut Lineage, id: Option<SchemaId>) {
        if lineage.shapes.iter().any(|shape| Some(shape.id) == id) {
            return;
        }
        let has_room = lineage.shapes.len() < LONGEST_LINEAGE;
        let shape = if has_room { id.and_then(|id| self.shape(id)) } else { None };
        match shape {
            Some(shape) => lineage.shapes.push(shape),
            None => lineage.is_incomplete = true,
        }
    }

    pub(super) fn may_descend_from(&mut self, id: SchemaId, ancestor: SchemaId) -> bool {
        id == ancestor || {
            let lineage = self.lineage(id);
            lineage.is_incomplete
                || lineage.shapes[..lineage.ancestors].iter().any(|shape| shape.id == ancestor)
        }
    }

    /// What an instance has under `name`, be it declared or only assigned.
    pub(super) fn member(&mut self, id: SchemaId, name: &str) -> Option<Meaning> {
        let lineage = self.lineage(id);
        let declared = lineage.attribute(name).map(|attribute| (attribute.want.ty, attribute.span));
        declared.or_else(|| lineage.assignment(name).map(|span| (Ty::ANY, span)))
    }

    pub(super) fn known_attribute_names(&self, id: SchemaId) -> Vec<Str> {
        self.lineages.get(&id).map(|lineage| lineage.attribute_names()).unwrap_or_default()
    }
}

fn collect_assigned(body: &[Stmt], assigned: &mut FxHashMap<Str, Span>) {
    for statement in body {
        let names = match &statement.kind {
            StmtKind::Assign { targets, .. } => targets.iter().map(|target| &target.name).collect(),
            StmtKind::Update { target, .. } => vec![&target.name],
            StmtKind::Unify { target, .. } => vec![target],
            StmtKind::Attribute(attribute) if attribute.default.is_some() => vec![&attribute.name],
            StmtKind::If(choice) => {
                choice.branches.iter().for_each(|branch| collect_assigned(&branch.body, assigned));
                collect_assigned(&choice.otherwise, assigned);
                continue;
            }
            _ => continue,
        };
        for name in names {
            assigned.entry(name.text.clone()).or_insert(name.span);
        }
    }
}
