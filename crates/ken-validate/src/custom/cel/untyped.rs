//! Checks an expression whose variables have no known types, as in an admission policy.

use ken_source::nearest;

use super::ast::{Access, Expr, Form};
use super::check::TYPE_NAMES;
use super::parse::PATCH_TYPES;
use super::{CompileError, parse};

/// The first words of functions such as `sets.contains`, which parse as variables.
const LIBRARIES: [&str; 10] =
    ["base64", "cel", "format", "ip", "jsonpatch", "lists", "math", "optional", "sets", "strings"];
/// The server types these, and all their fields, as `dyn`.
const DYNAMIC: [&str; 3] = ["object", "oldObject", "params"];

pub(crate) struct Scope<'a> {
    /// The names that are defined. They may include [`PATCH_TYPES`].
    pub variables: &'a [&'a str],
    /// Whether `variables.NAME` is declared.
    pub has_variable: &'a dyn Fn(&str) -> bool,
    /// The types that the result may have. An empty list allows any type.
    pub results: &'a [&'a str],
}

/// Whether `source` parses, uses only names in `scope`, and does not plainly give the wrong type.
pub(crate) fn check_untyped(source: &str, scope: &Scope<'_>) -> Result<(), String> {
    let types: Vec<_> = scope.variables.iter().copied().filter(|name| PATCH_TYPES.contains(name)).collect();
    let root = parse::parse_with_types(source, &types).map_err(|error| error.describe(source))?;
    check_names(&root, scope, &mut Vec::new()).map_err(|error| error.describe(source))?;
    let wanted = scope.results.join(" or a ");
    match &root.form {
        _ if scope.results.is_empty() => Ok(()),
        Form::Literal(value) if !scope.results.contains(&value.type_name()) => {
            Err(format!("it must give a {wanted}, and gives {}", value.type_name()))
        }
        _ if is_dynamic(&root) => {
            Err(format!("it must give a {wanted}, and a field has no type until it is compared or converted"))
        }
        _ => Ok(()),
    }
}

fn is_dynamic(expr: &Expr) -> bool {
    match &expr.form {
        Form::Name(name) => DYNAMIC.contains(&name.as_str()),
        Form::Select { operand, how: Access::Plain, .. } | Form::Index { operand, .. } => is_dynamic(operand),
        _ => false,
    }
}

fn name_of(expr: &Expr) -> Option<&str> {
    if let Form::Name(name) = &expr.form { Some(name) } else { None }
}

fn check_names<'e>(expr: &'e Expr, scope: &Scope<'_>, bound: &mut Vec<&'e str>) -> Result<(), CompileError> {
    let outer = bound.len();
    let operands: Vec<&Expr> = match &expr.form {
        Form::Literal(_) | Form::Variable(_) | Form::Declared(_) => Vec::new(),
        Form::Name(name) => {
            let is_type = TYPE_NAMES.iter().any(|ty| ty.split('.').next() == Some(name));
            if is_type || scope.variables.iter().chain(&*bound).any(|known| known == name) {
                return Ok(());
            }
            let advice = match nearest(name, scope.variables) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => format!("there are `{}`", scope.variables.join("`, `")),
            };
            return Err(CompileError::new(expr.at, format!("`{name}` is not defined ({advice})")));
        }
        Form::Select { operand, field, .. } => {
            if name_of(operand) == Some("variables")
                && !bound.contains(&"variables")
                && !(scope.has_variable)(field)
            {
                return Err(CompileError::new(
                    operand.at,
                    format!("no variable `{field}` is declared before this"),
                ));
            }
            vec![operand]
        }
        Form::Index { operand, index, .. } => vec![operand, index],
        Form::Call { name, is_method, arguments, .. } => {
            let library =
                arguments.first().and_then(name_of).filter(|first| *is_method && LIBRARIES.contains(first));
            if library == Some("cel") && name == "bind" {
                bound.extend(arguments.get(1).and_then(name_of));
            }
            arguments.iter().skip(library.is_some().into()).collect()
        }
        Form::Logic { terms, .. } => terms.iter().collect(),
        Form::Choice(parts) => parts.iter().collect(),
        Form::List(items) => items.iter().map(|item| &item.value).collect(),
        Form::Map(entries) => entries.iter().flat_map(|(key, item)| [key, &item.value]).collect(),
        Form::Loop(the_loop) => {
            check_names(&the_loop.range, scope, bound)?;
            bound.extend(the_loop.variables.iter().map(String::as_str));
            the_loop.filter.iter().chain([&the_loop.body]).collect()
        }
    };
    operands.into_iter().try_for_each(|operand| check_names(operand, scope, bound))?;
    bound.truncate(outer);
    Ok(())
}
