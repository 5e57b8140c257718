//! Values as Go holds and prints them, since a patch's `fmt` is a format of Go's `fmt.Sprintf`.
//!
//! A JSON number that is an `f64` stands for a `float64`, even if it is whole.

use serde_json::Value as Json;

/// The longest text that fits into a function's response.
pub const LONGEST_TEXT: usize = 4 << 20;
pub const TOO_LONG: &str = "the text would be over 4 MiB";

/// Makes every number a float, as it is when it reaches a function.
pub fn with_floats(mut value: Json) -> Json {
    each_number(&mut value, &|number| number.as_f64().into());
    value
}

/// Makes every whole number an integer, as it is once it was written as JSON.
pub fn with_integers(mut value: Json) -> Json {
    each_number(&mut value, &|number| match number.as_f64() {
        Some(float) if number.is_f64() && float.fract() == 0.0 && float.abs() < i64::MAX as f64 => {
            (float as i64).into()
        }
        _ => number.clone(),
    });
    value
}

fn each_number(value: &mut Json, change: &impl Fn(&Json) -> Json) {
    match value {
        Json::Number(_) => *value = change(value),
        Json::Array(items) => items.iter_mut().for_each(|item| each_number(item, change)),
        Json::Object(fields) => fields.values_mut().for_each(|field| each_number(field, change)),
        _ => {}
    }
}

/// As `json.Marshal`, which sorts keys and escapes what is special in HTML.
pub fn to_json(value: &Json) -> String {
    let mut value = with_integers(value.clone());
    value.sort_all_objects();
    let escape =
        |text: String, special: char| text.replace(special, &format!("\\u{:04x}", u32::from(special)));
    ['<', '>', '&', '\u{2028}', '\u{2029}'].into_iter().fold(value.to_string(), escape)
}

/// As `%v`.
pub fn plain(value: &Json) -> String {
    let mut printed = Printed::default();
    printed.value(value, Verb { letter: 'v', ..Verb::default() });
    printed.text
}

/// What a format gives.
#[derive(Default)]
pub struct Printed {
    pub text: String,
    /// Go does not fail when a format and its values do not fit, but writes a complaint such as `%!d(string=a)` into
    /// the text. This says what the first one is about, without the value.
    pub complaint: Option<String>,
}

/// One `%` of a format, such as `%-8.3f`.
#[derive(Clone, Copy, Default)]
struct Verb<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    letter: char,
}

/// As `fmt.Sprintf`. An error says which part of `format` ken cannot print.
pub fn sprintf(format: &str, values: &[Json]) -> Result<Printed, String> {
    let mut printed = Printed::default();
    let mut next = 0;
    let mut is_reordered = false;
    let mut rest = format;
    while let Some((before, after)) = rest.split_once('%') {
        printed.text += before;
        rest = after;
        let (verb, position) = Verb::take(&mut rest)?;
        is_reordered |= position.is_some();
        next = position.map_or(next, |position| position.wrapping_sub(1));
        match (verb.letter, values.get(next)) {
            ('%', _) => printed.text.push('%'),
            ('\0', _) => printed.complain("%!(NOVERB)", "it ends in `%`"),
            (letter, None) => {
                let word = if position.is_some() { "BADINDEX" } else { "MISSING" };
                printed.complain(&format!("%!{letter}({word})"), &format!("`%{letter}` has no value"));
            }
            (_, Some(value)) => {
                printed.value(value, verb);
                next += 1;
            }
        }
        if printed.text.len() > LONGEST_TEXT {
            return Err(TOO_LONG.to_owned());
        }
    }
    printed.text += rest;
    if !is_reordered && next < values.len() {
        let unused: Vec<_> = values[next..].iter().map(with_type).collect();
        printed.complain(&format!("%!(EXTRA {})", unused.join(", ")), "it has more values than verbs");
    }
    Ok(printed)
}

impl<'a> Verb<'a> {
    /// Reads what follows a `%`, and the position of its value if it names one, as in `%[2]s`.
    fn take(rest: &mut &'a str) -> Result<(Verb<'a>, Option<usize>), String> {
        let flags = take_while(rest, |character| "+-0".contains(character));
        let mut position = take_position(rest);
        let width = take_number(rest)?;
        let mut precision = None;
        if let Some(after) = rest.strip_prefix('.') {
            *rest = after;
            precision = Some(take_number(rest)?);
        }
        position = take_position(rest).or(position);
        let letter = rest.chars().next().unwrap_or_default();
        *rest = rest.get(letter.len_utf8()..).unwrap_or_default();
        if " #*[cUOpT".contains(letter) {
            return Err(format!("ken cannot print `{letter}` after `%`"));
        }
        Ok((Verb { flags, width, precision, letter }, position))
    }

