//! What Go's declarations say of the built-in types, from `schemas/go-structs.txt`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::catalog::Type;

const TEXT: &str = include_str!("../../../../schemas/go-structs.txt");

/// How the server holds a type. A field in neither list is a pointer, a list or a map.
#[derive(Default)]
pub(crate) struct GoStruct {
    /// The fields that are left out when they are "", 0 or false.
    pub(crate) omitted: Vec<&'static str>,
    /// The fields that are there even when nothing sets them.
    pub(crate) written: Vec<&'static str>,
    /// Whether an apply replaces the struct whole.
    pub(crate) is_atomic: bool,
}

impl GoStruct {
    pub(crate) fn of(ty: &Type) -> &'static GoStruct {
        static ALL: LazyLock<FxHashMap<&str, GoStruct>> =
            LazyLock::new(|| TEXT.lines().filter_map(GoStruct::read).collect());
        static ONLY_POINTERS: GoStruct =
            GoStruct { omitted: Vec::new(), written: Vec::new(), is_atomic: false };
        ALL.get(ty.name()).unwrap_or(&ONLY_POINTERS)
    }

    fn read(line: &'static str) -> Option<(&'static str, GoStruct)> {
        let mut words = line.split('\t');
        let name = words.next()?;
        let mut go_struct = GoStruct::default();
        for word in words {
            match word.split_once('=') {
                Some(("omits", fields)) => go_struct.omitted = fields.split(',').collect(),
                Some(("writes", fields)) => go_struct.written = fields.split(',').collect(),
                _ => go_struct.is_atomic |= word == "atomic",
            }
        }
        Some((name, go_struct))
    }
}
