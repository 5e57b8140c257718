//! The network as a picture: callers on the left, and whom they may call on the right.

use std::collections::{BTreeMap, BTreeSet};

use super::addresses::may_hold_pods;
use super::rule::{MOST_NAMED, Members};
use super::{Network, Reach, Side};
use crate::report::html::{Html, counted, html};

/// More boxes than this in a column do not fit a printed page. Four are for those that are no program.
const MOST_BOXES: usize = MOST_NAMED + 4;
const TOP: usize = 28;
const LINE: usize = 15;
const MOST_LINES: usize = 3;

/// The picture is drawn twice, since one that is shrunk to the width of a phone cannot be read.
struct Layout {
    class: &'static str,
    width: usize,
    box_width: usize,
    /// How many characters fit on a line of a box.
    line_length: usize,
}

const LAYOUTS: [Layout; 2] = [
    Layout { class: "wide", width: 900, box_width: 300, line_length: 36 },
    Layout { class: "narrow", width: 320, box_width: 130, line_length: 16 },
];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Node<'a> {
    Internet,
    Cluster,
    InternetAddresses,
    Others,
    Namespace(&'a str),
    /// A workload, with its full name and its position.
    Program(String, usize),
}

/// What is drawn, whatever the layout.
struct Graph {
    left: Vec<Label>,
    right: Vec<Label>,
    /// The row at each end, and whether one end is a crowd.
    arrows: Vec<(usize, usize, bool)>,
}

/// The class and the text of a box.
type Label = (&'static str, String);

/// Draws the network. `exposed` tells for each workload whether anyone outside can reach it.
pub fn draw(network: &Network, exposed: &[bool]) -> Html {
    let is_grouped = network.workloads.len() > MOST_NAMED;
    let arrows = arrows(network, exposed, is_grouped);
    if arrows.is_empty() {
        return Html::default();
    }
    let left = column(arrows.iter().map(|(from, _)| from));
    let right = column(arrows.iter().map(|(_, to)| to));
    let row = |column: &[&Node], node: &Node| column.iter().position(|other| *other == node);
    let placed = arrows.iter().filter_map(|(from, to)| {
        Some((row(&left, from)?, row(&right, to)?, from.is_crowd() || to.is_crowd()))
    });
    let graph = Graph {
        arrows: placed.collect(),
        left: left.iter().map(|node| node.label()).collect(),
        right: right.iter().map(|node| node.label()).collect(),
    };

    let mut caption = if is_grouped {
        "There are too many programs to draw, so each box is a namespace. An arrow means that at least one \
                 program on the left may call one on the right."
    } else {
        "An arrow means that the one on the left may call the one on the right."
    }
    .to_owned();
    if graph.arrows.iter().any(|(_, _, is_open)| *is_open) {
        caption += " A dashed arrow marks a program that is open to a crowd, or may call one. An arrow from the \
                    internet follows a way in, or a rule that admits the internet.";
    }
    if graph.arrows.len() < arrows.len() {
        let left_out = counted(arrows.len() - graph.arrows.len(), "arrow is", "arrows are");
        caption += &format!(" For lack of room, {left_out} left out.");
    }
    let pictures: Html = LAYOUTS.iter().map(|layout| layout.draw(&graph)).collect();
    html!("<figure>{}<figcaption>{} The table below has the detail.</figcaption></figure>", pictures, caption)
}

fn arrows<'a>(network: &Network<'a>, exposed: &[bool], is_grouped: bool) -> BTreeSet<(Node<'a>, Node<'a>)> {
    let node = |position: usize| {
        let item = network.workloads[position].item;
        if is_grouped { Node::Namespace(item.namespace()) } else { Node::Program(item.full_name(), position) }
    };
    let crowds = |side: &Side| {
        if !side.is_limited {
            return vec![Node::Cluster];
        }
        let nodes = network.crowds(side).map(|(_, crowd)| match &crowd.members {
            Members::Anything | Members::Cluster(_) => Some(Node::Cluster),
            Members::Programs(selection)
                if selection.possible.len() > MOST_NAMED && selection.is_in_one_namespace =>
            {
                Some(node(selection.possible[0]))
            }
            Members::Addresses(_) if network.reach(side) == Reach::Internet => None,
            Members::Addresses(blocks) if !may_hold_pods(blocks) => Some(Node::InternetAddresses),
            Members::Programs(_) | Members::Addresses(_) => Some(Node::Others),
        });
        nodes.flatten().collect()
    };
    let mut arrows = BTreeSet::new();
    for (position, (incoming, outgoing)) in network.incoming.iter().zip(&network.outgoing).enumerate() {
        let mut callers = crowds(incoming);
        if exposed[position] || (incoming.is_limited && network.reach(incoming) == Reach::Internet) {
            callers.push(Node::Internet);
        }
        let mut called = crowds(outgoing);
        called.extend(outgoing.calls.keys().map(|&peer| node(peer)));
        if network.reach(outgoing) == Reach::Internet {
            called.push(Node::Internet);
        }
        arrows.extend(callers.into_iter().map(|from| (from, node(position))));
        arrows.extend(called.into_iter().map(|to| (node(position), to)));
    }
    arrows
}

