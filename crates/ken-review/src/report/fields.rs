//! Every field of every object with its source, as data for the page's script.

use ken_source::{FieldPath, SourceMap, Span, Step};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value as Json, json};

use super::html::{Html, script_data, visible};
use super::model::{Item, Model, plain};
use ken_object::{Excerpts, MASK};

/// Texts and places repeat across objects, so each is stored once and fields refer to it by number.
struct Tables<'a> {
    model: &'a Model<'a>,
    excerpts: Excerpts<'a>,
    sources: &'a SourceMap,
    has_excerpts: bool,
    /// If any value is secret, the keys and values that are not.
    public: Option<FxHashSet<&'a str>>,
    texts: Vec<String>,
    text_numbers: FxHashMap<String, usize>,
    /// Each as its file and line, and the text of that line unless it is withheld.
    places: Vec<Json>,
    place_numbers: FxHashMap<(u32, bool), usize>,
}

/// JSON that is safe inside a `script` element.
pub fn data(model: &Model, sources: &SourceMap, has_excerpts: bool) -> Html {
    let has_secrets = model.items.iter().any(|item| item.data != item.object.data);
    let public = has_secrets.then(|| {
        let mut public = FxHashSet::default();
        model.items.iter().for_each(|item| gather_texts(&item.data, &mut public));
        public
    });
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
            let place = self.place(item.object.place_of(path), is_quoted, &value);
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

    fn place(&mut self, span: Span, is_quoted: bool, value: &str) -> usize {
        *self.place_numbers.entry((span.start, is_quoted)).or_insert_with(|| {
            let place = self.sources.locate(span.start).map(|at| visible(&self.model.place(&at)));
            let is_public =
                |text: &str| value.contains(text) || self.public.as_ref().is_some_and(|it| it.contains(text));
            let line = is_quoted.then(|| self.excerpts.line(span, is_public)).flatten();
            self.places.push(json!([place, line.map(|line| visible(line.trim()))]));
            self.places.len() - 1
        })
    }
}
