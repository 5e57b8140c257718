//! Carries one change into a value's tree.

use ken_source::{Span, Str};

use crate::ast::*;

/// What to do at the end of a path. `None` deletes.
pub(super) type Change<'a> = Option<(EntryOp, &'a Expr)>;

pub(super) struct Editor<'a> {
    pub change: Change<'a>,
    /// Of the whole override. New nodes get it.
    pub span: Span,
    /// Whether a deletion found anything.
    pub deleted: bool,
}

impl Editor<'_> {
    /// An append must happen once, where any other change is made at every place that it fits.
    pub fn appends(&self) -> bool {
        matches!(self.change, Some((EntryOp::Insert, _)))
    }

    pub fn value(&mut self, expr: &mut Expr, path: &[Name]) {
        if path.is_empty() {
            return self.leaf(expr);
        }
        match &mut expr.kind {
            ExprKind::Config(entries) => self.entries(entries, path),
            ExprKind::Instance(instance) if matches!(instance.config.kind, ExprKind::Config(_)) => {
                self.value(&mut instance.config, path);
            }
            ExprKind::Paren(inner) => self.value(inner, path),
            ExprKind::Conditional { then, otherwise, .. } => {
                self.value(then, path);
                self.value(otherwise, path);
            }
            _ if self.change.is_some() => {
                let mut patch = self.empty_config();
                self.value(&mut patch, path);
                self.combine(expr, BinaryOp::BitOr, patch);
            }
            _ => {}
        }
    }

    fn leaf(&self, old: &mut Expr) {
        let Some((op, new)) = self.change else { return };
        match (op, &mut old.kind, &new.kind) {
            (EntryOp::Insert, ExprKind::List(items), ExprKind::List(more)) => items.extend_from_slice(more),
            (EntryOp::Insert, ..) => self.combine(old, BinaryOp::Add, new.clone()),
            (EntryOp::Union, ExprKind::Instance(old), ExprKind::Instance(new))
                if is_same_schema(old, new) =>
            {
                if let (ExprKind::Config(entries), ExprKind::Config(more)) =
                    (&mut old.config.kind, &new.config.kind)
                {
                    entries.extend_from_slice(more);
                }
            }
            (EntryOp::Union, old_kind, new_kind) if may_merge(old_kind) && may_merge(new_kind) => {
                self.combine(old, BinaryOp::BitOr, new.clone());
            }
            _ => *old = new.clone(),
        }
    }

    fn entries(&mut self, entries: &mut Vec<Entry>, path: &[Name]) {
        let Some((head, rest)) = path.split_first() else { return };
        let is_pair_for =
            |entry: &Entry| matches!(entry, Entry::Pair(pair) if starts_with(&pair.key, &head.text));
        let last =
            entries.iter().rposition(|entry| is_pair_for(entry) && (!self.appends() || may_set(entry, path)));
        // What follows the last entry for the key may set it again, and then the change has to come after.
        let may_set_again = |entry: &Entry| {
            matches!(entry, Entry::Spread(_)) || self.appends() && matches!(entry, Entry::If(_))
        };
        let settled = last.filter(|last| !entries[*last..].iter().any(may_set_again));
        if !self.appends() {
            self.existing(entries, head, rest);
        } else if let Some(Entry::Pair(pair)) = settled.map(|last| &mut entries[last]) {
            self.pair(pair, rest);
        }
        if let (None, Some((op, new))) = (settled, self.change) {
            let pair = if rest.is_empty() {
                let replaces = op == EntryOp::Union && last.is_some() && !may_merge(&new.kind);
                Pair { key: key(head), op: if replaces { EntryOp::Override } else { op }, value: new.clone() }
            } else {
                let mut value = self.empty_config();
                self.value(&mut value, rest);
                Pair { key: key(head), op: EntryOp::Union, value }
            };
            entries.push(Entry::Pair(pair));
        }
    }

    fn existing(&mut self, entries: &mut Vec<Entry>, head: &Name, rest: &[Name]) {
        entries.retain_mut(|entry| {
            match entry {
                Entry::Pair(pair) if starts_with(&pair.key, &head.text) => {
                    if rest.is_empty() && self.change.is_none() {
                        self.deleted = true;
                        return false;
                    }
                    self.pair(pair, rest);
                }
                Entry::If(branches) => bodies(branches).for_each(|body| self.existing(body, head, rest)),
                _ => {}
            }
            true
        });
    }

    /// First turns `a.b = 1` into `a: {b = 1}`, which means the same.
    fn pair(&mut self, pair: &mut Pair, rest: &[Name]) {
        while let ExprKind::Select { value: parent, name, .. } = &mut pair.key.kind {
            let value = std::mem::replace(&mut pair.value, self.empty_config());
            let inner = Pair { key: key(name), op: std::mem::replace(&mut pair.op, EntryOp::Union), value };
            pair.value = Expr { span: inner.value.span, kind: ExprKind::Config(vec![Entry::Pair(inner)]) };
            pair.key = std::mem::replace(parent, self.empty_config());
        }
        self.value(&mut pair.value, rest);
    }

    fn combine(&self, old: &mut Expr, op: BinaryOp, new: Expr) {
        let left = std::mem::replace(old, self.empty_config());
        old.kind = ExprKind::Binary(op, Box::new(left), Box::new(new));
    }

    pub fn empty_config(&self) -> Expr {
        Expr { kind: ExprKind::Config(Vec::new()), span: self.span }
    }
}

