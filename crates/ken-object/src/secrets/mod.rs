//! The one place that knows which values are secret.
//!
//! A mask is the same for every value. A digest, however short or salted, would let a reader test guesses.

mod redact;

use aho_corasick::{AhoCorasick, MatchKind};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use ken_source::{Diagnostic, FieldPath, SourceMap, Span, Step};
use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use self::redact::redact;
use crate::Object;
use crate::json::text;

/// What stands in for a secret value.
pub const MASK: &str = "(secret)";

/// A shorter value, such as `true` or `5432`, turns up in other objects by chance.
const SHORTEST_COPY: usize = 6;

/// How the names of variables and settings that hold credentials end, without case and punctuation.
const CREDENTIALS: [&str; 8] =
    ["password", "passwd", "passphrase", "token", "apikey", "secretkey", "accesskey", "clientsecret"];

/// The secret values of some objects. These are secret:
///
/// - the `data` and `stringData` of a Secret, also one that is embedded in another object;
/// - a Secret's copy of itself in kubectl's `last-applied-configuration`;
/// - the `value` beside a `name` such as `DB_PASSWORD`, and the text under such a key;
/// - a checksum annotation that names a secret, since a short value can be guessed from its hash;
/// - copies of any of those, plain or in base64, in other fields.
pub struct Secrets {
    /// Finds the values in other text. None if there are too many to search for, and all text is suspect.
    copies: Option<AhoCorasick>,
    short: FxHashSet<String>,
    /// The sorted offsets at which secret fields were set.
    places: Vec<u32>,
}

