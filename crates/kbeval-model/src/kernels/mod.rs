//! Operations on Candle's tensors that are faster on a CPU than Candle's own.
//!
//! The products and vector functions are rten's, which choose their instructions at run time. Every tensor here is a
//! matrix of 32-bit floats with a row for each token, and no row's result depends on the rows beside it.

mod attention;
mod linear;
mod rows;
mod values;

pub use attention::{Heads, Positions, Queries, View, attend, multiply, self_attention};
pub use linear::{Linear, kernels_name};
pub use rows::{Activation, add_and_normalize, add_to, gated, layer_norm, log_sum_exp, rms_norm};
pub use values::{Values, matrix, to_floats};
