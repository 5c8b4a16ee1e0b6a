//! Watches a GPU while it is measured: its shader clock, and which other processes use it.
//!
//! Only the driver's files are read, which needs neither root nor ROCm.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use serde::{Deserialize, Serialize};

use super::gpu::{SHADER_CLOCKS, mhz_in};
use super::{Gpu, system_path, topology};
use crate::text::excerpt;

const SAMPLE_EVERY: Duration = Duration::from_millis(50);
/// A client spends much of its time on the host, and an idle GPU's clock says nothing of a kernel.
const LEAST_BUSY_PERCENT: u32 = 50;
/// The kernel's fixed name for the host's own namespace of process ids.
const HOST_NAMESPACE: &str = "pid:[4026531836]";

/// What a GPU went through between two readings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Conditions {
    /// The median shader clock while the GPU was busy. Absent if it was never seen busy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clock_mhz: Option<u32>,
    /// Those that had a queue on the GPU, as `python3 (process 4711)`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_processes: Vec<String>,
}

impl Conditions {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// Samples a GPU until it is dropped.
pub struct Watch {
    samples: Arc<Mutex<Samples>>,
    /// The sampling thread ends when this is dropped.
    _running: Sender<()>,
}

impl Watch {
    /// Call it before the first launch. Where the driver tells nothing, it starts no thread.
    pub fn start(gpu: &Gpu) -> Self {
        Self::start_under(&system_path("/"), gpu)
    }

    fn start_under(sysroot: &Path, gpu: &Gpu) -> Self {
        let sampler = Sampler::new(sysroot, gpu);
        let samples = Arc::new(Mutex::new(Samples::default()));
        let (running, stopped) = mpsc::channel();
        if sampler.card.is_some() || sampler.driver_id.is_some() {
            let samples = Arc::clone(&samples);
            // Without a thread the readings are empty, which is no reason to stop a run.
            let _ = std::thread::Builder::new().spawn(move || {
                while stopped.recv_timeout(SAMPLE_EVERY) == Err(RecvTimeoutError::Timeout) {
                    let clock_mhz = sampler.busy_clock_mhz();
                    let others = sampler.others();
                    let mut samples = samples.lock().unwrap_or_else(PoisonError::into_inner);
                    samples.clocks_mhz.extend(clock_mhz);
                    samples.others.extend(others);
                }
            });
        }
        Self { samples, _running: running }
    }

    /// The conditions since the last reading, or since the start.
    pub fn take_reading(&self) -> Conditions {
        let mut samples = self.samples.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::take(&mut *samples).into_conditions()
    }
}

#[derive(Default)]
struct Samples {
    clocks_mhz: Vec<u32>,
    others: BTreeMap<u32, String>,
}

impl Samples {
    fn into_conditions(mut self) -> Conditions {
        self.clocks_mhz.sort_unstable();
        Conditions {
            clock_mhz: self.clocks_mhz.get(self.clocks_mhz.len() / 2).copied(),
            other_processes: self.others.into_values().collect(),
        }
    }
}

struct Sampler {
    sysroot: PathBuf,
    /// The card's folder, if it shows the clock.
    card: Option<PathBuf>,
    driver_id: Option<String>,
    /// The driver lists the host's process ids, so in a container perfctl cannot know its own
    /// children. There only these count as others: the users from before its first launch.
    earlier_users: Option<Vec<u32>>,
}

impl Sampler {
    fn new(sysroot: &Path, gpu: &Gpu) -> Self {
        let mut sampler = Self {
            sysroot: sysroot.to_owned(),
            card: gpu.driver_dir(sysroot).filter(|card| card.join(SHADER_CLOCKS).exists()),
            driver_id: topology::driver_id(sysroot, gpu),
            earlier_users: None,
        };
        let namespace = fs::read_link(sysroot.join("proc/self/ns/pid")).unwrap_or_default();
        if namespace != Path::new(HOST_NAMESPACE) {
            sampler.earlier_users = Some(sampler.users());
        }
        sampler
    }

