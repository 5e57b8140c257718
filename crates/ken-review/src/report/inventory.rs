//! The list of all objects.

use super::html::{Html, ToHtml, capitalised, table};
use super::kinds::{is_built_in, meaning};
use super::model::{Item, Model};

/// A row for each object, in order: the page's search relies on that.
pub fn section(model: &Model) -> Html {
    let row = |item: &Item| {
        vec![item.named(), capitalised(&item.kind_in_words()).to_html(), purpose(item).to_html()]
    };
    table(&["Name", "Kind", "What it does"], model.items.iter().map(row), "There are none.")
}

fn purpose(item: &Item) -> String {
    let group = item.object.identity().group;
    match meaning(group, item.kind()) {
        _ if item.operator().is_some() => "Has a resource made at a cloud provider".to_owned(),
        _ if item.is_composite => "Asks for the resources whose names start with its own".to_owned(),
        Some((_, purpose)) => purpose.to_owned(),
        None if is_built_in(group) => "Adjusts how the cluster itself works".to_owned(),
        None => format!("Whatever the add-on for {} makes of it", item.group()),
    }
}
