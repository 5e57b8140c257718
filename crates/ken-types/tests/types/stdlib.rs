use std::fmt::Write;

use ken_source::SourceMap;
use ken_types::Depth;
use ken_types::stdlib::{self, BUILTINS, Module, STRING_METHODS};

use crate::codes;

fn all_modules() -> impl Iterator<Item = &'static Module> {
    [&BUILTINS, &STRING_METHODS].into_iter().chain(stdlib::modules())
}

#[test]
fn every_statement_is_a_documented_declaration() {
    for module in all_modules() {
        let parsed = ken_syntax::parse(&SourceMap::new().add(module.name, module.text).unwrap());
        assert_eq!(parsed.errors, [], "{}", module.name);
        assert_eq!(module.declarations().count(), parsed.module.body.len(), "{}", module.name);
        for declaration in module.declarations() {
            assert!(declaration.syntax().is_some() && declaration.doc().ends_with('.'), "{declaration:?}");
        }
    }
}

#[test]
fn exactly_the_impure_functions_are_refused() {
    let mut refused = Vec::new();
    for module in stdlib::modules() {
        for name in module.declarations().map(|declaration| declaration.name) {
            let program = format!("import {} as alias\n_f = lambda {{ alias.{name} }}", module.name);
            match codes(&program, Depth::Reachable)[..] {
                [] => {}
                ["impure"] => refused.push(format!("{}.{name}", module.name)),
                ref others => panic!("{program}: {others:?}"),
            }
        }
    }
    assert_eq!(
        refused.join(" "),
        "crypto.uuid datetime.date datetime.now datetime.ticks datetime.today file.append file.cp file.delete \
         file.mkdir file.mv file.read_env file.write json.dump_to_file net.fqdn yaml.dump_all_to_file \
         yaml.dump_to_file"
    );
}

fn manual() -> String {
    let title = |module: &Module| match module.name {
        "builtins" => "Built-in functions",
        "str" => "String methods",
        name => name,
    };
    let link =
        |module: &Module| format!("[{}](#{})", title(module), title(module).to_lowercase().replace(' ', "-"));
    let mut page = format!(
        "# Standard library\n\n<!-- Generated from stdlib/. Its README says how. -->\n\n\
         A system module is imported by its name, as in `import regex`. Any parameter can be given by name. \
         A function marked **refused** is not pure, and mentioning it is the error [`impure`](errors/types.md#impure).\n\n{}\n",
        all_modules().map(link).collect::<Vec<_>>().join(" · ")
    );
    for module in all_modules() {
        write!(page, "\n## {}\n\n{}\n\n| Declaration | Meaning |\n|---|---|\n", title(module), module.doc())
            .unwrap();
        for declaration in module.declarations() {
            let refusal = declaration
                .impurity()
                .map(|impurity| format!(" **Refused**, as {}: {}.", impurity.why, impurity.instead));
            let cells =
                [format!("`{}`", declaration.signature()), declaration.doc() + &refusal.unwrap_or_default()];
            writeln!(page, "| {} |", cells.map(|cell| cell.replace('|', "\\|")).join(" | ")).unwrap();
        }
    }
    page
}

#[test]
#[allow(clippy::disallowed_methods, reason = "it reads the page, and writes it when asked to")]
fn the_manual_matches_the_declarations() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/stdlib.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, manual()).unwrap();
    }
    let page = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(page == manual(), "docs/stdlib.md is stale: run `UPDATE_DOCS=1 cargo test -p ken-types stdlib`");
}
