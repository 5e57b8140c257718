//! Following a [`Mark`] from text to text, so that `db.Undefined.svc` can be traced to where it was made.
//!
//! While a text shows the word `None` or `Undefined`, only what keeps the word keeps the mark. So of
//! `"web:None".split(":")`, `"web"` is clean. Once the word is hidden, as in base 64, all that is made from the
//! text is marked.

use std::rc::Rc;

use ken_source::{Span, Str};

use super::Vm;
use crate::Result;
use crate::builtins::Builtin;
use crate::value::{Flaw, Mark, Value};

const WORDS: [&str; 2] = ["none", "undefined"];

/// The built-ins that make new text out of their arguments, by the starts of their names. The others at most hand
/// a text on, with its mark.
const TEXT_MAKERS: [&str; 10] = [
    "str",
    "regex.",
    "base32.",
    "base64.",
    "crypto.",
    "json.encode",
    "json.decode",
    "yaml.",
    "template.",
    "net.",
];
const WORD_HIDERS: [&str; 3] = ["base32.encode", "base64.encode", "crypto."];
const ENCODERS: [&str; 2] = ["json.encode", "yaml.encode"];

/// A mark on its way from the arguments of a built-in to the result.
#[derive(Clone, Copy)]
pub struct Inherited {
    mark: Mark,
    /// Every text in the result gets it, and not only those that show the word.
    is_for_all: bool,
}

impl Inherited {
    fn for_all(mark: Mark) -> Inherited {
        Inherited { mark, is_for_all: true }
    }
}

fn is_among(builtin: &Builtin, starts: &[&str]) -> bool {
    starts.iter().any(|start| builtin.name.starts_with(start))
}

fn shows_word(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    WORDS.iter().any(|word| lower.contains(word))
}

impl Vm<'_> {
    /// Whether any value may bear a mark, or lead to one.
    #[inline]
    pub(super) fn follows_marks(&self) -> bool {
        self.any_marked || self.slips.any_found
    }

    /// The mark for a text that `value` was just written into, at `span`.
    #[inline]
    pub(super) fn mark_of_written(&mut self, value: &Value, span: Span) -> Result<Option<Mark>> {
        if let Some(flaw) = self.meter.written_flaw.take() {
            self.any_marked = true;
            return Ok(Some(Mark { flaw, span }));
        }
        if !self.follows_marks() {
            return Ok(None);
        }
        Ok(self.first_mark(value, true, 0)?.map(|inherited| inherited.mark))
    }

    /// The mark that a call of `builtin` takes over from its arguments. A method's receiver is the first.
    pub(super) fn mark_of_arguments<'v>(
        &mut self,
        builtin: &Builtin,
        arguments: impl Iterator<Item = &'v Value> + Clone,
    ) -> Result<Option<Inherited>> {
        if !self.follows_marks() || !is_among(builtin, &TEXT_MAKERS) {
            return Ok(None);
        }
        let encodes = is_among(builtin, &ENCODERS);
        for (position, argument) in arguments.clone().enumerate() {
            let Some(mut inherited) = self.first_mark(argument, encodes, 0)? else { continue };
            // A replacement may mangle the word. Only a pattern that names the word takes it out on purpose.
            let pattern = arguments.clone().nth(1).and_then(Value::as_str);
            let mangles =
                position == 0 && builtin.name.ends_with(".replace") && !pattern.is_some_and(shows_word);
            inherited.is_for_all |= mangles || is_among(builtin, &WORD_HIDERS);
            return Ok(Some(inherited));
        }
        Ok(None)
    }

    /// Marks what a built-in that was called at `span` gave.
    pub(super) fn mark_result(&mut self, result: &mut Value, inherited: Option<Inherited>, span: Span) {
        let own = self.meter.written_flaw.take().map(|flaw| Inherited::for_all(Mark { flaw, span }));
        if let Some(inherited) = own.or(inherited) {
            self.mark_texts(result, inherited);
        }
    }

    /// Marks `part`, which holds the characters of `whole` at `positions`, if it has any of the flaw.
    pub(super) fn mark_part(
        &mut self,
        part: &mut Str,
        whole: &Str,
        mut positions: impl Iterator<Item = usize>,
    ) -> Result<()> {
        let Some(mark) = Mark::of(whole) else { return Ok(()) };
        self.meter.reserve(whole.len(), 2)?;
        // One byte for each character, so that offsets are positions.
        let letters: String = whole
            .chars()
            .map(|letter| if letter.is_ascii() { letter.to_ascii_lowercase() } else { ' ' })
            .collect();
        let mut is_in_word = vec![false; letters.len()];
        for (start, word) in WORDS.iter().flat_map(|word| letters.match_indices(word)) {
            is_in_word[start..start + word.len()].fill(true);
        }
        if !is_in_word.contains(&true) || positions.any(|position| is_in_word[position]) {
            mark.put_on(part);
        }
        Ok(())
    }

    /// With `encodes`, the value is written as data, which leaves out a field that a misspelt key made `Undefined`.
    fn first_mark(&mut self, value: &Value, encodes: bool, depth: usize) -> Result<Option<Inherited>> {
        self.meter.visit(depth)?;
        if encodes && let Some(slip) = value.missing_key().filter(|missing| missing.meant.is_some()) {
            self.any_marked = true;
            return Ok(Some(Inherited::for_all(Mark { flaw: Flaw::MisspeltKey, span: slip.span })));
        }
        match value {
            Value::Str(text) => return self.mark_of_text(text),
            Value::List(list) => {
                for item in list.iter() {
                    if let Some(found) = self.first_mark(item, encodes, depth + 1)? {
                        return Ok(Some(found));
                    }
                }
            }
            Value::Dict(dict) => {
                for (key, field) in dict.iter() {
                    if let Some(found) =
                        self.mark_of_text(key)?.or(self.first_mark(field, encodes, depth + 1)?)
                    {
                        return Ok(Some(found));
                    }
                }
            }
            _ => {}
        }
        Ok(None)
    }

    fn mark_of_text(&mut self, text: &Str) -> Result<Option<Inherited>> {
        let Some(mark) = Mark::of(text) else { return Ok(None) };
        self.meter.scan(text.len())?;
        let has_word = matches!(mark.flaw, Flaw::None | Flaw::Undefined) && shows_word(text);
        Ok(Some(Inherited { mark, is_for_all: !has_word }))
    }

    /// `value` is what a built-in just made, so its size is paid for and a decoder has bounded its depth.
    fn mark_texts(&mut self, value: &mut Value, inherited: Inherited) {
        match value {
            Value::Str(text) => self.mark_text(text, inherited),
            Value::List(list) => {
                Rc::make_mut(list).iter_mut().for_each(|item| self.mark_texts(item, inherited))
            }
            Value::Dict(dict) => {
                for entry in Rc::make_mut(dict).entries_mut() {
                    self.mark_text(entry.key_for_marking(), inherited);
                    self.mark_texts(&mut entry.value, inherited);
                }
            }
            _ => {}
        }
    }

    fn mark_text(&mut self, text: &mut Str, inherited: Inherited) {
        if inherited.is_for_all || shows_word(text) {
            self.any_marked = true;
            inherited.mark.put_on(text);
        }
    }
}
