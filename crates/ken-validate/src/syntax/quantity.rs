//! Amounts such as `100m` and `1.5Gi`.

use std::ops::Add;

use serde_json::Value;

const BILLION: i128 = 1_000_000_000;
const DECIMAL: [(&str, i64); 10] =
    [("n", -9), ("u", -6), ("m", -3), ("", 0), ("k", 3), ("M", 6), ("G", 9), ("T", 12), ("P", 15), ("E", 18)];
const BINARY: [(&str, u32); 6] = [("Ki", 10), ("Mi", 20), ("Gi", 30), ("Ti", 40), ("Pi", 50), ("Ei", 60)];

/// An amount in billionths, rounded away from zero as on the server. Amounts past 10^29 are all equal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Quantity(i128);

impl Quantity {
    pub(crate) const ONE: Quantity = Quantity(BILLION);

    pub(crate) fn from_json(value: &Value) -> Option<Quantity> {
        match value {
            Value::String(text) => Quantity::parse(text.trim_matches(' ')),
            Value::Number(number) => match number.as_i64() {
                Some(whole) => Some(Quantity(i128::from(whole) * BILLION)),
                None => Quantity::parse(&number.to_string()),
            },
            _ => None,
        }
    }

    pub(crate) fn parse(text: &str) -> Option<Quantity> {
        let (number, suffix) = split(text.strip_prefix(['+', '-']).unwrap_or(text));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let (mut tens, twos) = scale(suffix)?;
        // The server reads a bare suffix as zero, but for the scales that take its slow path.
        let has_digits = !whole.is_empty() || !fraction.is_empty();
        if text.is_empty() || fraction.contains('.') || (!has_digits && (twos > 40 || tens < -9)) {
            return None;
        }

        let mut digits = 0u128;
        let mut inexact = false;
        tens += 9 - fraction.len() as i64;
        for digit in whole.bytes().chain(fraction.bytes()).map(|byte| u128::from(byte - b'0')) {
            if digits < 10u128.pow(19) {
                digits = digits * 10 + digit;
            } else {
                tens += 1;
                inexact |= digit != 0;
            }
        }
        let digits = (digits + u128::from(inexact)) << twos;
        let power = 10u128.saturating_pow(tens.unsigned_abs().min(40) as u32);
        let billionths = if tens < 0 { digits.div_ceil(power) } else { digits.saturating_mul(power) };
        let most = if twos > 0 { i128::from(i64::MAX) * BILLION } else { 10i128.pow(38) };
        let size = billionths.min(most.unsigned_abs()) as i128;
        Some(Quantity(if text.starts_with('-') { -size } else { size }))
    }

    pub(crate) fn billionths(self) -> i128 {
        self.0
    }

    pub(crate) fn is_negative(self) -> bool {
        self.0 < 0
    }

    pub(crate) fn is_positive(self) -> bool {
        self.0 > 0
    }

    /// The amount in thousandths, rounded up as the server stores amounts of resources.
    pub(crate) fn thousandths(self) -> i128 {
        self.in_units_of(1_000_000)
    }

    /// The amount in whole units, rounded up.
    pub(crate) fn units(self) -> i128 {
        self.in_units_of(BILLION)
    }

    fn in_units_of(self, unit: i128) -> i128 {
        (self.0.unsigned_abs().div_ceil(unit.unsigned_abs()) as i128) * self.0.signum()
    }

    pub(crate) fn rounded_to_thousandths(self) -> Quantity {
        Quantity(self.thousandths().saturating_mul(1_000_000))
    }

    /// The server's spelling: the largest suffix that leaves a whole number, in the notation of `written`. None
    /// for an amount too large to tell from others.
    pub(crate) fn canonical(self, written: &str) -> Option<String> {
        if self.0 == 0 {
            return Some("0".to_owned());
        }
        if self.0.abs() >= 10i128.pow(38) {
            return None;
        }
        let (_, suffix) = split(written.trim().trim_start_matches(['+', '-']));
        if suffix.ends_with('i') && self.0 % BILLION == 0 && self.units().abs() >= 1024 {
            let fitting = BINARY.iter().rfind(|(_, twos)| self.units() % (1 << twos) == 0);
            let (suffix, twos) = fitting.unwrap_or(&("", 0));
            return Some(format!("{}{suffix}", self.units() >> twos));
        }
        let mut digits = self.0;
        let mut tens = -9;
        while digits % 1000 == 0 {
            digits /= 1000;
            tens += 3;
        }
        let has_exponent = suffix.len() > 1 && !suffix.ends_with('i');
        match DECIMAL.iter().find(|(_, known)| *known == tens) {
            Some((suffix, _)) if !has_exponent || tens == 0 => Some(format!("{digits}{suffix}")),
            _ => Some(format!("{digits}e{tens}")),
        }
    }

