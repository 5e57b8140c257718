//! The statements of a package or a schema, as nodes that can run in any order.

use ken_source::{Span, Str};
pub use ken_syntax::ast::each_target;
use ken_syntax::ast::{self, ExprKind, StmtKind};
use rustc_hash::FxHashMap;

use super::{Lowerer, unknown_name};
use crate::Result;
use crate::ir::{
    Action, Block, Check, Expr, Guard, Kind, Name, Node, Step, Type, Variable, Write, WriteMode,
};

pub struct BlockBuilder<'n> {
    pub block: Block,
    slots: &'n FxHashMap<Str, u32>,
    /// Expression statements are output.
    emits: bool,
}

impl<'n> BlockBuilder<'n> {
    pub fn new(names: &[Str], slots: &'n FxHashMap<Str, u32>, emits: bool) -> BlockBuilder<'n> {
        let variable = |name: &Str| Variable { name: name.clone(), setters: Vec::new(), internal: false };
        let block = Block { nodes: Vec::new(), variables: names.iter().map(variable).collect() };
        BlockBuilder { block, slots, emits }
    }

    pub fn internal_variable(&mut self, name: &Str) -> u32 {
        self.block.variables.push(Variable { name: name.clone(), setters: Vec::new(), internal: true });
        self.block.variables.len() as u32 - 1
    }

    fn variable(&self, name: &ast::Name) -> Result<u32> {
        self.slots.get(&name.text).copied().ok_or_else(|| unknown_name(&name.text, name.span))
    }
}

/// An assignment to one name, whichever way it was written.
pub struct Assignment<'s> {
    pub name: &'s ast::Name,
    pub path: &'s [ast::Step],
    pub mode: WriteMode,
    pub ty: Option<&'s ast::Type>,
    pub value: &'s ast::Expr,
}