/// The crowds and the nodes with the most arrows, in order.
fn column<'n, 'a>(ends: impl Iterator<Item = &'n Node<'a>>) -> Vec<&'n Node<'a>> {
    let mut counts: BTreeMap<&Node, usize> = BTreeMap::new();
    ends.for_each(|node| *counts.entry(node).or_default() += 1);
    let mut nodes: Vec<_> = counts.keys().copied().collect();
    nodes.sort_by_key(|node| std::cmp::Reverse((node.is_crowd(), counts[node])));
    nodes.truncate(MOST_BOXES);
    nodes.sort_by_key(|node| match node {
        // So that `team-2` comes before `team-10`.
        Node::Namespace(name) => {
            (name.trim_end_matches(|last: char| last.is_ascii_digit()), name.len(), *node)
        }
        _ => ("", 0, *node),
    });
    nodes
}

impl Node<'_> {
    fn is_crowd(&self) -> bool {
        matches!(self, Node::Internet | Node::Cluster)
    }

    fn label(&self) -> Label {
        match self {
            Node::Internet => ("box open", "The internet".to_owned()),
            Node::Cluster => ("box open", "Any program in the cluster".to_owned()),
            Node::InternetAddresses => ("box other", "Some internet addresses".to_owned()),
            Node::Others => ("box other", "Others, named in the table".to_owned()),
            Node::Namespace("") => ("box", "No namespace set".to_owned()),
            Node::Namespace(name) => ("box", (*name).to_owned()),
            Node::Program(name, _) => ("box", name.clone()),
        }
    }
}

impl Layout {
    fn draw(&self, graph: &Graph) -> Html {
        let most_lines = graph.left.iter().chain(&graph.right).map(|(_, text)| self.wrap(text).len()).max();
        let box_height = most_lines.unwrap_or(1) * LINE + 9;
        let height = TOP + graph.left.len().max(graph.right.len()) * (box_height + 6);
        let middle = |row: usize, column: &[Label]| TOP + (2 * row + 1) * (height - TOP) / (2 * column.len());
        let right_edge = self.width - self.box_width;

        let mut shapes = Vec::new();
        for &(from, to, is_open) in &graph.arrows {
            let start = middle(from, &graph.left);
            let end = middle(to, &graph.right);
            let bend = self.width / 2;
            shapes.push(html!(
                "<path class=\"{} from{} to{}\" d=\"{}\" marker-end=\"url(#{}-head)\"/>",
                if is_open { "arrow open" } else { "arrow" },
                from,
                to,
                format!("M{} {start}C{bend} {start} {bend} {end} {} {end}", self.box_width, right_edge - 2),
                self.class,
            ));
        }
        for (column, side, x) in [(&graph.left, "from", 0), (&graph.right, "to", right_edge)] {
            for (row, label) in column.iter().enumerate() {
                shapes.push(self.draw_box(
                    label,
                    &format!("{side}{row}"),
                    x,
                    middle(row, column),
                    box_height,
                ));
            }
        }
        html!(
            "<svg class=\"{0}\" viewBox=\"0 0 {1} {2}\" role=\"group\" aria-label=\"Who may call whom\">\
             <marker id=\"{0}-head\" viewBox=\"0 0 8 8\" refX=\"8\" refY=\"4\" markerWidth=\"9\" markerHeight=\"9\" \
             markerUnits=\"userSpaceOnUse\" orient=\"auto\"><path d=\"M0 0L8 4L0 8z\"/></marker>\
             <text class=\"title\" x=\"0\" y=\"16\">Caller</text><text class=\"title\" x=\"{3}\" y=\"16\">May call</text>\
             {4}</svg>",
            self.class,
            self.width,
            height,
            right_edge,
            shapes.into_iter().collect::<Html>(),
        )
    }

    /// `arrows` is the class of the arrows that touch it.
    fn draw_box(&self, (class, text): &Label, arrows: &str, x: usize, middle: usize, height: usize) -> Html {
        let lines = self.wrap(text);
        let first_baseline = middle + 11 - lines.len() * LINE / 2;
        let line = |(row, line): (usize, &String)| {
            html!("<text x=\"{}\" y=\"{}\">{}</text>", x + 6, first_baseline + row * LINE, line)
        };
        html!(
            "<g class=\"{}\" data-arrows=\"{}\" tabindex=\"0\"><title>{}</title>\
             <rect x=\"{}\" y=\"{}\" width=\"{}\" height=\"{}\" rx=\"4\"/>{}</g>",
            class,
            arrows,
            text,
            x + 1,
            middle - height / 2,
            self.box_width - 2,
            height,
            lines.iter().enumerate().map(line).collect::<Html>(),
        )
    }

    /// Breaks `text` between the parts of a name. What does not fit ends in an ellipsis.
    fn wrap(&self, text: &str) -> Vec<String> {
        let length = |text: &str| text.trim_end().chars().count();
        let mut lines: Vec<String> = Vec::new();
        for part in text.split_inclusive([' ', '/', '-', '.']) {
            let is_full = lines.len() == MOST_LINES;
            match lines.last_mut() {
                Some(line) if is_full || length(&format!("{line}{part}")) <= self.line_length => {
                    line.push_str(part)
                }
                _ => lines.push(part.to_owned()),
            }
        }
        for line in lines.iter_mut().filter(|line| length(line) > self.line_length) {
            *line = line.chars().take(self.line_length - 1).chain(['…']).collect();
        }
        lines
    }
}