impl Secrets {
    /// For a comparison, give the objects of both sides.
    pub fn of<'a>(objects: impl IntoIterator<Item = &'a Object>) -> Secrets {
        Secrets::of_twins(objects.into_iter().map(|object| (object, None)))
    }

    /// Each object may come with another of equal data, which spares a search.
    pub fn of_twins<'a>(objects: impl Iterator<Item = (&'a Object, Option<&'a Object>)>) -> Secrets {
        let (mut values, mut names, mut places) = (FxHashSet::default(), FxHashSet::default(), Vec::new());
        for (object, twin) in objects {
            let identity = object.identity();
            names.extend(identity.name.split('/').chain([identity.namespace]));
            each_secret(&object.data, false, &mut Vec::new(), &mut |steps, value| {
                let path = steps.iter().map(|step| step.map_or_else(Step::Index, Step::from)).collect();
                let path = FieldPath(path);
                places.extend(twin.into_iter().chain([object]).map(|it| it.place_of(&path).start));
                let written = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                let decoded = BASE64.decode(&written).ok().and_then(|bytes| String::from_utf8(bytes).ok());
                values.insert(BASE64.encode(&written));
                for form in decoded.into_iter().chain([written]) {
                    values.extend(as_quoted(&form));
                    values.extend(form.lines().map(|line| line.trim().to_owned()));
                }
            });
        }
        // The name of an object is shown in any case.
        values.retain(|value| !value.is_empty() && !names.contains(value.as_str()));
        let (long, short): (FxHashSet<_>, _) = values.into_iter().partition(|it| it.len() >= SHORTEST_COPY);
        places.sort_unstable();
        let copies = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&long).ok();
        Secrets { copies, short, places }
    }

    /// An object's data in the same shape, with [`MASK`] for each secret value.
    pub fn mask(&self, data: &Json) -> Json {
        self.masked(data, false)
    }

    /// The part of [`Secrets::mask`] at `path`.
    pub fn mask_at(&self, data: &Json, path: &FieldPath) -> Json {
        let (mut value, mut is_secret) = (data, false);
        for step in path.steps() {
            (value, is_secret) = match step {
                Step::Key(key) => (&value[key], is_secret || holds_secret(value, key, &value[key])),
                Step::Index(index) => (&value[index], is_secret),
                Step::Each => (&Json::Null, is_secret),
            };
        }
        self.masked(value, is_secret)
    }

    /// Whether `text` is a secret value, or holds a copy of one.
    pub fn is_in(&self, text: &str) -> bool {
        self.short.contains(text) || self.copies.as_ref().is_none_or(|copies| copies.is_match(text))
    }

    /// `text` with [`MASK`] for each copy of a secret value.
    pub fn scrub(&self, text: &str) -> String {
        let Some(copies) = &self.copies else { return MASK.to_owned() };
        let mut scrubbed = String::with_capacity(text.len());
        copies.replace_all_with(text, &mut scrubbed, |_, _, scrubbed| {
            scrubbed.push_str(MASK);
            true
        });
        scrubbed
    }

    /// As [`Secrets::scrub`], and a short value, such as a port, is masked where it is a word of its own.
    pub fn scrub_words(&self, text: &str) -> String {
        let mask_words = |text: String, is_gap: &dyn Fn(char) -> bool| -> String {
            let mask = |piece: &str| {
                let word = piece.trim_end_matches(is_gap);
                if self.is_in(word) { piece.replacen(word, MASK, 1) } else { piece.to_owned() }
            };
            text.split_inclusive(is_gap).map(mask).collect()
        };
        // A value may hold punctuation itself, or stand next to it.
        let text = mask_words(self.scrub(text), &|it| it.is_whitespace() || "\"'`".contains(it));
        mask_words(text, &|it| !it.is_alphanumeric())
    }

    /// Keeps the secrets of `object` out of `faults`, which are about it: their texts and their source lines.
    pub fn protect(object: &Object, faults: &mut [Diagnostic]) {
        if faults.is_empty() {
            return;
        }
        let secrets = Secrets::of([object]);
        for fault in faults {
            secrets.mask_diagnostic(fault);
            fault.hide_excerpts |= object.kind() == "Secret" || !secrets.places.is_empty();
        }
    }

    /// Masks the secret values in all the texts of `diagnostic`.
    pub fn mask_diagnostic(&self, diagnostic: &mut Diagnostic) {
        let Diagnostic { message, labels, path, expected, found, suggestion, hints, trace, .. } = diagnostic;
        let keys = path.iter_mut().flat_map(|path| &mut path.0).filter_map(|step| match step {
            Step::Key(key) => Some(key),
            _ => None,
        });
        let labels = labels.iter_mut().chain(trace).map(|label| &mut label.message);
        let details = [expected, found, suggestion].into_iter().flatten().chain(hints);
        for text in details.chain(keys).chain(labels).chain([message]) {
            *text = self.scrub_words(text);
        }
    }

    /// The source line on which `span` starts, unless it sets a secret field or holds a secret value. If there
    /// are any secrets, it keeps only the strings that `is_public` knows to be shown anyway.
    pub fn excerpt(
        &self,
        span: Span,
        sources: &SourceMap,
        is_public: impl Fn(&str) -> bool,
    ) -> Option<String> {
        /// A longer line is data or generated, and no help to a reader.
        const REACH: usize = 400;
        let file = sources.file_at(span.start)?;
        let (before, after) = file.text().split_at_checked((span.start - file.base()) as usize)?;
        let head = before.bytes().rev().take(REACH).take_while(|byte| *byte != b'\n').count();
        let tail = after.bytes().take(REACH).take_while(|byte| *byte != b'\n').count();
        let whole = Span::new(span.start - head as u32, span.start + tail as u32);
        let next_place = self.places.get(self.places.partition_point(|place| *place < whole.start));
        let line = file.slice(whole);
        let mut quoted = line.split(['"', '\'']);
        let mut words = line.split(|it: char| it.is_whitespace() || ",:={}[]()".contains(it));
        let is_secret = next_place.is_some_and(|place| *place <= whole.end)
            || self.copies.as_ref().is_none_or(|copies| copies.is_match(line))
            || quoted.any(|part| self.short.contains(part))
            || words.any(|word| self.short.contains(word));
        let line = Some(line).filter(|_| head.max(tail) < REACH && !is_secret)?;
        if self.places.is_empty() { Some(line.to_owned()) } else { redact(line, is_public) }
    }

    fn masked(&self, value: &Json, is_secret: bool) -> Json {
        match value {
            Json::Object(fields) => {
                let field = |(key, field): (&String, &Json)| match key.as_str() {
                    "apiVersion" | "kind" if !is_secret && field.is_string() => (key.clone(), field.clone()),
                    _ => (key.clone(), self.masked(field, is_secret || holds_secret(value, key, field))),
                };
                Json::Object(fields.iter().map(field).collect())
            }
            Json::Array(items) => items.iter().map(|item| self.masked(item, is_secret)).collect(),
            Json::Null => Json::Null,
            _ if is_secret => MASK.into(),
            Json::String(text) => self.scrub(text).into(),
            _ => value.clone(),
        }
    }
}

