//! Numbers with a unit, such as `512Mi`.

/// A number with a suffix, such as `512Mi`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unit {
    pub amount: i64,
    pub suffix: &'static str,
}

impl Unit {
    pub fn value(&self) -> f64 {
        let factor = match self.suffix {
            "n" => 1e-9,
            "u" => 1e-6,
            "m" => 1e-3,
            "k" | "K" => 1e3,
            "M" => 1e6,
            "G" => 1e9,
            "T" => 1e12,
            "P" => 1e15,
            "Ki" => 1024f64,
            "Mi" => 1024f64.powi(2),
            "Gi" => 1024f64.powi(3),
            "Ti" => 1024f64.powi(4),
            "Pi" => 1024f64.powi(5),
            _ => 1.0,
        };
        self.amount as f64 * factor
    }
}
