use fastrand::Rng;

use crate::generate::Generator;
use crate::{file, module, shape};

#[track_caller]
fn format(text: &str) -> String {
    ken_syntax::format(&file(text)).unwrap_or_else(|errors| panic!("{}\n{text}", errors[0].message))
}

/// The expected file is what the reference's `format_code` makes of the other.
#[test]
fn ordinary_code_comes_out_as_in_the_reference() {
    assert_eq!(format(include_str!("format/ordinary.k")), include_str!("format/ordinary.expected.k"));
}

#[test]
fn comments_and_numbers_stay_as_they_are() {
    let text = include_str!("format/kept.k");
    assert_eq!(format(text), text);
}

#[test]
fn a_long_string_that_is_the_output_stays_off_the_first_line() {
    assert_eq!(format("\n\n'''text'''"), "\n'''text'''\n");
}

#[test]
fn a_string_that_would_become_a_docstring_is_pointed_at() {
    let cases = [("\n'''text''' ", "'more'"), ("'''text''' ", "~1"), ("schema A:\n    'text' ", "not a")];
    for (first, second) in cases {
        let file = file(&format!("{first}{second}"));
        let errors = ken_syntax::format(&file).unwrap_err();
        assert_eq!(errors[0].span().start, file.base() + first.len() as u32);
    }
    assert_eq!(format("('''text''') ~1"), "('''text''')\n~1\n");
}

#[test]
fn a_statement_with_a_sign_stays_beside_its_condition() {
    let text = "if a:+1 # why\nelif b:2\nelse:-3\n";
    assert_eq!(format(text), "if a: +1 # why\nelif b:\n    2\nelse: -3\n");
}

#[test]
fn a_docstring_may_share_its_line() {
    assert_eq!(format("schema A:\n    'doc' 1\n"), "schema A:\n    'doc'\n    1\n");
}

#[test]
fn a_list_that_a_lambda_stretches_is_broken_at_once() {
    assert_eq!(format("a = [lambda {1}, 2]"), "a = [\n    lambda {\n        1\n    }\n    2\n]\n");
}

#[test]
fn any_program_keeps_its_tree_and_comments_and_settles() {
    let generator = Generator::new();
    for seed in 0..1000 {
        let mut random = Rng::with_seed(seed);
        let endings = ["\n", "\n", "\n\n", " # note\n", "\n# note\n", "\n\n      # note\n\n  # note\n"];
        let program = generator.program(seed).text;
        let text = String::from_iter(
            program.lines().flat_map(|line| [line, endings[random.usize(..endings.len())]]),
        );
        let formatted = format(&text);
        assert_eq!(shape(&module(&formatted)), shape(&module(&text)), "{text}");
        assert_eq!(formatted.matches("# note").count(), text.matches("# note").count(), "{text}");
        assert_eq!(format(&formatted), formatted, "{text}");
    }
}
