//! A run directory: its name, its fixed files, and where each launch's files go.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use chrono::{DateTime, Utc};

use super::format::{self, Stamp};
use super::{Device, FORMAT_VERSION, Manifest, Record, Side, migrate, rrperf_headers};
use crate::machine::Gpu;
use crate::machine::lock::{self, Attempt, Lock};
use crate::outcome::Conclusion;
use crate::problem::Problem;

pub const USUAL_RUNDIR: &str = "perfctl-runs";
const MANIFEST: &str = "run.json";
const CLAIMED_GPU: &str = "gpu.json";
const CONCLUSION: &str = "conclusion.json";
const LOCK: &str = "run.lock";
const LAUNCHES: &str = "launches";

#[derive(Debug)]
pub struct Run {
    /// Absolute, because clients run in other folders.
    pub dir: PathBuf,
    pub manifest: Manifest,
}

/// What a finished run came to. Later versions show this, whatever they would conclude.
#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub struct Concluded {
    /// The launches that it rests on, so that a lost journal is noticed.
    pub launches: usize,
    pub conclusion: Conclusion,
    /// Whatever else the goal concluded of the run as a whole.
    pub findings: serde_json::Value,
}

impl Run {
    /// Begins the output of each process in a common log. The names of its launches follow.
    pub const LOG_HEADING: &str = "\n# launches:";

    pub fn is_at(dir: &Path) -> bool {
        dir.join(MANIFEST).is_file()
    }

    pub fn has_concluded(dir: &Path) -> bool {
        dir.join(CONCLUSION).is_file()
    }

    pub fn create(parent: &Path, mut manifest: Manifest) -> Result<Self> {
        manifest.format_version = FORMAT_VERSION;
        let create = || {
            fs::create_dir_all(parent)?;
            hide_from_git(parent);
            let run = Self { dir: new_dir(&std::path::absolute(parent)?, &manifest)?, manifest };
            run.write_fixed_files().inspect_err(|_| drop(fs::remove_dir_all(&run.dir)))?;
            anyhow::Ok(run)
        };
        create().with_context(|| {
            format!(
                "cannot create a run directory in {}; choose another --rundir",
                parent.display()
            )
        })
    }

    fn write_fixed_files(&self) -> Result<()> {
        if let Some(label) = &self.manifest.options.label {
            fs::write(self.dir.join(super::label::FILE), format!("{label}\n"))?;
        }
        // Renamed into place, so that it is whole or absent.
        let partial = self.dir.join("run.json.partial");
        let mut file = BufWriter::new(File::create(&partial)?);
        serde_json::to_writer(&mut file, &self.manifest)?;
        file.into_inner()?.sync_all()?;
        fs::rename(partial, self.dir.join(MANIFEST))?;
        rrperf_headers::write_headers(&self.dir, &self.manifest)
    }

    pub fn open(dir: &Path) -> Result<Self> {
        ensure!(Self::is_at(dir), "{} is not a perfctl run: it has no {MANIFEST}", dir.display());
        let path = dir.join(MANIFEST);
        let open = || {
            let format = Stamp::read(&path)?.format_of_content();
            let mut manifest = migrate::manifest(format, BufReader::new(File::open(&path)?))?;
            // What an older version did not know for a secret must go no further.
            manifest.hide_secrets();
            manifest.hide_secrets_of_problems();
            anyhow::Ok(Self { dir: std::path::absolute(dir)?, manifest })
        };
        open().with_context(|| format!("cannot read {}", path.display()))
    }

    /// Comes before anything is added to the run.
    pub(super) fn raise_format(&self) -> Result<()> {
        if self.manifest.format_version == FORMAT_VERSION {
            return Ok(());
        }
        format::raise(&self.dir.join(MANIFEST))
    }

