//! What programs mean. Each expectation was checked against reference KCL.

use ken_syntax::ast::*;

use crate::{file, module, shape};

fn value(text: &str) -> Expr {
    match module(&format!("a = {text}")).body.remove(0).kind {
        StmtKind::Assign { value, .. } => value,
        other => panic!("{other:?}"),
    }
}

fn schema(text: &str) -> std::rc::Rc<SchemaDef> {
    match module(text).body.remove(0).kind {
        StmtKind::Schema(definition) => definition,
        other => panic!("{other:?}"),
    }
}

#[test]
fn operators_group_as_in_the_reference() {
    for grouped in [
        "(((-2)) ** 2)",
        "((2 ** 3) ** 2)",
        "(2 * (3 ** (-a)))",
        "((not a) == b)",
        "((not a) in b)",
        "(a or (b and (c < (d | (e ^ (f & (g << (h + (i * j)))))))))",
        "((((a - b) + c) >> d) << e)",
        "(a < (b + 1) <= c is not d not in e == f)",
        "(a == (b in (c is (d < e))) != f)",
        "((((a or b)) as int) as str)",
        "(a if b else (c if (d or e) else f))",
        "(-((a.b)[0]))",
    ] {
        let source = grouped.replace(['(', ')'], "");
        assert_eq!(grouping(&value(&source)), grouping(&value(grouped)), "{source}");
    }
}

/// The operands in nested parentheses. Written parentheses add none.
fn grouping(expr: &Expr) -> String {
    let parts: Vec<&Expr> = match &expr.kind {
        ExprKind::Paren(inner) => return grouping(inner),
        ExprKind::Unary(_, value) | ExprKind::Cast(value, _) | ExprKind::Select { value, .. } => vec![value],
        ExprKind::Binary(_, left, right) | ExprKind::Logic(_, left, right) => vec![left, right],
        ExprKind::Index { value, index, .. } => vec![value, index],
        ExprKind::Compare(first, rest) => {
            [&**first].into_iter().chain(rest.iter().map(|comparison| &comparison.1)).collect()
        }
        ExprKind::Conditional { then, condition, otherwise } => vec![then, condition, otherwise],
        _ => return "_".to_owned(),
    };
    format!("({})", parts.into_iter().map(grouping).collect::<String>())
}

