//! Puts what is said of one or several targets on one page.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use sha2::{Digest, Sha256};

use super::html::{Html, ToHtml, counted, html};

/// What a page says of one target.
pub struct Part {
    pub(super) name: Html,
    pub(super) cards: Html,
    pub(super) sections: Html,
    /// A sentence on its arguments, if it has any.
    pub(super) arguments: Html,
    pub(super) digest: Html,
    /// The fields of its objects, as JSON for the page's script.
    pub(super) data: Html,
}

/// The whole page. Each of several targets has a summary and sections of its own, since each is another cluster.
pub fn page(parts: &[Part]) -> String {
    let (name, cards, sections, provenance) = match parts {
        [only] => (only.name.clone(), only.cards.clone(), only.sections.clone(), only.provenance()),
        _ => {
            let cards = parts.iter().enumerate().map(|(position, part)| part.card(position));
            let articles = parts.iter().enumerate().map(|(position, part)| part.article(position));
            (
                counted(parts.len(), "target", "targets").to_html(),
                cards.collect(),
                articles.collect(),
                Html::default(),
            )
        }
    };
    let data: Vec<_> = parts.iter().map(|part| part.data.0.as_str()).collect();
    // A browser reads CRLF as LF before it compares these with their digests.
    let [style, script] =
        [include_str!("page.css"), include_str!("page.js")].map(|code| code.replace("\r\n", "\n"));
    let allow = |code: &str| format!("'sha256-{}'", BASE64.encode(Sha256::digest(code)));
    format!(
        include_str!("page.html"),
        policy = format_args!(
            "default-src 'none'; style-src {}; script-src {}; base-uri 'none'; form-action 'none'",
            allow(&style),
            allow(&script)
        ),
        name = name.0,
        cards = cards.0,
        sections = sections.0,
        version = env!("CARGO_PKG_VERSION"),
        provenance = provenance.0,
        data = format_args!("[{}]", data.join(",")),
        style = style,
        script = script,
    )
}

impl Part {
    /// It ends one paragraph and starts another, which its place closes.
    fn provenance(&self) -> Html {
        html!(
            "{}</p>\n<p>Fingerprint of the objects, as a receipt has it: <code>{}</code>",
            self.arguments,
            self.digest
        )
    }

    fn card(&self, position: usize) -> Html {
        let notable = self.cards.0.matches("class=\"card notable\"").count();
        let (class, summary) = match notable {
            0 => ("card", "See its summary".to_owned()),
            count => ("card notable", format!("{} to look at", counted(count, "topic", "topics"))),
        };
        html!(
            "<a class=\"{}\" href=\"#t{}\"><span>{}</span> <strong>{}</strong></a>",
            class,
            position,
            self.name,
            summary
        )
    }

    fn article(&self, position: usize) -> Html {
        let mut body =
            html!("<nav aria-label=\"Summary of {}\">{}</nav>\n{}", self.name, self.cards, self.sections);
        // Users' text has no bare quotation mark, so these are attributes.
        for start in [" id=\"", " href=\"#", " aria-labelledby=\"", "=\"url(#"] {
            body.0 = body.0.replace(start, &format!("{start}t{position}-"));
        }
        html!(
            "<article id=\"t{0}\" data-part=\"{0}\"><h1>{1}</h1>\n{2}<p class=\"aside\">{3}</p></article>\n",
            position,
            self.name,
            body,
            self.provenance()
        )
    }
}
