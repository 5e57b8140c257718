//! No input panics, hangs or overflows the stack.

use fastrand::Rng;
use ken_source::with_large_stack;
use ken_syntax::codes::{CANNOT_FORMAT, NESTING_TOO_DEEP};

use crate::generate::Generator;
use crate::{file, module};

#[test]
fn damaged_programs_get_located_errors_or_a_tree() {
    let generator = Generator::new();
    let pieces = [
        "\"", "'''", "${", "}", "(", "]", "\\", "\n", "\n  ", "\t", "\r", "#", "é", "😀", "0x", ".", "@",
        ":", "",
    ];
    let mut refused = 0;
    for seed in 0..3000 {
        let mut text = generator.program(seed).text;
        let mut random = Rng::with_seed(seed);
        for _ in 0..random.usize(1..3) {
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let end = text.floor_char_boundary(start + random.usize(..4));
            text.replace_range(start..end, pieces[random.usize(..pieces.len())]);
        }
        let source = file(&text);
        let errors = ken_syntax::parse(&source).errors;
        let inside = source.span().start..=source.span().end;
        for label in errors.iter().flat_map(|error| &error.labels) {
            assert!(inside.contains(&label.span.start) && inside.contains(&label.span.end), "{text}");
            assert!(label.span.start <= label.span.end, "{text}");
        }
        assert!(errors.iter().all(|error| !error.labels.is_empty()), "{text}");
        refused += usize::from(!errors.is_empty());

        let outline = ken_syntax::outline(&source);
        let is_broken = |(_, span): &(_, _)| ken_syntax::parse_definition(&source, *span).is_err();
        let is_refused = !outline.errors.is_empty() || outline.definitions.iter().any(is_broken);
        assert_eq!(is_refused, !errors.is_empty(), "{text}");
        let faults = ken_syntax::format(&source).err().unwrap_or_default();
        assert!(faults.iter().all(|fault| fault.code != CANNOT_FORMAT), "{text}");
    }
    assert!((1000..2900).contains(&refused), "{refused}");
}

#[test]
fn every_way_to_nest_has_a_limit() {
    let nested = |open: &str, close: &str| format!("{}b{}", open.repeat(5000), close.repeat(5000));
    let stairs = |line: &str| String::from_iter((0..600).map(|depth| " ".repeat(depth) + line));
    let long_chain_in_each_level = format!("{}b{}", "(".repeat(100), (" + b".repeat(100) + ")").repeat(100));
    let values = [
        nested("(", ")"),
        nested("[", "]"),
        nested("{b = ", "}"),
        nested("f(", ")"),
        nested("lambda {", "}"),
        nested("lambda x = ", " -> T {}"),
        nested("all x in [", "] {x}"),
        nested("all x in y {", "}"),
        nested("b + ", ""),
        nested("b if c else ", ""),
        nested("", ".b"),
        nested("", "()"),
        nested("", " as T"),
        format!("b as {}", nested("() -> ", "")),
        format!("[{}]", nested("if b: ", "")),
        format!("[{}]", nested("", " for b in c")),
        long_chain_in_each_level,
    ];
    let programs = values.into_iter().map(|value| format!("a = {value}")).chain([stairs("if a:\n")]);
    for program in programs {
        let codes = ken_syntax::parse(&file(&program)).errors.into_iter().map(|error| error.code);
        assert_eq!(Vec::from_iter(codes), [NESTING_TOO_DEEP], "{}", &program[..40]);
    }
}

#[test]
fn what_the_limits_let_through_can_be_formatted() {
    for value in [format!("{}b{}", "[".repeat(255), "]".repeat(255)), format!("b{}", "+b".repeat(4000))] {
        let formatted = ken_syntax::format(&file(&format!("a={value}"))).unwrap();
        assert_eq!(formatted, format!("a = {}\n", value.replace('+', " + ")));
    }
}

#[test]
fn length_is_no_nesting() {
    with_large_stack(|| {
        assert_eq!(module(&"a = b + c\n".repeat(20_000)).body.len(), 20_000);
        assert_eq!(module(&format!("if a: b\n{}", "elif a: b\n".repeat(10_000))).body.len(), 1);
        assert_eq!(module(&format!("a = [{}]", "b.c + 1, ".repeat(10_000))).body.len(), 1);
    });
}

/// Reading `a [...]` again as two items after it fails as a subscript would take 2^100 steps.
#[test]
fn a_deep_fault_is_met_once() {
    let errors = ken_syntax::parse(&file(&format!("a = {}=", "[a ".repeat(100)))).errors;
    assert_eq!(errors.len(), 1);
}

#[test]
fn a_file_that_is_not_kcl_gets_a_bounded_report() {
    assert_eq!(ken_syntax::parse(&file(&"a = ;\n".repeat(1000))).errors.len(), 50);
}
