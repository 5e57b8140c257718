//! The type declarations of a Go file, read with tree-sitter.

use std::collections::HashMap;

use ken_source::{Diagnostic, SourceFile, Span};
use tree_sitter::Node;

use crate::{Result, codes};

const DEEPEST_TYPE: usize = 64;

/// What a Go file declares.
#[derive(Debug, Default)]
pub struct File {
    pub package: String,
    /// The path of each import, by the name that the file uses for it.
    pub imports: HashMap<String, String>,
    /// The markers above the `package` line.
    pub markers: Vec<Marker>,
    pub types: Vec<TypeDeclaration>,
    /// The name of a type, with that of one of its methods.
    pub methods: Vec<(String, String)>,
    /// The name of a type, with the text of a constant of it.
    pub constants: Vec<(String, String)>,
}

/// One `type` declaration.
#[derive(Debug)]
pub struct TypeDeclaration {
    pub name: String,
    pub ty: Type,
    pub comments: Comments,
    pub span: Span,
}

/// A Go type, as it is written.
#[derive(Debug)]
pub enum Type {
    Named {
        package: Option<String>,
        name: String,
        span: Span,
    },
    Pointer(Box<Type>),
    Slice(Box<Type>),
    Array(Box<Type>, Option<u64>),
    Map(Box<Type>),
    Struct(Vec<Field>),
    Interface,
    /// A channel, a function or a generic type.
    Unsupported(Span),
}

/// One field declaration of a struct.
#[derive(Debug)]
pub struct Field {
    /// The names that are declared. An embedded type has none.
    pub names: Vec<String>,
    pub ty: Type,
    pub tag: String,
    pub comments: Comments,
}

/// The comments of a declaration, split into prose and markers.
#[derive(Debug, Default)]
pub struct Comments {
    pub doc: String,
    pub markers: Vec<Marker>,
}

/// A comment such as `// +optional`, without its `+`.
#[derive(Debug)]
pub struct Marker {
    pub text: String,
    pub span: Span,
}

/// Reads the declarations of a Go file.
pub fn parse(source: &SourceFile) -> Result<File> {
    let mut parser = tree_sitter::Parser::new();
    let tree = parser.set_language(&tree_sitter_go::LANGUAGE.into()).ok().and_then(|()| {
        // The grammar wants the last declaration ended.
        parser.parse(format!("{}\n", source.text()), None)
    });
    let fault = Diagnostic::error(codes::INVALID_GO, format!("{} is not valid Go", source.name()));
    let Some(tree) = tree else { return Err(vec![fault]) };
    let reader = Reader { source };
    let mut node = tree.root_node();
    if node.has_error() {
        while let Some(child) = node.children(&mut node.walk()).find(Node::has_error) {
            node = child;
        }
        let fault = fault.at(Span::point(reader.span(node).start), "the syntax goes wrong here");
        return Err(vec![fault.hint("`gofmt -e` tells more")]);
    }
    let mut file = File::default();
    for (child, comments) in reader.commented(node) {
        reader.declaration(child, comments, &mut file);
    }
    Ok(file)
}

struct Reader<'a> {
    source: &'a SourceFile,
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).collect()
}

