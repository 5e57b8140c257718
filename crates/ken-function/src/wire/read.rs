//! An encoded struct, seen as JSON.

use prost::encoding::decode_varint;
use serde::ser::{Error, Serialize, SerializeMap, SerializeSeq, Serializer};

use super::{BOOL, LIST, NUMBER, STRING, STRUCT};

/// `option()` reads 128 levels, and an object lies up to seven levels down in `resource_list`.
const DEEPEST: usize = 120;
const TOO_DEEP: &str = "is nested deeper than the limit of 120 levels";
const MALFORMED: &str = "is not a well-formed google.protobuf.Struct";

type Result<T> = std::result::Result<T, &'static str>;

/// The fields of a message: each one's number, and its bytes without any length.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn read(&mut self) -> Option<(u64, &'a [u8])> {
        let key = decode_varint(&mut self.0).ok()?;
        let length = match key & 7 {
            0 => self.0.iter().position(|byte| *byte < 0x80)? + 1,
            1 => 8,
            2 => decode_varint(&mut self.0).ok()?.try_into().ok()?,
            5 => 4,
            _ => return None,
        };
        let (content, rest) = self.0.split_at_checked(length)?;
        self.0 = rest;
        Some((key >> 3, content))
    }

    /// The members of a struct or of a list.
    fn members(self) -> impl Iterator<Item = Result<&'a [u8]>> {
        self.filter(|field| matches!(field, Ok((1, _)) | Err(_))).map(|field| Ok(field?.1))
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = Result<(u64, &'a [u8])>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.0.is_empty() {
            return None;
        }
        let field = self.read();
        if field.is_none() {
            self.0 = &[];
        }
        Some(field.ok_or(MALFORMED))
    }
}

/// One level of a struct, with its values still encoded.
pub struct Object<'a> {
    /// Sorted by key. Of equal keys, the last is kept.
    entries: Vec<(&'a str, &'a [u8])>,
    depth: usize,
}

impl<'a> Object<'a> {
    pub fn new(encoded: impl Iterator<Item = Result<&'a [u8]>>, depth: usize) -> Result<Object<'a>> {
        let mut entries = Vec::with_capacity(8);
        for entry in encoded {
            let mut key = "";
            let mut value = &[][..];
            for field in Fields(entry?) {
                match field? {
                    (1, content) => key = str::from_utf8(content).map_err(|_| MALFORMED)?,
                    (2, content) => value = content,
                    _ => {}
                }
            }
            entries.push((key, value));
        }
        entries.reverse();
        entries.sort_by_key(|(key, _)| *key);
        entries.dedup_by_key(|(key, _)| *key);
        Ok(Object { entries, depth })
    }

    pub fn get(&self, wanted: &str) -> Option<impl Serialize + use<'a>> {
        let (_, encoded) = self.entries.iter().find(|(key, _)| *key == wanted)?;
        Some(Value { encoded, depth: self.depth + 1 })
    }
}

impl Serialize for Object<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(self.entries.len()))?;
        for (key, encoded) in &self.entries {
            map.serialize_entry(key, &Value { encoded, depth: self.depth + 1 })?;
        }
        map.end()
    }
}

struct Value<'a> {
    encoded: &'a [u8],
    depth: usize,
}

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let malformed = || S::Error::custom(MALFORMED);
        let last = Fields(self.encoded).last().transpose().map_err(S::Error::custom)?;
        let Some((number, content)) = last else { return serializer.serialize_unit() };
        match u8::try_from(number).unwrap_or_default() {
            STRUCT | LIST if self.depth >= DEEPEST => Err(S::Error::custom(TOO_DEEP)),
            NUMBER => double(f64::from_le_bytes(content.try_into().map_err(|_| malformed())?), serializer),
            STRING => serializer.serialize_str(str::from_utf8(content).map_err(|_| malformed())?),
            BOOL => serializer.serialize_bool(content.iter().any(|byte| byte & 0x7F != 0)),
            STRUCT => Object::new(Fields(content).members(), self.depth)
                .map_err(S::Error::custom)?
                .serialize(serializer),
            LIST => {
                let mut list = serializer.serialize_seq(None)?;
                for member in Fields(content).members() {
                    let encoded = member.map_err(S::Error::custom)?;
                    list.serialize_element(&Value { encoded, depth: self.depth + 1 })?;
                }
                list.end()
            }
            _ => serializer.serialize_unit(),
        }
    }
}

/// Go prints a whole double as its shortest digits, padded with zeros, and so does Rust.
fn double<S: Serializer>(number: f64, serializer: S) -> std::result::Result<S::Ok, S::Error> {
    const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    match number {
        _ if number.is_nan() => serializer.serialize_str("NaN"),
        f64::INFINITY => serializer.serialize_str("Infinity"),
        f64::NEG_INFINITY => serializer.serialize_str("-Infinity"),
        _ if number.fract() != 0.0 => serializer.serialize_f64(number),
        _ if number.abs() <= EXACT => serializer.serialize_i64(number as i64),
        _ => match number.to_string().parse() {
            Ok(whole) => serializer.serialize_i64(whole),
            Err(_) => serializer.serialize_f64(number),
        },
    }
}
