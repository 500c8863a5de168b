//! Turns a command line in the manner of `iree-run-module` into one that clap parses.

use std::env;
use std::ffi::OsString;
use std::io::ErrorKind;

use super::upstream::{Treatment, treatment};
use crate::console;
use crate::failure::{Context, Failure};

const MAX_FLAG_FILE_DEPTH: usize = 16;
const MAX_FLAG_FILE_BYTES: u64 = 64 << 20;

/// Expands flag files, drops upstream's tuning flags, and supplies `run` when no command is given.
pub fn normalise(arguments: impl IntoIterator<Item = OsString>) -> Result<Vec<OsString>, Failure> {
    let mut arguments = arguments.into_iter().peekable();
    let mut line = CommandLine::default();
    let first = arguments.peek().and_then(|first| first.to_str());
    if first.and_then(split_flag).is_some_and(|(name, _)| !matches!(name, "help" | "version")) {
        line.arguments.push("run".into());
    }
    while let Some(argument) = arguments.next() {
        match argument.to_str().and_then(split_flag) {
            Some(("", None)) => line.arguments.extend([argument].into_iter().chain(&mut arguments)),
            Some(("flagfile", None)) => {
                line.add_file(&arguments.next().unwrap_or_default().to_string_lossy(), 0)?
            }
            Some((name, value)) => line.add_flag(name, value, 0)?,
            None => line.arguments.push(argument),
        }
    }
    Ok(if line.lists_devices { vec!["devices".into()] } else { line.arguments })
}

#[derive(Default)]
struct CommandLine {
    arguments: Vec<OsString>,
    lists_devices: bool,
}

impl CommandLine {
    fn add_flag(&mut self, name: &str, value: Option<&str>, depth: usize) -> Result<(), Failure> {
        let value = value.map(expand_home);
        let value = value.as_deref();
        match (treatment(name, value), value) {
            (Some(Treatment::Ignore), _) => {}
            (Some(Treatment::Warn), _) => {
                console::note(format_args!("warning: --{name} is not supported, and has no effect"))
            }
            (Some(Treatment::ListDevices), _) => self.lists_devices = true,
            (None, _) if name == "flagfile" => self.add_file(value.unwrap_or_default(), depth)?,
            (None, Some(value)) => self.arguments.push(format!("--{name}={value}").into()),
            (None, None) => self.arguments.push(format!("--{name}").into()),
        }
        Ok(())
    }

    fn add_file(&mut self, path: &str, depth: usize) -> Result<(), Failure> {
        if path.is_empty() {
            return Err(Failure::Usage("--flagfile needs a path: write --flagfile=FILE".into()));
        }
        if depth == MAX_FLAG_FILE_DEPTH {
            return Err(Failure::Usage(format!(
                "{path}: flag files nest more than {MAX_FLAG_FILE_DEPTH} deep; does it include itself?"
            )));
        }
        let subject = format!("cannot read the flag file {path}");
        let text = yuree_std::read_at_most(path, MAX_FLAG_FILE_BYTES).map_err(|error| match error
            .kind()
        {
            ErrorKind::FileTooLarge => format!("{error}: give large tensors as @FILE.npy"),
            _ => error.to_string(),
        });
        let text = String::from_utf8(text.context(&subject)?);
        let text =
            text.map_err(|_| "it is not UTF-8: save it in that encoding").context(subject)?;
        for (line, number) in flag_lines(&text) {
            let Some((name, value)) = split_flag(&line).filter(|(name, _)| !name.is_empty()) else {
                return Err(Failure::Usage(format!(
                    "{path}:{number}: `{line}` is not a flag: write --NAME=VALUE, or start a comment with #"
                )));
            };
            self.add_flag(name, value, depth + 1)?;
        }
        Ok(())
    }
}

/// The lines of a flag file that are not comments, with their numbers. A value may go on over lines.
fn flag_lines(text: &str) -> Vec<(String, usize)> {
    let mut flags: Vec<(String, usize)> = Vec::new();
    let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
    for (line, number) in lines.map(str::trim).zip(1..) {
        // Lines that were pasted from a script end so.
        let line = line.strip_suffix(" \\").unwrap_or(line);
        let takes_elements =
            |flag: &str| flag.starts_with("--input") || flag.starts_with("--expected_output");
        match flags.last_mut() {
            _ if line.is_empty() || line.starts_with('#') || line.starts_with("//") => {}
            Some((flag, _)) if !line.starts_with("--") && takes_elements(flag) => {
                *flag += " ";
                *flag += line;
            }
            _ => flags.push((line.into(), number)),
        }
    }
    flags
}

/// Expands the `~/` that starts a path, which shells leave alone inside a flag.
fn expand_home(value: &str) -> String {
    let starts_path = |&at: &usize| {
        let before = value[..at].strip_suffix(['@', '+', '*']).unwrap_or(&value[..at]);
        before.is_empty() || (before.ends_with('=') && !before.contains('/'))
    };
    match (value.find("~/").filter(starts_path), env::home_dir()) {
        (Some(at), Some(home)) => format!("{}{}{}", &value[..at], home.display(), &value[at + 1..]),
        _ => value.into(),
    }
}

/// Splits `--name=value`, or `--name value` as a flag file may have it, and unquotes the value.
fn split_flag(text: &str) -> Option<(&str, Option<&str>)> {
    let flag = text.trim().strip_prefix("--")?;
    let Some(end) = flag.find(|letter: char| letter == '=' || letter.is_whitespace()) else {
        return Some((flag, None));
    };
    let (name, rest) = (&flag[..end], flag[end..].trim_start());
    let value = rest.strip_prefix('=').unwrap_or(rest).trim_start();
    let unquoted =
        ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
    Some((name, Some(unquoted.unwrap_or(value))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn normalised(arguments: &[&str]) -> Vec<OsString> {
        normalise(arguments.iter().map(OsString::from)).unwrap()
    }

    #[test]
    fn flags_alone_mean_run() {
        assert_eq!(
            normalised(&["--module=a", "--task_topology_group_count=2"]),
            ["run", "--module=a"]
        );
        assert_eq!(normalised(&["bench", "a"]), ["bench", "a"]);
        assert_eq!(normalised(&["--help"]), ["--help"]);
        assert_eq!(normalised(&["--list_devices"]), ["devices"]);
    }

    #[test]
    fn nothing_after_two_dashes_is_a_flag() {
        assert_eq!(normalised(&["run", "--", "--flagfile=a"]), ["run", "--", "--flagfile=a"]);
    }

    #[test]
    fn values_lose_their_quotes_and_padding() {
        for text in ["--input=2xi8=1 2", " --input = \"2xi8=1 2\" ", "--input '2xi8=1 2'"] {
            assert_eq!(split_flag(text), Some(("input", Some("2xi8=1 2"))));
        }
    }
}
