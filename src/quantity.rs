//! Times, percentages, byte sizes and matrix sizes as people write them. Each has one meaning everywhere.

use std::time::Duration;

use anyhow::{Context, Result, bail};

const MINUTE: f64 = 60.0;
const HOUR: f64 = 60.0 * MINUTE;
const DAY: f64 = 24.0 * HOUR;

/// A number with its `%`, as a share of 1.
pub fn percentage(text: &str) -> Option<f64> {
    let percent: f64 = text.trim().strip_suffix('%')?.trim().parse().ok()?;
    percent.is_finite().then_some(percent / 100.0)
}

/// A time that must have its unit, such as `0.5us`.
pub fn seconds_with_unit(text: &str) -> Option<f64> {
    let text = text.trim().to_lowercase();
    if text.is_empty() { None } else { with_units(&text) }
}

/// Seconds, numbers with units such as `1h30m`, or one of Slurm's forms such as `2:15:00`.
pub fn duration(text: &str) -> Result<Duration> {
    let text = text.trim().to_lowercase();
    let seconds = text.parse().ok().or_else(|| with_units(&text)).or_else(|| as_in_slurm(&text));
    seconds
        .filter(|seconds| *seconds > 0.0)
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .context("expected a time above zero, such as 90, 20m, 1h30m or 2:15:00")
}

fn with_units(mut text: &str) -> Option<f64> {
    let mut seconds = 0.0;
    while !text.is_empty() {
        let (number, rest) = leading_number(text)?;
        let (unit, rest) =
            rest.split_at(rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len()));
        seconds += number
            * match unit {
                "ns" => 1e-9,
                "us" | "µs" | "μs" => 1e-6,
                "ms" => 1e-3,
                "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
                "m" | "min" | "mins" | "minute" | "minutes" => MINUTE,
                "h" | "hr" | "hrs" | "hour" | "hours" => HOUR,
                "d" | "day" | "days" => DAY,
                _ => return None,
            };
        text = rest.trim_start();
    }
    Some(seconds)
}

/// `M:S`, `H:M:S`, `D-H`, `D-H:M` and `D-H:M:S`.
fn as_in_slurm(text: &str) -> Option<f64> {
    let units: &[f64] = match (text.matches('-').count(), text.matches(':').count()) {
        (0, 1) => &[MINUTE, 1.0],
        (0, 2) => &[HOUR, MINUTE, 1.0],
        (1, 0..=2) if text.split(':').next()?.contains('-') => &[DAY, HOUR, MINUTE, 1.0],
        _ => return None,
    };
    let mut seconds = 0.0;
    for (number, unit) in text.split(['-', ':']).zip(units) {
        seconds += f64::from(number.parse::<u32>().ok()?) * unit;
    }
    Some(seconds)
}

/// A number with a unit, such as `512M`, `32MiB` or `1.5 GB`. Each unit is 1,024 of the one before.
pub fn bytes(text: &str) -> Result<u64> {
    let parse = |text: &str| {
        let (number, unit) = leading_number(text)?;
        let power = match unit {
            "b" | "bytes" => 0,
            "k" | "kb" | "kib" | "ki" => 1,
            "m" | "mb" | "mib" | "mi" => 2,
            "g" | "gb" | "gib" | "gi" => 3,
            "t" | "tb" | "tib" | "ti" => 4,
            // Without a unit, only zero means the same to everyone.
            "" if number == 0.0 => 0,
            _ => return None,
        };
        let bytes = number * 1024_f64.powi(power);
        (bytes < u64::MAX as f64).then_some(bytes as u64)
    };
    parse(&text.trim().to_lowercase()).context("expected a size with its unit, such as 512M or 64G")
}

/// A whole number, in which `8k` is 8,192.
pub fn count(text: &str) -> Option<u64> {
    let text = text.trim();
    match text.strip_suffix(['k', 'K']) {
        Some(thousands) => thousands.parse::<u64>().ok()?.checked_mul(1024),
        None => text.parse().ok(),
    }
}

/// Whether an item of a list starts as only the end of a number such as `1,024` does.
pub fn is_thousands_group(item: &str) -> bool {
    item.starts_with('0') && item.bytes().take_while(u8::is_ascii_digit).count() == 3
}

