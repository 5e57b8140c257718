//! The `${VARIABLE}` expansions of a Flux Kustomization's `postBuild`. They are a subset of bash's, with differences:
//! `$VARIABLE` stays as it is, `$$` is one `$`, and `:?` and `:+` give a default as `:-` does.

use glob::Pattern;

/// How deep one expansion may stand in the arguments of another.
const DEEPEST: usize = 32;
/// The limit on the length of a result, since an expansion can square the size of its input. kustomize-controller
/// would run out of memory long before.
const LONGEST: usize = 64 << 20;

/// What is known of a variable.
pub enum Value<'a> {
    /// The variable's text, which is empty if it is not set.
    Text(&'a str),
    /// Only the cluster knows the value. Each expansion that uses it stays as it is written.
    Unknown,
}

/// Why a text cannot be expanded, and the expansion's variable if it has one.
#[derive(Debug, PartialEq, Eq)]
pub struct Malformed(pub String);

/// `text` with its variables expanded. `look_up` gets each name, and whether a default follows it.
pub fn expand<'a>(text: &str, look_up: &mut dyn FnMut(&str, bool) -> Value<'a>) -> Result<String, Malformed> {
    let mut parser = Parser { rest: text, look_up, has_unknown: false, depth: 0 };
    let mut out = String::with_capacity(text.len());
    while let Some(dollar) = parser.rest.find('$') {
        out += &parser.rest[..dollar];
        parser.rest = &parser.rest[dollar..];
        let written = parser.rest;
        if parser.eat("${") {
            parser.has_unknown = false;
            let value = parser.expansion()?;
            out += if parser.has_unknown { &written[..written.len() - parser.rest.len()] } else { &value };
        } else if parser.eat("$$") || parser.eat("$") {
            out.push('$');
        }
        if out.len() > LONGEST {
            return Err(Malformed("the result is larger than 64 MiB".to_owned()));
        }
    }
    Ok(out + parser.rest)
}

struct Parser<'t, 'f, 'a> {
    rest: &'t str,
    look_up: &'f mut dyn FnMut(&str, bool) -> Value<'a>,
    has_unknown: bool,
    depth: usize,
}

