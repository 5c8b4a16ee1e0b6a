//! Numbers as people read them.

use chrono::{DateTime, Utc};

/// Four significant digits, or the whole number if it has more.
pub fn figure(value: f64) -> String {
    let digits = if value == 0.0 { 1.0 } else { value.abs().log10().floor() + 1.0 };
    format!("{value:.*}", (4.0 - digits).clamp(0.0, 9.0) as usize)
}

pub fn time(ns: f64) -> String {
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    let (size, unit) = units.into_iter().find(|(size, _)| ns >= *size).unwrap_or((1.0, "ns"));
    format!("{} {unit}", figure(ns / size))
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

/// For a share that is not known to a tenth of a percent.
pub fn whole_percent(share: f64) -> String {
    if share > 0.0 && share < 0.005 { "<1%".to_owned() } else { format!("{:.0}%", share * 100.0) }
}

/// With its sign: `+5.0%`.
pub fn change(share: f64) -> String {
    format!("{:+.1}%", share * 100.0).replace("-0.0%", "+0.0%")
}

pub fn bytes(count: f64) -> String {
    let units = [(30, "GiB"), (20, "MiB"), (10, "KiB")];
    let (bits, unit) =
        units.into_iter().find(|(bits, _)| count >= f64::from(1 << bits)).unwrap_or(units[2]);
    format!("{:.1} {unit}", count / f64::from(1 << bits))
}

/// To the minute.
pub fn date(time: DateTime<Utc>) -> String {
    time.format("%Y-%m-%d %H:%M").to_string()
}
