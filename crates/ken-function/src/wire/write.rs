//! JSON, encoded as a struct.

use prost::bytes::Bytes;
use prost::encoding::encode_varint;
use serde_json::{Map, Value as Json};

use super::{BOOL, LIST, NULL, NUMBER, STRING, STRUCT};

const FIXED_64: u8 = 1;
const DELIMITED: u8 = 2;

/// Encodes each member of `object` as an entry of a struct.
pub fn entries(object: &Map<String, Json>) -> Vec<Bytes> {
    let mut out = Vec::with_capacity(1024);
    let mut write = |(key, member): (&String, &Json)| {
        entry(key, member, &mut out);
        out.len()
    };
    let ends: Vec<usize> = object.iter().map(&mut write).collect();
    let all = Bytes::from(out);
    let mut start = 0;
    ends.into_iter().map(|end| all.slice(std::mem::replace(&mut start, end)..end)).collect()
}

fn entry(key: &str, member: &Json, out: &mut Vec<u8>) {
    text(1, key, out);
    message(2, out, |out| value(member, out));
}

fn value(json: &Json, out: &mut Vec<u8>) {
    match json {
        Json::Null => out.extend([NULL << 3, 0]),
        Json::Bool(flag) => out.extend([BOOL << 3, u8::from(*flag)]),
        Json::Number(number) => {
            out.push(NUMBER << 3 | FIXED_64);
            out.extend(number.as_f64().unwrap_or_default().to_le_bytes());
        }
        Json::String(string) => text(STRING, string, out),
        Json::Array(items) => {
            message(LIST, out, |out| items.iter().for_each(|item| message(1, out, |out| value(item, out))));
        }
        Json::Object(members) => message(STRUCT, out, |out| {
            members.iter().for_each(|(key, member)| message(1, out, |out| entry(key, member, out)));
        }),
    }
}

fn text(field: u8, text: &str, out: &mut Vec<u8>) {
    out.push(field << 3 | DELIMITED);
    encode_varint(text.len() as u64, out);
    out.extend_from_slice(text.as_bytes());
}

/// Leaves one byte for the length, which is nearly always enough, and so needs no pass to measure.
fn message(field: u8, out: &mut Vec<u8>, content: impl FnOnce(&mut Vec<u8>)) {
    out.extend([field << 3 | DELIMITED, 0]);
    let start = out.len();
    content(out);
    let end = out.len();
    let length = out.len() - start;
    if length < 0x80 {
        out[start - 1] = length as u8;
    } else {
        out[start - 1] = length as u8 | 0x80;
        encode_varint(length as u64 >> 7, out);
        let added = out.len() - end;
        out[start..].rotate_right(added);
    }
}
