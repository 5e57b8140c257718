//! The subcommands. Each is a file with `Args`, whose doc comment is its help, and with `execute`.

use crate::console::{Console, Outcome};

macro_rules! commands {
    ($($variant:ident => $module:ident,)*) => {
        #[derive(clap::Subcommand)]
        #[command(defer = true)]
        pub enum Command {
            $($variant(Box<$module::Args>),)*
        }

        impl Command {
            pub fn execute(self, console: &mut Console) -> Outcome {
                match self {
                    $(Command::$variant(args) => $module::execute(*args, console),)*
                }
            }
        }
    };
}

mod argocd;
mod bundle;
mod check;
mod completions;
pub mod compose;
mod diff;
mod explain;
mod export;
mod fmt;
pub mod import;
mod init;
pub mod krm;
mod lsp;
mod packages;
mod registry;
mod render;
mod report;
mod run;
mod snapshot;
mod test;
mod verify;
mod vet;

commands! {
    Render => render,
    Run => run,
    Compose => compose,
    Bundle => bundle,
    Check => check,
    Test => test,
    Vet => vet,
    Report => report,
    Verify => verify,
    Diff => diff,
    Snapshot => snapshot,
    Explain => explain,
    Krm => krm,
    Argocd => argocd,
    Import => import,
    Export => export,
    Mod => packages,
    Registry => registry,
    Fmt => fmt,
    Lsp => lsp,
    Init => init,
    Completions => completions,
}
