//! A trace of PyTorch's profiler: its GEMM operators, and the GEMM time that they do not explain.

mod events;
mod operator;

use std::collections::{HashMap, HashSet};
use std::io::Read;

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;

use super::found::Found;
use super::left_out::{LeftOut, Reason};
use crate::clients::reading::{FoundProblem, Rules, Source};
use crate::text::counted;
use events::Event;

pub fn recognises(head: &str) -> bool {
    let marks = ["\"traceEvents\"", "\"schemaVersion\"", "\"deviceProperties\"", "\"ph\":"];
    head.trim_start().starts_with(['{', '[']) && marks.iter().any(|mark| head.contains(mark))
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
    has_gemm_name: bool,
}

#[derive(Default)]
struct Trace {
    /// Each distinct operator with its inputs, and its problem or why it has none.
    forms: IndexMap<String, Result<FoundProblem>>,
    calls: Vec<Call>,
    kernels: Vec<Kernel>,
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
    for call in trace.innermost_calls() {
        match &trace.forms[call.form] {
            Ok(entry) => {
                found.add(FoundProblem { calls: Some(1), ..entry.clone() });
                with_shapes.extend(call.external_id);
            }
            Err(error) => found.leave_out(None, Reason::of(error)),
        }
    }
    found.refuse_past_limit(found.count())?;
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
                self.kernels.push(Kernel { external_id, correlation, us, has_gemm_name });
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

    /// How many GEMM kernels no problem stands for, and what to say of them.
    fn unexplained(&self, with_shapes: &HashSet<u64>) -> Option<(usize, String)> {
        let mut all_us = 0.0;
        let mut unexplained_us = 0.0;
        let mut count = 0;
        for kernel in &self.kernels {
            let launch = kernel.correlation.and_then(|id| self.launches.get(&id)).copied();
            let operator = kernel.external_id.or(launch);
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
