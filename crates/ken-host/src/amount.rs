//! The amounts that the budget flags of all three binaries take.

/// Reads a Kubernetes quantity above zero, such as `1000`, `200M` or `1.5Gi`. A fraction of one is dropped.
///
/// It also takes `K` for `k`, and a closing `B` as in `64MiB`. It refuses `m`, which Kubernetes reads as a
/// thousandth and a person may mean as a million.
pub fn amount<T: TryFrom<u64>>(text: &str) -> Result<T, &'static str> {
    whole_amount(text)
        .and_then(|whole| T::try_from(whole).ok())
        .ok_or("expected a number above zero, alone or with one of k, M, G, Ki, Mi and Gi, as in 1.5Gi")
}

fn whole_amount(text: &str) -> Option<u64> {
    let text = text.strip_suffix('B').unwrap_or(text);
    if text.ends_with(['m', 'u', 'n']) {
        return None;
    }
    let quantity = text.strip_suffix('K').map_or_else(|| text.to_owned(), |number| format!("{number}k"));
    let billionths = ken_validate::quantity_in_billionths(&quantity.into())?;
    u64::try_from(billionths / 1_000_000_000).ok().filter(|whole| *whole > 0)
}

#[cfg(test)]
mod tests {
    use super::amount;

    #[test]
    fn amounts_take_suffixes_and_fractions() {
        let cases = [("12", 12), ("5M", 5_000_000), ("2K", 2_000), ("64MiB", 64 << 20), ("1.5Gi", 3 << 29)];
        for (text, value) in cases {
            assert_eq!(amount::<u64>(text), Ok(value), "{text}");
        }
    }

    #[test]
    fn amounts_are_positive_and_never_wrap() {
        for wrong in ["", "Mi", "0", "0.5", "-1", "1x", "1500m", "99999999999999999G"] {
            assert!(amount::<u64>(wrong).is_err(), "{wrong}");
        }
        assert!(amount::<u8>("1k").is_err());
    }
}
