//! The network as a picture: callers on the left, and whom they may call on the right.

use std::collections::{BTreeMap, BTreeSet};

use super::{Network, Side};
use crate::report::html::{Html, counted, html};

/// More boxes than this in a column do not fit a printed page.
const MOST_BOXES: usize = 30;
const ROW: usize = 30;
const TOP: usize = 28;
const WIDTH: usize = 900;
const BOX: usize = 270;
const LONGEST_LABEL: usize = 36;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Node<'a> {
    Anything,
    Elsewhere,
    Namespace(&'a str),
    /// Its namespace, name and position.
    Program(&'a str, &'a str, usize),
}

pub fn draw(network: &Network) -> Html {
    let is_grouped = network.workloads.len() > MOST_BOXES - 2;
    let arrows = arrows(network, is_grouped);
    if arrows.is_empty() {
        return Html::default();
    }
    let (left, right) = (column(arrows.iter().map(|it| &it.0)), column(arrows.iter().map(|it| &it.1)));
    let height = TOP + left.len().max(right.len()) * ROW;
    let middle = |row: usize, rows: usize| TOP + (2 * row + 1) * (height - TOP) / (2 * rows);
    let arrow = |(from, to): &(Node, Node)| {
        let (start, end) = (left.iter().position(|it| *it == from)?, right.iter().position(|it| *it == to)?);
        let (y1, y2) = (middle(start, left.len()), middle(end, right.len()));
        let class = if *from == Node::Anything || *to == Node::Anything { "arrow open" } else { "arrow" };
        let way = format!("M{BOX} {y1}C{0} {y1} {0} {y2} {1} {y2}", WIDTH / 2, WIDTH - BOX - 2);
        Some(html!(
            "<path class=\"{} from{} to{}\" d=\"{}\" marker-end=\"url(#head)\"/>",
            class,
            start,
            end,
            way
        ))
    };
    let drawn: Vec<Html> = arrows.iter().filter_map(arrow).collect();
    let boxes = |nodes: &[&Node], side: &str, x: usize| -> Html {
        let boxed = |(row, node): (usize, &&Node)| {
            draw_box(node, &format!("{side}{row}"), x, middle(row, nodes.len()))
        };
        nodes.iter().enumerate().map(boxed).collect()
    };
    let mut caption = match is_grouped {
        true => "There are too many programs to draw, so each box is a namespace. An arrow means that at least one \
                 program on the left may call one on the right.",
        false => "An arrow means that the program on the left may call the one on the right.",
    }
    .to_owned();
    if arrows.iter().any(|(from, to)| *from == Node::Anything || *to == Node::Anything) {
        caption += " A dashed arrow marks a program whose own rules allow any partner.";
    }
    if drawn.len() < arrows.len() {
        caption += &format!(
            " For lack of room, {} left out.",
            counted(arrows.len() - drawn.len(), "arrow is", "arrows are")
        );
    }
    html!(
        "<figure><svg viewBox=\"0 0 {} {}\" role=\"group\" aria-label=\"Who may call whom\">\
         <marker id=\"head\" viewBox=\"0 0 8 8\" refX=\"8\" refY=\"4\" markerWidth=\"9\" markerHeight=\"9\" \
         markerUnits=\"userSpaceOnUse\" orient=\"auto\"><path d=\"M0 0L8 4L0 8z\"/></marker>\
         <text class=\"title\" x=\"0\" y=\"16\">Caller</text><text class=\"title\" x=\"{}\" y=\"16\">May call</text>\
         {}{}{}</svg><figcaption>{} The table below has the detail.</figcaption></figure>",
        WIDTH,
        height,
        WIDTH - BOX,
        drawn.into_iter().collect::<Html>(),
        boxes(&left, "from", 0),
        boxes(&right, "to", WIDTH - BOX),
        caption,
    )
}

fn arrows<'a>(network: &Network<'a>, is_grouped: bool) -> BTreeSet<(Node<'a>, Node<'a>)> {
    let node = |at: usize| {
        let item = network.workloads[at].item;
        if is_grouped {
            Node::Namespace(item.namespace())
        } else {
            Node::Program(item.namespace(), item.name(), at)
        }
    };
    let beyond = |side: &Side| match network.is_open(side) {
        true => Some(Node::Anything),
        false => side
            .iter()
            .flatten()
            .any(|&rule| !network.rules[rule].others.is_empty())
            .then_some(Node::Elsewhere),
    };
    let mut arrows = BTreeSet::new();
    for at in 0..network.workloads.len() {
        arrows.extend(network.called[at].keys().map(|&peer| (node(at), node(peer))));
        arrows.extend(beyond(&network.incoming[at]).map(|from| (from, node(at))));
        arrows.extend(beyond(&network.outgoing[at]).map(|to| (node(at), to)));
    }
    arrows
}

/// The nodes with the most arrows, in order.
fn column<'n, 'a>(ends: impl Iterator<Item = &'n Node<'a>>) -> Vec<&'n Node<'a>> {
    let mut counts: BTreeMap<&Node, usize> = BTreeMap::new();
    ends.for_each(|node| *counts.entry(node).or_default() += 1);
    let mut nodes: Vec<_> = counts.keys().copied().collect();
    nodes.sort_by_key(|node| std::cmp::Reverse(counts[node]));
    nodes.truncate(MOST_BOXES);
    nodes.sort_by_key(|node| match node {
        // So that `team-2` comes before `team-10`.
        Node::Namespace(name) => (name.trim_end_matches(|it: char| it.is_ascii_digit()), name.len(), *node),
        _ => ("", 0, *node),
    });
    nodes
}

fn draw_box(node: &Node, arrows: &str, x: usize, y: usize) -> Html {
    let (class, label) = match node {
        Node::Anything => ("box open", "Anything".to_owned()),
        Node::Elsewhere => ("box other", "Others, outside this report".to_owned()),
        Node::Namespace("") => ("box", "No namespace set".to_owned()),
        Node::Namespace(name) | Node::Program("", name, _) => ("box", (*name).to_owned()),
        Node::Program(namespace, name, _) => ("box", format!("{name} ({namespace})")),
    };
    let short = match label.char_indices().nth(LONGEST_LABEL) {
        Some((end, _)) => format!("{}…", &label[..end]),
        None => label.clone(),
    };
    html!(
        "<g class=\"{}\" data-arrows=\"{}\" tabindex=\"0\"><title>{}</title>\
         <rect x=\"{}\" y=\"{}\" width=\"{}\" height=\"24\" rx=\"4\"/><text x=\"{}\" y=\"{}\">{}</text></g>",
        class,
        arrows,
        label,
        x + 1,
        y - 12,
        BOX - 2,
        x + 10,
        y + 5,
        short,
    )
}
