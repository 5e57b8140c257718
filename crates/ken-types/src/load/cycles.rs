//! Packages that import each other.

use ken_source::Diagnostic;

use crate::{Import, ImportTarget, Package, codes};

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Never,
    Open,
    Done,
}

pub(super) fn first_cycle(packages: &[Package]) -> Option<Diagnostic> {
    let imports_of = |package: usize| packages[package].files.iter().flat_map(|file| &file.imports);
    let mut visits = vec![Visit::Never; packages.len()];
    // Each open package, its imports yet to follow, and the import that led to it.
    let mut stack = vec![(0, imports_of(0), None::<&Import>)];
    while let Some((package, imports, _)) = stack.last_mut() {
        let Some(import) = imports.next() else {
            visits[*package] = Visit::Done;
            stack.pop();
            continue;
        };
        let ImportTarget::Package(id) = import.target else { continue };
        let target = id.0 as usize;
        match visits[target] {
            Visit::Done => {}
            Visit::Never => {
                visits[target] = Visit::Open;
                stack.push((target, imports_of(target), Some(import)));
            }
            Visit::Open => {
                let ring: Vec<_> = stack.iter().skip_while(|(package, ..)| *package != target).collect();
                let names = ring.iter().map(|(package, ..)| *package).chain([target]);
                let names: Vec<&str> = names.map(|package| packages[package].name.as_str()).collect();
                let message = format!("packages import each other in a circle: {}", names.join(" -> "));
                let error = Diagnostic::error(codes::IMPORT_CYCLE, message)
                    .at(import.span, "this import closes the circle")
                    .hint(
                        "files of one folder share their names without an import; move what two packages \
                           both need into a third",
                    );
                let steps = ring.iter().skip(1).filter_map(|(.., import)| *import);
                return Some(steps.fold(error, |error, step| error.at(step.span, "through this import")));
            }
        }
    }
    None
}
