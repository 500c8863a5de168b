//! `yuree bench`.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use serde_json::json;
use yuree_core::Value;

use super::timings::Timings;
use crate::callee::Callee;
use crate::console;
use crate::failure::{Context, Failure};
use crate::flags::BenchFlags;
use crate::module_file::ModuleFile;
use crate::output_file;
use crate::profile::{Kernel, Profile, Recorder};
use crate::result_files::check_place;
use crate::results::Results;
use crate::session::Listeners;

/// The fewest calls whose median ignores one outlier.
const MIN_RUNS: u64 = 3;

pub fn bench(flags: &BenchFlags) -> Result<(), Failure> {
    let file = ModuleFile::open(&flags.run.module)?;
    let callee = Callee::select(&file, flags.run.function.as_deref())?;
    let function = callee.interface();
    let mut inputs = function.read_inputs(&flags.run.input)?;
    let mut kept = file.paths();
    if let Some(trace) = &flags.trace {
        check_place(trace, &kept)?;
        kept.push(trace);
    }
    let results = Results::prepare(&flags.run.results, &function, &kept)?;

    let recorder = (flags.profile || flags.trace.is_some()).then(Recorder::default);
    let listeners = Listeners { recorder: recorder.clone(), ..Listeners::default() };
    let report = callee.with_loaded(&file, &flags.run.runtime, listeners, |loaded| {
        let arguments = function.lend(&mut inputs);
        let warming = Instant::now();
        let mut first_call_time = Duration::ZERO;
        let mut deliver = |values: &[Value<'_>]| {
            first_call_time = warming.elapsed();
            match results.are_directed() {
                true => results.deliver(values, &mut io::BufWriter::new(io::stderr())),
                false => Ok(()),
            }
        };
        loaded.call(&arguments, Some(&mut deliver))?;
        while warming.elapsed() < flags.duration / 10 {
            loaded.call(&arguments, None)?;
        }
        let take_profile = || recorder.as_ref().map(Recorder::take);
        // Loading and warming up are no part of the profile.
        take_profile();

        let mut timings = Timings::default();
        let timing = Instant::now();
        while timings.runs < MIN_RUNS || timing.elapsed() < flags.duration {
            let started = Instant::now();
            loaded.call(&arguments, None)?;
            let time = started.elapsed();
            timings.add(time);
            recorder.iter().for_each(|it| it.add_event(function.name, started, time));
        }
        let profile = take_profile();
        if let Some((path, profile)) = flags.trace.as_ref().zip(profile.as_ref()) {
            output_file::replace_with(path, profile.timeline().to_string().as_bytes())
                .context(format_args!("cannot write {}", path.display()))?;
        }
        Ok(Report {
            function: function.name,
            timings,
            load_time: loaded.load_time(),
            first_call_time,
            peak_arena_bytes: loaded.peak_arena_bytes(),
            kernels: profile.filter(|_| flags.profile).map(Profile::into_kernels),
        })
    })?;

    let mut out = console::stdout();
    if flags.json {
        writeln!(out, "{}", report.json())?;
    } else {
        report.print(&mut out)?;
    }
    Ok(out.flush()?)
}

struct Report<'f> {
    function: &'f str,
    timings: Timings,
    load_time: Duration,
    first_call_time: Duration,
    peak_arena_bytes: usize,
    kernels: Option<Vec<(String, Kernel)>>,
}

impl Report<'_> {
    fn print(&self, out: &mut impl Write) -> io::Result<()> {
        let timings = &self.timings;
        writeln!(out, "function    {}", self.function)?;
        writeln!(out, "median      {:.2?}", timings.median())?;
        writeln!(out, "mean        {:.2?}", timings.mean())?;
        writeln!(out, "min         {:.2?}", timings.min())?;
        writeln!(out, "max         {:.2?}", timings.max())?;
        writeln!(out, "runs        {}", timings.runs)?;
        writeln!(out, "load        {:.2?}", self.load_time)?;
        writeln!(out, "first call  {:.2?}", self.first_call_time)?;
        writeln!(out, "peak arena  {} bytes", self.peak_arena_bytes)?;
        let Some(kernels) = &self.kernels else {
            return Ok(());
        };
        let width = kernels
            .iter()
            .map(|(_, kernel)| kernel.engine().len())
            .fold("engine".len(), usize::max);
        let rate = "GMAC/s";
        writeln!(out, "\n{:>10}  {:>6}  {rate}  {:width$}  kernel", "time", "share", "engine")?;
        let mut row = |time, rate: Option<f64>, engine: &str, name: &str| {
            let rate = rate.map(|rate| format!("{:.1}", rate / 1e9)).unwrap_or_default();
            let (time, share) = (timings.per_run(time), 100.0 * self.share(time));
            writeln!(out, "{time:>10.2?}  {share:>5.1}%  {rate:>6}  {engine:width$}  {name}")
        };
        for (name, kernel) in kernels {
            let reason = kernel.reason.map(|it| format!("  (slow: {it})")).unwrap_or_default();
            let rate = kernel.multiply_adds_per_second();
            row(kernel.time, rate, &kernel.engine(), &format!("{name}{reason}"))?;
        }
        let in_kernels = kernels.iter().map(|(_, kernel)| kernel.time).sum();
        row(timings.total.saturating_sub(in_kernels), None, "", "(outside kernels)")
    }

    fn json(&self) -> serde_json::Value {
        let nanoseconds = |time: Duration| time.as_nanos() as u64;
        let timings = &self.timings;
        let mut object = json!({
            "function": self.function,
            "median_ns": nanoseconds(timings.median()),
            "mean_ns": nanoseconds(timings.mean()),
            "min_ns": nanoseconds(timings.min()),
            "max_ns": nanoseconds(timings.max()),
            "runs": timings.runs,
            "load_ns": nanoseconds(self.load_time),
            "first_call_ns": nanoseconds(self.first_call_time),
            "peak_arena_bytes": self.peak_arena_bytes,
        });
        if let Some(kernels) = &self.kernels {
            let rows = kernels.iter().map(|(name, kernel)| {
                json!({
                    "name": name,
                    "time_ns": nanoseconds(timings.per_run(kernel.time)),
                    "share": self.share(kernel.time),
                    "dispatches": kernel.dispatches as f64 / timings.runs as f64,
                    "engine": kernel.engine(),
                    "multiply_adds_per_second": kernel.multiply_adds_per_second(),
                    "reason": kernel.reason,
                })
            });
            object["kernels"] = rows.collect();
        }
        object
    }

    fn share(&self, time: Duration) -> f64 {
        time.div_duration_f64(self.timings.total)
    }
}
