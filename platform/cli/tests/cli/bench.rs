//! The reports of `yuree bench`. No test here depends on speed.

use serde_json::Value;

use crate::harness::{Folder, yuree};

const NEGATE: &str = "bench effects.vmfb --function=negate --input=64xf32=1 --duration=0";

fn report(flags: &str) -> Value {
    let outcome = yuree(&format!("{NEGATE} --json {flags}"));
    outcome.reports(0, &[]);
    serde_json::from_str(&outcome.stdout).unwrap()
}

#[test]
fn json_is_one_object_even_when_results_are_printed() {
    let report = report("--output=- --expected_output=64xf32=-1");
    let number = |key: &str| report[key].as_u64().unwrap();
    assert!(number("min_ns") <= number("median_ns") && number("median_ns") <= number("max_ns"));
    assert_eq!(number("runs"), 3);
    assert!(report["load_ns"].is_u64() && report["first_call_ns"].is_u64());
    assert!(number("peak_arena_bytes") >= 64 * 4);
    assert_eq!(report.get("kernels"), None);
}

#[test]
fn the_profile_names_each_kernel_and_its_engine() {
    for engine in ["reference", "lifted"] {
        let report = report(&format!("--profile --engine={engine}"));
        let [kernel] = &report["kernels"].as_array().unwrap()[..] else {
            panic!("one kernel was expected: {report}");
        };
        assert!(kernel["name"].as_str().unwrap().starts_with("negate_dispatch_0"));
        assert!(kernel["engine"].as_str().unwrap().starts_with(engine), "{kernel}");
        assert_eq!(kernel["dispatches"], 1.0);
        assert!((0.0..=1.0).contains(&kernel["share"].as_f64().unwrap()));
    }
}

#[test]
fn the_table_has_the_same_facts() {
    let table = yuree(&format!("{NEGATE} --profile")).stdout;
    for word in ["median", "runs", "load", "peak arena", "negate_dispatch_0", "(outside kernels)"] {
        assert!(table.contains(word), "no `{word}` in {table}");
    }
}

#[test]
fn a_wrong_result_is_not_timed() {
    let outcome = yuree(&format!("{NEGATE} --expected_output=64xf32=1"));
    outcome.reports(1, &["[FAILED]"]);
    assert_eq!(outcome.stdout, "");
}

#[test]
fn a_contraction_s_rate_counts_its_multiply_adds() {
    let folder = Folder::new();
    folder.write("digits.vmfb", include_bytes!("../../../../examples/digits/digits.vmfb"));
    let outcome = folder.yuree("bench digits.vmfb --input=8x8xf32=1 --duration=0 --json --profile");
    let report: Value = serde_json::from_str(&outcome.stdout).unwrap();
    let counts = report["kernels"].as_array().unwrap().iter().filter_map(|kernel| {
        assert!(kernel["reason"].is_null() || kernel["engine"] != "lifted", "{kernel}");
        Some(kernel["multiply_adds_per_second"].as_f64()? * kernel["time_ns"].as_f64()? * 1e-9)
    });
    // The two layers. Times are rounded to nanoseconds.
    let (count, expected) = (counts.sum::<f64>(), f64::from(64 * 32 + 32 * 10));
    assert!((count / expected - 1.0).abs() < 0.05, "{report}");
}

#[test]
fn a_trace_has_each_timed_call_and_its_kernel() {
    let folder = Folder::new();
    folder.yuree(&format!("{NEGATE} --trace=t.json")).reports(0, &[]);
    let trace: Value = serde_json::from_slice(&folder.read("t.json")).unwrap();
    let names =
        trace["traceEvents"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap());
    let (kernels, calls): (Vec<_>, Vec<_>) = names.partition(|name| name.contains("dispatch"));
    assert_eq!((kernels.len(), calls), (3, vec!["negate"; 3]));
}
