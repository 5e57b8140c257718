//! `ken report`. The Python files here check the page against two independent models, and use it in two browsers.

mod inputs;
mod reassurance;
mod sections;

use std::path::Path;

use crate::apiserver::{ApiServer, are_installed};
use crate::scratch::{KEN, Scratch};

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/report");
const SHOP: &str = include_str!("shop.k");

fn page(program: &str, flags: &str) -> String {
    Scratch::new(&[("main.k", program)]).ken(&format!("report {flags}")).output()
}

/// The words of some markup, with a line for each row and `|` between cells.
fn words(markup: &str) -> String {
    let markup = format!("<>{}", markup.replace("</td><td>", " | ").replace("</th><th", " | <th"));
    let text: String =
        markup.split('<').map(|part| part.split_once('>').map_or("", |(_, text)| text)).collect();
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect()
}

fn between<'a>(page: &'a str, start: &str, end: &str) -> &'a str {
    let (_, rest) = page.split_once(start).unwrap_or_else(|| panic!("the page has no {start}"));
    rest.split_once(end).unwrap().0
}

fn rows(page: &str, section: &str) -> String {
    words(between(page, &format!("<section id=\"{section}\">"), "</section>"))
}

/// What the summary says of a section.
fn card(page: &str, section: &str) -> String {
    words(between(page, &format!("href=\"#{section}\">"), "</a>")).trim().to_owned()
}

/// Each pair is a section and some of its words.
#[track_caller]
fn assert_rows(page: &str, expected: &[(&str, &str)]) {
    let missing = expected.iter().filter(|(section, part)| !rows(page, section).contains(part));
    let told: Vec<_> =
        missing.map(|(section, part)| format!("`{part}` is not in:\n{}", rows(page, section))).collect();
    assert!(told.is_empty(), "{}", told.join("\n"));
}

fn pytest(scratch: &Scratch, needs: &str, file: &str) {
    let file = format!("{HERE}/{file}");
    let ken = format!("--ken={KEN}");
    let server = format!("--server={}", scratch.path("server").display());
    let folder = format!("--basetemp={}", scratch.path("tests").display());
    let args = ["-B", "-m", "pytest", &file, "-q", "-p", "no:cacheprovider", &ken, &server, &folder];
    if let Some(run) = scratch.python(needs, &args) {
        assert_eq!(run.code, Some(0), "{}{}", run.stdout, run.stderr);
    }
}

#[test]
fn who_may_talk_to_whom_agrees_with_a_plain_evaluation() {
    pytest(&Scratch::new(&[]), "import pytest", "test_network.py");
}

#[test]
fn who_may_do_what_agrees_with_the_api_server() {
    let scratch = Scratch::new(&[]);
    if are_installed(&["kube-controller-manager"])
        && let Some(_server) = ApiServer::start(&scratch)
    {
        pytest(&scratch, "import pytest", "test_access.py");
    }
}

#[test]
fn the_page_works_in_chromium_and_firefox() {
    let axe =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../.tools/node/node_modules/axe-core/axe.min.js");
    let needs = format!(
        "import pytest, selenium, pypdf, shutil; open({axe:?}); assert shutil.which('firefox-esr') or shutil.which('firefox')"
    );
    if are_installed(&["chromium", "chromedriver", "geckodriver", "kustomize", "helm"]) {
        pytest(&Scratch::new(&[]), &needs, "test_browser.py");
    }
}