pub(super) fn bodies<T>(branches: &mut If<T>) -> impl Iterator<Item = &mut Vec<T>> {
    branches.branches.iter_mut().map(|branch| &mut branch.body).chain([&mut branches.otherwise])
}

/// Whether `value` may decide what is at `path` below it.
pub(super) fn may_hold(value: &Expr, path: &[Name]) -> bool {
    match &value.kind {
        ExprKind::Instance(instance) => may_hold(&instance.config, path),
        ExprKind::Config(entries) if !path.is_empty() => entries.iter().any(|entry| may_set(entry, path)),
        _ => true,
    }
}

fn may_set(entry: &Entry, path: &[Name]) -> bool {
    let Entry::Pair(pair) = entry else { return true };
    key_path(&pair.key).is_none_or(|keys| {
        let below = path.get(keys.len()..).unwrap_or_default();
        keys.iter().zip(path).all(|(key, name)| key.text == name.text)
            && (pair.op != EntryOp::Union || may_hold(&pair.value, below))
    })
}

/// Merging a number, a text or a list replaces what was there.
fn may_merge(kind: &ExprKind) -> bool {
    use ExprKind::*;
    !matches!(kind, Literal(_) | Interpolation(_) | Unary(..) | List(_) | ListComprehension(..))
}

fn is_same_schema(old: &Instance, new: &Instance) -> bool {
    let listed = |instance: &Instance| matches!(instance.config.kind, ExprKind::Config(_));
    let same_name =
        old.schema.parts.iter().map(|part| &part.text).eq(new.schema.parts.iter().map(|part| &part.text));
    same_name && new.args.is_empty() && listed(old) && listed(new)
}

/// The names in a key that is written out: `a.b` or `"a"`.
pub(super) fn key_path(mut key: &Expr) -> Option<Vec<Name>> {
    let mut path = Vec::new();
    loop {
        match &key.kind {
            ExprKind::Select { value, name, .. } => {
                path.push(name.clone());
                key = value;
            }
            ExprKind::Name(text) | ExprKind::Literal(Literal::Str(text)) => {
                path.push(Name { text: text.clone(), span: key.span });
                path.reverse();
                return Some(path);
            }
            _ => return None,
        }
    }
}

fn starts_with(key: &Expr, head: &Str) -> bool {
    key_path(key).is_some_and(|path| path[0].text == *head)
}

fn key(name: &Name) -> Expr {
    let is_identifier = name.text.chars().all(unicode_ident::is_xid_continue)
        && name.text.starts_with(|first: char| !first.is_ascii_digit());
    let text = name.text.clone();
    let kind = if is_identifier { ExprKind::Name(text) } else { ExprKind::Literal(Literal::Str(text)) };
    Expr { kind, span: name.span }
}
