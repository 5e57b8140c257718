//! Whatever is written reads back as the same data, whichever YAML version the reader follows.

use ken_source::SourceMap;
use ken_yaml::Dialect;
use serde_json::Value as Json;

use super::{Filter, json, to_json, to_json_reusing, yaml};
use crate::value::{Dict, Value};
use crate::{Limits, Meter};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "a", "b c", " ", "\n", "\n", "\r", "\t", ":", ": ", "#", " #", "-", "- ", "?", "'", "\"", "\\", ",", "[", "}",
    "|", ">", "&", "*", "!", "%", "@", "`", "~", "=", "<<", "---", "...", "y", "No", "ON", "null", "True", "0", "7",
    "0x", "0o", "_", ".", "e3", ".inf", "+", "12:30", "2001-01-01", "é", "😀", "\0", "\u{7F}", "\u{85}", "\u{A0}",
    "\u{2028}", "\u{2029}", "\u{FEFF}",
];

struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0
    }

    fn below(&mut self, bound: usize) -> usize {
        self.next() as usize % bound
    }

    fn text(&mut self) -> String {
        let text: String = (0..self.below(4)).map(|_| PIECES[self.below(PIECES.len())]).collect();
        text.repeat(if self.below(40) == 0 { 70 } else { 1 })
    }

    fn value(&mut self, depth: usize) -> Value {
        match self.below(if depth < 4 { 9 } else { 6 }) {
            0 => [Value::None, true.into(), false.into()][self.below(3)].clone(),
            1 => Value::Int(self.next() as i64 >> self.below(64)),
            2 => format!("{}e{}", self.below(2000) as i32 - 1000, self.below(38) as i32 - 19)
                .parse::<f64>()
                .unwrap()
                .into(),
            3..6 => self.text().into(),
            6 => (0..self.below(4)).map(|_| self.value(depth + 1)).collect::<Vec<_>>().into(),
            _ => {
                let mut dict = Dict::new();
                (0..self.below(4)).for_each(|_| dict.insert(self.text(), self.value(depth + 1)));
                dict.into()
            }
        }
    }
}

/// Kubernetes reads `1.0` as `1`.
fn with_floats(json: Json) -> Json {
    match json {
        Json::Number(number) => number.as_f64().into(),
        Json::Array(items) => items.into_iter().map(with_floats).collect(),
        Json::Object(members) => members.into_iter().map(|(key, value)| (key, with_floats(value))).collect(),
        other => other,
    }
}

fn read(text: &str, dialect: Dialect) -> Json {
    let file = SourceMap::new().add("out.yaml", text).unwrap();
    let documents = ken_yaml::read(&file, dialect).unwrap_or_else(|error| panic!("{text:?}: {error:?}"));
    assert_eq!(documents.len(), 1, "{text:?}");
    documents[0].to_json()
}

#[test]
fn yaml_and_json_read_back_as_they_were_written() {
    let mut random = Random(0x6B65_6E21);
    let meter = &mut Meter::new(Limits::default());
    for round in 0..4000 {
        let value = Value::from(vec![random.value(0)]);
        let expected = to_json(&value, Filter::default(), meter).unwrap();
        let mut text = String::new();
        yaml::write(&value, Filter::default(), &mut text, meter).unwrap();
        assert_eq!(read(&text, Dialect::CORE), expected, "{text:?}");
        assert_eq!(with_floats(read(&text, Dialect::KUBERNETES)), with_floats(expected.clone()), "{text:?}");
        assert!(!text.contains(['\r', '\u{85}', '\u{2028}', '\u{2029}']), "only YAML 1.1 breaks {text:?}");

        text.clear();
        json::write(&value, Filter::default(), round % 3, &mut text, meter).unwrap();
        assert_eq!(serde_json::from_str::<Json>(&text).unwrap(), expected, "{text:?}");
    }
}

#[test]
fn nothing_of_a_spare_tree_shows_through() {
    let meter = &mut Meter::new(Limits::default());
    let convert =
        |spare, value: &Value, meter: &mut Meter| to_json_reusing(spare, value, Filter::default(), meter);
    let mut random = Random(11);
    let mut spare = Json::Null;
    for _ in 0..4000 {
        // Few keys, so that the spare often has the same ones, or the same in another order.
        let mut dict = Dict::new();
        (0..random.below(3)).for_each(|_| dict.insert(["a", "b"][random.below(2)], random.value(2)));
        let value = Value::from(dict);
        spare = convert(spare, &value, meter).unwrap();
        assert_eq!(spare.to_string(), convert(Json::Null, &value, meter).unwrap().to_string());
    }
}

#[test]
fn floats_take_an_exponent_outside_the_usual_range() {
    let meter = &mut Meter::new(Limits::default());
    let floats = [1e15, 1e16, 1e-5, 1e-6, 96602368898286.0 + 0.125].map(Value::Float);
    let mut text = String::new();
    json::write(&floats.to_vec().into(), Filter::default(), 0, &mut text, meter).unwrap();
    assert_eq!(text, "[1000000000000000.0, 1e+16, 0.00001, 1e-6, 96602368898286.12]");
}

#[test]
fn long_floats_read_back_exactly() {
    let mut random = Random(7);
    let meter = &mut Meter::new(Limits::default());
    let edges = [f64::MAX, f64::MIN_POSITIVE, 5e-324];
    for number in (0..4000).map(|_| f64::from_bits(random.next())).filter(|n| n.is_finite()).chain(edges) {
        let mut text = String::new();
        yaml::write(&number.into(), Filter::default(), &mut text, meter).unwrap();
        let read: f64 = text.trim_end().parse().unwrap();
        assert_eq!(read, number, "written as {text}");
    }
}
