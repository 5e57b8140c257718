//! Parses CEL by recursive descent, and expands its macros into loops.

use super::CompileError;
use super::ast::{Access, Expr, Form, Item, Loop, LoopKind};
use super::lex::{self, Token};
use super::types::Type;
use super::value::Value;

const MAX_DEPTH: usize = 250;
const MAX_CHARACTERS: usize = 100_000;

/// Binary operators, from the loosest to the tightest.
const LEVELS: [&[&str]; 5] =
    [&["||"], &["&&"], &["==", "!=", "<", "<=", ">", ">=", "in"], &["+", "-"], &["*", "/", "%"]];

/// The words that CEL reserves. Kubernetes escapes a field with such a name, as in `self.__namespace__`.
pub const CEL_RESERVED_WORDS: [&str; 21] = [
    "true",
    "false",
    "null",
    "in",
    "as",
    "break",
    "const",
    "continue",
    "else",
    "for",
    "function",
    "if",
    "import",
    "let",
    "loop",
    "package",
    "namespace",
    "return",
    "var",
    "void",
    "while",
];

type Parsed<T = Expr> = Result<T, CompileError>;

/// The types of which a mutating admission policy builds its patches.
pub(crate) const PATCH_TYPES: [&str; 2] = ["JSONPatch", "Object"];

pub(super) fn parse(source: &str) -> Parsed {
    parse_with_types(source, &[])
}

/// As [`parse`], where a value of one of `types` may be built, as in `Object.spec{replicas: 2}`. It is read as a map.
pub(super) fn parse_with_types<'a>(source: &'a str, types: &'a [&'a str]) -> Parsed {
    if source.chars().count() > MAX_CHARACTERS {
        return Err(CompileError::new(0, format!("it is longer than {MAX_CHARACTERS} characters")));
    }
    let mut parser = Parser { tokens: lex::tokens(source)?, next: 0, nesting: 0, types };
    let root = parser.expression()?;
    match parser.peek() {
        Token::End => Ok(root),
        _ => Err(parser.error("expected an operator")),
    }
}

