use ken_source::{Diagnostic, SourceMap};
use ken_syntax::ast::Stmt;
use ken_syntax::codes::{BAD_OVERRIDE, SYNTAX, UNMATCHED_OVERRIDE};

use crate::{module, shape};

fn apply(program: &str, spec: &str) -> (Vec<Stmt>, Vec<Diagnostic>) {
    let mut body = module(program).body;
    let faults =
        ken_syntax::apply_overrides(&mut [&mut body], &["pkg".into()], &[spec.to_owned()], &SourceMap::new());
    (body, faults)
}

/// Each case is a program, an override, and the program that it must become.
#[track_caller]
fn assert_rewrites(cases: &[(&str, &str, &str)]) {
    for (program, spec, expected) in cases {
        let (body, faults) = apply(program, spec);
        assert_eq!(
            (shape(&body), faults),
            (shape(&module(expected).body), Vec::new()),
            "{program} -O {spec}"
        );
    }
}

#[test]
fn setting() {
    assert_rewrites(&[
        ("a = 1", "a=2", "a = 2"),
        ("a = S {x: 1}", ":a.x=2", "a = S {x: 2}"),
        ("a: S {}", "__main__:a.x.y = 2", "a: S {x: {y = 2}}"),
        ("a: S {}", "a=1", "a = 1"),
        ("a = {x.p = 1, x.q = 1}", "a.x.p=2", "a = {x: {p = 2}, x: {q = 1, p = 2}}"),
        ("a = {'x.y' = 1}", "a['x.y']=2", "a = {'x.y' = 2}"),
        ("a = {}", "a.x-y=2", "a = {'x-y' = 2}"),
        ("a = {x = 0, if c: x = 1}", "a.x=2", "a = {x = 2, if c: x = 2}"),
        ("a = {x = 0, **b}", "a.x=2", "a = {x = 2, **b, x = 2}"),
        ("a = b", "a.x=2", "a = b | {x = 2}"),
        ("a = {} if c else b", "a.x=2", "a = {x = 2} if c else b | {x = 2}"),
        ("if c: a = 1\nelse: a = 0", "a=2", "if c: a = 2\nelse: a = 2"),
        ("a = b = 1", "a=2", "a = 2\nb = 1"),
        ("_a = 1\n_a += 1", "_a=5", "_a = 5"),
        ("_a = {}\n_a.x = 1\n_a |= {x = 1}", "_a.x=2", "_a = {x = 2}\n_a.x = 2\n_a |= {x = 2}"),
    ]);
}

#[test]
fn merging_and_appending() {
    assert_rewrites(&[
        ("a = {x = {p = 1}}", "a:{x: {p: 2}, y = 3}", "a = {x = {p = 2}, y = 3}"),
        ("a = [1, 2]", "a:[5]", "a = [5]"),
        ("a = S {x = 1}", "a:S {y = 2}", "a = S {x = 1, y = 2}"),
        ("a = b", "a:pkg.c", "a = b | pkg.c"),
        ("a = {l = [1]}", "a.l+=[2]", "a = {l = [1, 2]}"),
        ("a = {l = b}", "a.l+=[2]", "a = {l = b + [2]}"),
        ("a = S {}", "a.l+=[2]", "a = S {l += [2]}"),
        ("a = {x.l = [1], x.m = 1}", "a.x.l+=[2]", "a = {x: {l = [1, 2]}, x.m = 1}"),
        ("a: S {l = [1]}\na: S {}", "a.l+=[2]", "a: S {l = [1, 2]}\na: S {}"),
        ("a = {x.l = [1], x = {}}", "a.x.l+=[2]", "a = {x.l = [1], x = {l += [2]}}"),
        ("_a = [0]\n_a += [1]", "_a+=[2]", "_a = [0]\n_a += [1]\n_a = _a + [2]"),
    ]);
}

#[test]
fn deleting() {
    assert_rewrites(&[
        ("a = 1\nb = 2", "a-", "b = 2"),
        ("a = b = 1", "a-", "b = 1"),
        ("a: S {x.p = 1, y = 1, x.q = 1}", "a.x-", "a: S {y = 1}"),
        ("a = {x = {p = 1, q = 1}}", "a.x.p-", "a = {x = {q = 1}}"),
    ]);
}

#[test]
fn what_is_plainly_no_value_is_text() {
    for text in [
        "web",
        "nginx:1.27",
        "web-1",
        "1.2.3",
        "30s",
        "1.5Gi",
        "1.5s",
        "1.10",
        "1234e56",
        "007",
        "1.27-alpine",
        "3e5f1ab",
        "2024-01-01",
        "a#b",
        "x.io",
        "http://x/?y=1",
        "1 2",
    ] {
        assert_rewrites(&[("a = 1", &format!("a={text}"), &format!("a = '{text}'"))]);
    }
    for code in [
        "-1",
        "1.5",
        "2.0",
        "(0.50)",
        "0o644",
        "512Mi",
        "None",
        "b",
        "pkg.c",
        "str(1)",
        "[1] + [2]",
        "'${b}'",
        "S {x = 1}",
    ] {
        assert_rewrites(&[("a = 1\nb = 1", &format!("a={code}"), &format!("a = {code}\nb = 1"))]);
    }
}

#[test]
fn an_override_that_misses_is_a_warning() {
    let (body, faults) = apply("application = 1", "aplicaton.x=2");
    assert_eq!(shape(&body), shape(&module("application = 1\naplicaton = {x = 2}").body));
    assert_eq!((faults[0].code, faults[0].suggestion.as_deref()), (UNMATCHED_OVERRIDE, Some("application")));
    for spec in ["b-", "a.x-", "a.y.z-"] {
        let (_, faults) = apply("a = S {y = c}", spec);
        assert_eq!((faults[0].code, faults[0].is_error()), (UNMATCHED_OVERRIDE, false), "{spec}");
    }
}

#[test]
fn an_override_that_misses_by_one_slip_is_an_error_and_changes_nothing() {
    for (program, spec, meant) in [
        ("_app = {}", "app.x=1", "_app"),
        ("app = {debug = True}", "app.debgu-", "debug"),
        ("app = base | {if c: limits.memory = 1}", "app.limits.memroy=2", "memory"),
        ("_app = {}\n_app.ports = [1]", "_app.port+=[2]", "ports"),
    ] {
        let (body, faults) = apply(program, spec);
        assert_eq!(shape(&body), shape(&module(program).body));
        assert!(faults[0].is_error(), "{spec}");
        assert_eq!((faults[0].code, faults[0].suggestion.as_deref()), (UNMATCHED_OVERRIDE, Some(meant)));
    }
}

#[test]
fn a_malformed_override_is_an_error_and_changes_nothing() {
    let long = "a.".repeat(1000) + "b=1";
    let malformed =
        ["", "a", "a=", "=1", "a..b=1", "a[0]=1", "a['b=1", "a.'b'=1", "a=true", "pkg:a=1", "é+", &long];
    for (spec, code) in malformed.map(|spec| (spec, BAD_OVERRIDE)).into_iter().chain([("a=[1, 2", SYNTAX)]) {
        let (body, faults) = apply("a = 1", spec);
        assert_eq!((faults[0].code, shape(&body)), (code, shape(&module("a = 1").body)), "{spec}");
    }
}
