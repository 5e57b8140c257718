use ken_export::{Markup, PageOptions};

use crate::model;

const CODE: &str = r#""""The shop's schemas."""
schema App:
    """Runs <script>alert(1)</script> with ``a|b``.

    Attributes
    ----------
    size : str
        One | [two](http://example.com)

    Examples
    --------
    app = App {size = "```"}
    """
    size: "s" | "l" = "s"
    ports?: [Port]
    @deprecated(version = "2", reason = "use size")
    old?: int

schema Port:
    number: int
"#;

#[test]
fn markdown_keeps_text_as_text_and_links_the_types() {
    let page = model(CODE).page(&PageOptions { title: "shop".to_owned(), ..PageOptions::default() }).unwrap();
    for part in [
        "# shop\n\nThe shop's schemas.\n",
        "Runs &lt;script&gt;alert(1)&lt;/script&gt; with `a|b`.\n",
        r#"| `size` | "s" \| "l" | No | `"s"` | One \| \[two\](http://example.com) |"#,
        r"| `ports` | \[[Port](#Port)\] | No |",
        "Deprecated since version 2: use size.",
        "````kcl\napp = App {size = \"```\"}\n````\n",
        "<a id=\"Port\"></a>",
    ] {
        assert!(page.contains(part), "no {part} in\n{page}");
    }
}

#[test]
fn html_has_no_markup_of_the_users_and_can_leave_out_the_deprecated() {
    let options = PageOptions { title: "<b>".to_owned(), markup: Markup::Html, ignore_deprecated: true };
    let page = model(CODE).page(&options).unwrap();
    assert!(page.contains("<a href=\"#Port\">Port</a>") && page.contains("<h2 id=\"Port\">"), "{page}");
    assert!(["<script>", "<b>", "old"].iter().all(|part| !page.contains(part)), "{page}");
}
