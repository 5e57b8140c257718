//! typify derives identifiers from the schema's own text, where `a-b` and `a_b` collide and `=` comes to
//! nothing, and it copies descriptions into doc comments, where code in them would run as a test. So it is
//! given numbered stand-ins, and the real names and texts are put into what it writes.

use std::collections::HashMap;

use heck::{ToPascalCase, ToSnakeCase};
use proc_macro2::{Group, Ident, Literal, TokenStream, TokenTree};

use crate::kcl::literal::doc_lines;
use crate::naming::Unique;

#[derive(Default)]
pub struct StandIns {
    count: usize,
    identifiers: HashMap<String, String>,
    strings: HashMap<String, String>,
    docs: HashMap<String, String>,
}

fn ascii(name: &str) -> String {
    name.replace(|it: char| !it.is_ascii_alphanumeric(), "_")
}

fn identifier(name: String, prefix: &str) -> String {
    match name.starts_with(|first: char| first.is_ascii_alphabetic()) {
        true if typify::accept_as_ident(&name) => name,
        true => name + "_",
        false => format!("{prefix}{name}").trim_end_matches('_').to_owned(),
    }
}

impl StandIns {
    /// Zeros in front keep the order, since typify sorts by name.
    fn next(&mut self) -> String {
        self.count += 1;
        format!("{:08}", self.count)
    }

    pub fn for_type(&mut self, name: &str) -> String {
        let stand_in = format!("Type{}", self.next());
        self.identifiers.insert(stand_in.clone(), name.to_owned());
        stand_in
    }

    pub fn for_field(&mut self, name: &str, taken: &mut Unique) -> String {
        let (number, identifier) =
            (self.next(), taken.take(&identifier(ascii(name).to_snake_case(), "field_")));
        // With a dash it is no identifier, and so typify adds a `rename`.
        let stand_in = format!("field{number}{}", if identifier == name { "" } else { "-" });
        self.identifiers.insert(format!("field{number}"), identifier);
        self.strings.insert(stand_in.clone(), name.to_owned());
        stand_in
    }

    pub fn for_variant(&mut self, value: &str, taken: &mut Unique) -> String {
        let (number, words) = (self.next(), ascii(value).to_pascal_case());
        // `Self::Err` and `Self::Error` would be ambiguous in the conversions.
        let name = if matches!(words.as_str(), "Err" | "Error") { words + "Value" } else { words };
        self.identifiers.insert(format!("Variant{number}"), taken.take(&identifier(name, "Value")));
        self.strings.insert(format!("variant{number}"), value.to_owned());
        format!("variant{number}")
    }

    pub fn for_doc(&mut self, text: &str) -> String {
        let stand_in = format!("doc{}", self.next());
        self.docs.insert(stand_in.clone(), text.to_owned());
        stand_in
    }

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

    /// Takes formatted code. No line of a description comes to open a code block.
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