    /// When a run began, without reading its plan.
    pub fn started(dir: &Path) -> Result<DateTime<Utc>> {
        #[derive(serde::Deserialize)]
        struct Start {
            started: DateTime<Utc>,
        }
        let file = BufReader::new(File::open(dir.join(MANIFEST))?);
        Ok(serde_json::from_reader::<_, Start>(file)?.started)
    }

    pub fn concluded(&self) -> Result<Option<Concluded>> {
        let path = self.dir.join(CONCLUSION);
        if !path.exists() {
            return Ok(None);
        }
        let text = crate::secret::without_known(&crate::text::read(&path)?);
        if let Ok(stamp) = serde_json::from_str::<Stamp>(&text) {
            stamp.ensure_known().with_context(|| format!("cannot read {}", path.display()))?;
        }
        let concluded = serde_json::from_str(&text);
        concluded.with_context(|| {
            let path = path.display();
            let resume = self.resume_command();
            format!("cannot read {path}; delete it, and `{resume}` writes it again")
        })
    }

    pub fn conclude(&self, concluded: &Concluded) -> Result<()> {
        self.raise_format()?;
        let mut stored = serde_json::to_value(concluded)?;
        stored["format_version"] = FORMAT_VERSION.into();
        crate::files::write_whole(&self.dir.join(CONCLUSION), &serde_json::to_vec(&stored)?)
    }

