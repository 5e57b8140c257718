//! The text of one file, and the forms that are derived from it.

use std::cell::OnceCell;
use std::sync::Arc;

use ken_source::{SourceFile, SourceMap};
use ken_syntax::Mended;
use lsp_types::Uri;

use crate::text::Text;

/// One state of a file, as the editor has it.
pub struct Document {
    /// The canonical path of the file's folder, and its name. It is made up for a text that is not a file.
    pub path: String,
    pub uri: Uri,
    /// `None` for a file that the editor asks about without having opened it.
    pub version: Option<i32>,
    /// Whether it is no file, and so no part of a package.
    pub is_loose: bool,
    /// With the line ends and the byte-order mark that the editor sent.
    pub typed: String,
    gap: Option<usize>,
    text: OnceCell<Text>,
    mended: OnceCell<Mended>,
}

impl Document {
    pub fn new(path: String, uri: Uri, version: Option<i32>, typed: String) -> Document {
        let is_loose = crate::uri::to_path(&uri).is_none();
        Document {
            path,
            uri,
            version,
            is_loose,
            typed,
            gap: None,
            text: OnceCell::new(),
            mended: OnceCell::new(),
        }
    }

    /// The same text, which is mended so that it has a name at `offset`.
    pub fn with_gap(&self, offset: usize) -> Document {
        let copy = Document::new(self.path.clone(), self.uri.clone(), self.version, self.typed.clone());
        Document { gap: Some(offset), ..copy }
    }

    pub fn text(&self) -> &Text {
        self.text.get_or_init(|| Text::normalised(&self.typed))
    }

    /// The text with its syntax errors patched, which is what the compiler is given.
    pub fn mended(&self) -> &Mended {
        self.mended.get_or_init(|| ken_syntax::mend(self.text().as_str(), self.gap))
    }

    /// The text as it is, in no program.
    pub fn source(&self) -> Option<Arc<SourceFile>> {
        SourceMap::new().add(self.path.as_str(), self.text().as_str()).ok()
    }
}
