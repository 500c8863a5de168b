//! The flags of `iree-run-module` that have no counterpart here.

/// What becomes of such a flag.
pub enum Treatment {
    /// It tunes upstream's own scheduler, allocators or drivers, and cannot change a result.
    Ignore,
    /// It asks for something that the user will miss, unless it has its default value.
    Warn,
    /// It does the job of `yuree devices`.
    ListDevices,
}

pub fn treatment(name: &str, value: Option<&str>) -> Option<Treatment> {
    let starts_with_any =
        |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    match name {
        "list_drivers" | "list_devices" | "dump_devices" => Some(Treatment::ListDevices),
        "device_allocator" | "device_lead_allocator" => Some(Treatment::Ignore),
        "trace_execution"
        | "instrument_file"
        | "executable_plugin"
        | "print_device_statistics"
        | "device_profiling_mode"
        | "device_replay_output"
        | "device_capture_tool"
        | "dump_task_topologies"
        | "agents_md" => Some(if matches!(value, Some("" | "false" | "0")) {
            Treatment::Ignore
        } else {
            Treatment::Warn
        }),
        _ if starts_with_any(&["task_", "cuda_", "hip_", "vulkan_"]) => Some(Treatment::Ignore),
        _ if starts_with_any(&["device_profiling_", "device_replay_", "device_capture_"]) => {
            Some(Treatment::Ignore)
        }
        _ => None,
    }
}
