//! The value of `--drivers`, and the table of which target can have which.

use std::str::FromStr;

use anyhow::{Result, bail};

use crate::cross::Target;

struct Driver {
    /// Also the name of a feature of `yuree-cli` and of `yuree-c`.
    name: &'static str,
    suits: fn(&Target) -> bool,
    /// What the other targets lack.
    needs: &'static str,
}

const TABLE: &[Driver] = &[
    Driver { name: "vmla", suits: |_| true, needs: "nothing" },
    Driver {
        name: "cpu",
        suits: |target| {
            target.is_one_of("arch", &["x86_64", "x86", "aarch64", "arm", "riscv64", "riscv32"])
        },
        needs: "an x86, Arm or RISC-V processor to run machine code on",
    },
    Driver {
        name: "cuda",
        suits: |target| {
            target.loads_libraries()
                && target.is_one_of("os", &["linux", "windows"])
                && target.is_one_of("arch", &["x86_64", "aarch64"])
        },
        needs: "to load NVIDIA's library, on 64-bit Linux or Windows",
    },
    Driver {
        name: "vulkan",
        suits: Target::loads_libraries,
        needs: "an operating system that can load the Vulkan library",
    },
];

#[derive(Clone, Debug, PartialEq)]
pub struct Drivers {
    named: Vec<&'static str>,
    /// Stands for as many as the target can have.
    all: bool,
}

impl Drivers {
    pub fn all() -> Self {
        Self { named: Vec::new(), all: true }
    }

    pub fn contains(&self, driver: &str) -> bool {
        self.names().any(|name| name == driver)
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        every_name().filter(|name| self.all || self.named.contains(name))
    }

    pub fn left_out(&self) -> impl Iterator<Item = &'static str> {
        every_name().filter(|driver| !self.contains(driver))
    }

    /// The cargo flags that build `yuree-cli` with these drivers and no others.
    pub fn cargo_flags(&self) -> [String; 2] {
        let features = format!("--features={}", Vec::from_iter(self.names()).join(","));
        ["--no-default-features".to_owned(), features]
    }

    /// The drivers to build for `target`. One that is named, and that it cannot have, is refused.
    pub fn on(&self, target: &Target) -> Result<Self> {
        let (possible, impossible): (Vec<_>, Vec<_>) =
            TABLE.iter().partition(|driver| (driver.suits)(target));
        let possible = Vec::from_iter(possible.iter().map(|driver| driver.name));
        if let Some(Driver { name, needs, .. }) =
            impossible.iter().find(|driver| self.named.contains(&driver.name))
        {
            let triple = &target.triple;
            bail!("{triple} cannot have `{name}`, which needs {needs}; {}", choices(&possible));
        }
        Ok(Self { named: self.names().filter(|it| possible.contains(it)).collect(), all: false })
    }
}

impl FromStr for Drivers {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let list = list.to_lowercase();
        let names: Vec<&str> = list.split(',').map(str::trim).collect();
        let known = Vec::from_iter(every_name());
        let is_valid = |name: &str| matches!(name, "" | "all") || known.contains(&name);
        if let Some(name) = names.iter().find(|name| !is_valid(name)) {
            return Err(format!("unknown driver `{name}`; {}", choices(&known)));
        }
        let named = every_name().filter(|name| names.contains(name)).collect();
        Ok(Self { named, all: names.contains(&"all") })
    }
}

fn every_name() -> impl Iterator<Item = &'static str> {
    TABLE.iter().map(|driver| driver.name)
}

fn choices(names: &[&str]) -> String {
    format!("choose from {}, `all`, or an empty list", names.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn built(list: &str, triple: &str) -> Vec<&'static str> {
        let drivers: Drivers = list.parse().unwrap();
        drivers.on(&Target::named(triple).unwrap()).unwrap().names().collect()
    }

    #[test]
    fn case_spaces_order_and_repeats_do_not_matter() {
        for list in ["vmla,cpu", "CPU,VMLA", " Vmla , cpu,vmla,"] {
            assert_eq!(built(list, "x86_64-unknown-linux-gnu"), ["vmla", "cpu"], "{list}");
        }
        assert_eq!("All".parse(), Ok(Drivers::all()));
    }

    #[test]
    fn all_is_what_the_target_can_have() {
        assert_eq!(built("all", "aarch64-unknown-linux-gnu"), ["vmla", "cpu", "cuda", "vulkan"]);
        assert_eq!(built("all", "x86_64-pc-windows-msvc"), ["vmla", "cpu", "cuda", "vulkan"]);
        assert_eq!(built("all", "aarch64-apple-darwin"), ["vmla", "cpu", "vulkan"]);
        assert_eq!(built("all", "x86_64-unknown-linux-musl"), ["vmla", "cpu"]);
        assert_eq!(built("all", "thumbv6m-none-eabi"), ["vmla", "cpu"]);
        assert_eq!(built("all", "wasm32-unknown-unknown"), ["vmla"]);
    }

    #[test]
    fn an_empty_list_leaves_every_driver_out() {
        let drivers: Drivers = "".parse().unwrap();
        assert!(drivers.left_out().eq(["vmla", "cpu", "cuda", "vulkan"]));
        assert_eq!(drivers.cargo_flags(), ["--no-default-features", "--features="]);
    }
}
