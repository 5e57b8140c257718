use ken_syntax::ast::StmtKind;
use ken_syntax::{outline, parse_definition};

use crate::file;
use crate::generate::Generator;

#[test]
fn an_outline_and_its_definitions_are_the_whole_tree() {
    let generator = Generator::new();
    for text in (0..1000).map(|seed| generator.program(seed).text) {
        let source = file(&text);
        let mut definitions = Vec::new();
        let mut statements = Vec::new();
        for statement in ken_syntax::parse(&source).module.body {
            match statement.kind {
                StmtKind::Schema(definition) => definitions.push((definition.name.clone(), definition)),
                _ => statements.push(statement),
            }
        }
        let outline = outline(&source);
        let read = outline
            .definitions
            .into_iter()
            .map(|(name, span)| (name, parse_definition(&source, span).unwrap()));
        assert_eq!(format!("{:?}", Vec::from_iter(read)), format!("{definitions:?}"), "{text}");
        assert_eq!(format!("{:?}", outline.statements), format!("{statements:?}"), "{text}");
    }
}

#[test]
fn only_real_definitions_are_found() {
    let text = "a = {\nschema = 1\nrule b\n}\n# schema C: (\nschema_d = '''\nschema E:\n'''\n@d\n# why\nschema F:\n# note\n  f: int\n";
    let outline = outline(&file(text));
    assert_eq!(Vec::from_iter(outline.definitions.iter().map(|(name, _)| name.text.as_str())), ["F"]);
    assert_eq!((outline.statements.len(), outline.errors.len()), (2, 0));
}

#[test]
fn a_fault_in_a_definition_waits_until_it_is_read() {
    let source = file("schema A:\n  a: = 1\nschema B:\n  b: int\n");
    let outline = outline(&source);
    assert_eq!(outline.errors, []);
    let errors = parse_definition(&source, outline.definitions[0].1).unwrap_err();
    assert_eq!(source.locate(errors[0].span().start).to_string(), "main.k:2:6");
    assert!(parse_definition(&source, outline.definitions[1].1).is_ok());
}

#[test]
fn an_open_bracket_does_not_hide_the_definitions_after_it() {
    let outline = outline(&file("schema A:\n  a = (1\nschema B:\n  b: int\n"));
    assert_eq!((outline.errors.len(), outline.definitions[0].0.text.as_str()), (1, "B"));
}