    fn busy_clock_mhz(&self) -> Option<u32> {
        let card = self.card.as_ref()?;
        let busy: u32 =
            fs::read_to_string(card.join("gpu_busy_percent")).ok()?.trim().parse().ok()?;
        if busy < LEAST_BUSY_PERCENT {
            return None;
        }
        let clocks = fs::read_to_string(card.join(SHADER_CLOCKS)).ok()?;
        mhz_in(clocks.lines().find(|line| line.contains('*'))?)
    }

    /// The processes with a queue on this GPU. Any that has opened the driver is listed, with or without.
    fn users(&self) -> Vec<u32> {
        let Some(driver_id) = &self.driver_id else {
            return Vec::new();
        };
        let is_on_gpu = |queue: &PathBuf| {
            fs::read_to_string(queue.join("gpuid")).is_ok_and(|id| id.trim() == driver_id)
        };
        let mut users = Vec::new();
        for process in entries_of(&self.sysroot.join("sys/class/kfd/kfd/proc")) {
            if entries_of(&process.join("queues")).iter().any(is_on_gpu) {
                let name = process.file_name().unwrap_or_default().to_string_lossy();
                users.extend(name.parse::<u32>());
            }
        }
        users
    }

    fn others(&self) -> BTreeMap<u32, String> {
        let mut others = BTreeMap::new();
        for pid in self.users() {
            let description = match &self.earlier_users {
                Some(earlier) => {
                    earlier.contains(&pid).then(|| format!("process {pid} of the host"))
                }
                None => self.describe_if_other(pid),
            };
            if let Some(description) = description {
                others.insert(pid, description);
            }
        }
        others
    }

    /// `None` for a descendant of perfctl, and for a process that has ended but is still listed.
    fn describe_if_other(&self, pid: u32) -> Option<String> {
        let Some(status) = self.status_of(pid) else {
            return is_hidden(pid).then(|| format!("process {pid}"));
        };
        let mut ancestor = status.parent;
        while ancestor != 0 {
            if ancestor == std::process::id() {
                return None;
            }
            match self.status_of(ancestor) {
                Some(status) => ancestor = status.parent,
                None if is_hidden(ancestor) => break,
                // It has just ended, and the next sample will see the new parent.
                None => return None,
            }
        }
        Some(format!("{} (process {pid})", excerpt(&status.name, 40)))
    }

