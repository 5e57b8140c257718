use ken_source::SourceMap;
use ken_syntax::{mend, parse};

const PROGRAM: &str = r#"import a.b as c

@deprecated(reason="é")
schema App[size: int = 1](Base):
    """Docs."""
    mixin [NameMixin]
    ports?: [{str:int | "auto"}] = []
    [...str]: any

    check:
        all p in ports { p.n > 0 } if ports, "at ${size}"

f = lambda a: int, b = 2 -> str {
    if a > b:
        _c = a[1:2]
    else:
        _c = "${a} 😀".format(b, x=1)
    _c if _c else None
}
app = App(2) {
    ports = [{n = n} for n in range(3) if n]
    spec.items += [{
        if f(1):
            **c.d
        "key": [
            *c.e
        ]
    }]
}
"#;

fn parses(text: &str) -> bool {
    parse(&SourceMap::new().add("a.k", text).unwrap()).errors.is_empty()
}

#[test]
fn a_sound_text_is_left_alone() {
    let mended = mend(PROGRAM, None);
    assert!(parses(PROGRAM) && mended.text() == PROGRAM && mended.changed().is_empty());
}

#[test]
fn brackets_close_where_the_indentation_says() {
    let mended = |text| mend(text, None).text().to_owned();
    assert_eq!(
        mended("a = {\n    b = [{\n        c = 1\n}\nd = 2"),
        "a = {\n    b = [{\n        c = 1\n    }]\n}\nd = 2"
    );
    assert_eq!(mended("a = {\nb = 1\n}\nc = f([1)"), "a = {\nb = 1\n}\nc = f([1])");
    assert_eq!(mended("a = [1]]"), "a = [1] ");
}

#[test]
fn a_text_that_is_cut_anywhere_parses_and_keeps_its_places() {
    for (at, _) in PROGRAM.char_indices() {
        let (before, after) = PROGRAM.split_at(at);
        let next_lines = &after[after.find('\n').unwrap()..];
        for (text, gap) in [(before.to_owned(), None), (before.to_owned() + next_lines, Some(at))] {
            let mended = mend(&text, gap);
            assert!(parses(mended.text()), "{text}\n--- became\n{}", mended.text());
            let kept = mended.text().char_indices().filter(|(at, character)| {
                *character != ' ' && mended.to_original(*at) < mended.to_original(at + 1)
            });
            for (at, character) in kept {
                assert!(text[mended.to_original(at)..].starts_with(character), "{text}");
            }
            assert_eq!(mended.to_original(mended.from_original(at)), at);
        }
    }
}