struct Parser<'a> {
    tokens: Vec<(Token<'a>, usize)>,
    next: usize,
    nesting: usize,
    /// The types whose values may be built.
    types: &'a [&'a str],
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &Token<'a> {
        self.tokens.get(self.next).map_or(&Token::End, |(token, _)| token)
    }

    fn at(&self) -> usize {
        self.tokens.get(self.next).or(self.tokens.last()).map_or(0, |(_, at)| *at)
    }

    fn error(&self, message: impl Into<String>) -> CompileError {
        CompileError::new(self.at(), message)
    }

    fn eat(&mut self, symbol: &str) -> bool {
        let is_next = matches!(self.peek(), Token::Symbol(next) if *next == symbol);
        self.next += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, symbol: &str) -> Parsed<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.error(format!("expected `{symbol}`"))) }
    }

    fn name(&mut self) -> Parsed<&'a str> {
        let Token::Name(name) = *self.peek() else { return Err(self.error("expected a name")) };
        self.next += 1;
        Ok(name)
    }

    fn expression(&mut self) -> Parsed {
        self.nesting += 1;
        if self.nesting > MAX_DEPTH {
            return Err(too_deep(self.at()));
        }
        let mut result = self.binary(0)?;
        let at = self.at();
        if self.eat("?") {
            let when_true = self.binary(0)?;
            self.expect(":")?;
            result = node(at, Form::Choice(Box::new([result, when_true, self.expression()?])))?;
        }
        self.nesting -= 1;
        Ok(result)
    }

    fn binary(&mut self, loosest: usize) -> Parsed {
        let mut left = self.unary()?;
        while let Token::Symbol(symbol) = *self.peek()
            && let Some(level) = LEVELS.iter().position(|level| level.contains(&symbol))
            && level >= loosest
        {
            let at = self.at();
            self.next += 1;
            let mut operands = vec![left, self.binary(level + 1)?];
            left = if let "||" | "&&" = symbol {
                while self.eat(symbol) {
                    operands.push(self.binary(level + 1)?);
                }
                node(at, Form::Logic { decided_by: symbol == "||", terms: operands })?
            } else {
                call(at, symbol, false, operands)?
            };
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed {
        let at = self.at();
        let is_signed_number = matches!(
            self.tokens.get(self.next + 1),
            Some((Token::Int(_) | Token::Literal(Value::Double(_)), _))
        );
        let symbol = match *self.peek() {
            Token::Symbol("!") => "!",
            Token::Symbol("-") if !is_signed_number => "-",
            _ => return self.member(),
        };
        let mut applies = false;
        while self.eat(symbol) {
            applies = !applies;
        }
        let operand = self.member()?;
        if applies { call(at, symbol, false, vec![operand]) } else { Ok(operand) }
    }

    fn member(&mut self) -> Parsed {
        let mut operand = self.primary()?;
        loop {
            let at = self.at();
            operand = if self.eat(".") {
                let how = if self.eat("?") { Access::Optional } else { Access::Plain };
                let at = self.at();
                let name = self.name()?;
                if how == Access::Plain && self.eat("(") {
                    method(at, operand, name, self.arguments()?)?
                } else {
                    let field = name.to_owned();
                    let is_bare_keyword = CEL_RESERVED_WORDS.contains(&name);
                    node(at, Form::Select { operand: Box::new(operand), field, how, is_bare_keyword })?
                }
            } else if self.eat("[") {
                let is_optional = self.eat("?");
                let index = Box::new(self.expression()?);
                self.expect("]")?;
                node(at, Form::Index { operand: Box::new(operand), index, is_optional })?
            } else {
                return Ok(operand);
            };
        }
    }

    fn primary(&mut self) -> Parsed {
        let at = self.at();
        let sign = if self.eat("-") { -1 } else { 1 };
        let token = self.peek().clone();
        self.next += 1;
        let form = match token {
            Token::Int(magnitude) => i64::try_from(i128::from(magnitude) * sign)
                .map(|number| Form::Literal(Value::Int(number)))
                .map_err(|_| CompileError::new(at, "the integer is too large"))?,
            Token::Literal(Value::Double(number)) => Form::Literal(Value::Double(number * sign as f64)),
            _ if sign < 0 => return Err(CompileError::new(at, "expected a value")),
            Token::Literal(value) => Form::Literal(value),
            Token::Name(name) if self.types.contains(&name) => self.typed_value()?,
            Token::Name(name) => return self.name_or_call(at, name),
            Token::Symbol(".") => return self.name().and_then(|name| self.name_or_call(at, name)),
            Token::Symbol("(") => {
                return self.expression().and_then(|inner| self.expect(")").map(|()| inner));
            }
            Token::Symbol("[") => Form::List(self.sequence("]", |parser| {
                Ok(Item { is_optional: parser.eat("?"), value: parser.expression()? })
            })?),
            Token::Symbol("{") => Form::Map(self.sequence("}", |parser| {
                let is_optional = parser.eat("?");
                let key = parser.expression()?;
                parser.expect(":")?;
                Ok((key, Item { is_optional, value: parser.expression()? }))
            })?),
            Token::Symbol(_) | Token::End => return Err(CompileError::new(at, "expected a value")),
        };
        node(at, form)
    }

    /// Reads the `.spec{replicas: 2}` after `Object`.
    fn typed_value(&mut self) -> Parsed<Form> {
        while self.eat(".") {
            self.name()?;
        }
        if !self.eat("{") {
            // The type itself, as in `type(object) == Object`.
            return Ok(Form::Name("type".to_owned()));
        }
        let fields = self.sequence("}", |parser| {
            let is_optional = parser.eat("?");
            let key = node(parser.at(), Form::Literal(Value::Null))?;
            parser.name()?;
            parser.expect(":")?;
            Ok((key, Item { is_optional, value: parser.expression()? }))
        })?;
        Ok(Form::Map(fields))
    }

    fn name_or_call(&mut self, at: usize, name: &str) -> Parsed {
        if CEL_RESERVED_WORDS.contains(&name) {
            return Err(CompileError::new(at, format!("`{name}` is a reserved word")));
        }
        if !self.eat("(") {
            return node(at, Form::Name(name.to_owned()));
        }
        let mut arguments = self.arguments()?;
        if name != "has" || arguments.len() != 1 {
            return call(at, name, false, arguments);
        }
        let mut selection = arguments.remove(0);
        let Form::Select { how: how @ Access::Plain, .. } = &mut selection.form else {
            return Err(CompileError::new(at, "`has` takes a field, as in `has(self.name)`"));
        };
        *how = Access::Test;
        Ok(selection)
    }

    fn arguments(&mut self) -> Parsed<Vec<Expr>> {
        let arguments = self.sequence(")", Parser::expression)?;
        match self.tokens.get(self.next - 2) {
            Some((Token::Symbol(","), at)) => Err(CompileError::new(*at, "expected another argument")),
            _ => Ok(arguments),
        }
    }

    fn sequence<T>(&mut self, closer: &str, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(closer) {
            items.push(item(self)?);
            if !self.eat(",") {
                self.expect(closer)?;
                break;
            }
        }
        Ok(items)
    }
}

fn too_deep(at: usize) -> CompileError {
    CompileError::new(at, format!("it nests more than {MAX_DEPTH} levels deep"))
}

fn node(at: usize, form: Form) -> Parsed {
    let depth = form.depth() + 1;
    if depth > MAX_DEPTH { Err(too_deep(at)) } else { Ok(Expr { form, at, depth, ty: Type::Dyn }) }
}

fn call(at: usize, name: &str, is_method: bool, arguments: Vec<Expr>) -> Parsed {
    node(at, Form::Call { name: name.to_owned(), is_method, arguments, candidates: Vec::new() })
}

/// A method call, or the loop that it stands for.
fn method(at: usize, target: Expr, name: &str, mut arguments: Vec<Expr>) -> Parsed {
    let (kind, variable_count) = match (name, arguments.len()) {
        ("all", count @ (2 | 3)) => (LoopKind::All, count - 1),
        ("exists", count @ (2 | 3)) => (LoopKind::Exists, count - 1),
        ("exists_one", count @ (2 | 3)) | ("existsOne", count @ 3) => (LoopKind::ExistsOne, count - 1),
        ("map", 2 | 3) | ("filter", 2) => (LoopKind::Collect, 1),
        ("transformList", 3 | 4) => (LoopKind::Collect, 2),
        ("transformMap", 3 | 4) => (LoopKind::TransformMap, 2),
        ("transformMapEntry", 3 | 4) => (LoopKind::TransformMapEntry, 2),
        ("sortBy", 2) => (LoopKind::SortBy, 1),
        ("optMap", 2) => (LoopKind::OptMap, 1),
        ("optFlatMap", 2) => (LoopKind::OptFlatMap, 1),
        _ => {
            arguments.insert(0, target);
            return call(at, name, true, arguments);
        }
    };
    let mut variables = Vec::new();
    for argument in arguments.drain(..variable_count) {
        match argument.form {
            Form::Name(variable) if !variables.contains(&variable) => variables.push(variable),
            _ => {
                return Err(CompileError::new(
                    argument.at,
                    format!("`{name}` needs a new variable name here"),
                ));
            }
        }
    }
    if name == "filter" {
        arguments.push(node(at, Form::Name(variables[0].clone()))?);
    }
    let body = arguments.remove(arguments.len() - 1);
    node(at, Form::Loop(Box::new(Loop { kind, range: target, variables, filter: arguments.pop(), body })))
}
