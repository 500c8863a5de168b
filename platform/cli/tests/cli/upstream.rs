//! The same command lines given to `iree-run-module`, and files exchanged with it and NumPy.

use std::path::Path;

use crate::harness::{Folder, Outcome, TESTS, tool};

#[track_caller]
fn assert_same(folder: &Folder, upstream: &Path, line: &str) {
    let expected = Outcome::of(&mut folder.command(upstream, line));
    expected.reports(0, &[]);
    assert_eq!(folder.yuree(line), expected, "{line}");
}

#[test]
fn command_lines_print_the_same() {
    let Some(upstream) = tool("iree-run-module") else {
        return;
    };
    let folder = Folder::new();
    folder.write("raw.bin", [0, 0, 128, 63, 1, 2, 3, 4]);
    folder.write("flags", "# Comment\r\n--function=\"one\"\r\n--input=\"2xi32=[1 2]\"\r\n");
    for flags in [
        "--function=one --input=2x1x2xi32=[[0x10,010]][[-1,4294967295]]",
        "--function=one --input=8xf32=nan,-nan,inf,-inf,-0,0x1.8p1,1.5f,1e-45",
        "--function=one --input=2xi1=01,00",
        "--function=one --input=2xcf64=0000803F0000803F",
        "--function=one --input=2x*16=ABCD",
        "--function=one --input=2x0xf32",
        "--function=one --input=40x40xui8=255",
        "--function=one --input=2000xi64 --output_max_element_count=-1",
        "--function=one --input=(null)",
        "--function=two --input=f32=@raw.bin --input=2xi16=+raw.bin",
        "--function=two --input=2x3xi32=1 --input=4xf16=1 --output= --output=- --output_max_element_count=2",
        "--function=two --input=f32=1 --input=f32=nan --expected_output=(ignored) --expected_output=f32=nan",
        "--function=scalars --input=-7 --input=0x100000000 --input=1e10 --input=-inf",
        "--function=scalars --input=(null) --input=(null) --input=0.1 --input=(ignored)",
        "--function=list --input=1 --input=2",
        "--function=bytes",
        "--function=nothing --task_topology_group_count=1 --module_mode=mmap",
        "--flagfile=flags",
    ] {
        assert_same(&folder, &upstream, &format!("--module=echo.vmfb {flags}"));
    }
    for line in [
        "--module=add.vmfb --device=local-task --input=4xf32=1,2,3,4 --input=4xf32=0.25",
        "--module=effects.vmfb --function=traced --input=2x2xi32=1,2,3,4",
        "--module=effects.vmfb --function=square_into --input=4xf32=3 --input=&4xf32",
        "--module=effects.vmfb --function=square_in_place --input=4xf32=3",
        "--module=effects.vmfb --function=negate --input=0xf32",
    ] {
        assert_same(&folder, &upstream, line);
    }
}

#[test]
fn floats_of_every_size_print_the_same() {
    let Some(upstream) = tool("iree-run-module") else {
        return;
    };
    let folder = Folder::new();
    // Multiples of an odd constant cover the bit patterns evenly.
    let patterns =
        (0..4096u64).flat_map(|index| index.wrapping_mul(0x9e37_79b9_7f4a_7c15).to_le_bytes());
    folder.write(
        "raw.bin",
        Vec::from_iter(patterns.map(|byte| if byte & 0x7c == 0x7c { byte ^ 0x40 } else { byte })),
    );
    for kind in [
        "4096xf64",
        "8192xf32",
        "16384xf16",
        "16384xbf16",
        "32768xf8E4M3FN",
        "32768xf8E5M2",
        "32768xf8E8M0FNU",
    ] {
        assert_same(
            &folder,
            &upstream,
            &format!(
                "--module=echo.vmfb --function=one --input={kind}=@raw.bin --output_max_element_count=-1"
            ),
        );
    }
}

#[test]
fn output_files_hold_the_same() {
    let Some(upstream) = tool("iree-run-module") else {
        return;
    };
    let folder = Folder::new();
    for (flags, results) in [
        ("--function=two --input=2x2xi8=1,2,3,4 --input=f16=0.1", 2),
        ("--function=two --input=3xi1=01 --input=2x0x4xui32", 2),
        ("--function=scalars --input=1 --input=2 --input=3 --input=4", 4),
    ] {
        let line = |file: &str| {
            format!("--module=echo.vmfb {flags}{}", format!(" --output=+{file}").repeat(results))
        };
        for extension in ["bin", "npy"] {
            Outcome::of(&mut folder.command(&upstream, &line(&format!("theirs.{extension}"))))
                .reports(0, &[]);
            folder.yuree(&line(&format!("ours.{extension}"))).reports(0, &[]);
        }
    }
    assert_eq!(folder.read("ours.bin"), folder.read("theirs.bin"));
    assert_eq!(folder.read("ours.npy"), folder.read("theirs.npy"));
}

#[test]
fn arrays_come_back_to_numpy_unchanged() {
    let Some(python) = tool("python") else { return };
    let folder = Folder::new();
    let script = |job| {
        Outcome::of(
            folder.command(&python, "").arg(Path::new(TESTS).join("numpy_arrays.py")).arg(job),
        )
    };
    for file in script("save").stdout.lines() {
        folder
            .yuree(&format!("run echo.vmfb --function=one --input=@{file} --output=+copies.npy"))
            .reports(0, &[]);
    }
    script("check").prints("equal");
}
