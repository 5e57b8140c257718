//! KCL that is inline in YAML, as the `source` of a Composition's step or of a KCLRun.
//!
//! Each such text is checked as a file of its own, in a workspace that has nothing else, since that is all it has in a
//! cluster. Positions are moved between the two on the way in and out.

use ken_krm::Source;
use ken_source::{SourceFile, SourceMap};
use ken_types::codes::UNKNOWN_PACKAGE;
use ken_yaml::{Data, Dialect, Node};
use lsp_types::{Diagnostic, NumberOrString, Position, Range, TextDocumentItem, Uri};
use serde_json::{Value, json};

use crate::features;
use crate::project::Workspace;

/// What the code is called while it is checked.
const CODE_URI: &str = "inline:prog.k";

/// An open YAML file.
pub struct Manifest {
    pub uri: Uri,
    pub version: i32,
    pub typed: String,
    /// Whether the editor was ever sent diagnostics for it.
    pub has_published: bool,
}

/// One inline program.
pub struct Block {
    code: String,
    /// The line of the key `source`, from 0.
    key_line: u32,
    /// How far the code is indented, if it is a literal block that starts on the next line. Other styles of YAML fold
    /// and escape, so all their faults are shown at the key.
    indent: Option<u32>,
    has_dependencies: bool,
}

impl Manifest {
    /// Whether the file mentions the API group of inline KCL.
    pub fn may_hold_kcl(&self) -> bool {
        self.typed.contains("krm.kcl.dev/")
    }

    /// The inline programs. A file that is not YAML has none, and the editor's YAML server reports what is wrong with
    /// it.
    fn blocks(&self) -> Vec<Block> {
        let mut blocks = Vec::new();
        if self.may_hold_kcl()
            && let Ok(file) = SourceMap::new().add("manifest", self.typed.as_str())
        {
            for document in ken_yaml::read(&file, Dialect::CORE).unwrap_or_default() {
                find_blocks(&document, &file, &mut blocks);
            }
        }
        blocks
    }

    /// The inline program that `position` is in.
    pub fn block_at(&self, position: Position) -> Option<Block> {
        let holds = |block: &Block| {
            let lines = block.key_line + 1..=block.key_line + block.code.lines().count() as u32;
            lines.contains(&position.line) && block.indent.is_some_and(|indent| position.character >= indent)
        };
        self.blocks().into_iter().find(holds)
    }

    /// The faults of all inline programs, at their places in the file. `like` gives the workspace's settings.
    pub fn diagnostics(&self, like: &Workspace) -> Vec<Diagnostic> {
        let unknown_package = Some(NumberOrString::String(UNKNOWN_PACKAGE.to_string()));
        let mut all = Vec::new();
        for block in self.blocks() {
            let Some((workspace, path)) = block.workspace(like) else { continue };
            let mut found = features::diagnostics(&workspace, &path).0.remove(&path).unwrap_or_default();
            found.retain(|diagnostic| !block.has_dependencies || diagnostic.code != unknown_package);
            for mut diagnostic in found {
                diagnostic.range = block.range_in_file(diagnostic.range);
                for related in diagnostic.related_information.iter_mut().flatten() {
                    related.location.uri = self.uri.clone();
                    related.location.range = block.range_in_file(related.location.range);
                }
                all.push(diagnostic);
            }
        }
        all
    }
}

fn find_blocks(node: &Node, file: &SourceFile, blocks: &mut Vec<Block>) {
    let is_for_kcl =
        node.get("apiVersion").and_then(Node::as_str).is_some_and(|api| api.starts_with("krm.kcl.dev/"));
    match &node.data {
        Data::Map(_) if is_for_kcl => blocks.extend(node.get("spec").and_then(|spec| Block::of(spec, file))),
        Data::Map(entries) => entries.iter().for_each(|entry| find_blocks(&entry.value, file, blocks)),
        Data::List(items) => items.iter().for_each(|item| find_blocks(item, file, blocks)),
        _ => {}
    }
}

impl Block {
    fn of(spec: &Node, file: &SourceFile) -> Option<Block> {
        let entry = spec.entry("source")?;
        let code = entry.value.as_str().filter(|source| matches!(Source::of(source), Source::Inline(_)))?;
        let key_line = file.locate(entry.key_span.start).line as u32 - 1;
        let written = file.text().lines().skip(key_line as usize + 1);
        let mut lines = written.zip(code.lines()).filter(|(_, line)| !line.trim().is_empty());
        let margin = |(written, line): (&str, &str)| {
            written.strip_suffix(line).filter(|margin| margin.trim().is_empty()).map(str::len)
        };
        let indent =
            lines.next().and_then(margin).filter(|first| lines.all(|pair| margin(pair) == Some(*first)));
        let has_dependencies =
            spec.get("dependencies").and_then(Node::as_str).is_some_and(|lines| !lines.trim().is_empty());
        Some(Block {
            code: code.to_owned(),
            key_line,
            indent: indent.map(|indent| indent as u32),
            has_dependencies,
        })
    }

    /// A workspace with only this code in it, and the code's path there.
    pub fn workspace(&self, like: &Workspace) -> Option<(Workspace, String)> {
        let mut workspace = Workspace::new(Vec::new(), like.reach.clone());
        let path = workspace.open(TextDocumentItem::new(
            CODE_URI.parse().ok()?,
            "kcl".to_owned(),
            0,
            self.code.clone(),
        ))?;
        Some((workspace, path))
    }

    fn in_file(&self, position: Position) -> Position {
        match self.indent {
            Some(indent) => Position::new(position.line + self.key_line + 1, position.character + indent),
            None => Position::new(self.key_line, 0),
        }
    }

    fn range_in_file(&self, range: Range) -> Range {
        let end =
            if self.indent.is_some() { self.in_file(range.end) } else { Position::new(self.key_line + 1, 0) };
        Range::new(self.in_file(range.start), end)
    }

    /// Makes the `params` of a request at `position` in the file those of a request about the code.
    pub fn redirect(&self, params: &mut Value, position: Position) {
        params["textDocument"]["uri"] = CODE_URI.into();
        params["position"] = json!(Position::new(
            position.line - self.key_line - 1,
            position.character - self.indent.unwrap_or(0)
        ));
    }

    /// Makes an answer about the code one about the file at `uri`.
    pub fn restore(&self, answer: &mut Value, uri: &Uri) {
        let is_position = answer.get("character").is_some();
        if is_position && let Ok(position) = serde_json::from_value(answer.clone()) {
            *answer = json!(self.in_file(position));
            return;
        }
        match answer {
            Value::String(text) if text == CODE_URI => *text = uri.to_string(),
            Value::Array(items) => items.iter_mut().for_each(|item| self.restore(item, uri)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.restore(field, uri)),
            _ => {}
        }
    }
}
