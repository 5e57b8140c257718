//! Lambdas: their frames, what they capture, and their statements.

use std::cell::Cell;
use std::rc::Rc;

use ken_source::{Span, Str};
use ken_syntax::ast::{self, BinaryOp, StmtKind};

use super::Lowerer;
use super::block::Assignment;
use super::last_use::mark_last_uses;
use super::names::{Frame, Role};
use crate::Result;
use crate::ir::{Expr, Kind, Lambda, Name, Param, Recursion, Slot, Statement, Store, Type, Write, WriteMode};

impl Frame {
    pub fn recursion(&mut self, name: &Str, arguments: Vec<Str>) -> Option<Rc<Recursion>> {
        let bounds = self.bounds.drain(..).map(|(path, root)| (root, path[1..].to_vec())).collect();
        let name = name.clone();
        let largest_literal = self.largest_literal;
        self.calls.then(|| {
            Rc::new(Recursion { name, arguments, largest_literal, bounds, on_stack: Cell::new(None) })
        })
    }
}

impl Lowerer<'_, '_> {
    /// `named` is the variable that it is assigned to, and whether that is a local.
    pub(super) fn lambda(
        &mut self,
        lambda: &ast::Lambda,
        named: Option<(&Str, bool)>,
        span: Span,
    ) -> Result<Expr> {
        self.outer_frames.push(std::mem::take(&mut self.frame));
        self.frame.size.slots = lambda.params.len() as u32;
        let mark = self.bindings.stack.len();
        if let Some((name, true)) = named {
            self.bind(name, Role::Itself, None, true);
        }
        let first_param = self.bindings.stack.len();
        let mut params = Vec::new();
        for (slot, param) in (0..).zip(&lambda.params) {
            params.push(self.param(param)?);
            self.bind(&param.name.text, Role::Param, Some(slot), true);
        }
        let returns = self.optional_type(lambda.returns.as_ref())?;
        let mut body = self.statements(&lambda.body, true)?;
        mark_last_uses(&mut body);

        for (param, binding) in params.iter_mut().zip(&self.bindings.stack[first_param..]) {
            // A parameter of a list or dict type is a copy, so writes into it stay in the lambda.
            param.write_back_slot =
                binding.write_back_slot.filter(|_| !matches!(param.ty, Some(Type::List(_) | Type::Dict(_))));
        }
        let itself = self
            .bindings
            .leave(mark)
            .first()
            .filter(|first| first.role == Role::Itself)
            .and_then(|first| first.slot);
        let mut frame = std::mem::replace(&mut self.frame, self.outer_frames.pop().unwrap_or_default());
        let name = named.map_or_else(|| "lambda".into(), |(name, _)| name.clone());
        let recursion = frame.recursion(&name, params.iter().map(|param| param.name.clone()).collect());
        let writes_params = params.iter().any(|param| {
            param.write_back_slot.is_some_and(|write_back_slot| frame.written.contains(&write_back_slot))
        });
        let Frame { captures, reads_instance, size, .. } = frame;
        let code = Lambda {
            name,
            params,
            captures,
            itself,
            reads_instance,
            writes_params,
            returns,
            body,
            frame: size,
            recursion,
            span,
        };
        Ok(Expr { kind: Kind::Lambda(Rc::new(code)), span })
    }

    pub(super) fn param(&mut self, param: &ast::Param) -> Result<Param> {
        let ty = self.optional_type(param.ty.as_ref())?;
        let default = self.optional_expr(param.default.as_ref())?;
        Ok(Param { name: param.name.text.clone(), ty, default, write_back_slot: None, span: param.name.span })
    }

    /// Where writes into `name` are kept for the caller, if it is a parameter of the current lambda.
    pub(super) fn write_back_slot_of(&mut self, name: &str) -> Option<Slot> {
        let index = self.own_binding(name)?;
        let binding = &mut self.bindings.stack[index];
        (binding.role == Role::Param)
            .then(|| *binding.write_back_slot.get_or_insert_with(|| self.frame.new_slot()))
    }

    /// `certain` says that they stand under no `if`.
    fn statements(&mut self, statements: &[ast::Stmt], certain: bool) -> Result<Vec<Statement>> {
        let mut lowered = Vec::with_capacity(statements.len());
        for statement in statements {
            if let Some(assignment) = Assignment::of(statement) {
                self.frame.calls |=
                    !matches!(assignment.mode, WriteMode::Replace | WriteMode::Update(BinaryOp::Add));
                let write = self.write(&assignment, true, statement.span)?;
                lowered.push(self.store(assignment.name, write, certain)?);
                continue;
            }
            match &statement.kind {
                StmtKind::Assign { targets, ty, value } => {
                    let ty = self.optional_type(ty.as_ref())?;
                    let value = self.expr(value)?;
                    let write =
                        Write { path: Vec::new(), mode: WriteMode::Replace, ty, value, span: statement.span };
                    let slot = self.frame.new_slot();
                    let store = Store {
                        name: Str::default(),
                        slot,
                        before: None,
                        write_back_slot: None,
                        released: Vec::new(),
                        write,
                    };
                    lowered.push(Statement::Store(Box::new(store)));
                    for target in targets {
                        let write = self.copy_to(target, Name::Local(slot))?;
                        lowered.push(self.store(&target.name, write, certain)?);
                    }
                }
                StmtKind::Expr(values) => {
                    for value in values {
                        lowered.push(Statement::Expr(self.expr(value)?));
                    }
                }
                StmtKind::Assert(check) => lowered.push(Statement::Assert(Box::new(self.check(check)?))),
                StmtKind::If(choice) => {
                    lowered.push(Statement::Choice(
                        self.choice(choice, |this, body| this.statements(body, false))?,
                    ));
                }
                _ => {}
            }
        }
        Ok(lowered)
    }

    fn store(&mut self, name: &ast::Name, write: Write, certain: bool) -> Result<Statement> {
        let before = match write.mode {
            _ if write.replaces() => None,
            WriteMode::Unify => {
                self.own_binding(&name.text).and_then(|_| self.try_resolve(&name.text, false))
            }
            _ => Some(self.resolve(&name.text, name.span, false)?),
        };
        let writes_into = !write.path.is_empty();
        self.frame.calls |= writes_into;
        let write_back_slot = if writes_into { self.write_back_slot_of(&name.text) } else { None };
        self.frame.written.extend(write_back_slot);
        let own =
            self.own_binding(&name.text).filter(|index| self.bindings.stack[*index].role != Role::Itself);
        let index = own.unwrap_or_else(|| self.bind(&name.text, Role::Local, None, false));
        let binding = &mut self.bindings.stack[index];
        binding.certain |= certain;
        if !writes_into {
            binding.role = Role::Local;
        }
        Ok(Statement::Store(Box::new(Store {
            name: name.text.clone(),
            slot: self.slot_of(index),
            before,
            write_back_slot,
            released: Vec::new(),
            write,
        })))
    }
}
