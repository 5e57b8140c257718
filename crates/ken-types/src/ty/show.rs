//! Types as they are written in KCL.

use std::fmt::Write;

use super::{Constant, Kind, SchemaId, Ty, Types};
use crate::{ImportTarget, PackageId, Program};

/// Shared parts can make a type's text exponentially long, so it is cut after about this many bytes.
const LONGEST: usize = 600;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Naming {
    Short,
    /// Schemas are named with their packages.
    Full,
}

impl Types {
    /// The type as it is written in KCL.
    pub fn show(&self, ty: Ty, program: &Program, naming: Naming) -> String {
        let mut writer = Writer { types: self, program, naming, text: String::new() };
        writer.ty(ty);
        writer.text
    }
}

struct Writer<'a> {
    types: &'a Types,
    program: &'a Program,
    naming: Naming,
    text: String,
}

impl Writer<'_> {
    fn ty(&mut self, ty: Ty) {
        if self.text.len() > LONGEST {
            return self.text.push('…');
        }
        match self.types.kind(ty) {
            Kind::Any => self.text.push_str("any"),
            Kind::None => self.text.push_str("None"),
            Kind::Bool => self.text.push_str("bool"),
            Kind::Int => self.text.push_str("int"),
            Kind::Float => self.text.push_str("float"),
            Kind::Number => self.text.push_str("int | float"),
            Kind::Str => self.text.push_str("str"),
            Kind::Unit => self.text.push_str("units.NumberMultiplier"),
            Kind::Constant(constant) => self.constant(constant),
            Kind::List(item) => self.enclosed('[', [*item], "", ']'),
            Kind::Dict(key, value) => self.enclosed('{', [*key, *value], ":", '}'),
            Kind::Record(index) => self.enclosed('{', [Ty::STR, self.types.record(*index).values], ":", '}'),
            Kind::Union(members) => self.several(members.iter().copied(), " | "),
            Kind::Instance(id) => self.schema(*id),
            Kind::Schema(id) => {
                self.text.push_str("schema ");
                self.schema(*id);
            }
            Kind::Function(index) => {
                let signature = self.types.signature(*index);
                self.enclosed('(', signature.params.iter().map(|param| param.ty), ", ", ')');
                self.text.push_str(" -> ");
                self.ty(signature.returns);
            }
            Kind::Module(target) => {
                self.text.push_str("module ");
                self.text.push_str(match target {
                    ImportTarget::Package(id) => &self.program.package(*id).name,
                    ImportTarget::System(name) => name,
                });
            }
        }
    }

    fn constant(&mut self, constant: &Constant) {
        let _ = match constant {
            Constant::Bool(value) => self.text.write_str(if *value { "True" } else { "False" }),
            Constant::Int(value) => write!(self.text, "{value}"),
            Constant::FloatBits(bits) => write!(self.text, "{:?}", f64::from_bits(*bits)),
            Constant::Unit(value, suffix) => write!(self.text, "{value}{suffix}"),
            Constant::Str(text) => write!(self.text, "{text:?}"),
        };
    }

    fn schema(&mut self, id: SchemaId) {
        let package = self.program.package(id.package);
        if self.naming == Naming::Full && id.package != PackageId::MAIN {
            let _ = write!(self.text, "{}.", package.name);
        }
        self.text.push_str(&package.definitions[id.index as usize].name);
    }

    fn enclosed(&mut self, open: char, parts: impl IntoIterator<Item = Ty>, separator: &str, close: char) {
        self.text.push(open);
        self.several(parts, separator);
        self.text.push(close);
    }

    fn several(&mut self, parts: impl IntoIterator<Item = Ty>, separator: &str) {
        for (position, part) in parts.into_iter().enumerate() {
            if position > 0 {
                self.text.push_str(separator);
            }
            let is_cut = self.text.len() > LONGEST;
            self.ty(part);
            if is_cut {
                break;
            }
        }
    }
}
