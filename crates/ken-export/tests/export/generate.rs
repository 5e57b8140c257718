//! Random schemas, and data that lies near their edges.

use fastrand::Rng;
use ken::Json;
use serde_json::{Map, json};

/// A type, with a default, values to try, and tests of an attribute `$`.
struct Sort {
    ty: &'static str,
    default: &'static str,
    values: &'static str,
    tests: &'static [&'static str],
}

const SORTS: [Sort; 10] = [
    Sort {
        ty: "int",
        default: "_TWO + 1",
        values: "[-3, 0, 1, 2, 3, 4, 6, 10]",
        tests: &[
            "$ >= 1",
            "$ < 4",
            "0 <= $ <= _TWO * 2",
            "2 < $",
            "$ % 2 == 0",
            "multiplyof($, 3)",
            "$ in [1, 2]",
            "$ != 3",
        ],
    },
    Sort {
        ty: "float",
        default: "1.5",
        values: "[-0.5, 0, 1, 1.5, 2.5]",
        tests: &["$ > 0", "$ <= 1.5", "$ == 1"],
    },
    Sort {
        ty: "str",
        default: "\"ab\"",
        values: r#"["", "a", "ab", "a.b", "axb", "b'c", "abcd"]"#,
        tests: &[
            "len($) <= 2",
            "len($) > 1",
            "len($.chars()) == 3",
            "regex.match($, r\"^[a-c]+\\Z\")",
            "regex.match($, r\"^[a-c]*$ \".strip())",
            "regex.match($, \"b\")",
            "_match(str($), \"^a\")",
            "_match(str($), \"[bn]\")",
            "$.startswith(\"a.\")",
            "$.endswith(\"'c\")",
            "\"b\" in $",
            "$ not in [\"a\", \"ab\"]",
        ],
    },
    Sort { ty: "bool", default: "True", values: "[true, false]", tests: &["$ == False"] },
    Sort { ty: "\"a\" | \"b\"", default: "\"a\"", values: r#"["a", "b", "c"]"#, tests: &["$ == \"a\""] },
    Sort { ty: "int | str", default: "1", values: r#"[0, 1, "", "a"]"#, tests: &["$ == 1", "$ != \"a\""] },
    Sort {
        ty: "[int]",
        default: "[]",
        values: r#"[[], [1], [1, 1], [0, 2], [1, 2, 3], ["a"]]"#,
        tests: &[
            "len($) < 3",
            "isunique($)",
            "all n in $ { n > 0 }",
            "any n in $ { n == 2 }",
            "all n in $ { n > 1 if n }",
            "1 in $",
        ],
    },
    Sort {
        ty: "{str:int}",
        default: "{}",
        values: r#"[{}, {"a": 1}, {"a": 0, "bc": 2}, {"b": "x"}]"#,
        tests: &[
            "len($) <= 1",
            "\"a\" in $",
            "all k, v in $ { v > 0 }",
            "all k in $ { len(k) == 1 }",
            "any k, v in $ { v == 2 }",
        ],
    },
    Sort {
        ty: "Part",
        default: "Part {}",
        values: r#"[{}, {"size": 0}, {"size": 5}, {"size": 9}, {"tag": "x"}, {"tag": ""}, {"sise": 1}]"#,
        tests: &["$.size > 1", "$?.tag", "$?.tag == \"x\""],
    },
    Sort {
        ty: "[Part]",
        default: "[]",
        values: r#"[[], [{}], [{"size": 1}, {"tag": "x"}], [{"size": 9}]]"#,
        tests: &["all part in $ { part.size > 1 }", "any part in $ { part.tag }"],
    },
];

const PRELUDE: &str = "
schema Part:
    size: int = 2
    tag?: str
    check:
        size < 8

_TWO = 2
_match = regex.match
";

pub struct Sample {
    pub code: String,
    attributes: Vec<(String, &'static Sort)>,
}

impl Sample {
    pub fn new(rng: &mut Rng) -> Sample {
        let attributes =
            (0..rng.usize(1..4)).map(|index| (format!("a{index}"), &SORTS[rng.usize(..SORTS.len())]));
        let mut sample =
            Sample { code: "import regex\n\nschema Root:\n".to_owned(), attributes: attributes.collect() };
        for (name, sort) in &sample.attributes {
            let default = if rng.usize(..4) == 0 { format!(" = {}", sort.default) } else { String::new() };
            sample.code +=
                &format!("    {name}{}: {}{default}\n", if rng.bool() { "?" } else { "" }, sort.ty);
        }
        sample.code += "    check:\n";
        for _ in 0..rng.usize(1..3) {
            let guard = if rng.bool() { format!(" if {}", sample.condition(rng, 0)) } else { String::new() };
            sample.code += &format!("        {}{guard}\n", sample.condition(rng, 2));
        }
        sample.code += PRELUDE;
        sample
    }

    fn condition(&self, rng: &mut Rng, depth: usize) -> String {
        match if depth == 0 { 9 } else { rng.usize(..7) } {
            0 => format!("(not {})", self.condition(rng, depth - 1)),
            1 => format!("({} and {})", self.condition(rng, depth - 1), self.condition(rng, depth - 1)),
            2 => format!("({} or {})", self.condition(rng, depth - 1), self.condition(rng, depth - 1)),
            _ => {
                let (name, sort) = &self.attributes[rng.usize(..self.attributes.len())];
                let tests = if rng.usize(..3) == 0 {
                    &["$", "$", "$ != None", "$ not in [None, Undefined]"]
                } else {
                    sort.tests
                };
                format!("({})", tests[rng.usize(..tests.len())].replacen('$', name, 1))
            }
        }
    }

    pub fn data(&self, rng: &mut Rng, with_nulls: bool) -> Json {
        let mut data = Map::new();
        for (name, sort) in &self.attributes {
            let values: Vec<Json> = serde_json::from_str(sort.values).unwrap();
            // The export refuses null for an attribute that is not optional, even where KCL would use the default.
            let is_excepted = self
                .code
                .lines()
                .any(|line| line.starts_with(&format!("    {name}:")) && line.contains(" = "));
            let value = match rng.usize(..20) {
                0..4 => continue,
                4 | 5 if with_nulls && !is_excepted => Json::Null,
                6 => json!([[true]]),
                _ => values[rng.usize(..values.len())].clone(),
            };
            data.insert(name.clone(), value);
        }
        data.into()
    }
}
