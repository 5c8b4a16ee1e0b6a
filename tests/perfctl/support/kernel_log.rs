//! The null GPU's record of each client process and the kernels that it launched.

/// What opening the GPU is assumed to cost.
const OPENING_SECONDS: f64 = 2.0;

#[derive(Debug, Default)]
pub struct KernelLog {
    /// In the order of their starts.
    pub processes: Vec<ClientProcess>,
}

#[derive(Debug, Default)]
pub struct ClientProcess {
    pid: String,
    /// The program, then its arguments.
    pub args: Vec<String>,
    pub opened_gpu: bool,
    pub kernels: Vec<Launches>,
    /// `None` if a signal ended it.
    pub virtual_seconds: Option<f64>,
}

/// Equal launches in a row.
#[derive(Clone, Debug, PartialEq)]
pub struct Launches {
    pub count: u64,
    /// The true time of one: without noise and `NULLGPU_SCALE`.
    pub ns: f64,
    /// `MxNxKxBATCH`, which is all zeros for a kernel that only prepares or converts an output.
    pub sizes: String,
    /// The settings and the kernel's name. `NULLGPU_SLOW` and its like take this.
    pub solution: String,
}

impl KernelLog {
    pub fn parse(text: &str) -> Self {
        let mut log = Self::default();
        for line in text.lines() {
            let fields: Vec<_> = line.split('\t').collect();
            let (pid, count) = (fields[0], fields[1].parse().unwrap());
            if fields[2] == "exec" {
                log.processes.push(ClientProcess { pid: pid.to_owned(), ..Default::default() });
            }
            let process = log.processes.iter_mut().rfind(|process| process.pid == pid).unwrap();
            match fields[2..] {
                ["exec", ref args @ ..] => process.args.extend(args.iter().map(|&arg| arg.into())),
                ["open"] => process.opened_gpu = true,
                ["kernel", ns, sizes, solution] => process.kernels.push(Launches {
                    count,
                    ns: ns.parse().unwrap(),
                    sizes: sizes.to_owned(),
                    solution: solution.to_owned(),
                }),
                ["exit", time, _] => {
                    let ms: f64 = time.trim_start_matches("virtual_ms=").parse().unwrap();
                    process.virtual_seconds = Some(ms / 1e3);
                }
                _ => panic!("not a line of the kernel log: {line}"),
            }
        }
        log
    }

    /// Without the built-in client, which checks the answers of the others.
    pub fn of_amds_clients(mut self) -> Self {
        self.processes.retain(|process| !process.args.iter().any(|arg| arg == "lt-client"));
        self
    }

    /// The GEMM kernels of all processes, in order.
    pub fn gemms(&self) -> Vec<Launches> {
        let kernels = self.processes.iter().flat_map(|process| &process.kernels);
        kernels.filter(|launches| !launches.sizes.starts_with("0x")).cloned().collect()
    }

    /// How many processes opened the GPU.
    pub fn openings(&self) -> usize {
        self.processes.iter().filter(|process| process.opened_gpu).count()
    }

    /// Device time: the measure of what a command costs.
    pub fn device_seconds(&self) -> f64 {
        let running: f64 = self.processes.iter().map(ClientProcess::seconds).sum();
        running + self.openings() as f64 * OPENING_SECONDS
    }
}

impl ClientProcess {
    fn seconds(&self) -> f64 {
        let logged = self.kernels.iter().map(|launches| launches.count as f64 * launches.ns / 1e9);
        self.virtual_seconds.unwrap_or_else(|| logged.sum())
    }
}