impl<'t> Parser<'t, '_, '_> {
    /// Reads what follows a `${`, with its closing brace, and gives its value.
    fn expansion(&mut self) -> Result<String, Malformed> {
        let is_length = self.eat("#");
        let end = self.rest.find(|character: char| !character.is_alphanumeric() && character != '_');
        let (name, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        if name.is_empty() {
            return Err(Malformed("a `${` is not followed by the name of a variable".to_owned()));
        }
        let operators = [
            ":=", ":-", ":?", ":+", "=", ":", ",,", ",", "^^", "^", "//", "/#", "/%", "/", "##", "#", "%%",
            "%",
        ];
        let operator =
            operators.into_iter().find(|operator| !is_length && self.eat(operator)).unwrap_or_default();
        let is_default = matches!(operator, ":=" | ":-" | ":?" | ":+" | "=");
        let value = match (self.look_up)(name, is_default) {
            Value::Text(value) => value,
            Value::Unknown => {
                self.has_unknown = true;
                ""
            }
        };
        let malformed = || Malformed(format!("Flux cannot read what follows `${{{name}`"));
        let result = match operator {
            "" if is_length => value.len().to_string(),
            "" => value.to_owned(),
            _ if is_default => {
                let was_unknown = self.has_unknown;
                let mut default = String::new();
                while !self.rest.starts_with('}') {
                    default += &self.argument(&['}'], false)?.ok_or_else(malformed)?;
                }
                if value.is_empty() {
                    default
                } else {
                    self.has_unknown = was_unknown;
                    value.to_owned()
                }
            }
            ",," => value.to_lowercase(),
            "^^" => value.to_uppercase(),
            "," | "^" => {
                let (first, others) = value.split_at(value.ceil_char_boundary(1));
                (if operator == "," { first.to_lowercase() } else { first.to_uppercase() }) + others
            }
            ":" => {
                let start = self.argument(&[':', '}'], false)?.ok_or_else(malformed)?;
                let length = if self.eat(":") {
                    Some(self.argument(&['}'], false)?.ok_or_else(malformed)?)
                } else {
                    None
                };
                part_of(value, &start, length.as_deref()).ok_or_else(malformed)?
            }
            "#" | "##" | "%" | "%%" => {
                trimmed(value, operator, &self.argument(&['}'], false)?.ok_or_else(malformed)?)
            }
            _ => {
                let old = self
                    .argument(&['/'], true)?
                    .filter(|_| self.rest.starts_with('/'))
                    .ok_or_else(malformed)?;
                self.rest = self.rest.trim_start_matches('/');
                let new = self.argument(&['}'], true)?;
                replaced(value, operator, &old, new.as_deref()).ok_or_else(malformed)?
            }
        };
        if self.eat("}") { Ok(result) } else { Err(malformed()) }
    }

    /// One expansion, or the text up to the next one or to one of `ends`. There is none if it would be empty.
    fn argument(&mut self, ends: &[char], has_escapes: bool) -> Result<Option<String>, Malformed> {
        if self.eat("${") {
            if self.depth == DEEPEST {
                return Err(Malformed("variables are nested too deeply".to_owned()));
            }
            self.depth += 1;
            let value = self.expansion();
            self.depth -= 1;
            return value.map(Some);
        }
        let mut text = String::new();
        while !self.rest.starts_with("${") && !self.rest.starts_with(ends) {
            if has_escapes && ["$$", "\\/", "\\\\"].iter().any(|escape| self.rest.starts_with(escape)) {
                self.rest = &self.rest[1..];
            }
            let Some(character) = self.rest.chars().next() else { break };
            text.push(character);
            self.rest = &self.rest[character.len_utf8()..];
        }
        Ok(Some(text).filter(|text| !text.is_empty()))
    }

    fn eat(&mut self, start: &str) -> bool {
        let rest: Option<&'t str> = self.rest.strip_prefix(start);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }
}

/// The bytes from `start`, which counts from the end if it is negative. Flux crashes on a negative length.
fn part_of(value: &str, start: &str, length: Option<&str>) -> Option<String> {
    let (Ok(start), Ok(length)) = (start.parse::<isize>(), length.map(str::parse::<isize>).transpose())
    else {
        return Some(value.to_owned());
    };
    let start = if start < 0 {
        value.len().saturating_add_signed(start)
    } else {
        value.len().min(start.unsigned_abs())
    };
    let rest = &value.as_bytes()[start..];
    let length = length.map_or(Some(rest.len()), |length| usize::try_from(length).ok())?;
    Some(String::from_utf8_lossy(&rest[..length.min(rest.len())]).into_owned())
}

/// `value` without the shortest or, with a doubled operator, the longest start or end that `pattern` matches.
fn trimmed(value: &str, operator: &str, pattern: &str) -> String {
    let is_longest = operator.len() == 2;
    if operator.starts_with('#') {
        return without_start(value, pattern, is_longest).to_owned();
    }
    // Flux reverses the pattern with the value. That breaks a class such as `[a-z]`, so it then trims nothing.
    let reversed = |text: &str| text.chars().rev().collect::<String>();
    reversed(without_start(&reversed(value), &reversed(pattern), is_longest))
}

fn without_start<'a>(value: &'a str, pattern: &str, is_longest: bool) -> &'a str {
    let mut pattern = pattern.replace("[^", "[!");
    while pattern.contains("**") {
        pattern = pattern.replace("**", "*");
    }
    let Ok(pattern) = Pattern::new(&pattern) else { return value };
    let splits = (1..=value.len()).filter_map(|length| value.split_at_checked(length));
    let mut rests = splits.filter(|(start, _)| pattern.matches(start)).map(|(_, rest)| rest);
    (if is_longest { rests.next_back() } else { rests.next() }).unwrap_or(value)
}

fn replaced(value: &str, operator: &str, old: &str, new: Option<&str>) -> Option<String> {
    let with = new.unwrap_or_default();
    Some(match (operator, new) {
        ("//", _) if value.len().saturating_mul(with.len()) / old.len().max(1) > LONGEST => return None,
        ("//", _) => value.replace(old, with),
        ("/", _) => value.replacen(old, with, 1),
        ("/#", Some(_)) if value.starts_with(old) => value.replacen(old, with, 1),
        ("/%", Some(_)) if value.ends_with(old) => value[..value.len() - old.len()].to_owned() + with,
        _ => value.to_owned(),
    })
}
