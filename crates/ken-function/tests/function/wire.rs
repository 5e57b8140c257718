//! The struct codec, against prost's own.

use ken_function::Struct;
use prost::Message;
use prost_types::value::Kind;
use serde_json::{Value as Json, json};

use crate::{assert_fatal, request, seen};

struct Random(u64);

impl Random {
    fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) % bound
    }

    /// The lengths lie around those at which a length takes another byte.
    fn text(&mut self) -> String {
        let length = [0, 1, 40, 5455][self.below(4) as usize] + self.below(8);
        "é\"".repeat(length as usize)
    }

    fn object(&mut self, depth: u64) -> Json {
        (0..self.below(4)).map(|_| (self.text(), self.value(depth + 1))).collect()
    }

    fn value(&mut self, depth: u64) -> Json {
        match self.below(if depth < 4 { 8 } else { 5 }) {
            0 => Json::Null,
            1 => (self.below(2) == 0).into(),
            2 => (self.below(2000) as i64 - 1000).into(),
            3 => (self.below(2000) as f64 + 0.25).into(),
            4 => self.text().into(),
            5 => (0..self.below(4)).map(|_| self.value(depth + 1)).collect(),
            _ => self.object(depth),
        }
    }
}

fn by_prost(object: &Json) -> prost_types::Struct {
    fn value(json: &Json) -> prost_types::Value {
        let kind = match json {
            Json::Null => Kind::NullValue(0),
            Json::Bool(flag) => Kind::BoolValue(*flag),
            Json::Number(number) => Kind::NumberValue(number.as_f64().unwrap()),
            Json::String(text) => Kind::StringValue(text.clone()),
            Json::Array(items) => {
                Kind::ListValue(prost_types::ListValue { values: items.iter().map(value).collect() })
            }
            Json::Object(_) => Kind::StructValue(by_prost(json)),
        };
        prost_types::Value { kind: Some(kind) }
    }
    let fields = object.as_object().unwrap().iter();
    prost_types::Struct { fields: fields.map(|(key, it)| (key.clone(), value(it))).collect() }
}

#[test]
fn both_directions_agree_with_prost() {
    let mut random = Random(7);
    for _ in 0..300 {
        let object = random.object(0);
        let written = Struct::from_json(&object).encode_to_vec();
        assert_eq!(prost_types::Struct::decode(&written[..]).unwrap(), by_prost(&object));
        assert_eq!(
            Struct::decode(&by_prost(&object).encode_to_vec()[..]).unwrap().to_json().unwrap(),
            object
        );
    }
}

#[test]
fn damaged_bytes_are_an_error_or_some_object() {
    let sound = Struct::from_json(&json!({"a": {"b": [1, "text", {"c": null}], "d": true}})).encode_to_vec();
    let (mut random, mut refused) = (Random(11), 0);
    for _ in 0..3000 {
        let mut bytes = sound.clone();
        bytes[2 + random.below(sound.len() as u64 - 2) as usize] = random.below(256) as u8;
        match Struct::decode(&bytes[..]).unwrap().to_json() {
            Ok(object) => assert!(object.is_object()),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 500, "{refused}");
}

#[test]
fn deep_data_reaches_the_program_or_is_fatal() {
    let nested = |levels| Struct::from_json(&(0..levels).fold(json!(1), |inner, _| json!({"a": inner})));
    let types = seen("[typeof(option('params')), typeof(option('resource_list'))]", json!({}), |request| {
        let deepest = crate::Resource { resource: Some(nested(120)), ..Default::default() };
        request.required_resources.entry("r".into()).or_default().items.push(deepest);
    });
    assert_eq!(types, json!(["dict", "dict"]));
    let mut request = request(json!({"source": "items = []"}));
    request.context = Some(nested(121));
    assert_fatal(&request, &["nested deeper"]);
}
