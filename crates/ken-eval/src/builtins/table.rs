//! Tables of built-ins. They are constants, so nothing is built when the program starts.

use super::Builtin;

pub(super) struct Table {
    pub find: fn(&str) -> Option<&'static Builtin>,
    #[cfg(test)]
    pub names: &'static [&'static str],
}

/// Defines `TABLE` from lines such as `"split" (sep, maxsplit) => split;`. A `; ..` after the parameters
/// lets any further arguments through.
macro_rules! table {
    ($prefix:literal; $($name:literal ($($param:ident),* $(; $more:tt)?) => $run:expr;)*) => {
        pub(in crate::builtins) static TABLE: $crate::builtins::Table = $crate::builtins::Table {
            #[cfg(test)]
            names: &[$($name),*],
            find: |name| match name {
                $($name => {
                    static BUILTIN: $crate::builtins::Builtin = $crate::builtins::Builtin {
                        name: concat!($prefix, $name),
                        params: &[$(stringify!($param)),*],
                        variadic: !concat!($(stringify!($more))?).is_empty(),
                        run: |call| {
                            let run: fn(&mut $crate::builtins::Call<'_>) -> $crate::Result<$crate::value::Value> = $run;
                            call.check_arguments()?;
                            run(call)
                        },
                    };
                    Some(&BUILTIN)
                })*
                _ => None,
            },
        };
    };
}
