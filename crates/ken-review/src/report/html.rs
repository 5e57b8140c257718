//! Markup in which text stays text: whatever is not already [`Html`] is escaped on its way in.

use std::fmt::{self, Write};

/// Markup that is safe to put on the page.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Html(pub(super) String);

/// As `format!`, for markup. The template is markup, and each argument is escaped unless it is [`Html`].
macro_rules! html {
    ($template:literal $(, $argument:expr)* $(,)?) => {
        // Through `concat!`, the template cannot capture a variable unescaped.
        $crate::report::html::Html(format!(concat!($template) $(, $crate::report::html::ToHtml::to_html(&$argument).0)*))
    };
}
pub(super) use html;

/// Turns a value into markup, and escapes it if it is text.
pub trait ToHtml {
    fn to_html(&self) -> Html;
}

impl ToHtml for Html {
    fn to_html(&self) -> Html {
        self.clone()
    }
}

impl<T: fmt::Display> ToHtml for T {
    fn to_html(&self) -> Html {
        let mut escaped = String::new();
        for character in visible(&self.to_string()).chars() {
            match character {
                '&' => escaped.push_str("&amp;"),
                '<' => escaped.push_str("&lt;"),
                '>' => escaped.push_str("&gt;"),
                '"' => escaped.push_str("&quot;"),
                _ => escaped.push(character),
            }
        }
        Html(escaped)
    }
}

impl FromIterator<Html> for Html {
    fn from_iter<I: IntoIterator<Item = Html>>(parts: I) -> Html {
        Html(parts.into_iter().map(|part| part.0).collect())
    }
}

/// Spells out the characters that would hide or reorder the text around them.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let is_control = character.is_control() && !matches!(character, '\n' | '\t');
        if is_control || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            let _ = write!(shown, "{}", character.escape_unicode());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// A table, or the sentence `if_empty`.
pub fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<Html>>, if_empty: &str) -> Html {
    /// The page's script has the same number.
    const SHOWN: usize = 20;
    let row = |cells: Vec<Html>| {
        html!("<tr>{}</tr>\n", cells.iter().map(|cell| html!("<td>{} </td>", *cell)).collect::<Html>())
    };
    let mut rows: Vec<Html> = rows.into_iter().map(row).collect();
    if rows.is_empty() {
        return html!("<p class=\"none\">{}</p>", if_empty);
    }
    let head: Html = headings.iter().map(|heading| html!("<th scope=\"col\">{}</th>", heading)).collect();
    let count = rows.len();
    let framed = |rows: Vec<Html>| {
        let body: Html = rows.into_iter().collect();
        html!(
            "<table class=\"rows\" data-count=\"{}\"><thead><tr>{}</tr></thead><tbody>\n{}</tbody></table>",
            count,
            head,
            body
        )
    };
    if count <= SHOWN {
        return framed(rows);
    }
    let rest = rows.split_off(SHOWN);
    html!("{}{}", framed(rows), deferred(framed(rest)))
}

/// One item a line. All but the first few are folded away.
pub fn lines(items: impl IntoIterator<Item = Html>) -> Html {
    const SHOWN: usize = 5;
    let mut items: Vec<Html> = items.into_iter().map(|item| html!("<div>{} </div>", item)).collect();
    if items.len() > SHOWN + 1 {
        let rest = items.split_off(SHOWN);
        let more = number(rest.len());
        let rest = deferred(rest.into_iter().collect());
        items.push(html!("<details class=\"more\"><summary>and {} more</summary>{}</details>", more, rest));
    }
    items.into_iter().collect()
}

/// Markup that a browser builds only when it is needed, so that a large page opens quickly.
///
/// With scripts on, the content of `noscript` is one inert text, which the page's script parses on demand. With scripts
/// off it is ordinary content. The element cannot nest.
fn deferred(content: Html) -> Html {
    html!("<noscript>{}</noscript>", Html(content.0.replace("<noscript>", "").replace("</noscript>", "")))
}

/// A remark beside the main text.
pub fn aside(text: impl ToHtml) -> Html {
    html!("<span class=\"aside\">{}</span>", text)
}

/// Text that calls for attention.
pub fn alert(text: impl ToHtml) -> Html {
    html!("<strong class=\"alert\">{}</strong>", text)
}

/// A number with separators, as in `2,500`.
pub fn number(count: usize) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", number(count / 1000), count % 1000),
    }
}

/// A count with its noun, as in `1 copy` and `2 copies`.
pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{} {}", number(count), if count == 1 { one } else { many })
}

/// Words as a list in prose, as in `a, b and c`.
pub fn listed<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    let words: Vec<String> = words.into_iter().map(|word| word.as_ref().to_owned()).collect();
    match words.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => words.concat(),
    }
}

/// `text` with a capital letter at its start.
pub fn capitalised(text: &str) -> String {
    let mut text = text.to_owned();
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    text
}

/// JSON that is safe inside a `script` element.
pub fn script_data(data: &serde_json::Value) -> Html {
    Html(data.to_string().replace('<', "\\u003c"))
}
