//! Types. Each is made once and named by a number, so comparing and copying them costs nothing.

mod show;

use std::rc::Rc;

use ken_source::{Span, Str};
use ken_syntax::ast::Literal;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::show::Naming;
use crate::{ImportTarget, PackageId};

/// A type, as its position in [`Types`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Ty(u32);

/// The predefined types, in the order in which [`Types::new`] makes them.
impl Ty {
    pub const ANY: Ty = Ty(0);
    pub const NONE: Ty = Ty(1);
    pub const BOOL: Ty = Ty(2);
    pub const INT: Ty = Ty(3);
    pub const FLOAT: Ty = Ty(4);
    pub const NUMBER: Ty = Ty(5);
    pub const STR: Ty = Ty(6);
    pub const UNIT: Ty = Ty(7);
    pub const ANY_LIST: Ty = Ty(8);
    pub const ANY_DICT: Ty = Ty(9);
    /// `{str:any}`
    pub const OPEN_DICT: Ty = Ty(10);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SchemaId {
    pub package: PackageId,
    /// Indexes the package's `definitions`.
    pub index: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Any,
    /// `None` and `Undefined`, which fit every type.
    None,
    Bool,
    Int,
    Float,
    /// An int or a float, as only a run can tell. It fits both.
    Number,
    Str,
    Unit,
    Constant(Constant),
    List(Ty),
    Dict(Ty, Ty),
    /// A dict whose keys are all known. Indexes the records.
    Record(u32),
    /// Two members or more, none of them a union.
    Union(Rc<[Ty]>),
    Instance(SchemaId),
    /// The schema itself, as a value.
    Schema(SchemaId),
    /// Indexes the signatures.
    Function(u32),
    Module(ImportTarget),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Constant {
    Bool(bool),
    Int(i64),
    FloatBits(u64),
    Unit(i64, &'static str),
    Str(Str),
}

pub(crate) struct Record {
    /// Sorted by name.
    pub fields: Vec<Field>,
    /// What all the fields fit.
    pub values: Ty,
}

#[derive(Clone)]
pub(crate) struct Field {
    pub name: Str,
    pub ty: Ty,
    pub span: Span,
}

impl Record {
    /// The field with this name.
    pub fn field(&self, name: &str) -> Option<&Field> {
        let position = self.fields.binary_search_by(|field| field.name.as_str().cmp(name)).ok()?;
        self.fields.get(position)
    }
}

#[derive(Clone)]
pub(crate) struct Signature {
    pub params: Vec<Parameter>,
    pub returns: Ty,
    pub more_positional: bool,
    pub more_named: bool,
}

#[derive(Clone)]
pub(crate) struct Parameter {
    /// A function type in an annotation gives no names.
    pub name: Option<Str>,
    pub ty: Ty,
    pub required: bool,
    pub span: Span,
}

impl Signature {
    /// A signature that takes no further arguments.
    pub fn new(params: Vec<Parameter>, returns: Ty) -> Signature {
        Signature { params, returns, more_positional: false, more_named: false }
    }
}

/// Cached facts that would take a pass over all of a union's members. A generated enum may have hundreds.
struct UnionFacts {
    members: FxHashSet<Ty>,
    /// The union with each constant replaced by its base.
    widened: Ty,
}

/// A type nested deeper than this is taken for `any`, which bounds every walk over types.
const DEEPEST: u8 = 32;
/// An inferred union of more members is taken for `any`.
const WIDEST_JOIN: usize = 16;

/// The table of all the types of one check.
pub(crate) struct Types {
    /// Each type, with its depth.
    kinds: Vec<(Kind, u8)>,
    known: FxHashMap<Kind, Ty>,
    unions: FxHashMap<Ty, UnionFacts>,
    records: Vec<Rc<Record>>,
    signatures: Vec<Rc<Signature>>,
}

impl Types {
    /// A table with only the predefined types.
    pub fn new() -> Types {
        let mut types = Types {
            kinds: Vec::new(),
            known: FxHashMap::default(),
            unions: FxHashMap::default(),
            records: Vec::new(),
            signatures: Vec::new(),
        };
        let scalars =
            [Kind::Any, Kind::None, Kind::Bool, Kind::Int, Kind::Float, Kind::Number, Kind::Str, Kind::Unit];
        let containers = [Kind::List(Ty::ANY), Kind::Dict(Ty::ANY, Ty::ANY), Kind::Dict(Ty::STR, Ty::ANY)];
        for kind in scalars.into_iter().chain(containers) {
            types.make(kind);
        }
        types
    }

    /// What the type `ty` is.
    pub fn kind(&self, ty: Ty) -> &Kind {
        &self.kinds[ty.0 as usize].0
    }

    /// The type for `kind`, which is added if it is new. One that nests too deep becomes `any`.
    pub fn make(&mut self, kind: Kind) -> Ty {
        if let Some(ty) = self.known.get(&kind) {
            return *ty;
        }
        let depth = |ty: Ty| self.kinds[ty.0 as usize].1 + 1;
        let depth = match &kind {
            Kind::List(item) => depth(*item),
            Kind::Dict(key, value) => depth(*key).max(depth(*value)),
            Kind::Union(members) => members.iter().copied().map(depth).max().unwrap_or(0),
            Kind::Record(index) => {
                let record = self.record(*index);
                record.fields.iter().map(|field| depth(field.ty)).fold(depth(record.values), u8::max)
            }
            Kind::Function(index) => {
                let signature = self.signature(*index);
                signature.params.iter().map(|param| depth(param.ty)).fold(depth(signature.returns), u8::max)
            }
            _ => 0,
        };
        if depth > DEEPEST {
            return Ty::ANY;
        }
        let ty = Ty(self.kinds.len() as u32);
        self.kinds.push((kind.clone(), depth));
        self.known.insert(kind, ty);
        ty
    }

    /// The record that a [`Kind::Record`] refers to.
    pub fn record(&self, index: u32) -> Rc<Record> {
        Rc::clone(&self.records[index as usize])
    }

    /// The signature that a [`Kind::Function`] refers to.
    pub fn signature(&self, index: u32) -> Rc<Signature> {
        Rc::clone(&self.signatures[index as usize])
    }

    /// The constant type of a literal.
    pub fn literal(&mut self, literal: &Literal) -> Ty {
        self.make(Kind::Constant(match literal {
            Literal::None | Literal::Undefined => return Ty::NONE,
            Literal::Bool(value) => Constant::Bool(*value),
            Literal::Int(value) => Constant::Int(*value),
            Literal::Float(value) => Constant::FloatBits(value.to_bits()),
            Literal::Unit(value, suffix) => Constant::Unit(*value, suffix),
            Literal::Str(text) => Constant::Str(text.clone()),
        }))
    }

    /// The type of a list of `item`, with constants widened.
    pub fn list(&mut self, item: Ty) -> Ty {
        let item = self.widen(item);
        self.make(Kind::List(item))
    }

    /// The type of a function with `signature`.
    pub fn function(&mut self, signature: Signature) -> Ty {
        self.signatures.push(Rc::new(signature));
        self.make(Kind::Function(self.signatures.len() as u32 - 1))
    }

    /// The type of a dict with these fields. A key that is given twice may be merged or overridden, so its type is
    /// `any`.
    pub fn record_of(&mut self, mut fields: Vec<Field>) -> Ty {
        fields.sort_by(|left, right| left.name.cmp(&right.name));
        fields.dedup_by(|later, first| {
            let repeated = later.name == first.name;
            if repeated {
                first.ty = Ty::ANY;
            }
            repeated
        });
        for field in &mut fields {
            field.ty = self.widen(field.ty);
        }
        let values = self.join(fields.iter().map(|field| field.ty));
        self.records.push(Rc::new(Record { fields, values }));
        self.make(Kind::Record(self.records.len() as u32 - 1))
    }

    /// The members of a union, or the type alone.
    pub fn members(&self, ty: Ty) -> impl ExactSizeIterator<Item = Ty> + Clone + use<> {
        let members = match self.kind(ty) {
            Kind::Union(members) => Some(Rc::clone(members)),
            _ => None,
        };
        let count = members.as_ref().map_or(1, |members| members.len());
        (0..count).map(move |index| members.as_ref().map_or(ty, |members| members[index]))
    }

    /// Whether a value of this type could be anything.
    pub fn is_unknown(&self, ty: Ty) -> bool {
        self.has_member(ty, Ty::ANY)
    }

    /// Whether `member` is `ty`, or one of its members.
    pub fn has_member(&self, ty: Ty, member: Ty) -> bool {
        match self.kind(ty) {
            Kind::Union(_) => self.unions.get(&ty).is_some_and(|facts| facts.members.contains(&member)),
            _ => ty == member,
        }
    }

    /// A union as it is written. `Schema | any` stays, since a dict literal is still held to the schema.
    pub fn union(&mut self, parts: &[Ty]) -> Ty {
        if let [only] = parts {
            return *only;
        }
        let mut seen = FxHashSet::default();
        let members: Vec<Ty> =
            parts.iter().flat_map(|part| self.members(*part)).filter(|member| seen.insert(*member)).collect();
        match members[..] {
            [] => Ty::ANY,
            [only] => only,
            _ => {
                let bases: Vec<Ty> = members.iter().map(|member| self.base(*member)).collect();
                let widened = if bases == members { None } else { Some(self.union(&bases)) };
                let ty = self.make(Kind::Union(members.into()));
                self.unions.entry(ty).or_insert(UnionFacts { members: seen, widened: widened.unwrap_or(ty) });
                ty
            }
        }
    }

    /// The type of a value that may be of any of `parts`. Lists or dicts that differ lose their contents.
    ///
    /// For example:
    ///
    /// ```text
    /// 1, 2            1 | 2
    /// 1, int          int
    /// [int], [str]    [any]
    /// str, None       str
    /// str, any        any
    /// ```
    pub fn join(&mut self, parts: impl IntoIterator<Item = Ty>) -> Ty {
        let mut members: Vec<Ty> = Vec::new();
        let narrow = |part: Ty| if self.members(part).len() > WIDEST_JOIN { self.widen(part) } else { part };
        for member in parts.into_iter().flat_map(|part| self.members(narrow(part))) {
            if member == Ty::ANY {
                return Ty::ANY;
            }
            if member == Ty::NONE || members.contains(&member) {
                continue;
            }
            let family = self.family(member);
            let relative = members.iter().position(|other| self.family(*other) == family);
            let both_constant = |other: usize| self.is_constant(member) && self.is_constant(members[other]);
            match relative {
                Some(other) if !both_constant(other) || members.len() >= WIDEST_JOIN => {
                    members[other] = family;
                    let mut position = 0..;
                    members.retain(|kept| position.next() == Some(other) || self.family(*kept) != family);
                }
                None if members.len() >= WIDEST_JOIN => return Ty::ANY,
                _ => members.push(member),
            }
        }
        if members.is_empty() { Ty::NONE } else { self.union(&members) }
    }

    /// Whether `ty` has a single literal value.
    pub fn is_constant(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), Kind::Constant(_))
    }

    /// `int` for `1`. Any other type is its own base.
    pub fn base(&self, ty: Ty) -> Ty {
        match self.kind(ty) {
            Kind::Constant(Constant::Bool(_)) => Ty::BOOL,
            Kind::Constant(Constant::Int(_)) => Ty::INT,
            Kind::Constant(Constant::FloatBits(_)) => Ty::FLOAT,
            Kind::Constant(Constant::Unit(..)) => Ty::UNIT,
            Kind::Constant(Constant::Str(_)) => Ty::STR,
            _ => ty,
        }
    }

    fn family(&self, ty: Ty) -> Ty {
        match self.kind(ty) {
            Kind::List(_) => Ty::ANY_LIST,
            Kind::Dict(..) | Kind::Record(_) => Ty::ANY_DICT,
            _ => self.base(ty),
        }
    }

    /// The type that a variable takes from its first value: constants are forgotten, and `None` says nothing.
    pub fn widen(&self, ty: Ty) -> Ty {
        match self.kind(ty) {
            Kind::None => Ty::ANY,
            Kind::Union(_) => self.unions.get(&ty).map_or(ty, |facts| facts.widened),
            _ => self.base(ty),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_constants_name_what_new_makes() {
        let mut types = Types::new();
        assert_eq!(types.make(Kind::Unit), Ty::UNIT);
        assert_eq!(types.make(Kind::Dict(Ty::STR, Ty::ANY)), Ty::OPEN_DICT);
    }

    #[test]
    fn a_join_stays_small() {
        let mut types = Types::new();
        let numbers: Vec<Ty> = (0..1000).map(|number| types.literal(&Literal::Int(number))).collect();
        let two = types.join([numbers[0], Ty::NONE, numbers[1]]);
        assert_eq!(types.members(two).collect::<Vec<_>>(), numbers[..2]);
        assert_eq!(types.join([two, Ty::INT]), Ty::INT);
        assert_eq!(types.join(numbers), Ty::INT);
        assert_eq!(types.join([Ty::STR, Ty::ANY]), Ty::ANY);
    }
}
