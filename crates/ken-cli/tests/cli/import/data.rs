use serde_json::{Value, json};

use super::{project, run_on_both};
use crate::scratch::assert_has;

#[test]
fn manifests_become_readable_kcl_with_their_comments() {
    let yaml = "# The site.\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: 'a#b'} # Short.\nimmutable: yes\n\
        data:\n  # A script.\n  run.sh: |\n    # Not a comment.\n    echo \"${HOME}\"\n  type: '1' # Text.\n";
    let expected = r#"# The site.
apiVersion = "v1"
kind = "ConfigMap"
metadata = {
    name = "a#b"  # Short.
}
immutable = True
data = {
    # A script.
    "run.sh" = r"""
# Not a comment.
echo "${HOME}"
"""
    $type = "1"  # Text.
}
"#;
    assert_eq!(project().ken_with_stdin("import", yaml).output(), expected);
}

#[test]
fn a_stream_renders_as_it_was() {
    let scratch = project();
    let object = |name: &str| {
        format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n  _helpers.tpl: a\n")
    };
    let stream = format!("{}---\n{}", object("b"), object("a"));
    scratch.write("all.yaml", format!("---\n{stream}---\n"));
    scratch.ken("import all.yaml").output();
    assert_eq!(scratch.ken("render all.k").output(), stream);
}

#[test]
fn what_cannot_be_kept_is_told() {
    let scratch = project();
    assert_has(&scratch.ken_with_stdin("import", "a: 123456789012345678901").stderr, "loses digits");
    scratch.ken_with_stdin("import", "a: 1\n---\n- 2\n").error("cannot-generate");
    scratch.ken_with_stdin("import", "# nothing\n").error("nothing-to-import");
    scratch.ken_with_stdin("import", "a: 1\na: 2\n").error("duplicate-key");
}

/// A seeded source of choices.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }

    fn text(&mut self) -> String {
        let pieces = [
            "a", "if", "True", "str", "_", ".", "-", " ", "\n", "\n", "\r", "\t", "\\", "\"", "\"\"\"", "'",
            "$", "${", "}", "#", "é", "😀", "\0", "\u{202e}", "\u{85}", "1", "n", "u0041", "${a}", "$$",
            "\n  ",
        ];
        (0..self.below(6)).map(|_| pieces[self.below(pieces.len())]).collect()
    }

    fn map(&mut self, depth: usize) -> Value {
        (0..=self.below(4)).map(|_| (self.text(), self.value(depth + 1))).collect()
    }

    fn value(&mut self, depth: usize) -> Value {
        match self.below(if depth < 3 { 7 } else { 4 }) {
            0 => json!([null, true, -1, i64::MIN, 0.5, 1e21, -1e-7, {}, []])[self.below(9)].clone(),
            1..=3 => self.text().into(),
            4 => (0..self.below(4)).map(|_| self.value(depth + 1)).collect(),
            _ => self.map(depth),
        }
    }
}

#[test]
fn any_data_comes_back_the_same() {
    let (scratch, mut random) = (project(), Random(1));
    let mut values: Vec<_> = (0..120).map(|_| random.map(0)).collect();
    values.extend([
        json!([1, {"a": [-1]}]),
        json!({}),
        json!("text"),
        json!("two\nlines\n"),
        json!(-2),
        json!(-1.5),
        json!({"str": 1, "if": [[1], [-2]], "print": null}),
    ]);
    let programs: Vec<_> =
        values.iter().map(|it| scratch.ken_with_stdin("import -m json", &it.to_string()).output()).collect();
    run_on_both(&scratch, &programs);
    for (index, value) in values.iter().enumerate() {
        let printed = scratch.ken(&format!("run case{index}.k --format json")).output();
        assert_eq!(&serde_json::from_str::<Value>(&printed).unwrap(), value, "{}", programs[index]);
    }
}
