//! Every field of every object with its source, as data for the page's script.

use ken_source::{FieldPath, SourceMap, Span, Step};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value as Json, json};

use super::html::{Html, script_data, visible};
use super::model::{Item, Model, plain};
use crate::trace::{Follower, Origin, OriginKind};
use ken_object::{Excerpts, MASK};

/// Texts and places repeat across objects, so each is stored once and fields refer to it by number.
struct Tables<'a> {
    model: &'a Model<'a>,
    excerpts: Excerpts<'a>,
    sources: &'a SourceMap,
    has_excerpts: bool,
    /// The keys and values that are safe to show. It is set only if some value is secret.
    public: Option<FxHashSet<&'a str>>,
    texts: Vec<String>,
    text_numbers: FxHashMap<String, usize>,
    /// Each place as its file, its line, and the text of that line unless it is withheld. If the value comes from
    /// there but the field is set elsewhere, the steps between the two follow.
    places: Vec<Json>,
    place_numbers: FxHashMap<(u32, Option<Origin>, bool), usize>,
    follower: Follower,
}

/// The fields of all objects, as JSON that is safe inside a `script` element.
pub fn data(model: &Model, sources: &SourceMap, has_excerpts: bool) -> Html {
    let has_secrets = model.items.iter().any(|item| item.data != item.object.data);
    let public = if has_secrets {
        let mut public = FxHashSet::default();
        model.items.iter().for_each(|item| gather_texts(&item.data, &mut public));
        Some(public)
    } else {
        None
    };
    let (texts, text_numbers, places, place_numbers) = Default::default();
    let mut tables = Tables {
        model,
        excerpts: Excerpts::new(model.secrets, sources),
        sources,
        has_excerpts,
        public,
        texts,
        text_numbers,
        places,
        place_numbers,
        follower: Follower::default(),
    };
    let object = |item: &Item| {
        let mut fields = Vec::new();
        tables.gather(item, &item.data, &mut FieldPath::default(), &mut fields);
        json!([visible(&item.full_name()), tables.text(item.kind_in_words()), fields])
    };
    let objects: Vec<Json> = model.items.iter().map(object).collect();
    let data = json!({"objects": objects, "texts": tables.texts, "places": tables.places});
    script_data(&data)
}

fn gather_texts<'a>(value: &'a Json, texts: &mut FxHashSet<&'a str>) {
    match value {
        Json::String(text) => texts.extend([text.as_str()]),
        Json::Array(items) => items.iter().for_each(|item| gather_texts(item, texts)),
        Json::Object(fields) => {
            texts.extend(fields.keys().map(String::as_str));
            fields.values().for_each(|field| gather_texts(field, texts));
        }
        _ => {}
    }
}

impl Tables<'_> {
    /// Adds three numbers for each field: those of its path, its value and its place.
    fn gather(&mut self, item: &Item, value: &Json, path: &mut FieldPath, fields: &mut Vec<usize>) {
        let parts: Vec<(Step, &Json)> = match value {
            Json::Object(entries) => entries.iter().map(|(key, part)| (key.as_str().into(), part)).collect(),
            Json::Array(items) => {
                items.iter().enumerate().map(|(index, part)| (index.into(), part)).collect()
            }
            _ => Vec::new(),
        };
        if parts.is_empty() {
            let value = plain(value);
            let is_quoted = self.has_excerpts && item.kind() != "Secret" && !value.contains(MASK);
            let set = item.object.place_of(path);
            let place = self.place(set, self.origin(item, path, set), is_quoted, &value);
            fields.extend([self.text(self.model.secrets.scrub(&path.to_string())), self.text(value), place]);
        }
        for (step, part) in parts {
            path.0.push(step);
            self.gather(item, part, path, fields);
            path.0.pop();
        }
    }

    fn text(&mut self, text: String) -> usize {
        *self.text_numbers.entry(text).or_insert_with_key(|text| {
            self.texts.push(visible(text));
            self.texts.len() - 1
        })
    }

    /// Where the value at `path` comes from, unless that is where the field was `set`.
    fn origin(&self, item: &Item, path: &FieldPath, set: Span) -> Option<Origin> {
        let field = item.object.trace(path)?;
        let trail = self.follower.trail(&field);
        let origin = Origin::of(&trail, trail.sources.first()?, set);
        (!origin.is_at(set, self.sources)).then_some(origin)
    }

    fn place(&mut self, set: Span, origin: Option<Origin>, is_quoted: bool, value: &str) -> usize {
        let key = (set.start, origin, is_quoted);
        if let Some(known) = self.place_numbers.get(&key) {
            return *known;
        }
        let name = |span: Span| self.sources.locate(span.start).map(|at| self.model.place(&at));
        let is_public = |text: &str| {
            value.contains(text) || self.public.as_ref().is_some_and(|public| public.contains(text))
        };
        let quote = |span: Span| {
            let line = if is_quoted { self.excerpts.line(span, is_public) } else { None };
            line.map(|line| visible(line.trim()))
        };
        let place = match &key.1 {
            None => json!([name(set).map(|place| visible(&place)), quote(set)]),
            Some(Origin { kind, span, through }) => {
                let first = name(*span).map(|place| match kind {
                    OriginKind::Argument(argument) => {
                        format!("The argument {}, read at {place}", self.model.secrets.scrub(argument))
                    }
                    _ => place,
                });
                // Only in code can the other values on a line be left out.
                let code = self.sources.file_at(set.start).map(|file| file.span());
                let is_code = *kind != OriginKind::File
                    && self
                        .sources
                        .file_at(span.start)
                        .is_some_and(|file| file.name().ends_with(".k") || Some(file.span()) == code);
                let passed =
                    through.iter().filter_map(|step| name(*step)).map(|step| format!("It passes {step}. "));
                let way: String =
                    passed.chain(name(set).map(|set| format!("The setting is made at {set}."))).collect();
                let excerpt = if is_code { quote(*span) } else { None };
                json!([first.map(|first| visible(&first)), excerpt, visible(&way)])
            }
        };
        self.places.push(place);
        self.place_numbers.insert(key, self.places.len() - 1);
        self.places.len() - 1
    }
}
