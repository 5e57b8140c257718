//! Closes open brackets where the indentation says that they end, and drops stray closing ones.

use super::Patch;
use super::patches::{MOST_PATCHES, Token, Tokens};
use crate::token::Kind;

pub(super) fn balance(tokens: &Tokens<'_>) -> Vec<Patch> {
    let partners = partners(&tokens.all);
    let mut balancer = Balancer { tokens, open: Vec::new(), patches: Vec::new() };
    let mut index = 0;
    while let Some(token) = tokens.all.get(index).filter(|_| balancer.patches.len() < MOST_PATCHES) {
        if token.starts_line {
            let least = token.margin.len() + usize::from(token.kind.closes());
            balancer.close_while(index, |open| open.margin.len() >= least);
        }
        // Inside an open bracket, a pair that does not line up has most likely taken that one's end.
        let is_sound = |partner: &usize| {
            balancer.open.is_empty() || tokens.all[*partner].margin.len() == token.margin.len()
        };
        match partners[index].filter(is_sound) {
            Some(partner) => index = partner,
            None if token.kind.opens() => balancer.open.push(token),
            None if token.kind.closes() => balancer.meet_closer(index),
            None => {}
        }
        index += 1;
    }
    if index == tokens.all.len() {
        balancer.close_while(index, |_| true);
    }
    balancer.patches
}

struct Balancer<'a> {
    tokens: &'a Tokens<'a>,
    open: Vec<&'a Token>,
    patches: Vec<Patch>,
}

impl Balancer<'_> {
    fn meet_closer(&mut self, index: usize) {
        let token = &self.tokens.all[index];
        let matches = |open: &Token| closer(open.kind).0 == token.kind;
        let lines_up = |open: &&Token| token.starts_line && open.margin.len() == token.margin.len();
        let aligned = self.open.iter().rev().take(MOST_PATCHES).take_while(|open| lines_up(open)).count();
        let reach = if aligned > 0 { aligned } else { self.open.len() };
        if self.open.iter().rev().take(reach).any(|open| matches(open)) {
            self.close_while(index, |open| !matches(open));
            self.open.pop();
        } else {
            self.patches.push(Patch::Blank(token.range.clone()));
        }
    }

    /// Closes brackets before the token at `index`, each lined up with the line that opens it.
    fn close_while(&mut self, index: usize, ends: impl Fn(&Token) -> bool) {
        let Some(last) = index.checked_sub(1).map(|last| &self.tokens.all[last]) else { return };
        let mut text = String::new();
        let mut line = &last.margin;
        while let Some(open) = self.open.pop_if(|open| ends(open)) {
            if open.margin != *line {
                line = &open.margin;
                text.push('\n');
                text.push_str(&self.tokens.text[line.clone()]);
            }
            text.push(closer(open.kind).1);
        }
        if !text.is_empty() {
            self.patches.push(Patch::Insert(last.range.end, text));
        }
    }
}

/// For each opening bracket, the closing one, if all brackets between the two are in pairs.
fn partners(tokens: &[Token]) -> Vec<Option<usize>> {
    let mut partners = vec![None; tokens.len()];
    let mut open = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        if token.kind.opens() {
            open.push(index);
        } else if token.kind.closes() {
            match open.pop().filter(|opener| closer(tokens[*opener].kind).0 == token.kind) {
                Some(opener) => partners[opener] = Some(index),
                None => open.clear(),
            }
        }
    }
    partners
}

fn closer(opener: Kind) -> (Kind, char) {
    match opener {
        Kind::OpenParen => (Kind::CloseParen, ')'),
        Kind::OpenBracket => (Kind::CloseBracket, ']'),
        _ => (Kind::CloseBrace, '}'),
    }
}
