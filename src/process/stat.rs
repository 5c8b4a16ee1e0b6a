//! What `/proc` says of any process.

pub struct Stat {
    /// It has ended, and its parent has not waited for it yet.
    pub is_zombie: bool,
    pub parent: u64,
    /// Its own user and system time, and that of the children that it has waited for.
    pub cpu_ticks: u64,
    pub start_time: u64,
}

impl Stat {
    pub fn of(pid: u32) -> Option<Self> {
        let text = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        // The name before the bracket may hold anything.
        let mut words = text.rsplit_once(')')?.1.split_whitespace();
        let state = words.next().filter(|state| *state != "X")?;
        let numbers: Vec<u64> = words.map(|word| word.parse().unwrap_or(0)).collect();
        Some(Self {
            is_zombie: state == "Z",
            parent: *numbers.first()?,
            cpu_ticks: numbers.get(10..14)?.iter().sum(),
            start_time: *numbers.get(18)?,
        })
    }
}