    /// For a finished run that is about to make more launches.
    pub fn withdraw_conclusion(&self) -> Result<()> {
        self.raise_format()?;
        let path = self.dir.join(CONCLUSION);
        if path.exists() {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
        Ok(())
    }

    pub fn resume_command(&self) -> String {
        format!("perfctl resume {}", crate::process::shell_quote(&self.shown().to_string_lossy()))
    }

    /// The identity of the GPU that made a launch, if that is known.
    pub fn gpu_of<'a>(&'a self, record: &'a Record) -> Option<&'a str> {
        let at_start =
            self.manifest.gpus.iter().find(|gpu| record.device == Device::Gpu(gpu.index));
        record.gpu.as_deref().or(at_start.map(|gpu| gpu.identity.as_str()))
    }

    /// Makes this process the only one that may add to the run.
    pub fn own(&self) -> Result<Lock> {
        let path = self.dir.join(LOCK);
        // A killed perfctl's child shares its lock until it has started its own program.
        let deadline = Instant::now() + Duration::from_secs(1);
        loop {
            let file =
                File::options().read(true).write(true).create(true).truncate(false).open(&path);
            let file = file.with_context(|| format!("cannot write to {}", self.dir.display()))?;
            match lock::try_file(file, "measuring")? {
                Attempt::Taken(lock) => return Ok(lock),
                Attempt::Held(_) if Instant::now() < deadline => {
                    std::thread::sleep(Duration::from_millis(20))
                }
                Attempt::Held(holder) => {
                    bail!("{} is in use by {holder}; wait for it, or stop it", self.dir.display())
                }
            }
        }
    }

    /// Whether some process owns it. This writes nothing.
    pub fn is_in_use(&self) -> bool {
        let Ok(file) = File::open(self.dir.join(LOCK)) else { return false };
        matches!(file.try_lock_shared(), Err(fs::TryLockError::WouldBlock))
    }

    /// The GPU that the run began on.
    pub fn gpu(&self) -> Option<Gpu> {
        let claimed = || serde_json::from_slice(&fs::read(self.dir.join(CLAIMED_GPU)).ok()?).ok();
        self.manifest.gpus.first().cloned().or_else(claimed)
    }

    /// For a run that was planned elsewhere: the first task to ask names the GPU, and all get that one.
    pub fn claim_gpu(&self, gpu: &Gpu) -> Result<Gpu> {
        let draft = self.dir.join(format!("gpu.{:08x}.partial", fastrand::u32(..)));
        fs::write(&draft, serde_json::to_vec(gpu)?)?;
        // A link appears whole and never replaces another, also over NFS.
        let _ = fs::hard_link(&draft, self.dir.join(CLAIMED_GPU));
        fs::remove_file(draft)?;
        Ok(self.gpu().unwrap_or_else(|| gpu.clone()))
    }

    /// The folder for the launches of the journal named `writer`.
    pub fn launch_dir(&self, writer: u32) -> PathBuf {
        self.dir.join(LAUNCHES).join(format!("{writer:08x}"))
    }

    /// A launch's files are this path with an ending. `number` counts the job's launches from 0.
    pub fn stem(&self, writer: u32, job: usize, number: usize) -> PathBuf {
        self.launch_dir(writer).join(format!("{}.{number}", self.job_name(job)))
    }

    /// rrperf's name for the files of a job's first launch, at the top of the directory.
    pub fn first_stem(&self, job: usize) -> PathBuf {
        self.dir.join(self.job_name(job))
    }

    fn job_name(&self, job: usize) -> String {
        format!("{}-{job:06}", self.problem(job).kind())
    }

    pub fn problem(&self, job: usize) -> &Problem {
        &self.manifest.plan.jobs[job].problem
    }

    /// The problem that a record measured: the job's own, or a tuner's variant of it.
    pub fn problem_of<'a>(&'a self, record: &'a Record) -> &'a Problem {
        record.variant.as_ref().unwrap_or_else(|| self.problem(record.job))
    }

    /// The log of a launch that failed.
    pub fn log_of(&self, record: &Record) -> Option<PathBuf> {
        let own = self.stem(record.writer, record.job, record.number).with_added_extension("log");
        let moved = (record.side == Side::New)
            .then(|| self.first_stem(record.job).with_added_extension("log"));
        [Some(own), moved].into_iter().flatten().find(|path| path.exists())
    }

    /// What the process of a launch printed, if a common log has it.
    pub fn logged_output(&self, record: &Record) -> Option<String> {
        let name = format!("{}.{}", self.job_name(record.job), record.number);
        for path in crate::text::files_under(&self.launch_dir(record.writer)) {
            for process in crate::text::read(&path).unwrap_or_default().rsplit(Self::LOG_HEADING) {
                if let Some((names, output)) = process.split_once('\n')
                    && names.split(' ').any(|own| own == name)
                {
                    return Some(output.to_owned());
                }
            }
        }
        None
    }

    pub fn shown(&self) -> &Path {
        crate::text::as_typed(&self.dir)
    }
}

/// Another folder that already has files may be an archive that its owner commits, or a checkout.
fn hide_from_git(parent: &Path) {
    let is_empty = fs::read_dir(parent).is_ok_and(|mut entries| entries.next().is_none());
    let path = parent.join(".gitignore");
    if (is_empty || parent.ends_with(USUAL_RUNDIR)) && !path.exists() {
        // A run is no worse without it.
        let _ = fs::write(path, "# Written by perfctl. Empty this file to commit runs.\n*\n");
    }
}

/// `<date>-<commit>-<NNN>`, numbered past the highest so far, so that deleting a run frees no name below it.
fn new_dir(parent: &Path, manifest: &Manifest) -> io::Result<PathBuf> {
    let date = manifest.started.with_timezone(&chrono::Local).format("%Y-%m-%d");
    let commit = manifest
        .commit
        .as_deref()
        .and_then(|commit| commit.get(..8))
        .unwrap_or(rrperf_headers::NO_COMMIT);
    let prefix = format!("{date}-{commit}-");
    let serial = |entry: fs::DirEntry| {
        entry.file_name().to_str()?.strip_prefix(&prefix)?.parse::<u32>().ok()
    };
    let mut next = fs::read_dir(parent)?
        .flatten()
        .filter_map(serial)
        .max()
        .map_or(0, |last| u64::from(last) + 1);
    loop {
        let dir = parent.join(format!("{prefix}{next:03}"));
        match fs::create_dir(&dir) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => next += 1,
            created => return created.map(|()| dir),
        }
    }
}
