//! Reads a process's memory use from /proc.

/// The bytes that `/proc/PROCESS/status` gives for a field such as `VmRSS`.
pub fn of(process: impl std::fmt::Display, field: &str) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix(field))?;
    line.split_whitespace().nth(1)?.parse::<u64>().ok()?.checked_mul(1024)
}
