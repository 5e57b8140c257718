use super::{all_formats, diff, filled, object};

fn fleet(size: usize, image: impl Fn(usize) -> String) -> String {
    let service = |number| {
        let pod = format!("{{containers: [{{name: s{number}, image: '{}'}}]}}", image(number));
        object("apps/v1", "Deployment", &format!("spec: {{template: {{spec: {pod}}}}}"))
            .replace("name: web", &format!("name: s{number}"))
    };
    (0..size).map(service).collect()
}

#[test]
fn one_edit_of_500_services_reads_in_one_screen() {
    let [old, new] = ["old", "new"].map(|registry| fleet(500, |number| format!("{registry}/s{number}:1")));
    let text = diff(&old, &new).text(false, true);
    assert!(text.lines().count() < 15, "{text}");
    assert!(text.contains("update 500 objects") && text.contains("+ new/{name}:1"), "{text}");
}

#[test]
fn a_new_registry_is_one_change_whatever_the_images_are_called() {
    let [old, new] =
        ["old", "new"].map(|registry| fleet(50, |number| format!("{registry}/app{number}:{number}")));
    let text = diff(&old, &new).text(false, true);
    assert!(text.lines().count() < 15, "{text}");
    assert!(
        text.contains("old/... becomes new/...") && text.contains("  - old/...\n  + new/...\n"),
        "{text}"
    );
}

#[test]
fn markdown_fits_a_comment_and_says_what_it_cut() {
    let [old, new] = [1, 2].map(|release| fleet(900, |number| format!("app:{release}.{number}")));
    let markdown = diff(&old, &new).markdown(true);
    assert!((50_000..=60_000).contains(&markdown.len()), "{}", markdown.len());
    assert!(markdown.lines().last().unwrap().starts_with("**Cut to fit a comment:**"));
}

#[test]
fn long_texts_get_a_line_diff() {
    let template = object("v1", "ConfigMap", r#"data: {conf: "1\n2\n3\n4\n@@\n6\n7\n8\n"}"#);
    let text = filled(&template, "five", "FIVE").text(false, true);
    assert!(text.ends_with("    ...\n    3\n    4\n  - five\n  + FIVE\n    6\n    7\n    ...\n"), "{text}");
}

#[test]
fn markup_in_names_and_values_stays_inside_code() {
    let markup = r#""`<img src=x> @team [a](b)\n```\n````\r# h\u001b[2J`""#;
    let template = object("a.test/v1", "Thing", &format!("spec: {{{markup}: @@, image: @@}}"));
    let diff = filled(&template.replace("web", markup), "plain", markup);
    assert!(all_formats(&diff).iter().all(|output| !output.contains(['\x1b', '\r'])));

    // As CommonMark reads it: code runs from some backticks to the next run of just as many.
    let markdown = diff.markdown(true);
    let mut outside = String::new();
    let mut open = None;
    let mut rest = markdown.as_str();
    while let Some((text, _)) = rest.split_once('`') {
        let after = rest[text.len()..].trim_start_matches('`');
        let ticks = rest.len() - text.len() - after.len();
        match open {
            None => (outside, open) = (outside + text, Some(ticks)),
            Some(opening) => {
                assert!(ticks <= opening, "{markdown}");
                open = open.filter(|_| ticks != opening);
            }
        }
        rest = after;
    }
    assert!(open.is_none() && markdown.contains("<img src=x>"));
    assert!(!(outside + rest).contains(['<', '@', '[', '#']), "{markdown}");
}
