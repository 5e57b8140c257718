//! Reads ken's own YAML files strictly, so that a misspelt key is an error and not a rule that is never applied.

use ken_source::{Code, Diagnostic, SourceFile, Span};
use ken_yaml::{Data, Dialect, Node};

use crate::Result;

/// A file that is being read, and the code of its faults.
#[derive(Clone, Copy)]
pub struct Form<'f> {
    pub file: &'f SourceFile,
    pub code: Code,
}

impl<'f> Form<'f> {
    /// A fault of the file at `span`.
    pub fn error(self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.code, message).at(span, "")
    }

    /// The file's one document, which must be a map with some of `keys`.
    pub fn document(self, keys: &[&str]) -> Result<Node<'f>> {
        let mut documents =
            ken_yaml::read(self.file, Dialect::CORE)?.into_iter().filter(|document| !document.is_null());
        let Some(document) = documents.next() else {
            let error = Diagnostic::error(self.code, format!("{} is empty", self.file.name()));
            return Err(error.hint(format!("its keys are {}", keys.join(", "))).into());
        };
        if let Some(second) = documents.next() {
            return Err(self
                .error(Span::point(second.span.start), "the file must be one YAML document")
                .into());
        }
        self.map(&document, keys)?;
        Ok(document)
    }

    /// Refuses a `node` that is no map, or has any but these `keys`.
    pub fn map(self, node: &Node, keys: &[&str]) -> Result<()> {
        let entries =
            node.as_map().ok_or_else(|| self.mismatch(node, &format!("a map of {}", keys.join(", "))))?;
        let Some(stray) = entries.iter().find(|entry| !keys.contains(&&*entry.key)) else { return Ok(()) };
        let error = self.error(stray.key_span, format!("`{}` is no key here", stray.key));
        Err(error.suggest(&stray.key, keys).hint(format!("the keys are {}", keys.join(", "))).into())
    }

    /// The value of a `key` that must be there.
    pub fn required<'n, 'a>(self, node: &'n Node<'a>, key: &str) -> Result<&'n Node<'a>> {
        let missing = || self.error(Span::point(node.span.start), format!("this needs `{key}`")).into();
        node.get(key).filter(|value| !value.is_null()).ok_or_else(missing)
    }

    /// A list that may be left out.
    pub fn list<'n, 'a>(self, node: &'n Node<'a>, key: &str) -> Result<&'n [Node<'a>]> {
        match node.get(key).filter(|value| !value.is_null()) {
            Some(value) => value.as_list().ok_or_else(|| self.mismatch(value, "a list")),
            None => Ok(&[]),
        }
    }

    /// A scalar as text. A number is taken as it is written, so that `1.10` is not `1.1`.
    pub fn text(self, node: &Node) -> Result<String> {
        match &node.data {
            Data::Text(text) if text.trim().is_empty() => Err(self.error(node.span, "this is empty").into()),
            Data::Text(text) => Ok(text.to_string()),
            Data::Int(_) | Data::Float(_) => Ok(self.file.slice(node.span).to_owned()),
            Data::Map(_) => {
                Err(self.mismatch(node, "text").hint("put text that holds `: ` in quotes").into())
            }
            _ => Err(self.mismatch(node, "text")),
        }
    }

    /// A word that can stand in a list of them, and in the name of a file.
    pub fn word(self, node: &Node) -> Result<String> {
        let word = self.text(node)?;
        let is_plain = word.chars().all(|character| character.is_alphanumeric() || "-_.".contains(character));
        if is_plain && !word.starts_with('.') && !word.ends_with('.') {
            return Ok(word);
        }
        let error = self.error(node.span, format!("`{word}` cannot be a name"));
        Err(error.hint("use letters, digits, `-` and `_`, with `.` only between them").into())
    }

    /// What the word under `key` stands for.
    pub fn choice<T: Copy>(self, node: &Node, key: &str, choices: [(&str, T); 3]) -> Result<T> {
        let value = self.required(node, key)?;
        let word = self.text(value)?;
        let names = choices.map(|(name, _)| name);
        choices.iter().find(|(name, _)| *name == word).map(|(_, choice)| *choice).ok_or_else(|| {
            let error = self.error(value.span, format!("`{word}` is no {key}"));
            error.suggest(&word, names).hint(format!("write one of {}", names.join(", "))).into()
        })
    }

    /// The fault of something that may be there only once.
    pub fn repeated(self, what: String, second: Span, first: Span) -> Box<Diagnostic> {
        self.error(second, format!("{what} is there twice")).at(first, "and here").into()
    }

    fn mismatch(self, node: &Node, expected: &str) -> Box<Diagnostic> {
        self.error(node.span, format!("this must be {expected}"))
            .with_mismatch(expected, node.describe())
            .into()
    }
}
