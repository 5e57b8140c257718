//! KCL text to syntax trees.

pub mod ast;

use std::rc::Rc;

use ken_source::{Code, Diagnostic, SourceFile, Span};

pub struct Parsed {
    pub module: ast::Module,
    pub errors: Vec<Diagnostic>,
}

pub struct Outline {
    /// Imports and all other top-level statements.
    pub statements: Vec<ast::Stmt>,
    /// Top-level schemas, mixins, protocols and rules, for [`parse_definition`].
    pub definitions: Vec<(ast::Name, Span)>,
    pub errors: Vec<Diagnostic>,
}

pub fn parse(file: &SourceFile) -> Parsed {
    Parsed { module: ast::Module::default(), errors: no_parser(file.span()) }
}

pub fn outline(file: &SourceFile) -> Outline {
    Outline { statements: Vec::new(), definitions: Vec::new(), errors: no_parser(file.span()) }
}

pub fn parse_definition(_file: &SourceFile, span: Span) -> Result<Rc<ast::SchemaDef>, Vec<Diagnostic>> {
    Err(no_parser(span))
}

fn no_parser(span: Span) -> Vec<Diagnostic> {
    vec![Diagnostic::error(Code("syntax"), "this build has no parser").at(span, "")]
}
