//! The end of a statement. KCL needs no line break there, so what looks like one expression may be two statements.

use ken_source::Diagnostic;

use super::predict::*;
use super::state::State;
use crate::codes::RUN_ON_LINE;
use crate::token::Kind;

/// Takes the line break, or judges the statement that follows without one.
///
/// That is a warning if both statements take effect, as in `a = 1 b = 2`. It is an error if the first `sets_value`
/// and the second is a mere expression, as in `a = "b" "c"`, since the value then lacks its second half.
pub(super) fn read(input: &mut Reader<'_>, sets_value: bool) -> Result<(), Miss> {
    let index = input.index();
    let next = input.kind();
    let has_ended = input.eat(Kind::Newline) || input.state().kind(index - 1).is_layout();
    let starts_statement = next.starts_literal()
        || matches!(next, Kind::Tilde | Kind::At)
        || next.is_word() && !matches!(next, Kind::Else | Kind::Elif);
    if has_ended || !starts_statement {
        return Ok(());
    }
    let place = input.next_span();
    let state = input.state();
    if state.starts_line(index - 1)
        && let Some(hint) = foreign_keyword(state.text(index - 1))
    {
        let message = format!("KCL has no `{}` statement", state.text(index - 1));
        let keyword = state.token_span(index - 1);
        return Err(state.forbid(keyword, message, hint));
    }
    let hint = match next {
        Kind::Not => "to compare, write `is not`",
        Kind::String | Kind::OpenText => "to join strings, write `+` between them",
        _ => "add the missing operator, or start a new line",
    };
    if sets_value && is_dropped(state, index) {
        let error =
            Diagnostic::error(RUN_ON_LINE, "this is no part of the value before it, and would be dropped");
        return Err(state.refuse(error.at(place, "a second statement starts here").hint(hint)));
    }
    let warning = Diagnostic::warning(RUN_ON_LINE, "a second statement starts on this line");
    state.warnings.push(warning.at(place, "this is read apart from what comes before it").hint(hint));
    Ok(())
}

/// Whether the statement at the token `start` is an expression whose value nothing takes.
fn is_dropped(state: &State, start: usize) -> bool {
    use Kind::*;
    match state.kind(start) {
        Assert | At | If | Import | Mixin | Protocol | Rule | Schema | Type => return false,
        String | OpenText | Not => return true,
        _ => {}
    }
    let mut depth = 0_usize;
    for kind in (start..).map(|index| state.kind(index)) {
        match kind {
            End => break,
            _ if kind.opens() => depth += 1,
            // It is the result of a lambda that is written on one line.
            _ if kind.closes() && depth == 0 => return false,
            _ if kind.closes() => depth -= 1,
            Assign | PlusAssign | OperatorAssign | Colon if depth == 0 => return false,
            _ if kind.is_layout() && depth == 0 => break,
            _ => {}
        }
    }
    true
}

/// What to write for a word that starts a statement in other languages.
fn foreign_keyword(word: &str) -> Option<&'static str> {
    Some(match word {
        "for" | "while" => "use a comprehension, as in [item for item in items]",
        "def" | "func" | "function" => "write a function as `name = lambda a, b {a + b}`",
        "return" => "a lambda returns the value of its last statement",
        "class" | "struct" => "declare a type with `schema Name:`",
        "from" => "write `import package`, and then `package.Name`",
        "let" | "const" => "write `name = value`",
        _ => return None,
    })
}