    fn status_of(&self, pid: u32) -> Option<Status> {
        let text = fs::read(self.sysroot.join(format!("proc/{pid}/status"))).ok()?;
        let text = String::from_utf8_lossy(&text);
        let value = |key: &str| text.lines().find_map(|line| line.strip_prefix(key));
        Some(Status {
            name: value("Name:")?.to_owned(),
            parent: value("PPid:")?.trim().parse().ok()?,
        })
    }
}

struct Status {
    name: String,
    parent: u32,
}

/// Whether it is another user's process, which `/proc` may be set to hide.
fn is_hidden(pid: u32) -> bool {
    let pid = i32::try_from(pid).ok().and_then(Pid::from_raw);
    pid.is_some_and(|pid| test_kill_process(pid) == Err(Errno::PERM))
}

fn entries_of(dir: &Path) -> Vec<PathBuf> {
    fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const CARD: &str = "sys/bus/pci/devices/0000:10:00.0";
    /// Above any real process id.
    const PID: u32 = 5_000_000;

    struct Machine(tempfile::TempDir);

    impl Machine {
        /// With the GPU's driver id 7, and another GPU's 8.
        fn new(namespace: &str) -> Self {
            let machine = Self(tempfile::tempdir().unwrap());
            for (node, location, id) in [(1, 0x2000, 8), (2, 0x1001, 7)] {
                let node = format!("sys/class/kfd/kfd/topology/nodes/{node}");
                machine.write(&format!("{node}/properties"), &format!("location_id {location}\n"));
                machine.write(&format!("{node}/gpu_id"), &format!("{id}\n"));
            }
            let namespaces = machine.0.path().join("proc/self/ns");
            fs::create_dir_all(&namespaces).unwrap();
            std::os::unix::fs::symlink(namespace, namespaces.join("pid")).unwrap();
            machine.set_load(0, 95);
            machine
        }

        fn write(&self, path: &str, text: &str) {
            let path = self.0.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }

        fn set_load(&self, busy: u32, mhz: u32) {
            self.write(
                &format!("{CARD}/pp_dpm_sclk"),
                &format!("0: 500Mhz\n1: {mhz}Mhz *\n2: 2100Mhz\n"),
            );
            self.write(&format!("{CARD}/gpu_busy_percent"), &format!("{busy}\n"));
        }

        fn add_queue(&self, pid: u32, gpu_id: &str) {
            self.write(&format!("sys/class/kfd/kfd/proc/{pid}/queues/0/gpuid"), gpu_id);
        }

        fn add_process(&self, pid: u32, name: &str, parent: u32) {
            self.write(&format!("proc/{pid}/status"), &format!("Name:\t{name}\nPPid:\t{parent}\n"));
        }
    }

    /// A card's second partition, under the node number that a container would give it.
    fn gpu() -> Gpu {
        Gpu { location: Some(0x1001), node: Some(1), ..Gpu::new("gfx942".parse().unwrap()) }
    }

    #[test]
    fn the_clock_counts_only_while_the_gpu_is_busy() {
        let machine = Machine::new(HOST_NAMESPACE);
        let sampler = Sampler::new(machine.0.path(), &gpu());
        let mut samples = Samples::default();
        for (busy, mhz) in [(0, 95), (3, 95), (9, 95), (100, 2100), (99, 1400), (100, 1450)] {
            machine.set_load(busy, mhz);
            samples.clocks_mhz.extend(sampler.busy_clock_mhz());
        }
        assert_eq!(samples.into_conditions().clock_mhz, Some(1450));
    }

    #[test]
    fn own_clients_ended_processes_and_users_of_other_gpus_are_left_out() {
        let machine = Machine::new(HOST_NAMESPACE);
        machine.add_process(1, "init", 0);
        machine.add_process(PID, "python3", 1);
        machine.add_process(PID + 1, "elsewhere", 1);
        machine.add_process(PID + 2, "wrapper", std::process::id());
        machine.add_process(PID + 3, "client", PID + 2);
        for (pid, gpu_id) in [(PID, "7"), (PID + 1, "8"), (PID + 3, "7"), (PID + 4, "7")] {
            machine.add_queue(pid, gpu_id);
        }
        let others = Sampler::new(machine.0.path(), &gpu()).others();
        assert_eq!(Vec::from_iter(others.values()), ["python3 (process 5000000)"]);
    }

    #[test]
    fn in_a_container_only_an_earlier_user_is_another() {
        let machine = Machine::new("pid:[4026532999]");
        machine.add_queue(PID, "7");
        let sampler = Sampler::new(machine.0.path(), &gpu());
        machine.add_queue(PID + 1, "7");
        assert_eq!(Vec::from_iter(sampler.others().values()), ["process 5000000 of the host"]);
    }

    #[test]
    fn a_reading_covers_the_time_since_the_last() {
        let machine = Machine::new(HOST_NAMESPACE);
        let watch = Watch::start_under(machine.0.path(), &gpu());
        for (busy, expected) in [(100, Some(1400)), (0, None)] {
            machine.set_load(busy, 1400);
            let is_seen = (0..600).any(|_| {
                std::thread::sleep(2 * SAMPLE_EVERY);
                watch.take_reading().clock_mhz == expected
            });
            assert!(is_seen, "{expected:?}");
        }
    }

    #[test]
    fn a_machine_that_tells_nothing_costs_no_thread_and_no_bytes() {
        let watch = Watch::start_under(Path::new("/absent"), &gpu());
        assert_eq!(Arc::strong_count(&watch.samples), 1);
        assert_eq!(serde_json::to_string(&watch.take_reading()).unwrap(), "{}");
    }
}
