//! The model's work shows in the application's own buffer.

use std::process::Command;

use yuree_conformance::skip;
use yuree_vulkan::Vulkan;

#[test]
#[allow(unsafe_code)]
fn the_buffer_is_squared_twice_and_validation_is_silent() {
    // SAFETY: no module is loaded here.
    if let Err(why) = unsafe { Vulkan::new() }.with_validation(|_| ()).list() {
        return skip(&format!("the vulkan-sharing example: {why}"));
    }
    let mut example = Command::new(env!("CARGO_BIN_EXE_vulkan-sharing"));
    // The layer prints its messages to standard output.
    let output = example.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        "The application's buffer holds [1.0, 4.0, 9.0, 16.0]\n\
         The application's buffer holds [1.0, 16.0, 81.0, 256.0]\n"
    );
}
