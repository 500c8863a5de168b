//! Reads the signatures of the kernels in PTX text.

/// A kernel's declaration.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub name: String,
    pub parameters: Vec<Parameter>,
    /// From `.maxntid` or `.reqntid`.
    pub most_threads: u32,
    pub uses_dynamic_shared: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Parameter {
    Word,
    Pointer { alignment: u64 },
}

/// The entries, or what a JIT for `architecture` (such as 90) would log.
pub fn parse(text: &str, architecture: u32) -> Result<Vec<Entry>, String> {
    let target = word_after(text, ".target sm_").ok_or("fatal: missing .target directive")?;
    if target.parse().is_ok_and(|target: u32| target > architecture) {
        return Err(format!("fatal: .target sm_{target} is higher than sm_{architecture}"));
    }
    let entries = text.split(".entry ").skip(1).map(entry);
    entries.collect::<Option<_>>().ok_or("fatal: cannot parse an .entry".into())
}

fn entry(text: &str) -> Option<Entry> {
    let (name, rest) = text.split_once('(')?;
    let (parameters, rest) = rest.split_once(')')?;
    let (directives, body) = rest.split_once('{')?;
    let limit = directives.split_once("ntid").and_then(|(_, counts)| counts.lines().next());
    let counts = limit.unwrap_or("1024").split(',').map(|count| count.trim().parse::<u32>().ok());
    Some(Entry {
        name: name.trim().to_owned(),
        parameters: parameters.split(".param").skip(1).map(parameter).collect::<Option<_>>()?,
        most_threads: counts.product::<Option<_>>()?,
        uses_dynamic_shared: body.contains("__dynamic_shared_memory__"),
    })
}

fn parameter(text: &str) -> Option<Parameter> {
    match text.split_whitespace().next()? {
        ".u32" | ".b32" => Some(Parameter::Word),
        ".u64" | ".b64" => {
            let alignment = word_after(text, ".align ").unwrap_or("1").parse().ok()?;
            Some(Parameter::Pointer { alignment })
        }
        _ => None,
    }
}

fn word_after<'t>(text: &'t str, mark: &str) -> Option<&'t str> {
    text.split_once(mark)?.1.split_whitespace().next()
}