    pub(crate) fn is_whole(self) -> bool {
        self.thousandths() % 1000 == 0
    }

    pub(crate) fn exceeds(self, other: Quantity) -> bool {
        self > other && self.thousandths() > other.thousandths()
    }
}

/// The amount that a quantity stands for, unless it is none or too large to tell from others.
pub fn quantity_in_billionths(value: &Value) -> Option<i128> {
    Quantity::from_json(value).map(Quantity::billionths).filter(|amount| amount.abs() < 10i128.pow(38))
}

impl Add for Quantity {
    type Output = Quantity;

    fn add(self, other: Quantity) -> Quantity {
        Quantity(self.0.saturating_add(other.0))
    }
}

fn split(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().position(|byte| !byte.is_ascii_digit() && byte != b'.').unwrap_or(text.len()))
}

/// The powers of ten and of two that a suffix stands for.
fn scale(suffix: &str) -> Option<(i64, u32)> {
    if let Some((_, tens)) = DECIMAL.iter().find(|(known, _)| *known == suffix) {
        return Some((*tens, 0));
    }
    if let Some((_, twos)) = BINARY.iter().find(|(known, _)| *known == suffix) {
        return Some((0, *twos));
    }
    Some((suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.into(), 0))
}

/// Suggests the valid quantity that a slip such as `512MB`, `1 Gi` or `2gi` was meant to be.
pub(crate) fn repair(text: &str) -> Option<String> {
    let (number, suffix) = split(text.trim());
    let suffix = suffix.trim().trim_end_matches(['b', 'B']);
    let known = BINARY.iter().map(|(name, _)| name).chain(DECIMAL.iter().rev().map(|(name, _)| name));
    let meant = known.into_iter().find(|name| name.eq_ignore_ascii_case(suffix))?;
    let is_milli = text.trim().ends_with('m');
    Some(format!("{number}{}", if is_milli { "m" } else { meant }))
        .filter(|repaired| !number.is_empty() && Quantity::parse(repaired).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notations_agree() {
        for [left, right] in
            [["1.5Gi", "1610612736"], ["100m", ".1"], ["1e3", "1k"], ["1e-100", "1n"], ["-0", "Ki"]]
        {
            assert_eq!(Quantity::parse(left).unwrap(), Quantity::parse(right).unwrap(), "{left}");
        }
        assert!(Quantity::parse("1Gi") > Quantity::parse("1G"));
        assert!(Quantity::parse(&"9".repeat(500)) > Quantity::parse("8Ei"));
        assert!(Quantity::parse("1e2147483647").unwrap().is_positive());
    }

    #[test]
    fn the_canonical_spelling_keeps_the_notation() {
        for (written, canonical) in [
            ("1024Mi", "1Gi"),
            ("1.5Gi", "1536Mi"),
            ("0.5Ki", "512"),
            ("1073741824", "1073741824"),
            ("0.5", "500m"),
            ("2000m", "2"),
            ("-12e2", "-1200"),
            ("10e5", "1e6"),
            ("0Gi", "0"),
        ] {
            assert_eq!(Quantity::parse(written).unwrap().canonical(written).unwrap(), canonical);
        }
    }

    #[test]
    fn slips_are_refused_and_repaired() {
        for (slip, meant) in [("512MB", "512M"), ("1 Gi", "1Gi"), ("2gi", "2Gi"), ("1K", "1k"), ("5 m", "5m")]
        {
            assert_eq!(Quantity::parse(slip), None);
            assert_eq!(repair(slip).as_deref(), Some(meant));
        }
        assert!(["", "1e", "1.2.3", "Ei", "--1"].into_iter().all(|text| Quantity::parse(text).is_none()));
    }
}
