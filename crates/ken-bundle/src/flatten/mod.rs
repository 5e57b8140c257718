//! Makes one file of a program: its own code, and of its packages only what that leads to.
//!
//! The packages' names all move into one scope. With `lib.k` as `size = 3`, and `schema Disk` that has `gb: int = size`:
//!
//! ```text
//! import lib                  _size = 3
//! items = [lib.Disk {}]  ->   schema Disk:
//!                                 gb: int = _size
//!                             items = [Disk {}]
//! ```
//!
//! `items` finds the top-level statements and what each refers to, `names` gives each symbol its new name, and
//! `observed` lets schemas take fields that a provider has added. The code is otherwise copied as it is written.

mod items;
mod names;
mod observed;

use std::rc::Rc;
use std::sync::Arc;

use ken::Input;
use ken_source::{Diagnostic, SourceFile, Span};
use ken_syntax::docstring::comment_above;
use ken_types::{Analysis, Depth, PackageId, Program};
use rustc_hash::FxHashMap;

use self::items::{Item, Symbol};
use self::names::Names;
use crate::codes::CANNOT_BUNDLE;

type Result<T> = std::result::Result<T, Vec<Diagnostic>>;

/// Text that takes the place of a span.
type Edit = (Span, String);

/// A program of one file, with no import but of system modules, that gives what `input` gives.
pub fn flatten(input: &Input) -> Result<String> {
    let program = Program::load(Rc::clone(&input.files), Arc::clone(&input.sources), input.project.clone())?;
    require_sound(ken_types::check(&program, Depth::Reachable))?;
    let analysis = Analysis::of(&program, Depth::Everything);
    let items = items::in_use(&program, &analysis)?;
    let names = names::choose(&program, &analysis, &items)?;
    let openings = observed::openings(&items);

    let mut code = imports(&names);
    let mut previous: Option<&Item> = None;
    for (index, item) in items.iter().enumerate() {
        let is_same_file = previous.is_some_and(|previous| previous.file.base() == item.file.base());
        let follows_directly =
            previous.is_some_and(|previous| is_same_file && item.span.start == previous.span.end + 1);
        if !code.is_empty() && !follows_directly {
            code.push('\n');
        }
        if previous.is_some_and(|previous| previous.package != item.package)
            || previous.is_none() && item.package != PackageId::MAIN
        {
            let name = program.package(item.package).name.as_str();
            code += &if item.package == PackageId::MAIN {
                "# The program.\n\n".to_owned()
            } else {
                format!("# From {name}.\n\n")
            };
        }
        code += &rewritten(item, &names, &openings, index);
        previous = Some(item);
    }

    let faults = ken::Compiled::new(&Input::from_memory([("prog.k", code.as_str())], &["prog.k"]), &[]).err();
    match faults.into_iter().flatten().find(Diagnostic::is_error) {
        Some(fault) => {
            let error = Diagnostic::error(
                CANNOT_BUNDLE,
                format!("as one file, the program has a fault: {}", fault.message),
            );
            Err(vec![error.hint("publish it as a package instead, with `ken mod push`")])
        }
        None => Ok(code),
    }
}

fn require_sound(mut diagnostics: Vec<Diagnostic>) -> Result<()> {
    diagnostics.retain(Diagnostic::is_error);
    if diagnostics.is_empty() { Ok(()) } else { Err(diagnostics) }
}

fn imports(names: &Names) -> String {
    let line = |(symbol, name): (&Symbol, &String)| match symbol {
        Symbol::System(module) if module == name.as_str() => Some(format!("import {module}\n")),
        Symbol::System(module) => Some(format!("import {module} as {name}\n")),
        Symbol::Member(..) => None,
    };
    let mut lines: Vec<String> = names.iter().filter_map(line).collect();
    lines.sort();
    lines.concat()
}

/// The item's lines, with the new names. The program keeps its comments, and a package loses its docstrings, which
/// are most of a generated one.
fn rewritten(item: &Item, names: &Names, openings: &FxHashMap<usize, Edit>, index: usize) -> String {
    let renamed = item.references.iter().filter(|reference| {
        reference.is_qualified
            || names[&reference.symbol] != *reference.symbol.name().as_str()
            || matches!(reference.symbol, Symbol::System(_))
    });
    let mut edits: Vec<Edit> =
        renamed.map(|reference| (reference.span, names[&reference.symbol].clone())).collect();
    edits.extend(openings.get(&index).cloned());
    let mut code = String::new();
    if item.package == PackageId::MAIN {
        comment_above(&item.file, item.span)
            .lines()
            .for_each(|line| code += &format!("{}\n", format!("# {line}").trim_end()));
    } else if let Some(doc) =
        item.schema.as_ref().filter(|schema| !schema.body.is_empty()).and_then(|schema| schema.doc)
    {
        let lines = item.file.whole_lines(doc);
        edits.push((Span::new(lines.start, lines.end + 1), String::new()));
    }
    code + &edited(&item.file, item.span, edits) + "\n"
}

fn edited(file: &SourceFile, whole: Span, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(span, _)| *span);
    let mut text = String::new();
    let mut copied = whole.start;
    for (span, replacement) in edits {
        text += file.slice(Span::new(copied, span.start));
        text += &replacement;
        copied = span.end;
    }
    text + file.slice(Span::new(copied, whole.end))
}
