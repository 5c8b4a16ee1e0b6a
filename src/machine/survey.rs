//! Finds the visible GPUs and chooses among them.

use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::fault::Fault;
use super::{Gpu, enumerator, mask, nvidia, rocm_tool, rocminfo, topology};
use crate::problem::Arch;
use crate::process::{End, Process};
use crate::text::counted;

#[derive(Debug, Default)]
pub struct Survey {
    /// The visible GPUs in HIP's order.
    pub gpus: Vec<Gpu>,
    /// What listed them.
    pub source: Option<&'static str>,
    /// Why there are none.
    pub fault: Option<Fault>,
}

const TOPOLOGY: &str = "the KFD topology";

impl Survey {
    /// Of AMD's GPUs.
    pub fn take() -> Self {
        Self::of_maker(false)
    }

    pub fn of_maker(is_nvidia: bool) -> Self {
        let mut survey = Self::default();
        let mut gpus = if is_nvidia {
            survey.ask(nvidia::TOOL, &nvidia::QUERY, nvidia::parse)
        } else {
            survey.runtime_gpus()
        };
        for (index, gpu) in (0..).zip(&mut gpus) {
            gpu.runtime_index = index;
        }
        survey.gpus = mask::apply_hip_or_cuda(gpus, is_nvidia);
        for (index, gpu) in (0..).zip(&mut survey.gpus) {
            gpu.index = index;
        }
        survey.fault = match (survey.gpus.is_empty(), survey.source) {
            (false, _) => None,
            (true, Some(_)) => Some(Fault::Masked),
            (true, None) if is_nvidia => {
                survey.fault.or(Some(Fault::Tool(format!("{} lists none", nvidia::TOOL))))
            }
            (true, None) => survey.fault.or(Some(Fault::NoGpu)),
        };
        survey
    }

    /// The GPUs that the runtime's mask leaves, from the first detector that finds any.
    fn runtime_gpus(&mut self) -> Vec<Gpu> {
        let known = topology::read();
        // Asked without the mask, so that a GPU's place in the whole list can name it.
        let mut gpus = self.ask("rocminfo", &[], rocminfo::parse);
        if matches!(self.fault, Some(Fault::NoPermission | Fault::NoDeviceNode)) {
            // The other detectors would list GPUs that this user cannot open.
            return Vec::new();
        }
        if gpus.is_empty() {
            gpus = self.ask("rocm_agent_enumerator", &[], enumerator::parse);
            // The enumerator reads the topology too, but sorts it as text and skips no GPU.
            if !known.is_empty()
                && known.iter().all(|gpu| gpus.iter().any(|listed| listed.arch == gpu.arch))
            {
                gpus = known.clone();
            }
        }
        if gpus.is_empty() && !known.is_empty() {
            self.source = Some(TOPOLOGY);
            gpus = known.clone();
        }
        let mut identities = Vec::new();
        for (position, gpu) in gpus.iter_mut().enumerate() {
            let twin =
                known.iter().find(|twin| (twin.location, &twin.uuid) == (gpu.location, &gpu.uuid));
            gpu.pci_domain = gpu.pci_domain.or(twin.and_then(|twin| twin.pci_domain));
            let address = gpu.pci_address().unwrap_or_else(|| format!("gpu{position}"));
            let repeats = identities.iter().filter(|other| **other == address).count();
            gpu.identity =
                if repeats == 0 { address.clone() } else { format!("{address}-{repeats}") };
            identities.push(address);
        }
        mask::apply_runtime(gpus)
    }

    fn ask(
        &mut self,
        tool: &'static str,
        args: &[&str],
        parse: fn(&str) -> Result<Vec<Gpu>, Fault>,
    ) -> Vec<Gpu> {
        let Some(path) = rocm_tool(tool) else {
            return Vec::new();
        };
        let finished = Process::new(path).args(args).without_env(mask::RUNTIME).run();
        let found = finished.map_err(|error| Fault::Tool(error.to_string())).and_then(|finished| {
            let gpus = parse(&format!("{}\n{}", finished.stdout, finished.stderr))?;
            if gpus.is_empty() && finished.end != End::Exited(0) {
                return Err(Fault::Tool(format!("{tool} {}", finished.complaint())));
            }
            Ok(gpus)
        });
        let gpus = found.unwrap_or_else(|fault| {
            self.fault.get_or_insert(fault);
            Vec::new()
        });
        self.source = (!gpus.is_empty()).then_some(tool);
        gpus
    }

    /// The first discrete GPU, and one of the `wanted` architecture if there is any.
    pub fn default_gpu(&self, wanted: Option<&Arch>) -> Option<&Gpu> {
        let rank = |gpu: &&Gpu| (wanted != Some(&gpu.arch), gpu.is_integrated());
        self.gpus.iter().min_by_key(rank)
    }

    /// The first GPU that `choose` would give.
    pub fn first_choice(&self, devices: Option<&Devices>) -> Option<&Gpu> {
        match devices {
            Some(Devices::Listed(indices)) => self.gpus.get(usize::from(*indices.first()?)),
            _ => self.default_gpu(None),
        }
    }

    /// The GPUs to measure on: at least one, and all of one model.
    pub fn choose(&self, devices: Option<&Devices>, wanted: Option<&Arch>) -> Result<Vec<Gpu>> {
        let Some(default) = self.default_gpu(wanted) else {
            bail!(
                "no usable GPU: {}. `perfctl doctor` shows what was found",
                self.fault.as_ref().unwrap_or(&Fault::NoGpu)
            );
        };
        let chosen: Vec<&Gpu> = match devices {
            None => vec![default],
            Some(Devices::All) => {
                let (same, others): (Vec<_>, _) =
                    self.gpus.iter().partition(|gpu| gpu.is_same_model(default));
                for gpu in others {
                    tracing::warn!(
                        "leaving out GPU {} ({}): one run uses one model",
                        gpu.index,
                        gpu.model()
                    );
                }
                same
            }
            Some(Devices::Listed(indices)) => {
                let visible = counted(self.gpus.len(), "GPU");
                let find = |index: &u16| {
                    let gpu = self.gpus.get(usize::from(*index));
                    gpu.with_context(|| format!("there is no GPU {index} among the {visible} visible; `perfctl doctor` lists them"))
                };
                indices.iter().map(find).collect::<Result<_>>()?
            }
        };
        for gpu in &chosen {
            ensure!(
                gpu.is_same_model(chosen[0]),
                "GPU {} ({}) and GPU {} ({}) are different models; give each model a run of its own",
                chosen[0].index,
                chosen[0].model(),
                gpu.index,
                gpu.model()
            );
        }
        Ok(chosen.into_iter().cloned().collect())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Devices {
    All,
    Listed(Vec<u16>),
}

impl FromStr for Devices {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.eq_ignore_ascii_case("all") {
            return Ok(Self::All);
        }
        let indices: Result<indexmap::IndexSet<u16>, _> =
            text.split(',').map(|index| index.trim().parse()).collect();
        let indices = indices.context("expected `all` or GPU indices such as 0,1")?;
        Ok(Self::Listed(indices.into_iter().collect()))
    }
}