#[test]
fn literals() {
    let text = |text: &str| Literal::Str(text.into());
    for (source, expected) in [
        ("1_000", Literal::Int(1000)),
        ("0x1f", Literal::Int(31)),
        ("0o17", Literal::Int(15)),
        ("017", Literal::Int(15)),
        ("0b1_0", Literal::Int(2)),
        ("-9223372036854775808", Literal::Int(i64::MIN)),
        ("1.", Literal::Float(1.0)),
        ("1E+3", Literal::Float(1000.0)),
        ("0.5e-1", Literal::Float(0.05)),
        ("4e+09to", Literal::Float(4e9)),
        ("512Mi", Literal::Unit(512, "Mi")),
        (r#""\a\t\0\'\"\\\d\$""#, text("\x07\t\0'\"\\\\d\\$")),
        (r"'\x41\101\u00e9\U0001F600\18\ud800'", text("AAé😀\u{1}8\u{fffd}")),
        (r#"r"a\"${b}\n""#, text(r#"a\"${b}\n"#)),
        ("'''a\\\n b\nc'''", text("a b\nc")),
        (r#"""""a""b\"""""#, text(r#""a""b""#)),
        (r"'$a $$'", text("$a $$")),
        (r"'\$ \${a} \$'", text(r"$ ${a} \$")),
        (r"'\\${a}é\${b}'", text("${a}é${b}")),
    ] {
        assert_eq!(shape(&value(source).kind), shape(&ExprKind::Literal(expected)), "{source}");
    }
}

#[test]
fn triple_quoted_strings_lose_their_margin() {
    for (long, short) in [
        ("\n  a\n    b\n", r"a\n  b\n"),
        ("\n    a\n\n \n    b\n  ", r"  a\n\n\n  b\n"),
        ("a\n  b", r"a\n  b"),
        ("  a", "  a"),
        ("\\\n\n\ta\\n b", r"a\nb"),
        ("\n  \n", r"  \n"),
        ("\n  ${a}  b\n   ${c}\n  \\${d}", r"${a}  b\n ${c}\n\${d}"),
    ] {
        assert_eq!(shape(&value(&format!("'''{long}'''"))), shape(&value(&format!("'{short}'"))), "{long}");
    }
    assert_eq!(shape(&value("r'''\n  \\d\n  '''")), shape(&value(r"'\\d\n'")));
}

#[test]
fn holes_know_their_place() {
    let source = file("a = \"é\\n${ b['k'] }$${c:#JSON}\"");
    let StmtKind::Assign { value, .. } = ken_syntax::parse(&source).module.body.remove(0).kind else {
        panic!()
    };
    let ExprKind::Interpolation(parts) = value.kind else { panic!() };
    let shown = |part: &StringPart| match part {
        StringPart::Text(text) => text.to_string(),
        StringPart::Value(value, format) => format!("{} {format:?}", source.slice(value.span)),
    };
    assert_eq!(Vec::from_iter(parts.iter().map(shown)), ["é\n", "b['k'] None", "$", "c Some(Json)"]);
}

#[test]
fn loose_forms_mean_what_the_tidy_ones_do() {
    for (loose, tidy) in [
        ("a = [1 'b'\n      c\n  d\n]", "a = [1, 'b', c, d]"),
        ("a = {b, c = 1 d: 2}", "a = {b = b, c = 1, d: 2}"),
        ("a = f(\n  1\n  b=2,\n)", "a = f(1, b=2)"),
        ("a = {type = 1, in = b.if}", "a = {$type = 1, $in = b.$if}"),
        ("a = [if b: 1 else: 2, 3]", "a = [\n  if b:\n    1\n  else:\n    2\n  3\n]"),
        ("a = {\n  b = [\n    1]\n  c = 2\n}", "a = {b = [1], c = 2}"),
        ("a = lambda {\n  b: int\n  c\n} -> int {b}", "a = lambda b: int, c -> int {\n  b\n}"),
        ("if a:\n  b = [\n    1\n]", "if a:\n  b = [1]"),
        ("a = 1 + \\\n      2 # sum", "a = 1 + 2"),
        ("\u{feff}if a:\r\n\tb = 1\r\n\r\n # c\r\n\tc = 2", "if a:\n  b = 1\n  c = 2\n"),
        ("# note\ra = 1\r", "a = 1"),
        ("schema AMixin:\n  a: int", "mixin AMixin:\n  a: int"),
        ("schema A:\n  check:\n    a not None", "schema A:\n  check:\n    a\n    not None"),
    ] {
        assert_eq!(shape(&module(loose)), shape(&module(tidy)), "{loose}");
    }
}

#[test]
fn a_colon_declares_an_attribute_only_directly_in_a_schema() {
    let definition = schema(
        "schema A:\n  'doc'\n  a: T = 1\n  'b-c'?: T\n  protocol: T\n  d: T {}\n  if a:\n    e: T = 1\n",
    );
    let kinds = definition.body.iter().map(|statement| match &statement.kind {
        StmtKind::Attribute(attribute) => attribute.name.text.as_str(),
        StmtKind::Unify { .. } => "unify",
        StmtKind::If(it) if matches!(it.branches[0].body[0].kind, StmtKind::Assign { ty: Some(_), .. }) => {
            "assign"
        }
        other => panic!("{other:?}"),
    });
    assert_eq!(Vec::from_iter(kinds), ["a", "b-c", "protocol", "unify", "assign"]);
    assert!(definition.doc.is_some());
}

#[test]
fn only_a_long_string_that_opens_the_file_is_its_docstring() {
    for (text, has_doc, statements) in [
        ("'''doc'''\na = 1", true, 1),
        ("# licence\n'''doc ${a}'''\na = 1", true, 1),
        ("'''doc'''", true, 0),
        ("# the output\n'''text'''", false, 1),
        ("'text'\na = 1", false, 2),
        ("a = 1\n'''text'''", false, 2),
    ] {
        let module = module(text);
        assert_eq!((module.doc.is_some(), module.body.len()), (has_doc, statements), "{text}");
    }
}

#[test]
fn statements_span_their_own_text_alone() {
    let statements =
        ["@d\nschema A:\n  a: int", "if a:\n  b = 1\nelse:\n  b = {\n    c = 1\n  }", "import ..a.b as c"];
    let source = file(&statements.join(" # note\n\n"));
    let body = ken_syntax::parse(&source).module.body;
    assert_eq!(Vec::from_iter(body.iter().map(|statement| source.slice(statement.span))), statements);
}
