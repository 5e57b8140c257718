//! A section of the page, and its card in the summary.

use super::html::{Html, html};

/// One section of the page.
#[derive(Clone)]
pub struct Section {
    pub id: &'static str,
    pub title: &'static str,
    pub summary: Summary,
    pub introduction: &'static str,
    pub body: Html,
}

/// What a section's card shows.
#[derive(Clone)]
pub struct Summary {
    pub headline: String,
    pub details: Vec<String>,
    /// Whether the summary calls for attention.
    pub is_notable: bool,
}

impl Summary {
    /// A summary that calls for no attention.
    pub fn plain(headline: impl Into<String>) -> Summary {
        Summary { headline: headline.into(), details: Vec::new(), is_notable: false }
    }

    /// A summary that calls for attention.
    pub fn notable(headline: impl Into<String>) -> Summary {
        Summary { is_notable: true, ..Summary::plain(headline) }
    }

    /// Adds a detail that calls for attention.
    pub fn warn(&mut self, detail: String) {
        self.details.push(detail);
        self.is_notable = true;
    }

    /// A link to the element `id`.
    pub fn card(&self, id: &str, title: &str) -> Html {
        html!(
            "<a class=\"{}\" href=\"#{}\"><span>{}</span> <strong>{}</strong> {}</a>",
            if self.is_notable { "card notable" } else { "card" },
            id,
            title,
            self.headline,
            self.details.iter().map(|detail| html!("<span>{}</span> ", detail)).collect::<Html>(),
        )
    }
}

impl From<(String, bool)> for Summary {
    fn from((headline, is_notable): (String, bool)) -> Summary {
        Summary { is_notable, ..Summary::plain(headline) }
    }
}

impl Section {
    /// The section's card at the top of the page.
    pub fn card(&self) -> Html {
        self.summary.card(self.id, self.title)
    }

    /// The section's markup.
    pub fn html(&self) -> Html {
        html!(
            "<section id=\"{0}\"><h2>{1}</h2><p class=\"lead\">{2}</p>\n{3}</section>\n",
            self.id,
            self.title,
            self.introduction,
            self.body,
        )
    }

    /// Adds a caveat to the card and above the body. `id` is the section that says more.
    pub fn qualify(&mut self, caveat: String, id: &str) {
        self.body =
            html!("<p class=\"caveat\">{}. <a href=\"#{}\">See which</a></p>{}", caveat, id, self.body);
        self.summary.details.push(caveat);
    }
}
