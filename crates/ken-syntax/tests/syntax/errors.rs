use std::fmt::Write;

use crate::file;

/// Each program beside what is said of it.
fn report(programs: &[&str]) -> String {
    let mut report = String::new();
    for program in programs {
        program.lines().for_each(|line| writeln!(report, "| {line}").unwrap());
        let source = file(&format!("{program}\n"));
        let parsed = ken_syntax::parse(&source);
        assert!(parsed.errors.len() + parsed.warnings.len() > 0, "{program}");
        for fault in parsed.errors.iter().chain(&parsed.warnings) {
            writeln!(report, "{}: {}", fault.code, fault.message).unwrap();
            for label in &fault.labels {
                let place = source.locate(label.span.start);
                writeln!(
                    report,
                    "{}",
                    format!("  {}:{} {}", place.line, place.column, label.message).trim_end()
                )
                .unwrap();
            }
            fault
                .suggestion
                .iter()
                .chain(&fault.hints)
                .for_each(|hint| writeln!(report, "  help: {hint}").unwrap());
        }
        report.push('\n');
    }
    report
}

#[test]
fn habits_from_other_languages() {
    insta::assert_snapshot!(report(&[
        "a = 1;",
        "a = b && c",
        "a = b || c",
        "a = !b",
        "// note",
        "a = 1 // 2 /* note */",
        "a = b ? 1 : 2",
        "if a = 1:\n    b = 2",
        "if a:\n    b = 1\nelse if c:\n    b = 2",
        "for item in items:\n    a = item",
        "def double(x):\n    return x * 2",
        "a = lambda (x) {x}",
        "a = lambda x: x + 1",
        "a = (1, 2)",
        "a = .5",
        "replicas: 3",
        "spec:\n    replicas: 3",
        "a = {\n    spec:\n        replicas: 3\n}",
        "a = “text”",
        "a =\u{a0}1",
    ]));
}

#[test]
fn brackets_and_indentation() {
    insta::assert_snapshot!(report(&[
        "a = {\n    b = [1, 2\n}",
        "a = {\n    b = 1",
        "a = [1,\nb = 2",
        "a = 1)",
        "a = [\n    1]\nb = 2",
        "schema A:\n    a = {\n        b = 1\n}\nc = 1",
        "if a:\n    b = {\n        c = 1\n}\nd = 1",
        "a = 1\n  b = 2",
        "if a:\nb = 1",
        "if a:\n    b = 1\n  c = 2",
        "if a:\n\tb = 1\n    c = 2",
        "a = {\n    if b:\n        c = 1}",
        "a = {\n    if b: c = 1,\n    else: c = 2\n}",
        "a = f(1,\n      2)",
        "a = 1 +\n    2",
        "a = b\n    .c",
    ]));
}

#[test]
fn numbers_and_strings() {
    insta::assert_snapshot!(report(&[
        "a = 1.5Gi",
        "a = 512MI",
        "a = 30s",
        "a = 1.5s",
        "a = 1.5e",
        "a = 4.2e+09ports",
        "a = 089",
        "a = 1.2.3",
        "a = 1e999",
        "a = 9223372036854775808",
        "a = 'open",
        "a = '''open\nb = 1",
        r"a = 'C:\users'",
        r"a = '\N{BULLET}'",
        r#"a = "${b["c"]}""#,
        "a = '${}'",
        "a = '${b c}'",
        "a = '${b:#toml}'",
        "a = '${HOME:-/root}'",
    ]));
}

#[test]
fn misplaced_forms() {
    insta::assert_snapshot!(report(&[
        "type = 'A'",
        "schema A:\n    filter: str",
        "a = {map = 1}",
        "a = {for: 1}",
        "a = b if c",
        "a = not not b",
        "f = lambda x {\n    -x\n}",
        "f() = 1",
        "a = f(b=1, 2)",
        "a = b as int + 1",
        "a = b[]",
        "a = {b.c}",
        "a = [1, b for b in c]",
        "a = {**b for b in c}",
        "a = [b for b, c, d in e]",
        "a = all b in range(3) {b}",
        "a.b: C {}",
        "@deprecated\na = 1",
        "schema A\n    a: int",
        "schema A(B, C):\n    a: int",
        "schema A:\n    [str]: int\n    [str]: str",
        "schema A:\n    check:\n        a\n    a: int",
        "a = 'b' 'c'",
        "a = prefix app.name",
        "schema A:\n    a: bool = b not None",
        "a = 1 b = 2",
        "a = lambda x { y = x * 2 y }",
        "schema A:\n    check:\n        a not None",
    ]));
}

#[test]
fn each_broken_statement_is_told_once_and_the_rest_are_kept() {
    let text = "a = 1\nb = (1 2\nc = 3\nschema D:\n    d: = ;\n    e: int\nif:\n    f = 1\nelse:\n    f = 2\ng = 'x\nh = 8\n";
    let source = file(text);
    let parsed = ken_syntax::parse(&source);
    let lines = parsed.errors.iter().map(|error| source.locate(error.span().start).line);
    assert_eq!(Vec::from_iter(lines), [2, 5, 7, 11]);
    let kept = parsed.module.body.iter().map(|statement| source.slice(statement.span));
    assert_eq!(Vec::from_iter(kept), ["a = 1", "c = 3", "h = 8"]);
}
