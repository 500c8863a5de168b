//! The value of `--drivers`.

use std::str::FromStr;

/// The drivers that can be built. Each is also the name of a feature of `yuree-cli`.
const AVAILABLE: &[&str] = &["vmla"];
const PLANNED: &[&str] = &["cpu", "cuda", "vulkan"];

#[derive(Clone, Debug, PartialEq)]
pub struct Drivers(Vec<&'static str>);

impl Drivers {
    pub fn all() -> Self {
        Self(AVAILABLE.to_vec())
    }

    pub fn contains(&self, driver: &str) -> bool {
        self.0.contains(&driver)
    }

    pub fn left_out(&self) -> impl Iterator<Item = &str> {
        let available = AVAILABLE.iter().copied();
        available.filter(|driver| !self.contains(driver))
    }

    /// The cargo flags that build `yuree-cli` with these drivers and no others.
    pub fn cargo_flags(&self) -> [String; 2] {
        let features = format!("--features={}", self.0.join(","));
        ["--no-default-features".to_owned(), features]
    }
}

impl FromStr for Drivers {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let list = list.to_lowercase();
        let names: Vec<&str> = list.split(',').map(str::trim).collect();
        let is_valid = |name: &&str| matches!(*name, "" | "all") || AVAILABLE.contains(name);
        if let Some(name) = names.iter().copied().find(|name| !is_valid(name)) {
            let problem = if PLANNED.contains(&name) {
                format!("Yuree has no `{name}` driver yet")
            } else {
                format!("unknown driver `{name}`")
            };
            let choices = AVAILABLE.join(", ");
            return Err(format!("{problem}; choose from {choices}, `all`, or an empty list"));
        }
        let mut chosen = Self::all();
        if !names.contains(&"all") {
            chosen.0.retain(|driver| names.contains(driver));
        }
        Ok(chosen)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_spaces_and_repeats_do_not_matter() {
        for list in ["vmla", "VMLA", " Vmla , vmla,"] {
            assert_eq!(list.parse(), Ok(Drivers(vec!["vmla"])), "{list}");
        }
        assert_eq!("All".parse(), Ok(Drivers::all()));
    }

    #[test]
    fn an_empty_list_leaves_every_driver_out() {
        let drivers: Drivers = "".parse().unwrap();
        assert_eq!(drivers.left_out().collect::<Vec<_>>(), AVAILABLE);
        assert_eq!(drivers.cargo_flags(), ["--no-default-features", "--features="]);
    }
}