impl<'s> Assignment<'s> {
    pub fn of(statement: &'s ast::Stmt) -> Option<Assignment<'s>> {
        Some(match &statement.kind {
            StmtKind::Assign { targets, ty, value } => {
                let [target] = targets.as_slice() else { return None };
                // `a = a + b` is `a += b`, which can work in place.
                let (mode, value) = match &value.kind {
                    ExprKind::Binary(op, left, right)
                        if target.path.is_empty()
                            && matches!(&left.kind, ExprKind::Name(left) if *left == target.name.text) =>
                    {
                        (WriteMode::Update(*op), &**right)
                    }
                    _ => (WriteMode::Replace, value),
                };
                Assignment { name: &target.name, path: &target.path, mode, ty: ty.as_ref(), value }
            }
            StmtKind::Update { target, op, value } => Assignment {
                name: &target.name,
                path: &target.path,
                mode: WriteMode::Update(*op),
                ty: None,
                value,
            },
            StmtKind::Unify { target, value } => {
                Assignment { name: target, path: &[], mode: WriteMode::Unify, ty: None, value }
            }
            StmtKind::Attribute(attribute) => {
                let (op, value) = attribute.default.as_ref()?;
                let mode = match op {
                    None => WriteMode::Replace,
                    Some(ast::BinaryOp::BitOr) => WriteMode::Unify,
                    Some(op) => WriteMode::Update(*op),
                };
                Assignment { name: &attribute.name, path: &[], mode, ty: Some(&attribute.ty), value }
            }
            _ => return None,
        })
    }
}

impl Lowerer<'_, '_> {
    pub(super) fn block_statement(
        &mut self,
        builder: &mut BlockBuilder,
        statement: &ast::Stmt,
        guard: Option<Guard>,
    ) -> Result<()> {
        let span = statement.span;
        if let Some(assignment) = Assignment::of(statement) {
            let variable = builder.variable(assignment.name)?;
            let write = self.write(&assignment, false, span)?;
            self.add_node(builder, Action::Set(variable, write), guard, assignment.name.span.to(span));
            return Ok(());
        }
        match &statement.kind {
            StmtKind::Assign { targets, ty, value } => {
                let shared = builder.internal_variable(&targets[0].name.text);
                let ty = self.optional_type(ty.as_ref())?;
                let value = self.expr(value)?;
                let write = Write { path: Vec::new(), mode: WriteMode::Replace, ty, value, span };
                self.add_node(builder, Action::Set(shared, write), guard, span);
                for target in targets {
                    let name = match self.schema {
                        Some(_) => Name::Attribute(shared, None),
                        None => Name::Global(self.package, shared),
                    };
                    let write = self.copy_to(target, name)?;
                    self.add_node(
                        builder,
                        Action::Set(builder.variable(&target.name)?, write),
                        guard,
                        target.span,
                    );
                }
            }
            StmtKind::Attribute(attribute) => {
                let variable = builder.variable(&attribute.name)?;
                let action = match self.resolve_type(&attribute.ty)? {
                    // A required attribute that can have only one value has it by default.
                    Type::Literal(only)
                        if !attribute.optional && matches!(attribute.ty.kind, ast::TypeKind::Literal(_)) =>
                    {
                        let value = Expr { kind: Kind::Constant(only.clone()), span };
                        let ty = Some(Type::Literal(only));
                        Action::Set(
                            variable,
                            Write { path: Vec::new(), mode: WriteMode::Replace, ty, value, span },
                        )
                    }
                    ty => Action::Declare(variable, ty),
                };
                self.add_node(builder, action, guard, attribute.name.span.to(span));
            }
            StmtKind::Expr(values) => {
                for value in values {
                    let lowered = self.expr(value)?;
                    if builder.emits && matches!(value.kind, ExprKind::Call { .. }) {
                        self.add_node(builder, Action::Discard(lowered), guard, value.span);
                    } else if builder.emits {
                        self.add_node(builder, Action::Emit(lowered), guard, value.span);
                    } else if !matches!(lowered.kind, Kind::Constant(_) | Kind::Literal(_)) {
                        self.add_node(builder, Action::Evaluate(lowered), guard, value.span);
                    }
                }
            }
            StmtKind::Assert(check) => {
                let check = self.check(check)?;
                self.add_node(builder, Action::Assert(check), guard, span);
            }
            StmtKind::If(choice) => {
                let conditions = choice.branches.iter().map(|branch| self.tested(&branch.condition));
                let action = Action::Decide(conditions.collect::<Result<_>>()?);
                let span = choice.branches.first().map_or(span, |branch| branch.condition.span);
                let node = self.add_node(builder, action, guard, span);
                let bodies = choice.branches.iter().map(|branch| &branch.body).chain([&choice.otherwise]);
                for (branch, body) in (0..).zip(bodies) {
                    for inner in body {
                        self.block_statement(builder, inner, Some(Guard { node, branch }))?;
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn add_node(
        &mut self,
        builder: &mut BlockBuilder,
        action: Action,
        guard: Option<Guard>,
        span: Span,
    ) -> u32 {
        let node = Node { guard, action, frame: std::mem::take(&mut self.frame.size), span };
        let index = builder.block.nodes.len() as u32;
        if let Some(variable) = node.target() {
            builder.block.variables[variable as usize].setters.push(index);
        }
        builder.block.nodes.push(node);
        index
    }

    /// `local` says that the name is a lambda's own, so that a lambda assigned to it can call itself.
    pub(super) fn write(&mut self, assignment: &Assignment, local: bool, span: Span) -> Result<Write> {
        let value = match &assignment.value.kind {
            ExprKind::Lambda(lambda) if assignment.path.is_empty() => {
                self.lambda(lambda, Some((&assignment.name.text, local)), assignment.value.span)?
            }
            _ => self.expr(assignment.value)?,
        };
        let path = self.path(assignment.path)?;
        let ty = self.optional_type(assignment.ty)?;
        Ok(Write { path, mode: assignment.mode, ty, value, span: assignment.name.span.to(span) })
    }

    /// One target of `a = b = value`, once the value has been put in `source`.
    pub(super) fn copy_to(&mut self, target: &ast::Target, source: Name) -> Result<Write> {
        let value = Expr { kind: Kind::Read(source), span: target.span };
        Ok(Write {
            path: self.path(&target.path)?,
            mode: WriteMode::Replace,
            ty: None,
            value,
            span: target.span,
        })
    }

    fn path(&mut self, steps: &[ast::Step]) -> Result<Vec<Step>> {
        let lowered = steps.iter().map(|step| match step {
            ast::Step::Field(name) => Ok(Step::Field(self.linker.key(&name.text))),
            ast::Step::Index(index) => self.expr(index).map(Step::Index),
        });
        lowered.collect()
    }

    pub(super) fn check(&mut self, check: &ast::Check) -> Result<Check> {
        Ok(Check {
            test: self.expr(&check.test)?,
            guard: self.optional_expr(check.guard.as_ref())?,
            message: self.optional_expr(check.message.as_ref())?,
            span: check.span,
        })
    }
}
