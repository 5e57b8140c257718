//! A package's top level.

use std::rc::Rc;

use ken_source::Str;
use ken_syntax::ast::{self, StmtKind};
use ken_types::PackageId;
use rustc_hash::FxHashMap;

use super::block::{BlockBuilder, each_target};
use super::unify::{joined, unification_groups};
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
