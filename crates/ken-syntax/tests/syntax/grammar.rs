//! Holds `grammar/kcl.ebnf` to the parser.

use std::collections::BTreeSet;

use regex::Regex;

use crate::generate::Generator;
use crate::{file, module};

#[test]
fn the_grammar_gives_programs_that_parse_and_reaches_every_kind_of_node() {
    let generator = Generator::new();
    let mut unused_rules = generator.rules();
    let mut unseen_nodes = variants();
    assert!(unused_rules.len() > 40 && unseen_nodes.len() > 80);
    for seed in 0..2000 {
        let program = generator.program(seed);
        let tree = format!("{:?}", module(&program.text));
        assert_eq!(ken_syntax::parse(&file(&program.text)).warnings, [], "{}", program.text);
        unused_rules.retain(|rule| !program.rules.contains(rule));
        tree.split(|letter: char| !letter.is_alphabetic()).for_each(|word| _ = unseen_nodes.remove(word));
    }
    assert_eq!(unused_rules, BTreeSet::new());
    assert_eq!(unseen_nodes, BTreeSet::from(["Error"]));
}

/// The variants of all the tree's enums.
fn variants() -> BTreeSet<&'static str> {
    let variant = Regex::new(r"(?m)^    ([A-Z]\w+)").unwrap();
    variant
        .captures_iter(include_str!("../../src/ast.rs"))
        .map(|found| found.get(1).unwrap().as_str())
        .collect()
}
