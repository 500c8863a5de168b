//! What went wrong, and the counts for each backend.

use std::collections::BTreeMap;

use crate::Options;
use crate::backend::Backend;
use crate::manifest::Manifest;
use crate::trial::{Trial, Verdict};

#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
enum Column {
    Passed,
    NotCompiled,
    UpstreamFails,
    Known,
    Wrong,
}

const COLUMNS: [(Column, &str); 5] = [
    (Column::Passed, "passed"),
    (Column::NotCompiled, "not compiled"),
    (Column::UpstreamFails, "fails upstream"),
    (Column::Known, "known failures"),
    (Column::Wrong, "unexpected"),
];

/// Prints the report, and returns how many results were unexpected.
pub fn print(
    trials: &[Trial<'_>],
    backends: &[Backend],
    manifest: &Manifest,
    options: &Options,
) -> usize {
    let mut counts = BTreeMap::new();
    let mut excusable = 0;
    for trial in trials {
        let mut problems = Vec::new();
        for (&backend, verdict) in &trial.verdicts {
            let known = manifest.reason(trial.program, trial.case, backend);
            let excuse = excuse(trial, backend);
            let column = match (verdict, known, excuse) {
                (Verdict::Passed, None, _) => Column::Passed,
                (Verdict::Passed, Some(_), _) => Column::Wrong,
                (Verdict::NotCompiled(_), ..) if trial.program.may_be_refused(backend) => {
                    Column::NotCompiled
                }
                (Verdict::NotCompiled(reason), ..)
                    if backend == Backend::VmlaProgram && reason.contains("depend on its data") =>
                {
                    Column::NotCompiled
                }
                (_, _, Some(column)) if options.excuse_upstream || known.is_some() => column,
                (_, Some(_), _) => Column::Known,
                _ => Column::Wrong,
            };
            *counts.entry((backend, column)).or_insert(0) += 1;
            // A run of one case or program shows its excused failures too.
            if column == Column::Wrong || (column != Column::Passed && options.only.is_some()) {
                problems.push((backend, column, describe(verdict, known)));
                excusable += usize::from(column == Column::Wrong && excuse.is_some());
            }
        }
        if !problems.is_empty() {
            print_problems(trial, &problems, options);
        }
    }

    print!("{:<16}", format!("{} cases", trials.len()));
    COLUMNS.iter().for_each(|(_, title)| print!("  {title}"));
    for &backend in backends {
        print!("\n{backend:<16}");
        for (column, title) in COLUMNS {
            print!("  {:>1$}", counts.get(&(backend, column)).unwrap_or(&0), title.len());
        }
    }
    println!();
    if excusable > 0 {
        println!(
            "{excusable} of the unexpected results are not compiled or fail upstream; \
             --excuse-upstream passes those"
        );
    }
    counts.iter().filter(|((_, column), _)| *column == Column::Wrong).map(|(_, count)| count).sum()
}

/// Why a failure is not Yuree's own.
fn excuse(trial: &Trial<'_>, backend: Backend) -> Option<Column> {
    match (&trial.verdicts[&backend], trial.verdicts.get(&backend.upstream())) {
        (Verdict::NotCompiled(_), _) => Some(Column::NotCompiled),
        (Verdict::Failed(..), Some(Verdict::Failed(..))) => Some(Column::UpstreamFails),
        _ => None,
    }
}

fn describe(verdict: &Verdict, known: Option<&str>) -> String {
    let outcome = match verdict {
        Verdict::Passed => "it passed, so take it out of the known failures".into(),
        Verdict::NotCompiled(error) => format!("not compiled: {error}"),
        Verdict::Failed(error, _) => error.clone(),
    };
    let known = known.map(|reason| format!("\nknown failure: {reason}")).unwrap_or_default();
    (outcome + &known).replace('\n', "\n    ")
}

fn print_problems(trial: &Trial<'_>, problems: &[(Backend, Column, String)], options: &Options) {
    let name = trial.program.full_name(trial.case);
    let is_wrong = problems.iter().any(|&(_, column, _)| column == Column::Wrong);
    println!("{} {name}", if is_wrong { "FAILED" } else { "EXCUSED" });
    for same in problems.chunk_by(|one, next| one.2 == next.2) {
        let backends = Vec::from_iter(same.iter().map(|(backend, ..)| backend.to_string()));
        println!("  {}: {}", backends.join(", "), same[0].2);
    }
    let groups = Vec::from_iter(trial.agreement().iter().map(|group| group.join(" = ")));
    if groups.len() > 1 {
        println!("  agreement: {}", groups.join("; "));
    }
    let backends = Vec::from_iter(problems.iter().map(|(backend, ..)| backend.to_string()));
    let command = options.started_as.clone().unwrap_or_else(|| {
        let folder = options.folder.clone().unwrap_or_default();
        format!("yuree-e2e {}", quote(&folder.to_string_lossy()))
    });
    println!(
        "  rerun: {command} --target-backends={} --only={}\n",
        backends.join(","),
        quote(&name)
    );
}

fn quote(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.into(), Into::into)
}