    /// A value that is no list and no map, or None if the verb is not for its type.
    fn scalar(self, value: &Json) -> Option<String> {
        let (is_negative, digits) = match (value, value.as_i64()) {
            (Json::String(text), _) => return Some(self.pad("", &self.string(text)?)),
            (Json::Bool(flag), _) if "tv".contains(self.letter) => {
                return Some(self.pad("", &flag.to_string()));
            }
            (Json::Null, _) if self.letter == 'v' => return Some(self.pad("", "<nil>")),
            (_, Some(integer)) => (integer < 0, self.integer(integer.unsigned_abs())?),
            _ => (value.as_f64()? < 0.0, self.float(value.as_f64()?.abs())?),
        };
        let plus = if self.flags.contains('+') && self.letter != 'v' { "+" } else { "" };
        let sign = if is_negative { "-" } else { plus };
        // The precision of an integer says how many zeros it gets, and at 0 it hides a zero.
        let least = match self.precision {
            Some(least) if value.is_i64() => least,
            _ => return Some(self.pad(sign, &digits)),
        };
        let spaced = Verb { flags: if self.flags.contains('-') { "-" } else { "" }, ..self };
        Some(if least == 0 && *value == 0 {
            spaced.pad("", "")
        } else {
            spaced.pad(sign, &format!("{digits:0>least$}"))
        })
    }

    fn string(self, text: &str) -> Option<String> {
        let most = self.precision.unwrap_or(usize::MAX);
        let cut = || text.chars().take(most).collect::<String>();
        let hex = || text.bytes().take(most).map(|byte| format!("{byte:02x}")).collect::<String>();
        match self.letter {
            's' | 'v' => Some(cut()),
            'q' if text.is_ascii() || !self.flags.contains('+') => Some(Json::from(cut()).to_string()),
            'x' => Some(hex()),
            'X' => Some(hex().to_uppercase()),
            _ => None,
        }
    }

    fn integer(self, size: u64) -> Option<String> {
        Some(match self.letter {
            'd' | 'v' => size.to_string(),
            'b' => format!("{size:b}"),
            'o' => format!("{size:o}"),
            'x' => format!("{size:x}"),
            'X' => format!("{size:X}"),
            _ => return None,
        })
    }

    fn float(self, size: f64) -> Option<String> {
        let places = self.precision.unwrap_or(6);
        let text = match (self.letter.to_ascii_lowercase(), self.precision) {
            ('f', _) => format!("{size:.places$}"),
            ('e', _) => with_exponent(&format!("{size:.places$e}")),
            ('g' | 'v', precision) => {
                let places = places.max(1) - 1;
                let rounded =
                    if precision.is_some() { format!("{size:.places$e}").parse().ok()? } else { size };
                let scientific = format!("{rounded:e}");
                let exponent: i64 = scientific.rsplit('e').next()?.parse().ok()?;
                if (-4..=places as i64).contains(&exponent) {
                    rounded.to_string()
                } else {
                    with_exponent(&scientific)
                }
            }
            _ => return None,
        };
        Some(if self.letter.is_uppercase() { text.to_uppercase() } else { text })
    }

    fn pad(self, sign: &str, body: &str) -> String {
        let room = self.width.saturating_sub(sign.len() + body.chars().count());
        if self.flags.contains('-') {
            format!("{sign}{body}{}", " ".repeat(room))
        } else if self.flags.contains('0') {
            format!("{sign}{}{body}", "0".repeat(room))
        } else {
            format!("{}{sign}{body}", " ".repeat(room))
        }
    }
}

impl Printed {
    /// The verb applies to each item of a list, and to each key and value of a map.
    fn value(&mut self, value: &Json, verb: Verb) {
        match value {
            _ if self.text.len() > LONGEST_TEXT => {}
            Json::Array(items) => {
                self.text.push('[');
                for (position, item) in items.iter().enumerate() {
                    self.text += if position > 0 { " " } else { "" };
                    self.value(item, verb);
                }
                self.text.push(']');
            }
            Json::Object(fields) => {
                let mut fields: Vec<_> = fields.iter().collect();
                fields.sort_by_key(|(key, _)| *key);
                self.text += "map[";
                for (position, (key, field)) in fields.into_iter().enumerate() {
                    self.text += if position > 0 { " " } else { "" };
                    self.value(&key.as_str().into(), verb);
                    self.text.push(':');
                    self.value(field, verb);
                }
                self.text.push(']');
            }
            _ => match verb.scalar(value) {
                Some(text) => self.text += &text,
                None => self.complain(
                    &format!("%!{}({})", verb.letter, with_type(value)),
                    &format!("`%{}` is not for a value of the type {}", verb.letter, type_of(value)),
                ),
            },
        }
    }

