//! krm-kcl's KCLRun, and the KRM function that runs it.