impl Reader<'_> {
    fn span(&self, node: Node<'_>) -> Span {
        let offset = |byte: usize| (self.source.base() + byte as u32).min(self.source.span().end);
        Span::new(offset(node.start_byte()), offset(node.end_byte()))
    }

    fn text(&self, node: Node<'_>) -> &str {
        self.source.slice(self.span(node))
    }

    fn field_text(&self, node: Node<'_>, field: &str) -> Option<String> {
        node.child_by_field_name(field).map(|child| self.text(child).to_owned())
    }

    /// The children of `parent`, each with its comments. Markers count even above a blank line.
    fn commented<'t>(&self, parent: Node<'t>) -> Vec<(Node<'t>, Comments)> {
        let mut found: Vec<(Node<'t>, Comments)> = Vec::new();
        let mut above = Comments::default();
        let mut last_row = 0;
        for node in children(parent) {
            let row = node.start_position().row;
            if row > last_row + 1 {
                above.doc.clear();
            }
            last_row = node.end_position().row;
            match found.last_mut() {
                _ if node.kind() != "comment" => found.push((node, std::mem::take(&mut above))),
                Some((before, comments)) if before.end_position().row == row => self.comment(node, comments),
                _ => self.comment(node, &mut above),
            }
        }
        found
    }

    fn comment(&self, node: Node<'_>, comments: &mut Comments) {
        let text = self.text(node);
        let text =
            text.strip_prefix("//").unwrap_or_else(|| text.trim_start_matches("/*").trim_end_matches("*/"));
        for line in text.split('\n') {
            match line
                .trim()
                .strip_prefix('+')
                .filter(|word| word.starts_with(|first: char| first.is_alphabetic()))
            {
                Some(marker) => {
                    comments.markers.push(Marker { text: marker.to_owned(), span: self.span(node) })
                }
                None if line.starts_with("go:") || line.starts_with("nolint") => {}
                None => comments.doc.extend([line.strip_prefix(' ').unwrap_or(line), "\n"]),
            }
        }
    }

    fn declaration(&self, node: Node<'_>, mut comments: Comments, file: &mut File) {
        match node.kind() {
            "package_clause" => {
                file.package = node.named_child(0).map(|name| self.text(name).to_owned()).unwrap_or_default();
                file.markers = comments.markers;
            }
            "import_declaration" | "import_spec_list" | "const_declaration" => {
                children(node)
                    .into_iter()
                    .for_each(|child| self.declaration(child, Comments::default(), file));
            }
            "import_spec" => {
                let path = unquote(&self.field_text(node, "path").unwrap_or_default());
                let name = self.field_text(node, "name");
                file.imports
                    .insert(name.unwrap_or_else(|| ken_source::path::file_name(&path).to_owned()), path);
            }
            "const_spec" => {
                file.constants.extend(self.field_text(node, "type").zip(self.field_text(node, "value")))
            }
            "method_declaration" => {
                let receiver = node.child_by_field_name("receiver").and_then(|list| list.named_child(0));
                let ty = receiver
                    .and_then(|receiver| self.field_text(receiver, "type"))
                    .map(|receiver| receiver.replace('*', ""));
                file.methods.extend(ty.zip(self.field_text(node, "name")));
            }
            "type_declaration" => {
                let specs = self.commented(node);
                let is_alone = specs.len() == 1;
                for (spec, own) in specs {
                    let is_bare = own.doc.is_empty() && own.markers.is_empty();
                    let comments = if is_alone && is_bare { std::mem::take(&mut comments) } else { own };
                    let Some(name) = spec.child_by_field_name("name") else { continue };
                    let ty = self.type_in(spec, "type", 0);
                    let span = self.span(name);
                    file.types.push(TypeDeclaration { name: self.text(name).to_owned(), ty, comments, span });
                }
            }
            _ => {}
        }
    }

    fn type_in(&self, parent: Node<'_>, field: &str, depth: usize) -> Type {
        self.ty(parent.child_by_field_name(field).unwrap_or(parent), depth + 1)
    }

    fn ty(&self, node: Node<'_>, depth: usize) -> Type {
        let span = self.span(node);
        let inner = || {
            self.ty(
                children(node).into_iter().find(|child| child.kind() != "comment").unwrap_or(node),
                depth + 1,
            )
        };
        match node.kind() {
            _ if depth > DEEPEST_TYPE => Type::Unsupported(span),
            "type_identifier" => Type::Named { package: None, name: self.text(node).to_owned(), span },
            "qualified_type" => {
                let name = self.field_text(node, "name").unwrap_or_default();
                Type::Named { package: self.field_text(node, "package"), name, span }
            }
            "parenthesized_type" => inner(),
            "pointer_type" => Type::Pointer(Box::new(inner())),
            "slice_type" => Type::Slice(Box::new(self.type_in(node, "element", depth))),
            "array_type" => {
                let length = self.field_text(node, "length").and_then(|length| length.parse().ok());
                Type::Array(Box::new(self.type_in(node, "element", depth)), length)
            }
            "map_type" => Type::Map(Box::new(self.type_in(node, "value", depth))),
            "interface_type" => Type::Interface,
            "struct_type" => {
                let declarations = children(node).into_iter().flat_map(|list| self.commented(list));
                Type::Struct(declarations.map(|(node, comments)| self.field(node, comments, depth)).collect())
            }
            _ => Type::Unsupported(span),
        }
    }

    fn field(&self, node: Node<'_>, comments: Comments, depth: usize) -> Field {
        let names: Vec<_> = node
            .children_by_field_name("name", &mut node.walk())
            .map(|name| self.text(name).to_owned())
            .collect();
        let mut ty = self.type_in(node, "type", depth);
        if names.is_empty() && self.text(node).starts_with('*') {
            ty = Type::Pointer(Box::new(ty));
        }
        Field { names, ty, tag: unquote(&self.field_text(node, "tag").unwrap_or_default()), comments }
    }
}

/// The text of a Go string. What is not one stays as it is.
pub fn unquote(text: &str) -> String {
    let inside = |quote: char| text.strip_prefix(quote)?.strip_suffix(quote).map(str::to_owned);
    inside('`')
        .or_else(|| serde_json::from_str(text).ok())
        .or_else(|| inside('"'))
        .unwrap_or_else(|| text.to_owned())
}