/// The three sizes of `MxNxK`, or of `(M, N, K)` as Python prints them.
pub fn product(text: &str) -> Option<[u64; 3]> {
    let listed = text.strip_prefix(['(', '[']).and_then(|rest| rest.strip_suffix([')', ']']));
    let sizes: Option<Vec<u64>> = match listed {
        Some(list) if list.contains(',') => list.split(',').map(count).collect(),
        _ => listed.unwrap_or(text).split(['x', 'X', '×']).map(count).collect(),
    };
    sizes?.try_into().ok()
}

/// The number that the text starts with, and what follows it.
fn leading_number(text: &str) -> Option<(f64, &str)> {
    let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    Some((text[..end].parse().ok()?, text[end..].trim_start()))
}

/// A count of calls, if the text is one. Nobody gives those three decimals, so `35,000` is 35000.
pub fn calls(text: &str) -> Result<Option<u64>> {
    let plain = if text.ends_with(",000") { text.replace(',', "") } else { whole_number(text)? };
    Ok(plain.parse().ok())
}

/// The digits of a number such as `4.096E+03`, unless the format has rounded any away.
fn unrounded_digits(cell: &str) -> Option<String> {
    let (mantissa, exponent) = cell.split_once(['E', 'e'])?;
    let (whole, fraction) = mantissa.split_once(['.', ','])?;
    let (digits, rest) = fraction.split_at_checked(exponent.parse().ok()?)?;
    let number: u64 = format!("{whole}{digits}").parse().ok()?;
    rest.bytes().all(|byte| byte == b'0').then(|| number.to_string())
}

/// Undoes a spreadsheet's number formats: `4,096`, `4 096`, `4096.0` and `4.096E+03`. Other text is
/// left as it is.
pub fn whole_number(cell: &str) -> Result<String> {
    if let Some(digits) = unrounded_digits(cell) {
        return Ok(digits);
    }
    let groups: Vec<_> = cell.split([',', '.', ' ', '\'', '’', '\u{a0}', '\u{202f}']).collect();
    let is_digits =
        |group: &&str| !group.is_empty() && group.bytes().all(|byte| byte.is_ascii_digit());
    if groups.len() == 1 || !groups.iter().all(is_digits) {
        return Ok(cell.to_owned());
    }
    let in_thousands = groups[0].len() <= 3 && groups[1..].iter().all(|group| group.len() == 3);
    let zero_fraction = groups.len() == 2 && groups[1].bytes().all(|byte| byte == b'0');
    match (in_thousands, zero_fraction) {
        (true, true) if cell.contains(['.', ',']) => {
            bail!(
                "`{cell}` may be {} or {}; write it without a separator",
                groups[0],
                groups.concat()
            )
        }
        (true, _) => Ok(groups.concat()),
        (false, true) => Ok(groups[0].to_owned()),
        (false, false) => Ok(cell.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations() {
        let cases = [
            ("90", 90.0),
            ("250ms", 0.25),
            ("1.5 H", 5400.0),
            ("1h30m", 5400.0),
            ("2 h 5 min", 7500.0),
            ("2:15:00", 8100.0),
            ("30:00", 1800.0),
            ("1-12", 129_600.0),
            ("1-00:30", 88_200.0),
        ];
        for (text, seconds) in cases {
            assert_eq!(duration(text).unwrap().as_secs_f64(), seconds, "{text}");
        }
        for text in ["", "0", "-5", "1h30", "inf", "nan", "1:2:3:4", "1:2-3", "5 miles"] {
            assert!(duration(text).is_err(), "{text}");
        }
    }

    #[test]
    fn byte_sizes() {
        for text in ["512M", "512 MiB", "512mb", "0.5G"] {
            assert_eq!(bytes(text).unwrap(), 512 << 20, "{text}");
        }
        for text in ["512", "512 miles", "-1G", "99999999999T"] {
            assert!(bytes(text).is_err(), "{text}");
        }
    }

    #[test]
    fn matrix_sizes() {
        assert_eq!(product("8k x 16 × 2K"), Some([8192, 16, 2048]));
        assert_eq!(product("(8, 16, 2)"), Some([8, 16, 2]));
        assert_eq!(product("8x16"), None);
        assert_eq!(count("1.5k"), None);
    }
}
