//! No failure, signal or change to a file loses data or crashes the command.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};

use crate::harness::{Folder, Outcome, YUREE};

const ONE: &str = "run echo.vmfb --function=one";
const TWO: &str = "run echo.vmfb --function=two --input=i8=1 --input=i8=2";

/// Runs `line` under a limit of the shell's.
fn limited(folder: &Folder, limit: &str, line: &str) -> Outcome {
    let mut shell = folder.command("sh", "-c");
    shell.args([&format!("ulimit {limit} && exec \"$@\""), "sh", YUREE]).args(line.split(' '));
    Outcome::of(&mut shell)
}

fn has_partial_file(folder: &Folder) -> bool {
    let mut entries = fs::read_dir(folder.path("")).unwrap().flatten();
    entries.any(|entry| entry.path().extension().is_some_and(|it| it == "partial"))
}

fn send(signal: &str, child: &Child) {
    let kill = format!("kill -{signal} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

#[test]
fn no_result_replaces_another() {
    let folder = Folder::new();
    folder.yuree(&format!("{TWO} --output=@s.npz --output=@s.npz")).reports(0, &[]);
    folder
        .yuree("run echo.vmfb --function=two --input=*s.npz --output=- --output=-")
        .prints("si8=1\nhal.buffer_view\nsi8=2");
    symlink("a.npy", folder.path("link.npy")).unwrap();
    for outputs in
        ["@a.npy --output=@./a.npy", "+a.npy --output=@link.npy", "+s.npz --output=@s.npz"]
    {
        folder
            .yuree(&format!("{TWO} --output={outputs}"))
            .reports(2, &["result 1 would replace result 0"]);
    }
    folder.yuree(&format!("{TWO} --output=@/dev/null --output=@/dev/null")).reports(0, &[]);
}

#[test]
fn no_output_replaces_the_module_or_its_weights() {
    let folder = Folder::new().with_module("platform/std/tests/fixtures/weights.irpa");
    let before = ["echo.vmfb", "weights.irpa"].map(|name| folder.read(name));
    symlink("echo.vmfb", folder.path("link")).unwrap();
    for flag in
        ["--output=@echo.vmfb", "--output=+link", "--trace=./echo.vmfb", "--output=@weights.irpa"]
    {
        let line =
            format!("bench echo.vmfb --function=one --input=i8=1 --parameters=weights.irpa {flag}");
        folder.yuree(&line).reports(2, &["choose another name"]);
    }
    assert_eq!(["echo.vmfb", "weights.irpa"].map(|name| folder.read(name)), before);
}

#[test]
fn a_write_that_fails_leaves_the_old_contents() {
    let folder = Folder::new();
    folder.write("kept.npy", "old");
    symlink("kept.npy", folder.path("link.npy")).unwrap();
    for output in ["@kept.npy", "@link.npy", "+kept.npy", "+link.npy", "+new.npy"] {
        limited(&folder, "-f 8", &format!("{ONE} --input=99999xf32=1 --output={output}"))
            .reports(1, &["cannot write", "too large"]);
        assert_eq!(folder.read("kept.npy"), b"old", "{output}");
    }
    assert!(!has_partial_file(&folder) && !folder.path("new.npy").exists());
    assert!(folder.path("link.npy").is_symlink());
}

#[test]
fn standard_output_is_added_to_when_it_is_a_file() {
    let folder = Folder::new();
    folder.write("log", "old\n");
    let log = File::options().append(true).open(folder.path("log")).unwrap();
    let line = format!("{ONE} --input=i8=33 --output=@/dev/stdout");
    Outcome::of(folder.command(YUREE, &line).stdout(log)).reports(0, &[]);
    assert_eq!(folder.read("log"), b"old\nEXEC @one\n!");
}

#[test]
fn a_signal_leaves_no_partial_file() {
    const BYTES: usize = 100_000_000;
    for (signal, number) in [("INT", 2), ("TERM", 15)] {
        let folder = Folder::new();
        folder.write("kept.bin", "old");
        let line = format!("{ONE} --input={BYTES}xi8 --output=@kept.bin");
        let mut child = folder.command(YUREE, &line).stdout(Stdio::null()).spawn().unwrap();
        while !has_partial_file(&folder) && child.try_wait().unwrap().is_none() {}
        if child.try_wait().unwrap().is_none() {
            send(signal, &child);
        }
        // The write may win the race, and a shell's background job ignores SIGINT.
        let (status, kept) = (child.wait().unwrap(), folder.read("kept.bin"));
        assert!(status.signal() == Some(number) || status.success(), "{status}");
        assert!(!has_partial_file(&folder) && (kept == b"old" || kept.len() == BYTES));
    }
}

#[cfg(feature = "vmla")]
#[test]
fn a_module_and_its_weights_may_be_cut_short_during_a_run() {
    use std::io::Write;

    let fixtures = "platform/std/tests/fixtures";
    let folder = Folder::new().with_module(&format!("{fixtures}/weights.irpa"));
    Outcome::of(&mut folder.command("mkfifo", "input.txt")).reports(0, &[]);
    let line = "run add.vmfb --parameters=weights.irpa --input=4xf32=@input.txt --input=4xf32=1";
    let child = folder.command(YUREE, line).stdout(Stdio::piped()).spawn().unwrap();
    // The command opens its inputs after its module, and waits for them.
    let mut input = File::options().write(true).open(folder.path("input.txt")).unwrap();
    folder.write("add.vmfb", "");
    folder.write("weights.irpa", "");
    input.write_all(b"1 2 3 4").unwrap();
    drop(input);
    let output = child.wait_with_output().unwrap();
    assert!(output.stdout.ends_with(b"4xf32=2 3 4 5\n"), "{output:?}");
}

#[test]
fn a_huge_file_is_not_read_whole() {
    let folder = Folder::new();
    for name in ["huge.txt", "huge.bin"] {
        File::create(folder.path(name)).unwrap().set_len(5 << 30).unwrap();
    }
    for (line, status, words) in [
        (format!("{ONE} --input=4xf32=@huge.txt"), 1, "limit of 1 GiB"),
        (format!("{ONE} --flagfile=huge.txt"), 1, "limit of 64 MiB"),
        (format!("{ONE} --flagfile=/dev/zero"), 1, "limit of 64 MiB"),
        (format!("{ONE} --input=4xf32=@huge.bin"), 0, "last 5368709104 bytes"),
        (format!("{ONE} --input=i8=1 --parameters=huge.bin"), 1, "not a parameter file"),
        ("run huge.bin".into(), 1, "not an IREE module"),
    ] {
        limited(&folder, "-v 1000000", &line).reports(status, &[words]);
    }
}

#[test]
fn arrays_larger_than_one_read_follow_each_other() {
    let folder = Folder::new();
    let inputs = "--input=600000xf32=1 --input=300000xf64=2";
    let two = "run echo.vmfb --function=two";
    folder.yuree(&format!("{two} {inputs} --output=@a.npy --output=+a.npy")).reports(0, &[]);
    let expected = inputs.replace("--input", "--expected_output");
    folder.yuree(&format!("{two} --input=*a.npy {expected}")).matches();
}
