//! A trace of PyTorch's profiler: its GEMM operators, and the GEMM time that they do not explain.

mod events;
mod operator;
pub mod sheet;
mod slow_gemms;

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;

use super::found::Found;
use super::left_out::{LeftOut, Reason};
use crate::clients::reading::{FoundProblem, RecordedTime, Rules, Source};
use crate::text::counted;
use events::Event;

pub fn recognises(head: &str) -> bool {
    let marks = ["\"traceEvents\"", "\"schemaVersion\"", "\"deviceProperties\"", "\"ph\":"];
    head.trim_start().starts_with(['{', '[']) && marks.iter().any(|mark| head.contains(mark))
}

/// The first GPU's, if the trace starts with its properties.
pub fn device_name(head: &str) -> Option<String> {
    let properties = head.split_once("\"deviceProperties\"")?.1.split(']').next()?;
    let name = properties.split_once("\"name\"")?.1.split('"').nth(1)?;
    (!name.is_empty()).then(|| name.to_owned())
}

/// One call of a GEMM operator.
struct Call {
    thread: String,
    start_us: f64,
    end_us: f64,
    external_id: Option<u64>,
    /// Its position among the distinct forms.
    form: usize,
}

struct Kernel {
    external_id: Option<u64>,
    correlation: Option<u64>,
    us: f64,
    name: Arc<str>,
    has_gemm_name: bool,
}

#[derive(Default)]
struct Trace {
    /// Each distinct operator with its inputs, and its problem or why it has none.
    forms: IndexMap<String, Result<FoundProblem>>,
    calls: Vec<Call>,
    kernels: Vec<Kernel>,
    kernel_names: HashSet<Arc<str>>,
    /// The external id of each of the runtime's calls, by its correlation.
    launches: HashMap<u64, u64>,
    /// The external ids of convolutions, whose kernels often have `gemm` in their names.
    convolutions: HashSet<u64>,
}

pub fn read(source: impl Read, found: &mut Found) -> Result<()> {
    let path = found.path.display();
    let mut trace = Trace::default();
    events::each(source, &mut |event| trace.take(event, &found.rules))
        .with_context(|| format!("{path} is not a whole trace of PyTorch's profiler"))?;
    found.unit = "operator";
    let mut with_shapes = HashSet::new();
    let mut times = trace.times();
    for call in trace.innermost_calls() {
        match &trace.forms[call.form] {
            Ok(entry) => {
                let times = Vec::from_iter(call.external_id.and_then(|id| times.remove(&id)));
                found.add(FoundProblem { calls: Some(1), times, ..entry.clone() });
                with_shapes.extend(call.external_id);
            }
            Err(error) => found.leave_out(None, Reason::of(error)),
        }
    }
    found.refuse_past_limit(found.count())?;
    slow_gemms::point_out(found);
    let unexplained = trace.unexplained(&with_shapes);
    match (trace.calls.is_empty(), unexplained) {
        (true, Some((_, note))) => bail!("{path} has no GEMM operator: {note}"),
        (true, None) => bail!(
            "{path} has no GEMM operator, such as aten::mm; profile with the CPU activity and record_shapes=True"
        ),
        (false, Some((kernels, note))) => {
            found.other_unread.push(LeftOut::unread(path, kernels, "kernel", &note));
            found.note(note);
        }
        (false, None) => {}
    }
    Ok(())
}

impl Trace {
    fn take(&mut self, event: Event, rules: &Rules) {
        let external_id = event.args.external_id;
        let correlation = event.args.correlation;
        let us = event.dur.as_f64().unwrap_or(0.0);
        match event.cat.as_str() {
            "cpu_op" | "Operator" if operator::is_gemm(&event.name) => {
                // Without a time, it is within no other call.
                let start_us = event.ts.as_f64().unwrap_or(f64::NAN);
                let thread = format!("{} {}", event.pid, event.tid);
                let form = self.form(&event, rules);
                self.calls.push(Call {
                    thread,
                    start_us,
                    end_us: start_us + us,
                    external_id,
                    form,
                });
            }
            "cpu_op" | "Operator"
                if event.name.contains("conv") && !event.name.contains("convert") =>
            {
                self.convolutions.extend(external_id);
            }
            "kernel" | "Kernel" => {
                let has_gemm_name = is_gemm_kernel(&event.name);
                let name = self
                    .kernel_names
                    .get(&*event.name)
                    .cloned()
                    .unwrap_or_else(|| event.name.into());
                self.kernel_names.insert(Arc::clone(&name));
                self.kernels.push(Kernel { external_id, correlation, us, name, has_gemm_name });
            }
            "cuda_runtime" | "cuda_driver" | "Runtime" => {
                self.launches.extend(correlation.zip(external_id))
            }
            _ => {}
        }
    }

