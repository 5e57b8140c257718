//! Reads one `-O` argument.

use ken_source::{Diagnostic, SourceFile, Span};

use crate::ast::{EntryOp, Expr, ExprKind, Literal, Name, UnaryOp};
use crate::codes::BAD_OVERRIDE;
use crate::{lexer, parser};

const LONGEST_PATH: usize = 128;

pub(super) struct Spec {
    /// Never empty.
    pub path: Vec<Name>,
    /// `None` deletes.
    pub change: Option<(EntryOp, Expr)>,
}

/// `is_bound` says whether the main package has something of that name.
pub(super) fn read(file: &SourceFile, is_bound: &dyn Fn(&str) -> bool) -> Result<Spec, Vec<Diagnostic>> {
    let whole = file.text().trim_end();
    let reader = Reader { file, end: whole.len() };
    let text = whole.trim_start();
    let text = text.strip_prefix("__main__:").or_else(|| text.strip_prefix(':')).unwrap_or(text);
    let (path, rest) = reader.path(text)?;
    let ops = [("+=", EntryOp::Insert), ("=", EntryOp::Override), (":", EntryOp::Union)];
    let Some((value, op)) = ops.iter().find_map(|(symbol, op)| Some((rest.strip_prefix(symbol)?, *op)))
    else {
        return match rest {
            "-" => Ok(Spec { path, change: None }),
            _ => Err(reader.fault(rest, "the override says nothing to do", FORMS)),
        };
    };
    if op == EntryOp::Union && names_an_attribute(value) {
        let hint = "drop the package's name, and override the variable that uses it";
        return Err(reader.fault(text, "only the main package can be overridden", hint));
    }
    Ok(Spec { path, change: Some((op, reader.value(value.trim_start(), is_bound)?)) })
}

const FORMS: &str = "write `a.b=value`, `a.b:{...}` to merge, `a.b+=[...]` to append or `a.b-` to delete";

/// Whether the text after a `:` reads `a.b=...`, which makes the text before it a package.
fn names_an_attribute(text: &str) -> bool {
    let rest =
        text.trim_start_matches(|letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '.'));
    rest.len() < text.len() && (rest.starts_with("+=") || rest.starts_with('=') && !rest.starts_with("=="))
}

/// Every text that it handles runs to the end of the argument, so a length gives a place.
struct Reader<'a> {
    file: &'a SourceFile,
    end: usize,
}

impl Reader<'_> {
    fn span(&self, text: &str) -> Span {
        let end = self.file.base() + self.end as u32;
        Span::new(end - text.len() as u32, end)
    }

    fn fault(&self, text: &str, message: &str, hint: &str) -> Vec<Diagnostic> {
        vec![Diagnostic::error(BAD_OVERRIDE, message).at(self.span(text), "").hint(hint)]
    }

    /// `a.b["c.d"]`, and what follows it.
    fn path<'t>(&self, mut rest: &'t str) -> Result<(Vec<Name>, &'t str), Vec<Diagnostic>> {
        let mut path = Vec::new();
        loop {
            let (key, after) = match rest.strip_prefix('[') {
                Some(quoted) if !path.is_empty() => self.quoted_key(quoted)?,
                _ => self.bare_key(rest)?,
            };
            path.push(Name {
                text: key.into(),
                span: Span::new(self.span(rest).start, self.span(after).start),
            });
            if path.len() > LONGEST_PATH {
                return Err(self.fault(
                    rest,
                    "the override's path is too long",
                    "override a value nearer the top",
                ));
            }
            match after.strip_prefix('.') {
                Some(next) => rest = next,
                None if after.starts_with('[') => rest = after,
                None => return Ok((path, after.trim_start())),
            }
        }
    }

    fn bare_key<'t>(&self, text: &'t str) -> Result<(&'t str, &'t str), Vec<Diagnostic>> {
        let length =
            text.find(['.', '[', '=', ':', '+']).unwrap_or(text.strip_suffix('-').unwrap_or(text).len());
        let (key, after) = text.split_at(length);
        match key.trim() {
            "" => Err(self.fault(text, "the override's path lacks a name here", FORMS)),
            key if key.contains(['"', '\'']) => Err(self.fault(text, "a quoted key needs brackets", QUOTED)),
            key => Ok((key.strip_prefix('$').unwrap_or(key), after)),
        }
    }

    fn quoted_key<'t>(&self, text: &'t str) -> Result<(&'t str, &'t str), Vec<Diagnostic>> {
        let quoted = |open, close| text.strip_prefix(open)?.split_once(close);
        quoted('"', "\"]").or_else(|| quoted('\'', "']")).ok_or_else(|| {
            let mut faults = self.fault(text, "only a quoted key can stand in brackets", QUOTED);
            faults[0].hints.push("to change an item of a list, override the whole list".to_owned());
            faults
        })
    }

    /// Shells eat quotes, so what is plainly no KCL value, such as `nginx:1.27` or `web-1`, is taken as text.
    fn value(&self, text: &str, is_bound: &dyn Fn(&str) -> bool) -> Result<Expr, Vec<Diagnostic>> {
        let span = self.span(text);
        let meant = match text {
            "" => {
                return Err(self.fault(
                    text,
                    "the override has no value",
                    "for empty text write `path=\"\"`",
                ));
            }
            "true" => "True",
            "false" => "False",
            "null" => "None",
            _ if text.starts_with(['"', '\'', '[', '{', '(']) => return parser::parse_value(self.file, span),
            _ => {
                let has_comment = !lexer::lex(text, span.start).comments.is_empty();
                let code = parser::parse_value(self.file, span).ok();
                let code = code.filter(|code| {
                    !has_comment && !is_respelt(code, text) && is_meant_as_code(code, is_bound)
                });
                return Ok(code.unwrap_or(Expr { kind: ExprKind::Literal(Literal::Str(text.into())), span }));
            }
        };
        let hint = format!("write `{meant}`, or put it in quotes to have the text");
        Err(self.fault(text, &format!("`{text}` is not a KCL value"), &hint))
    }
}

const QUOTED: &str = "write a key with dots in it as `a[\"b.c\"]`";

/// Whether `code` is a number that would not print as `text`, as the tag `1.10` and the commit `1234e56` would not.
fn is_respelt(code: &Expr, text: &str) -> bool {
    match code.kind {
        ExprKind::Literal(Literal::Float(number)) => format!("{number:?}") != text,
        ExprKind::Literal(Literal::Int(number)) => {
            text.bytes().all(|byte| byte.is_ascii_digit()) && number.to_string() != text
        }
        _ => false,
    }
}

fn is_meant_as_code(expr: &Expr, is_bound: &dyn Fn(&str) -> bool) -> bool {
    match &expr.kind {
        ExprKind::Unary(UnaryOp::Minus, operand) => matches!(operand.kind, ExprKind::Literal(_)),
        ExprKind::Unary(..) | ExprKind::Binary(..) | ExprKind::Logic(..) | ExprKind::Cast(..) => false,
        ExprKind::Name(name) => is_bound(name),
        ExprKind::Select { value, .. } => {
            !matches!(value.kind, ExprKind::Literal(_)) && is_meant_as_code(value, is_bound)
        }
        _ => true,
    }
}
