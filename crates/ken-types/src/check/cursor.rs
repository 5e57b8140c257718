//! Finds what can be written at an editor's cursor. The checker collects the offers as it passes there, since only
//! then does it know the names in scope and the type that is wanted.

use ken_source::{Span, Str};
use ken_syntax::ast::{Arg, DottedName, Entry, Expr, ExprKind, Literal, Name};

use super::key::Key;
use super::offers::{Offer, OfferKind};
use super::{Checker, Depth, Want};
use crate::ty::{Kind, Signature, Ty};
use crate::{ImportTarget, Program};

/// What the checker found at an editor's cursor.
#[derive(Debug, Default)]
pub struct Cursor {
    /// What the name or string at the cursor is, and its place.
    pub site: Option<(Site, Span)>,
    /// What could be written there, the likeliest first.
    pub offers: Vec<Offer>,
    /// The innermost call whose arguments hold the cursor.
    pub call: Option<Call>,
}

/// The role of the name or string at the cursor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    /// The first name of a config's key.
    Key,
    /// A name after a dot.
    Member,
    Value,
    Type,
}

/// A call that surrounds the cursor, for signature help.
#[derive(Debug)]
pub struct Call {
    pub callee: String,
    /// From the start of the call to its first argument.
    pub head: Span,
    /// The name, if any, and the type of each parameter.
    pub params: Vec<(Option<Str>, String)>,
    pub returns: String,
    /// Which argument holds the cursor, and the name that it is given under.
    pub argument: (usize, Option<Str>),
}

impl Cursor {
    /// Checks `program`, and reports on the cursor at `offset`, which is in a name or a string of the main package.
    pub fn at(program: &Program, offset: u32) -> Cursor {
        let mut checker = Checker::new(program, Depth::Reachable);
        (checker.notes, checker.cursor) = (Some(Box::default()), offset);
        checker.run();
        checker.notes.unwrap_or_default().cursor
    }
}