/// Whether YAML or JSON that cannot be read as objects may hold a secret.
pub fn may_hold_secret(text: &str) -> bool {
    ["Secret", "secret", "stringData"].iter().any(|word| text.contains(word))
}

/// How messages quote a text: with its escapes, and whole or cut at 60 characters or at 80 bytes.
fn as_quoted(text: &str) -> impl Iterator<Item = String> {
    let sixtieth = text.char_indices().nth(60).map(|(at, _)| at);
    let eightieth = Some(text.floor_char_boundary(80)).filter(|end| *end < text.len());
    sixtieth.into_iter().chain(eightieth).chain([text.len()]).map(|end| {
        let quoted = format!("{:?}", &text[..end]);
        quoted[1..quoted.len() - 1].trim().to_owned()
    })
}

/// A key, or else an index.
type Way<'a> = Result<&'a str, usize>;

fn each_secret<'a>(
    value: &'a Json,
    is_secret: bool,
    steps: &mut Vec<Way<'a>>,
    visit: &mut impl FnMut(&[Way<'a>], &Json),
) {
    let mut enter = |step, inner, is_secret| {
        steps.push(step);
        each_secret(inner, is_secret, steps, visit);
        steps.pop();
    };
    match value {
        Json::Object(fields) => {
            for (key, field) in fields {
                enter(Ok(key), field, is_secret || holds_secret(value, key, field));
            }
        }
        Json::Array(items) => items.iter().enumerate().for_each(|(at, item)| enter(Err(at), item, is_secret)),
        Json::Null => {}
        _ if is_secret => visit(steps, value),
        _ => {}
    }
}

/// Whether all of `field`, which `parent` has under `key`, is secret.
fn holds_secret(parent: &Json, key: &str, field: &Json) -> bool {
    match key {
        "stringData" => true,
        "data" => text(&parent["kind"]).eq_ignore_ascii_case("Secret"),
        // In an ExternalSecret or a selector, this names a key.
        "secretKey" => false,
        _ if !field.is_string() => false,
        "value" => is_credential(text(&parent["name"])) || text(&parent["name"]).ends_with("_SECRET"),
        "kubectl.kubernetes.io/last-applied-configuration" => text(field).contains("\"Secret\""),
        _ if key.len() >= "secrethash".len() && (key.contains("checksum") || key.contains("hash")) => {
            key.to_ascii_lowercase().contains("secret")
        }
        _ => is_credential(key) && !["", "true", "false"].contains(&text(field)),
    }
}

fn is_credential(name: &str) -> bool {
    let last = name.bytes().rfind(u8::is_ascii_alphanumeric).map(|it| it.to_ascii_lowercase());
    CREDENTIALS.iter().filter(|ending| ending.bytes().next_back() == last).any(|ending| {
        let mut letters = name.bytes().rev().filter(u8::is_ascii_alphanumeric);
        ending.bytes().rev().all(|wanted| letters.next().is_some_and(|it| it.eq_ignore_ascii_case(&wanted)))
    })
}
