//! The declarations in `stdlib/`, embedded. Nothing is parsed until someone asks for it.

use ken_source::SourceMap;
use ken_syntax::ast;

/// The declarations of one built-in module.
#[derive(Debug, PartialEq, Eq)]
pub struct Module {
    pub name: &'static str,
    /// The KCL source of its declarations.
    pub text: &'static str,
}

macro_rules! embed {
    ($name:literal) => {
        Module { name: $name, text: include_str!(concat!("../../../stdlib/", $name, ".k")) }
    };
}

/// The functions that need no import.
pub static BUILTINS: Module = embed!("builtins");
/// The methods of a string.
pub static STRING_METHODS: Module = embed!("str");
static SYSTEM: [Module; 16] = [
    embed!("base32"),
    embed!("base64"),
    embed!("collection"),
    embed!("crypto"),
    embed!("datetime"),
    embed!("duration"),
    embed!("file"),
    embed!("json"),
    embed!("manifests"),
    embed!("math"),
    embed!("net"),
    embed!("regex"),
    embed!("runtime"),
    embed!("template"),
    embed!("units"),
    embed!("yaml"),
];

/// The system modules, which a program imports by name.
pub fn modules() -> impl Iterator<Item = &'static Module> {
    SYSTEM.iter()
}

/// The system module with this name.
pub fn module(name: &str) -> Option<&'static Module> {
    modules().find(|module| module.name == name)
}

impl Module {
    /// The module's description, in Markdown.
    pub fn doc(&self) -> String {
        prose(self.text.split("\n\n").next().unwrap_or(""))
    }

    /// All that the module declares, in order.
    pub fn declarations(&self) -> impl Iterator<Item = Declaration> + use<> {
        self.text.trim_end().split("\n\n").skip(1).filter_map(|block| {
            let (comment, code) = block.rsplit_once('\n')?;
            let name = code.strip_prefix("type ").unwrap_or(code).split([' ', ':']).next()?;
            Some(Declaration { name, code, comment })
        })
    }

    /// The declaration with this name.
    pub fn declaration(&self, name: &str) -> Option<Declaration> {
        self.declarations().find(|declaration| declaration.name == name)
    }
}

/// One built-in function, type or constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Declaration {
    pub name: &'static str,
    code: &'static str,
    comment: &'static str,
}

/// What a [`Declaration`] declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Function,
    Constant,
    Type,
}

/// Why a function may not be used, and what to do instead. Both are clauses in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Impurity {
    pub why: &'static str,
    pub instead: &'static str,
}

/// The parameter that takes any number of positional arguments.
pub const MORE_POSITIONAL: &str = "args";
/// The parameter that takes any named arguments.
pub const MORE_NAMED: &str = "kwargs";

const WHY: &str = "# Impure: ";
const INSTEAD: &str = "# Instead: ";

impl Declaration {
    /// Whether this is a function, a type or a constant.
    pub fn kind(&self) -> Kind {
        if self.code.starts_with("type ") {
            Kind::Type
        } else if self.code.contains(" = lambda ") {
            Kind::Function
        } else {
            Kind::Constant
        }
    }

    /// What the built-in does, in Markdown.
    pub fn doc(&self) -> String {
        prose(self.comment)
    }

    /// Why the built-in is refused, if it is impure.
    pub fn impurity(&self) -> Option<Impurity> {
        let tagged = |tag: &str| self.comment.lines().find_map(|line| line.strip_prefix(tag));
        Some(Impurity { why: tagged(WHY)?, instead: tagged(INSTEAD)? })
    }

    /// As a manual shows it: `gcd(a: int, b: int) -> int`.
    pub fn signature(&self) -> String {
        let function = self.code.split_once(" = lambda").and_then(|(_, rest)| rest.rsplit_once(" -> "));
        match function {
            Some((params, result)) => {
                let params =
                    params.replace("kwargs: {str:any} = {}", "**kwargs").replace("args: [any] = []", "*args");
                format!("{}({}) -> {}", self.name, params.trim(), result.trim_end_matches(" {}"))
            }
            None if self.kind() == Kind::Type => format!("type {}", self.name),
            None => self.code.to_owned(),
        }
    }

    /// A function's parameters, [`MORE_POSITIONAL`] and [`MORE_NAMED`] among them.
    pub fn params(&self) -> Vec<ast::Param> {
        match self.syntax().map(|statement| statement.kind) {
            Some(ast::StmtKind::Assign {
                value: ast::Expr { kind: ast::ExprKind::Lambda(lambda), .. },
                ..
            }) => lambda.params.clone(),
            _ => Vec::new(),
        }
    }

    /// The declaration's syntax tree. Its spans belong to no source map.
    pub fn syntax(&self) -> Option<ast::Stmt> {
        let file = SourceMap::new().add(self.name, self.code).ok()?;
        let mut parsed = ken_syntax::parse(&file);
        if parsed.errors.is_empty() { parsed.module.body.pop() } else { None }
    }
}

fn prose(comment: &str) -> String {
    let lines = comment.lines().filter(|line| !line.starts_with(WHY) && !line.starts_with(INSTEAD));
    lines.map(|line| line.trim_start_matches("# ")).collect::<Vec<_>>().join(" ")
}
