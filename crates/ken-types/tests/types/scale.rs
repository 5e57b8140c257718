//! Programs on which exponential work would never end, or unbounded recursion would overflow the stack.
//! Each ends in one fault, which shows that the checker got that far.

use ken_types::Depth;

use crate::codes;

fn lines(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (1..=count).map(|number| line(number, number - 1) + "\n").collect()
}

fn assert_one_fault(program: &str, code: &str) {
    assert_eq!(codes(program, Depth::Reachable), [code]);
}

#[test]
fn values_that_double() {
    let chain = lines(200, |this, last| format!("_v{this} = {{a = _v{last}, b = [_v{last}, _v{last}]}}"));
    assert_one_fault(&format!("_v0 = 1\n{chain}out: int = _v200.b"), "type-mismatch");
}

#[test]
fn types_that_double() {
    let chain = |name: char| {
        lines(200, |this, last| format!("type {name}{this} = [{name}{last}] | {{str:{name}{last}}}"))
    };
    let program =
        format!("type A0 = int\ntype B0 = str\n{}{}a: A15 = []\nb: B15 = a", chain('A'), chain('B'));
    assert_one_fault(&program, "type-mismatch");
}

#[test]
fn configs_nested_in_unions() {
    let schemas = "schema A:\n    next?: A | B\nschema B:\n    next?: A | B\n";
    assert_one_fault(
        &format!("{schemas}a = A {}{{nxt = 1}}{}", "{next = ".repeat(50), "}".repeat(50)),
        "unknown-attribute",
    );
}

#[test]
fn a_long_chain_of_parents() {
    let chain = lines(2000, |this, last| format!("schema S{last}(S{this}):\n    a{last}?: int"));
    assert_one_fault(&format!("{chain}schema S2000(S0):\n    a?: int\n"), "bad-inheritance");
}

#[test]
fn a_long_chain_of_aliases() {
    let chain = lines(2000, |this, last| format!("type T{last} = T{this}"));
    assert_one_fault(&format!("{chain}type T2000 = Missing\n"), "unknown-name");
}

#[test]
fn a_long_chain_of_packages() {
    let chain = lines(1000, |this, last| format!("--- p{last}.k\nimport p{this}\nx = p{this}.x"));
    assert_one_fault(&format!("import p0\nx = p0.x\n{chain}--- p1000.k\nx = missing"), "unknown-name");
}
