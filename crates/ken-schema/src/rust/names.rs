//! Gives typify numbered stand-ins for names and descriptions, and puts the real ones into its output.
//!
//! typify derives identifiers from the schema's own text, where `a-b` and `a_b` collide and `=` comes to nothing. It
//! also copies descriptions into doc comments, where code in them would run as a test.

use std::collections::HashMap;

use heck::{ToPascalCase, ToSnakeCase};
use proc_macro2::{Group, Ident, Literal, TokenStream, TokenTree};

use crate::kcl::literal::doc_lines;
use crate::naming::Unique;

/// The stand-ins that were handed out, with what each stands for.
#[derive(Default)]
pub struct StandIns {
    count: usize,
    identifiers: HashMap<String, String>,
    strings: HashMap<String, String>,
    docs: HashMap<String, String>,
}

fn ascii(name: &str) -> String {
    name.replace(|character: char| !character.is_ascii_alphanumeric(), "_")
}

fn identifier(name: String, prefix: &str) -> String {
    if !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
        format!("{prefix}{name}").trim_end_matches('_').to_owned()
    } else if typify::accept_as_ident(&name) {
        name
    } else {
        name + "_"
    }
}

impl StandIns {
    /// The next number. Leading zeros keep the order, since typify sorts by name.
    fn next(&mut self) -> String {
        self.count += 1;
        format!("{:08}", self.count)
    }

    /// A stand-in for the name of a type.
    pub fn for_type(&mut self, name: &str) -> String {
        let stand_in = format!("Type{}", self.next());
        self.identifiers.insert(stand_in.clone(), name.to_owned());
        stand_in
    }

    /// A stand-in for the name of a field. Its identifier is reserved in `taken`.
    pub fn for_field(&mut self, name: &str, taken: &mut Unique) -> String {
        let number = self.next();
        let identifier = taken.take(&identifier(ascii(name).to_snake_case(), "field_"));
        // A dash makes the stand-in an invalid identifier, so that typify adds a `rename`.
        let stand_in = format!("field{number}{}", if identifier == name { "" } else { "-" });
        self.identifiers.insert(format!("field{number}"), identifier);
        self.strings.insert(stand_in.clone(), name.to_owned());
        stand_in
    }

    /// A stand-in for a value of an enum. Its variant's name is reserved in `taken`.
    pub fn for_variant(&mut self, value: &str, taken: &mut Unique) -> String {
        let number = self.next();
        let words = ascii(value).to_pascal_case();
        // `Self::Err` and `Self::Error` would be ambiguous in the conversions.
        let name = if matches!(words.as_str(), "Err" | "Error") { words + "Value" } else { words };
        self.identifiers.insert(format!("Variant{number}"), taken.take(&identifier(name, "Value")));
        self.strings.insert(format!("variant{number}"), value.to_owned());
        format!("variant{number}")
    }

    /// A stand-in for a description.
    pub fn for_doc(&mut self, text: &str) -> String {
        let stand_in = format!("doc{}", self.next());
        self.docs.insert(stand_in.clone(), text.to_owned());
        stand_in
    }

    /// Replaces the stand-ins in `tokens` with the real names.
    pub fn restore_names(&self, tokens: TokenStream) -> TokenStream {
        let restore = |token| match token {
            TokenTree::Group(group) => {
                Group::new(group.delimiter(), self.restore_names(group.stream())).into()
            }
            TokenTree::Ident(ident) => match self.identifiers.get(&ident.to_string()) {
                Some(name) => Ident::new(name, ident.span()).into(),
                None => ident.into(),
            },
            TokenTree::Literal(literal) => match self.strings.get(literal.to_string().trim_matches('"')) {
                Some(text) => Literal::string(text).into(),
                None => literal.into(),
            },
            TokenTree::Punct(_) => token,
        };
        tokens.into_iter().map(restore).collect()
    }

    /// Replaces the stand-ins in formatted `code` with the real descriptions. No line of one can open a code block.
    pub fn restore_docs(&self, code: &str) -> String {
        let mut restored = String::with_capacity(code.len());
        for line in code.lines() {
            let (indent, comment) = line.split_at(line.len() - line.trim_start().len());
            match comment.strip_prefix("///").map(|text| (text, self.docs.get(text))) {
                Some((_, Some(doc))) => restored.extend(doc_lines(doc).map(|line| {
                    let line = line.split_whitespace().collect::<Vec<_>>().join(" ");
                    let line = line.replace("```", "'''").replace("~~~", "---");
                    format!("{indent}/// {line}").trim_end().to_owned() + "\n"
                })),
                Some((text, None)) if self.identifiers.contains_key(text.trim_matches('`')) => {}
                _ => restored.extend([line, "\n"]),
            }
        }
        restored
    }
}
