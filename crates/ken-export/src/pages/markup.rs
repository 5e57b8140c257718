//! A page's blocks, as Markdown or as HTML. Whatever the text holds, it stays text.

use crate::json_schema::as_fragment;

/// The language of a reference page.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Markup {
    #[default]
    Markdown,
    Html,
}

/// A piece of a line of text.
pub enum Inline {
    Text(String),
    Code(String),
    /// The name of a schema, and the anchor of its section.
    Link(String, String),
}

/// One block of a page, such as a heading or a table.
pub enum Block {
    /// The level, the text, and perhaps an anchor.
    Heading(usize, String, Option<String>),
    Paragraph(Vec<Inline>),
    List(Vec<Vec<Inline>>),
    /// The headings and the rows.
    Table(&'static [&'static str], Vec<Vec<Vec<Inline>>>),
    Code(String),
}

const STYLE: &str = "body{font:16px/1.5 system-ui,sans-serif;max-width:70rem;margin:2rem auto;padding:0 1rem}\
table{border-collapse:collapse}td,th{border:1px solid #8886;padding:.3rem .6rem;text-align:left;vertical-align:top}\
pre{overflow:auto;padding:.6rem;background:#8882}:root{color-scheme:light dark}";

/// Documentation as text, in which backticks mark code.
pub fn prose(text: &str) -> Vec<Inline> {
    let text = text.replace("``", "`");
    if text.matches('`').count() % 2 == 1 {
        return vec![Inline::Text(text)];
    }
    let piece = |(index, piece): (usize, &str)| {
        if index % 2 == 0 { Inline::Text(piece.to_owned()) } else { Inline::Code(piece.to_owned()) }
    };
    text.split('`').enumerate().filter(|(_, piece)| !piece.is_empty()).map(piece).collect()
}

impl Markup {
    pub(super) fn page(self, title: &str, blocks: &[Block]) -> String {
        match self {
            Markup::Markdown => blocks.iter().map(markdown_block).collect::<Vec<_>>().join("\n"),
            Markup::Html => format!(
                "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>{}</title>\n<style>{STYLE}</style>\n{}</html>\n",
                html_text(title),
                blocks.iter().map(html_block).collect::<String>()
            ),
        }
    }
}

fn markdown_block(block: &Block) -> String {
    match block {
        Block::Heading(level, text, anchor) => {
            let anchor = anchor.as_ref().map(|anchor| format!("<a id=\"{}\"></a>\n\n", html_text(anchor)));
            format!("{}{} {}\n", anchor.unwrap_or_default(), "#".repeat(*level), markdown_text(text))
        }
        Block::Paragraph(inlines) => at_line_start(markdown_line(inlines, false)) + "\n",
        Block::List(items) => {
            items.iter().map(|item| format!("- {}\n", at_line_start(markdown_line(item, false)))).collect()
        }
        Block::Table(headings, rows) => {
            let row = |cells: &Vec<Vec<Inline>>| {
                format!(
                    "| {} |\n",
                    cells.iter().map(|cell| markdown_line(cell, true)).collect::<Vec<_>>().join(" | ")
                )
            };
            let rule = "|---".repeat(headings.len());
            format!("| {} |\n{rule}|\n{}", headings.join(" | "), rows.iter().map(row).collect::<String>())
        }
        Block::Code(code) => {
            let fence = "`".repeat(longest_backticks(code).max(2) + 1);
            format!("{fence}kcl\n{code}\n{fence}\n")
        }
    }
}

/// Keeps the start of a line from opening a list or a rule.
fn at_line_start(line: String) -> String {
    let rest = line.trim_start().trim_start_matches(|character: char| character.is_ascii_digit());
    let start = line.trim_start().strip_suffix(rest).unwrap_or_default();
    let opens = if start.is_empty() { rest.starts_with(['-', '+']) } else { rest.starts_with(['.', ')']) };
    format!("{start}{}{rest}", if opens { "\\" } else { "" })
}

fn markdown_line(inlines: &[Inline], is_in_table: bool) -> String {
    let inline = |inline: &Inline| match inline {
        Inline::Text(text) => markdown_text(text),
        Inline::Code(code) => {
            let code = code.replace(['\n', '\r'], " ");
            let code = if is_in_table { code.replace('|', "\\|") } else { code };
            let ticks = "`".repeat(longest_backticks(&code) + 1);
            let space = if ticks.len() > 1 { " " } else { "" };
            format!("{ticks}{space}{code}{space}{ticks}")
        }
        Inline::Link(name, anchor) => format!("[{}](#{})", markdown_text(name), as_fragment(anchor)),
    };
    inlines.iter().map(inline).collect()
}

fn markdown_text(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        match character {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' => escaped.extend(['\\', character]),
            '\r' => {}
            _ => escaped.push(character),
        }
    }
    with_breaks(&escaped)
}

/// An empty line, or one that starts an item of a list, is a break. Other lines run on.
fn with_breaks(text: &str) -> String {
    text.replace("\n\n", "<br><br>").replace("\n- ", "<br>- ").replace('\n', " ")
}

fn longest_backticks(code: &str) -> usize {
    code.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}

fn html_block(block: &Block) -> String {
    match block {
        Block::Heading(level, text, anchor) => {
            let id = anchor.as_ref().map(|anchor| format!(" id=\"{}\"", html_text(anchor)));
            format!("<h{level}{}>{}</h{level}>\n", id.unwrap_or_default(), html_text(text))
        }
        Block::Paragraph(inlines) => element("p", inlines) + "\n",
        Block::List(items) => format!(
            "<ul>\n{}</ul>\n",
            items.iter().map(|item| element("li", item) + "\n").collect::<String>()
        ),
        Block::Table(headings, rows) => {
            let headings: String = headings.iter().map(|heading| format!("<th>{heading}</th>")).collect();
            let row = |cells: &Vec<Vec<Inline>>| {
                format!("<tr>{}</tr>\n", cells.iter().map(|cell| element("td", cell)).collect::<String>())
            };
            format!("<table>\n<tr>{headings}</tr>\n{}</table>\n", rows.iter().map(row).collect::<String>())
        }
        Block::Code(code) => format!("<pre><code>{}</code></pre>\n", html_text(code)),
    }
}

fn element(tag: &str, inlines: &[Inline]) -> String {
    let inline = |inline: &Inline| match inline {
        Inline::Text(text) => with_breaks(&html_text(text)),
        Inline::Code(code) => format!("<code>{}</code>", html_text(code)),
        Inline::Link(name, anchor) => format!("<a href=\"#{}\">{}</a>", as_fragment(anchor), html_text(name)),
    };
    format!("<{tag}>{}</{tag}>", inlines.iter().map(inline).collect::<String>())
}

fn html_text(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