impl Checker<'_> {
    pub(super) fn is_at_cursor(&self, span: Span) -> bool {
        span.start <= self.cursor && self.cursor < span.end
    }

    /// Records the offers for the cursor. The first answer stands, since it comes from the check that knows most
    /// about the place.
    fn answer(&mut self, site: Site, span: Span, offers: impl FnOnce(&mut Self) -> Vec<Offer>) {
        let Some(notes) = self.notes.as_mut().filter(|notes| notes.cursor.site.is_none()) else { return };
        notes.cursor.site = Some((site, span));
        let offers = offers(self);
        if let Some(notes) = &mut self.notes {
            notes.cursor.offers.extend(offers);
        }
    }

    pub(super) fn offer_values(&mut self, expr: &Expr, wanted: Ty) {
        match expr.kind {
            ExprKind::Name(_) => self.offer_names(expr.span, wanted),
            ExprKind::Literal(Literal::Str(_)) => {
                self.answer(Site::Value, expr.span, |this| this.choices(wanted))
            }
            _ => {}
        }
    }

    pub(super) fn offer_names(&mut self, span: Span, wanted: Ty) {
        self.answer(Site::Value, span, |this| [this.choices(wanted), this.names_in_scope()].concat());
    }

    pub(super) fn offer_members(&mut self, ty: Ty, span: Span) {
        self.answer(Site::Member, span, |this| this.members_of(ty));
    }

    pub(super) fn offer_types(&mut self, name: &DottedName) {
        let is_type =
            |offer: &Offer| matches!(offer.kind, OfferKind::Schema | OfferKind::Alias | OfferKind::Module);
        match &name.parts[..] {
            [first, ..] if self.is_at_cursor(first.span) => {
                self.answer(Site::Type, first.span, |this| {
                    this.names_in_scope().into_iter().filter(is_type).collect()
                });
            }
            [root, second, ..] if self.is_at_cursor(second.span) => {
                let module: Option<ImportTarget> = self.use_import(&root.text).map(|(module, _)| module);
                self.answer(Site::Member, second.span, |this| {
                    module.iter().flat_map(|module| this.exports(module)).filter(is_type).collect()
                });
            }
            _ => {}
        }
    }

    /// Offers the keys that the part of `key` at the cursor can be, less those that `entries` have set.
    pub(super) fn offer_keys(&mut self, mut key: &Expr, entries: &[Entry], want: Want) {
        let mut want = self.narrowed(want, entries);
        let (site, span, above) = loop {
            match &key.kind {
                ExprKind::Select { value, name, .. } if self.is_at_cursor(name.span) => {
                    break (Site::Member, name.span, Some(&**value));
                }
                ExprKind::Select { value, .. } | ExprKind::Index { value, .. } => key = value,
                ExprKind::Name(_) | ExprKind::Literal(Literal::Str(_)) if self.is_at_cursor(key.span) => {
                    break (Site::Key, key.span, None);
                }
                _ => return,
            }
        };
        if let Some(above) = above {
            want = self.want_under(want, above);
        }
        let mut offers = self.keys_of(want.ty);
        if offers.is_empty() {
            return;
        }
        let texts = |key: Key| key.names.into_iter().map(|name| name.text).collect::<Vec<_>>();
        let path = above.and_then(Key::of).map(texts).unwrap_or_default();
        for (key, _) in spelt_out(entries) {
            if let Some([last]) = texts(key).strip_prefix(&path[..]) {
                offers.retain(|offer| offer.name != last.as_str());
            }
        }
        self.answer(site, span, |_| offers);
    }

    /// The members of a union that the entries so far have not ruled out.
    pub(super) fn narrowed(&mut self, want: Want, entries: &[Entry]) -> Want {
        let mut members: Vec<Ty> = self.types.members(want.ty).collect();
        for (key, value) in spelt_out(entries) {
            if members.len() == 1 {
                break;
            }
            let found = match (&key.names[..], &value.kind) {
                ([_], ExprKind::Literal(literal)) if !key.is_indexed => self.types.literal(literal),
                _ => Ty::ANY,
            };
            let takes = |member: &Ty| {
                let want = self.entry_want(Want::new(*member, Span::NONE), &key.names[0]);
                want.is_ok_and(|want| self.fits(found, want.ty))
            };
            let left: Vec<Ty> = members.iter().copied().filter(takes).collect();
            if !left.is_empty() {
                members = left;
            }
        }
        Want { ty: self.types.union(&members), ..want }
    }

    /// What `want` says of the value under `key`. Unlike the check, it follows indexes and reports nothing.
    pub(super) fn want_under(&mut self, want: Want, key: &Expr) -> Want {
        let (above, name) = match &key.kind {
            ExprKind::Name(text) | ExprKind::Literal(Literal::Str(text)) => {
                (want, Name { text: text.clone(), span: key.span })
            }
            ExprKind::Select { value, name, .. } => (self.want_under(want, value), name.clone()),
            ExprKind::Index { value, .. } => {
                let list = self.want_under(want, value);
                return self.item_want(list);
            }
            _ => return Want::ANY,
        };
        self.entry_want(above, &name).unwrap_or(Want::ANY)
    }

    /// In `left | {...}` the config most likely sets attributes of `left`, though no check may count on that.
    pub(super) fn sharpened(&self, want: Want, left: Ty, right: &Expr) -> Want {
        let is_guess = self.is_at_cursor(right.span) && want.ty == Ty::ANY;
        match self.types.kind(left) {
            Kind::Instance(_) | Kind::List(_) if is_guess => Want::new(left, Span::NONE).as_hint(),
            _ => want,
        }
    }

    pub(super) fn note_call(&mut self, callee: &str, signature: &Signature, args: &[Arg], span: Span) {
        let whole = |arg: &Arg| arg.name.as_ref().map_or(arg.value.span, |name| name.span.to(arg.value.span));
        let Some(position) = args.iter().position(|arg| self.is_at_cursor(whole(arg))) else { return };
        let arg = &args[position];
        let params = signature.params.iter().map(|param| (param.name.clone(), self.show(param.ty)));
        let call = Call {
            callee: callee.to_owned(),
            head: Span::new(span.start, whole(&args[0]).start),
            params: params.collect(),
            returns: self.show(signature.returns),
            argument: (position, arg.name.as_ref().map(|name| name.text.clone())),
        };
        let is_given = |name: &Str| args.iter().flat_map(|arg| &arg.name).any(|given| given.text == *name);
        let by_place = args[..position].iter().filter(|arg| arg.name.is_none()).count();
        let left = signature.params.iter().skip(by_place).filter_map(|param| {
            let name = param.name.as_ref().filter(|name| !is_given(name))?;
            Some(self.offer(name, OfferKind::Parameter, (param.ty, Span::NONE)))
        });
        let left: Vec<Offer> = left.collect();
        match (&arg.name, &arg.value.kind) {
            (Some(name), _) if self.is_at_cursor(name.span) => self.answer(Site::Key, name.span, |_| left),
            (None, ExprKind::Name(_)) => {
                let wanted = signature.params.get(position).map_or(Ty::ANY, |param| param.ty);
                self.answer(Site::Value, arg.value.span, |this| {
                    [this.choices(wanted), left, this.names_in_scope()].concat()
                });
            }
            _ => {}
        }
        if let Some(notes) = &mut self.notes {
            notes.cursor.call = Some(call);
        }
    }
}

fn spelt_out(entries: &[Entry]) -> impl Iterator<Item = (Key, &Expr)> {
    entries.iter().filter_map(|entry| match entry {
        Entry::Pair(pair) => Some((Key::of(&pair.key)?, &pair.value)),
        _ => None,
    })
}
