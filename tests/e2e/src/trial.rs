//! Running every case on every backend.

use std::collections::BTreeMap;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use crate::backend::Backend;
use crate::client::Client;
use crate::plan::{Case, Program};
use crate::protocol::{Outcome, REFUSED};
use crate::{Options, compare};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);

/// One case, and what each backend made of it.
pub struct Trial<'p> {
    pub program: &'p Program,
    pub case: &'p Case,
    pub verdicts: BTreeMap<Backend, Verdict>,
}

pub enum Verdict {
    Passed,
    NotCompiled(String),
    /// With the outcomes, if the backend got as far as giving any.
    Failed(String, Option<Vec<Outcome>>),
}

pub fn run_all<'p>(
    programs: &'p [Program],
    backends: &[Backend],
    options: &Options,
) -> Vec<Trial<'p>> {
    let cases = || programs.iter().flat_map(|it| it.cases.iter().map(move |case| (it, case)));
    let new_trial = |(program, case)| Trial { program, case, verdicts: BTreeMap::new() };
    let mut trials = Vec::from_iter(cases().map(new_trial));
    thread::scope(|scope| {
        let (sender, verdicts) = mpsc::channel();
        for &backend in backends {
            let sender = sender.clone();
            scope.spawn(move || {
                let mut client = Client::new(backend, options);
                for (index, (program, case)) in cases().enumerate() {
                    let verdict = judge(&mut client, backend, program, case);
                    sender.send((index, backend, verdict)).expect("the receiver outlives this");
                }
            });
        }
        drop(sender);
        let mut last_shown = Instant::now();
        for (done, (index, backend, verdict)) in verdicts.into_iter().enumerate() {
            trials[index].verdicts.insert(backend, verdict);
            if last_shown.elapsed() > PROGRESS_INTERVAL {
                eprintln!("Ran {} of {}", done + 1, trials.len() * backends.len());
                last_shown = Instant::now();
            }
        }
    });
    trials
}

fn judge(client: &mut Client<'_>, backend: Backend, program: &Program, case: &Case) -> Verdict {
    if let Some(error) = program.compile_error(backend) {
        return Verdict::NotCompiled(error);
    }
    match client.run(program, case) {
        Err(error) => match error.root_cause().to_string().strip_prefix(REFUSED) {
            Some(reason) => Verdict::NotCompiled(reason.into()),
            None => Verdict::Failed(format!("{error:#}"), None),
        },
        Ok(outcomes) => match compare::with_answers(case, &outcomes) {
            Ok(()) => Verdict::Passed,
            Err(error) => Verdict::Failed(format!("{error:#}"), Some(outcomes)),
        },
    }
}

impl Trial<'_> {
    /// The backends' names, in groups that gave the same results. The first has the right ones.
    pub fn agreement(&self) -> Vec<Vec<String>> {
        let mut groups = vec![(None, vec!["reference".to_owned()])];
        for (backend, verdict) in &self.verdicts {
            let outcomes = match verdict {
                Verdict::Passed => None,
                Verdict::Failed(_, Some(outcomes)) => Some(&outcomes[..]),
                _ => continue,
            };
            let same = groups.iter_mut().find(|(theirs, _)| match (*theirs, outcomes) {
                (Some(theirs), Some(ours)) => compare::agree(self.case, theirs, ours),
                (theirs, ours) => theirs.is_none() && ours.is_none(),
            });
            match same {
                Some((_, names)) => names.push(backend.to_string()),
                None => groups.push((outcomes, vec![backend.to_string()])),
            }
        }
        groups.into_iter().map(|(_, names)| names).collect()
    }
}
