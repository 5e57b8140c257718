//! The kinds of token, and the patterns that match them.

use ken_source::Span;
use logos::Logos;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub kind: Kind,
    /// How many levels of indentation are open. It wraps, being only compared for equality.
    pub level: u16,
    /// Layout tokens are empty and sit at the end of the token before them, so they never widen a node.
    pub span: Span,
}

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\x0c]+")]
#[logos(skip r"\\\n")]
#[rustfmt::skip]
pub(crate) enum Kind {
    // Words come first: see `is_word`.
    #[regex(r"\$?[a-zA-Z_\u{80}-\u{10FFFF}][a-zA-Z0-9_\u{80}-\u{10FFFF}]*")] Name,
    #[token("all")] All,
    #[token("and")] And,
    #[token("any")] Any,
    #[token("as")] As,
    #[token("assert")] Assert,
    #[token("check")] Check,
    #[token("elif")] Elif,
    #[token("else")] Else,
    #[token("False")] False,
    #[token("filter")] Filter,
    #[token("for")] For,
    #[token("if")] If,
    #[token("import")] Import,
    #[token("in")] In,
    #[token("is")] Is,
    #[token("lambda")] Lambda,
    #[token("map")] Map,
    #[token("mixin")] Mixin,
    #[token("None")] None,
    #[token("not")] Not,
    #[token("or")] Or,
    #[token("protocol")] Protocol,
    #[token("rule")] Rule,
    #[token("schema")] Schema,
    #[token("True")] True,
    #[token("type")] Type,
    #[token("Undefined")] Undefined,

    // The lexer reads on from the first character of these three.
    #[regex("[0-9]")] Number,
    #[regex(r#"[rR]?["']"#)] String,
    #[token("#")] Comment,

    #[token("(")] OpenParen,
    #[token(")")] CloseParen,
    #[token("[")] OpenBracket,
    #[token("]")] CloseBracket,
    #[token("{")] OpenBrace,
    #[token("}")] CloseBrace,
    #[token(",")] Comma,
    #[token(":")] Colon,
    #[token(".")] Dot,
    #[token("...")] Ellipsis,
    #[token("?")] Question,
    #[token("@")] At,
    #[regex(r"-[ \t]*>")] Arrow,
    #[token("=")] Assign,
    #[token("+")] Plus,
    #[token("-")] Minus,
    #[token("*")] Star,
    #[token("**")] StarStar,
    #[token("/")] Slash,
    #[token("//")] SlashSlash,
    #[token("%")] Percent,
    #[token("<<")] ShiftLeft,
    #[token(">>")] ShiftRight,
    #[token("&")] Ampersand,
    #[token("^")] Caret,
    #[token("|")] Bar,
    #[token("~")] Tilde,
    #[token("==")] Equal,
    #[token("!=")] NotEqual,
    #[token("<")] Less,
    #[token("<=")] LessOrEqual,
    #[token(">")] Greater,
    #[token(">=")] GreaterOrEqual,
    #[token("+=")] PlusAssign,
    /// Every `op=` but `+=`, which config entries also use.
    #[regex(r"(-|\*|\*\*|/|//|%|<<|>>|&|\^|\|)=")] OperatorAssign,
    #[token("\n")] Newline,

    Indent,
    Dedent,
    /// The start of a line that is indented less than the line above, yet lines up with no earlier one.
    Misaligned,
    /// The `{` of `lambda {a: int} -> int {...}`, which opens parameters and not a body.
    OpenParams,
    /// A string with `${...}` is `OpenText (Text | OpenHole expression Format? CloseHole)* CloseText`.
    OpenText,
    Text,
    OpenHole,
    Format,
    CloseHole,
    CloseText,
    /// Text that the lexer has already reported.
    Invalid,
    End,
}

impl Kind {
    /// A name or a keyword. Most keywords are names wherever they could mean nothing else.
    pub fn is_word(self) -> bool {
        self as u8 <= Kind::Undefined as u8
    }

    /// Leaves out a list, whose bracket could also index the value before it.
    pub fn starts_literal(self) -> bool {
        matches!(self, Kind::Number | Kind::String | Kind::OpenText | Kind::OpenBrace)
    }

    pub fn is_layout(self) -> bool {
        matches!(self, Kind::Newline | Kind::Indent | Kind::Dedent | Kind::Misaligned)
    }

    pub fn opens(self) -> bool {
        matches!(self, Kind::OpenParen | Kind::OpenBracket | Kind::OpenBrace | Kind::OpenParams)
    }

    pub fn closes(self) -> bool {
        matches!(self, Kind::CloseParen | Kind::CloseBracket | Kind::CloseBrace)
    }

    /// What an error calls this token when it is missing.
    pub fn wanted(self) -> &'static str {
        match self {
            Kind::In => "`in`",
            Kind::Else => "`else`",
            Kind::CloseParen => "`)`",
            Kind::OpenBracket => "`[`",
            Kind::CloseBracket => "`]`",
            Kind::OpenBrace => "`{`",
            Kind::CloseBrace | Kind::CloseHole => "`}`",
            Kind::Colon => "`:`",
            Kind::Assign => "`=`",
            Kind::Newline => "the end of the line",
            Kind::Indent => "an indented block",
            Kind::Dedent => "the end of the indented block",
            _ => "something else",
        }
    }
}
