//! The CUDA driver of the Yuree runtime, loaded at run time.
