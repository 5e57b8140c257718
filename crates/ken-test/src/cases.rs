//! Reads `ken-test.yaml`: the commands whose output a folder keeps under test.

use std::collections::BTreeMap;

use ken_policy::form::Form;
use ken_source::{SourceFile, Span};
use ken_yaml::{Data, Node};

use crate::parts::Part;
use crate::{Claim, Result, codes, contract};

/// The name of the file that lists a folder's cases.
pub const FILE: &str = "ken-test.yaml";

/// One command under test, and what it must give.
#[derive(Clone, Debug)]
pub struct Case {
    pub name: String,
    pub span: Span,
    pub command: Command,
    /// What follows the subcommand.
    pub arguments: Vec<String>,
    pub command_span: Span,
    pub expects: Expects,
    /// The promises of the contract that this case holds.
    pub claims: Vec<Claim>,
}

/// The subcommands that a case can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Render,
    Run,
    Compose,
}

/// What a case's command must give.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expects {
    /// The output has the same data as this file, whose path is relative to the folder and stays in it.
    Golden(String),
    /// The output has some parts of objects, and lacks others.
    Parts(Vec<Part>),
    Success,
    /// The command fails with an error that holds this text.
    Failure(String),
}

const COMMANDS: [(&str, Command); 3] =
    [("render", Command::Render), ("run", Command::Run), ("compose", Command::Compose)];

impl Case {
    /// Whether invariants apply to its output.
    pub fn gives_objects(&self) -> bool {
        self.command != Command::Run && !matches!(self.expects, Expects::Failure(_))
    }
}

/// Reads the cases of `file`. No two may share a name or a golden file.
pub fn read(file: &SourceFile) -> Result<Vec<Case>> {
    let form = Form { file, code: codes::BAD_CASE };
    let document = form.document(&["cases"])?;
    let cases =
        form.list(&document, "cases")?.iter().map(|node| case(form, node)).collect::<Result<Vec<_>>>()?;
    let mut seen = BTreeMap::new();
    for case in &cases {
        let golden = if let Expects::Golden(path) = &case.expects { Some(path) } else { None };
        let golden = golden.map(|path| format!("the golden file `{path}`"));
        for what in [format!("the case `{}`", case.name)].into_iter().chain(golden) {
            // Some file systems do not tell upper from lower case.
            if let Some(first) = seen.insert(what.to_lowercase(), case.span) {
                return Err(form.repeated(what, case.span, first));
            }
        }
    }
    Ok(cases)
}

fn case(form: Form, node: &Node) -> Result<Case> {
    form.map(node, &["name", "command", "golden", "fails", "contains", "lacks", "holds"])?;
    let name = form.required(node, "name")?;
    let line = form.required(node, "command")?;
    let span = name.span;
    let name = form.word(name)?;
    let (command, arguments) = command(form, line)?;
    let parts = parts(form, node, command)?;
    let expects = match (node.get("golden"), node.get("fails")) {
        (None, None) if !parts.is_empty() => Expects::Parts(parts),
        (Some(other), _) | (_, Some(other)) if !parts.is_empty() => {
            return Err(form
                .error(other.span, "a case with `contains` or `lacks` has no `golden` and no `fails`")
                .into());
        }
        (Some(golden), Some(_)) => {
            return Err(form.error(golden.span, "a case that `fails` has no output to keep").into());
        }
        (None, Some(fails)) => Expects::Failure(form.text(fails)?),
        (Some(Node { data: Data::Bool(false), .. }), None) => Expects::Success,
        (Some(golden), None) => Expects::Golden(golden_path(form, golden, &arguments)?),
        (None, None) => Expects::Golden(format!("golden/{name}.yaml")),
    };
    let claim = |id: &Node| Ok(Claim { id: form.word(id)?, span: id.span });
    let claims = form.list(node, "holds")?.iter().map(claim).collect::<Result<_>>()?;
    Ok(Case { name, span, command, arguments, command_span: line.span, expects, claims })
}

fn parts(form: Form, case: &Node, command: Command) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    for (key, is_wanted) in [("contains", true), ("lacks", false)] {
        for node in form.list(case, key)? {
            if node.as_map().is_none_or(<[_]>::is_empty) {
                return Err(form
                    .error(
                        node.span,
                        format!("each item of `{key}` must be a map with some fields of an object"),
                    )
                    .into());
            }
            let place = format!("{}:{}", form.file.name(), form.file.locate(node.span.start).line);
            let part = Part { fields: node.to_json(), is_wanted, place };
            parts.push(if command == Command::Compose { part.with_resource_as_annotation() } else { part });
        }
    }
    Ok(parts)
}

fn command(form: Form, line: &Node) -> Result<(Command, Vec<String>)> {
    // The arguments may give a secret to the program.
    let refuse = |message: String| form.error(line.span, message).without_excerpts();
    let words = match line.as_list() {
        Some(words) => words.iter().map(|word| form.text(word)).collect::<Result<_>>()?,
        None => shlex::split(&form.text(line)?).ok_or_else(|| refuse("a quote is not closed".to_owned()))?,
    };
    let mut words = words.into_iter().skip_while(|word| word == "ken");
    let first = words.next().unwrap_or_default();
    let arguments = words.collect::<Vec<_>>();
    let Some((_, command)) = COMMANDS.iter().find(|(name, _)| *name == first) else {
        let error = refuse(format!("a case cannot run `ken {first}`"))
            .suggest(&first, COMMANDS.map(|(name, _)| name));
        return Err(error.hint("start with `render`, `run` or `compose`").into());
    };
    let is_stream = |word: &String| word == "-" || word.starts_with("--output");
    if arguments.iter().any(is_stream) {
        let error = refuse("a case cannot read standard input or name an output file".to_owned());
        return Err(error.hint("name the input's file, and keep the output with `golden`").into());
    }
    Ok((*command, arguments))
}

/// `--update` overwrites this file, so it must not be one that the project is made from.
fn golden_path(form: Form, node: &Node, arguments: &[String]) -> Result<String> {
    let plain =
        |path: &str| path.split('/').filter(|part| !["", "."].contains(part)).collect::<Vec<_>>().join("/");
    let written = form.text(node)?;
    let path = plain(&written);
    let name = ken_source::path::file_name(&path);
    let why = if written.starts_with('/') || path.split('/').any(|part| part.starts_with('.')) {
        "it must be in this folder or below, and not hidden"
    } else if !ken_source::path::is_yaml_or_json(name) {
        "its name must end in .yaml, .yml or .json"
    } else if [FILE, contract::FILE, "kcl.yaml"].contains(&name)
        || arguments.iter().any(|word| plain(word.rsplit('=').next().unwrap_or(word)) == path)
    {
        "it is an input, which --update would overwrite"
    } else {
        return Ok(path);
    };
    Err(form.error(node.span, format!("`{written}` cannot be a golden file: {why}")).into())
}