    fn form(&mut self, event: &Event, rules: &Rules) -> usize {
        let args = &event.args;
        let inputs = serde_json::json!([args.dims, args.strides, args.types, args.scalars]);
        let slot = self.forms.entry(format!("{} {inputs}", event.name));
        let position = slot.index();
        slot.or_insert_with(|| {
            operator::columns(&event.name, args)?.into_problem(Source::Recorded, rules)
        });
        position
    }

    /// In the order of time. Under autocast an operator encloses itself with the types that really run.
    fn innermost_calls(&self) -> Vec<&Call> {
        let mut calls: Vec<_> = self.calls.iter().collect();
        calls.sort_by(|a, b| {
            a.thread
                .cmp(&b.thread)
                .then(a.start_us.total_cmp(&b.start_us))
                .then(b.end_us.total_cmp(&a.end_us))
        });
        let mut innermost = Vec::new();
        for (index, call) in calls.iter().enumerate() {
            let is_within = |next: &&Call| {
                next.thread == call.thread
                    && next.start_us < call.end_us
                    && next.end_us <= call.end_us
            };
            if !calls.get(index + 1).is_some_and(is_within) {
                innermost.push(*call);
            }
        }
        innermost.sort_by(|a, b| a.start_us.total_cmp(&b.start_us));
        innermost
    }

    fn operator_of(&self, kernel: &Kernel) -> Option<u64> {
        kernel.external_id.or_else(|| self.launches.get(&kernel.correlation?).copied())
    }

    /// The time of each operator's GEMM kernels, without those that copy its inputs. The first names it.
    fn times(&self) -> HashMap<u64, RecordedTime> {
        let mut times = HashMap::new();
        for kernel in self.kernels.iter().filter(|kernel| kernel.has_gemm_name && kernel.us > 0.0) {
            let Some(operator) = self.operator_of(kernel) else { continue };
            let first = || RecordedTime { ns: 0.0, kernel: Some(Arc::clone(&kernel.name)) };
            times.entry(operator).or_insert_with(first).ns += kernel.us * 1e3;
        }
        times
    }

    /// How many GEMM kernels no problem stands for, and what to say of them.
    fn unexplained(&self, with_shapes: &HashSet<u64>) -> Option<(usize, String)> {
        let mut all_us = 0.0;
        let mut unexplained_us = 0.0;
        let mut count = 0;
        for kernel in &self.kernels {
            let operator = self.operator_of(kernel);
            if operator.is_some_and(|id| with_shapes.contains(&id)) {
                all_us += kernel.us;
            } else if kernel.has_gemm_name
                && !operator.is_some_and(|id| self.convolutions.contains(&id))
            {
                all_us += kernel.us;
                unexplained_us += kernel.us;
                count += 1;
            }
        }
        (unexplained_us > 0.0).then(|| {
            let note = format!(
                "{:.1}% of its GEMM time, in {}, has no shape and is not measured. A kernel has none if a graph replays it, another library launches it, or it was queued before the profile began. For graphs, give a trace of their capture or of an eager run too",
                100.0 * unexplained_us / all_us,
                counted(count, "kernel")
            );
            (count, note)
        })
    }
}

fn is_gemm_kernel(name: &str) -> bool {
    let name = name.to_lowercase();
    let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    has(&["cijk_", "gemm", "matmul", "wvsplitk", "nvjet"])
        && !has(&["igemm_", "_conv", "fprop", "dgrad", "wgrad"])
}
