//! Finds what a GitOps repository deploys, and renders, validates or compares it. See `docs/repositories.md`.
//!
//! | Step | Modules |
//! |---|---|
//! | What is asked for | `repository` opens the sides, and `select` reads the paths, `--target` and [`Config`] |
//! | What is there | `survey` and `recognise` sort the files. `discover`, `loose` and `moves` make targets of them |
//! | In which order | `schedule` |
//! | The objects of a target | `assemble`, with `kustomize`, `flux` and [`charts`]. [`tool`] runs the real programs |
//! | The command | `render` and [`output_dir`], `vet`, `report`, and `compare` with `terms` and `unseen` |

mod artifact;
mod assemble;
pub mod charts;
mod checkout;
pub mod codes;
mod compare;
mod config;
mod discover;
mod exclude;
mod flux;
mod judge;
mod kustomize;
mod loose;
mod moves;
pub mod output_dir;
mod recognise;
mod render;
mod report;
mod repository;
mod schedule;
mod select;
mod survey;
mod target;
mod terms;
pub mod tool;
mod unseen;
mod vet;

pub use compare::{Comparison, Live, admit_change};
pub use config::Config;
pub use flux::envsubst;
pub use render::{ProgramTarget, Renders, Reviewed};
pub use report::{Earlier, Reported};
pub use repository::{Choices, Purpose, Repository};
pub use select::{Selection, lone_program};
pub use terms::{Gates, Terms};
pub use vet::Tally;
