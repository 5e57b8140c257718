//! The flags that bound an evaluation.

use ken_host::{Budgets, amount};

#[derive(clap::Args)]
pub struct BudgetFlags {
    /// The most units of work, as in `500M`
    #[arg(long, value_name = "COUNT", value_parser = amount::<u64>, help_heading = "Budgets")]
    max_steps: Option<u64>,
    /// The most memory that values may hold, as in `2Gi`
    #[arg(long, value_name = "BYTES", value_parser = amount::<usize>, help_heading = "Budgets")]
    max_memory: Option<usize>,
    /// The most calls and instances that may be under way at one time
    #[arg(long, value_name = "COUNT", value_parser = amount::<usize>, help_heading = "Budgets")]
    max_depth: Option<usize>,
    /// The most output, as in `10Mi`
    #[arg(long, value_name = "BYTES", value_parser = amount::<usize>, help_heading = "Budgets")]
    max_output: Option<usize>,
}

impl From<BudgetFlags> for Budgets {
    fn from(flags: BudgetFlags) -> Budgets {
        Budgets {
            steps: flags.max_steps,
            memory: flags.max_memory,
            depth: flags.max_depth,
            output: flags.max_output,
        }
    }
}
