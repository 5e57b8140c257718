//! A package's top level.

use std::rc::Rc;

use ken_source::Str;
use ken_syntax::ast::{self, ExprKind, StmtKind};
use ken_types::PackageId;
use rustc_hash::FxHashMap;

use super::block::{BlockBuilder, each_target};
use super::{Linker, Lowerer};
use crate::Result;
use crate::ir::Block;

#[derive(Default)]
pub struct PackageNames<'p> {
    pub variables: FxHashMap<Str, u32>,
    in_order: Vec<Str>,
    pub aliases: FxHashMap<Str, &'p ast::Type>,
}

impl<'p> Linker<'p> {
    pub(super) fn names(&mut self, package: PackageId) -> Rc<PackageNames<'p>> {
        let program = self.program;
        Rc::clone(self.names[package.0 as usize].get_or_insert_with(|| {
            let mut names = PackageNames::default();
            for statement in program.package(package).files.iter().flat_map(|file| &file.statements) {
                if let StmtKind::TypeAlias { name, ty } = &statement.kind {
                    names.aliases.insert(name.text.clone(), ty);
                }
                each_target(statement, &mut |name| {
                    names.variables.entry(name.text.clone()).or_insert_with(|| {
                        names.in_order.push(name.text.clone());
                        names.in_order.len() as u32 - 1
                    });
                });
            }
            Rc::new(names)
        }))
    }

    /// The package's statements, and the imported packages that they name.
    pub fn lower_package(&mut self, package: PackageId) -> Result<(Block, Vec<PackageId>)> {
        let names = self.names(package);
        let files = &self.program.package(package).files;
        let statements: Vec<&ast::Stmt> = files.iter().flat_map(|file| &file.statements).collect();
        let mut builder = BlockBuilder::new(&names.in_order, &names.variables, package == PackageId::MAIN);
        let mut lowerer = Lowerer::new(self, package, None);
        let mut groups = unification_groups(&statements);
        for (index, statement) in statements.iter().enumerate() {
            match groups.remove(&index) {
                None => lowerer.block_statement(&mut builder, statement, None)?,
                Some(group) if group.is_empty() => {}
                Some(group) => lowerer.block_statement(&mut builder, &joined(statement, &group), None)?,
            }
        }
        Ok((builder.block, lowerer.mentioned))
    }
}

/// The name and config entries of `name: Schema {...}` or `name = Schema {...}`.
fn declaration(statement: &ast::Stmt) -> Option<(&ast::Name, &[ast::Entry])> {
    let (name, value) = match &statement.kind {
        StmtKind::Unify { target, value } => (target, value),
        StmtKind::Assign { targets, value, .. } => match targets.as_slice() {
            [target] if target.path.is_empty() => (&target.name, value),
            _ => return None,
        },
        _ => return None,
    };
    let ExprKind::Instance(instance) = &value.kind else { return None };
    let ExprKind::Config(entries) = &instance.config.kind else { return None };
    Some((name, entries))
}

/// At top level, `name: Schema {...}` continues the declaration before it: the configs become one, which
/// stands where the last did. This maps the last statement of each such run to the run's configs, and the
/// others to nothing.
fn unification_groups<'s>(statements: &[&'s ast::Stmt]) -> FxHashMap<usize, Vec<&'s [ast::Entry]>> {
    let mut groups: FxHashMap<usize, Vec<&[ast::Entry]>> = FxHashMap::default();
    let mut latest: FxHashMap<&str, (usize, &[ast::Entry])> = FxHashMap::default();
    for (index, statement) in statements.iter().enumerate() {
        let Some((name, entries)) = declaration(statement) else { continue };
        if let Some((before, their_entries)) = latest.insert(&name.text, (index, entries))
            && matches!(statement.kind, StmtKind::Unify { .. })
        {
            let mut group = groups.insert(before, Vec::new()).unwrap_or_else(|| vec![their_entries]);
            group.push(entries);
            groups.insert(index, group);
        }
    }
    groups
}

fn joined(last: &ast::Stmt, configs: &[&[ast::Entry]]) -> ast::Stmt {
    let mut statement = last.clone();
    if let StmtKind::Unify { value: ast::Expr { kind: ExprKind::Instance(instance), .. }, .. } =
        &mut statement.kind
    {
        instance.config.kind = ExprKind::Config(configs.concat());
    }
    statement
}