    fn complain(&mut self, text: &str, complaint: &str) {
        self.text += text;
        self.complaint.get_or_insert_with(|| complaint.to_owned());
    }
}

/// Go's name for the type of a value.
pub fn type_of(value: &Json) -> &'static str {
    match value {
        Json::Null => "<nil>",
        Json::Bool(_) => "bool",
        Json::Number(number) if number.is_i64() => "int64",
        Json::Number(_) => "float64",
        Json::String(_) => "string",
        Json::Array(_) => "[]interface {}",
        Json::Object(_) => "map[string]interface {}",
    }
}

fn with_type(value: &Json) -> String {
    if value.is_null() { plain(value) } else { format!("{}={}", type_of(value), plain(value)) }
}

/// Turns Rust's `1.5e6` into Go's `1.5e+06`.
fn with_exponent(scientific: &str) -> String {
    let (digits, exponent) = scientific.split_once('e').unwrap_or((scientific, "0"));
    format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or_default())
}

fn take_while<'a>(rest: &mut &'a str, is_taken: impl Fn(char) -> bool) -> &'a str {
    let (taken, after) = rest.split_at(rest.find(|character| !is_taken(character)).unwrap_or(rest.len()));
    *rest = after;
    taken
}

/// No digits count as zero.
fn take_number(rest: &mut &str) -> Result<usize, &'static str> {
    const WIDEST: usize = 9999;
    match take_while(rest, |character| character.is_ascii_digit()) {
        "" => Ok(0),
        digits => digits
            .parse()
            .ok()
            .filter(|number| *number <= WIDEST)
            .ok_or("a width or a precision is over 9999"),
    }
}

fn take_position(rest: &mut &str) -> Option<usize> {
    let (digits, after) = rest.strip_prefix('[')?.split_once(']')?;
    let position = digits.parse().ok()?;
    *rest = after;
    Some(position)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn print(format: &str, values: Json) -> Printed {
        sprintf(format, values.as_array().unwrap()).unwrap()
    }

    #[test]
    fn verbs_print_as_in_go() {
        for (format, values, expected) in [
            ("%s-%s", json!(["a", "b"]), "a-b"),
            ("%[2]s.%[1]s.%s", json!(["a", "b"]), "b.a.b"),
            ("%.3s|%-4s|%4s|%.0s", json!(["abcdef", "é", "b", "c"]), "abc|é   |   b|"),
            ("%d %03d %+d %x %.3d", json!([5, -7, 2, 255, 4]), "5 -07 +2 ff 004"),
            ("%v %v %v %v", json!([5.0, 123456.0, 1234567.0, 0.00001]), "5 123456 1.234567e+06 1e-05"),
            ("%.0fGi %f %.2e %.3g", json!([20.0, 1.5, 1500.0, 1234.0]), "20Gi 1.500000 1.50e+03 1.23e+03"),
            ("%q %t %v 100%%", json!(["a\"b", true, null]), r#""a\"b" true <nil> 100%"#),
            ("%v %q", json!([{"b": [1, 2], "a": "x"}, ["a", "b"]]), r#"map[a:x b:[1 2]] ["a" "b"]"#),
        ] {
            let printed = print(format, values);
            assert_eq!((printed.text.as_str(), printed.complaint), (expected, None));
        }
    }

    #[test]
    fn a_misfit_is_written_into_the_text_and_told_without_its_value() {
        for (format, values, expected) in [
            ("%d", json!([7.0]), "%!d(float64=7)"),
            ("%s", json!([7]), "%!s(int64=7)"),
            ("%s-%s", json!(["7"]), "7-%!s(MISSING)"),
            ("%[0]s", json!(["7"]), "%!s(BADINDEX)"),
            ("fixed", json!(["7"]), "fixed%!(EXTRA string=7)"),
            ("%s%", json!(["7"]), "7%!(NOVERB)"),
        ] {
            let printed = print(format, values);
            assert_eq!(printed.text, expected);
            assert!(!printed.complaint.unwrap().contains('7'));
        }
    }

    #[test]
    fn a_text_cannot_grow_without_bound() {
        assert!(sprintf("%99999999999999999999s", &[json!("a")]).is_err());
        assert!(sprintf(&"%9999[1]s".repeat(500), &[json!("a")]).is_err());
    }

    #[test]
    fn json_has_sorted_keys_and_escapes() {
        assert_eq!(to_json(&json!({"b": 1.0, "a": "<&"})), r#"{"a":"\u003c\u0026","b":1}"#);
    }
}
