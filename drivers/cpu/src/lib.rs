//! Native CPU kernels for the Yuree runtime.
