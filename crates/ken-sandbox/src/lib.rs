//! Evaluation in a process that the kernel keeps from I/O.
