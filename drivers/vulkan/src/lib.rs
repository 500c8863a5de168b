//! The Vulkan driver of the Yuree runtime, loaded at run time.
