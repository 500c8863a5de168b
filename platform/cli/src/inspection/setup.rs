//! The devices and engines that a module's memory is measured on.

use yuree_core::Module;

use crate::drivers::{Drivers, SANDBOX, Settings};
use crate::failure::Failure;
use crate::flags::{Engine, InspectFlags, RuntimeFlags};
use crate::module_file::ModuleFile;
use crate::session::{Listeners, Session, named_devices, with_session};

const SANDBOXED_FORMAT: &str = "vmvx-bytecode-fb";

pub struct Setup {
    /// An engine of `vmla`, or another driver.
    pub name: String,
    pub flags: RuntimeFlags,
    /// Whether the kernels are native ones that cannot run here, and are left out.
    #[cfg_attr(not(feature = "cpu"), expect(dead_code))]
    is_dry: bool,
}

impl Setup {
    pub fn with_session<T>(
        &self,
        file: &ModuleFile,
        job: impl Fn(&mut Session<'_>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        #[cfg(feature = "cpu")]
        if self.is_dry {
            use super::rehearsal::{formats, rehearse_on};
            use crate::failure::Context;
            let formats = formats(file)?;
            let mut device = yuree_cpu::DryRun::new(&formats);
            let mut run = || rehearse_on(&mut device, file, &self.flags, &job);
            // The first run teaches the device how many kernels there are.
            return run()
                .and_then(|_| run())?
                .context(format_args!("cannot load {}", file.name()))?;
        }
        with_session(file, &self.flags, Listeners::default(), job)
    }
}

/// The setups, with the one that `arena_bytes` is for first, and why none can be used, if so.
///
/// `kernels` is the module that holds them. Only `--device` lets them run outside the sandbox.
pub fn choose(flags: &InspectFlags, kernels: Option<&Module<'_>>) -> (Vec<Setup>, Option<String>) {
    let is_sandboxed =
        |module: &Module<'_>| module.executable_formats().any(|it| it == SANDBOXED_FORMAT);
    let named = Vec::from_iter(named_devices(&flags.device).into_iter().map(String::from));
    let device = match kernels {
        Some(module) if named.is_empty() && is_sandboxed(module) => vec![SANDBOX.into()],
        _ => named,
    };
    let setup = |name: &str, engine| Setup {
        name: name.into(),
        is_dry: false,
        flags: RuntimeFlags {
            device: device.clone(),
            engine,
            fuel: Some(flags.fuel),
            ..RuntimeFlags::default()
        },
    };
    let found = kernels.map(|module| driver(module, device.first()));
    let is_native = |format: &str| format == "static" || format.starts_with("embedded-elf-");
    if cfg!(feature = "cpu")
        && matches!(found, Some(Err(_)))
        && device.iter().all(|name| name == "cpu")
        && kernels.is_some_and(|module| module.executable_formats().any(is_native))
    {
        return (vec![Setup { is_dry: true, ..setup("cpu", flags.engine) }], None);
    }
    let obstacle = match &found {
        Some(Err(reason)) => Some(reason.clone()),
        Some(Ok(name)) if device.is_empty() => Some(format!(
            "measuring it runs its kernels outside the sandbox: add --device={name} if you trust them"
        )),
        _ => None,
    };
    let setups = match found {
        Some(Ok(name)) if name != SANDBOX => vec![setup(name, flags.engine)],
        _ => {
            let mut engines = [Engine::Lifted, Engine::Reference];
            engines.sort_by_key(|&engine| engine != flags.engine);
            engines.map(|engine| setup(engine.name(), engine)).into()
        }
    };
    (setups, obstacle)
}

/// The name of the driver that `run` would choose.
fn driver(module: &Module<'_>, device: Option<&String>) -> Result<&'static str, String> {
    let mut drivers = Drivers::new(Settings::default());
    let wanted = device.and_then(|uri| uri.split(':').next()).filter(|it| !it.starts_with("local"));
    let suitable = drivers.iter_mut().find(|driver| {
        wanted.is_none_or(|name| name == driver.name())
            && module.executable_formats().any(|format| driver.formats().contains(&format))
    });
    suitable.map(|driver| driver.name()).ok_or_else(|| {
        let refusal = drivers.registry().open(device.map(String::as_str), module).err();
        refusal.map(|error| error.to_string()).unwrap_or_default()
    })
}
