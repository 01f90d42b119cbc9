//! The work between matrix products: norms, activations and sums.

use candle_core::{Result, Tensor};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{
    ApproxGelu, Gelu, MaxNum, Normalize, NormalizeOptions, Silu, Sum, SumExpSub, SumSquare, SumSquareSub,
};

use super::values::{Values, matrix};

/// A function that is applied to each value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Activation {
    /// Leaves it as it is.
    Identity,
    /// The larger of it and 0.
    Relu,
    /// GELU, by the error function.
    Gelu,
    /// GELU, by its tanh approximation.
    TanhGelu,
    /// It times its sigmoid.
    Silu,
}

impl Activation {
    pub(super) fn apply(self, values: &mut [f32]) {
        match self {
            Self::Identity => {}
            Self::Relu => values.iter_mut().for_each(|value| *value = value.max(0.0)),
            Self::Gelu => Gelu {}.map_mut(values),
            Self::TanhGelu => ApproxGelu {}.map_mut(values),
            Self::Silu => Silu {}.map_mut(values),
        }
    }
}

/// The activation of each row's first half, times its second half.
pub fn gated(halves: &Tensor, activation: Activation) -> Result<Tensor> {
    let width = halves.dim(1)? / 2;
    let mut output = Vec::with_capacity(halves.elem_count() / 2);
    for row in Values::of(halves)?.chunks_exact(2 * width) {
        let (active, gate) = row.split_at(width);
        let start = output.len();
        output.extend_from_slice(active);
        activation.apply(&mut output[start..]);
        output[start..].iter_mut().zip(gate).for_each(|(value, gate)| *value *= gate);
    }
    matrix(output, width)
}

/// Adds `change` to `values`.
pub fn add_to(values: &mut [f32], change: &Tensor) -> Result<()> {
    values.iter_mut().zip(&*Values::of(change)?).for_each(|(value, change)| *value += change);
    Ok(())
}

/// T5's layer norm, which scales each row and does not centre it.
pub fn rms_norm(rows: &[f32], weight: &[f32], epsilon: f32) -> Result<Tensor> {
    let mut output = Vec::with_capacity(rows.len());
    for row in rows.chunks_exact(weight.len()) {
        let mean_square = SumSquare::new(row).dispatch() / row.len() as f32;
        let scale = (mean_square + epsilon).sqrt().recip();
        output.extend(row.iter().zip(weight).map(|(value, weight)| value * scale * weight));
    }
    matrix(output, weight.len())
}

/// Centres and scales each row, then applies `weight` and `bias`.
pub fn layer_norm(mut rows: Vec<f32>, weight: &[f32], bias: &[f32], epsilon: f32) -> Result<Tensor> {
    for row in rows.chunks_exact_mut(weight.len()) {
        let mean = Sum::new(row).dispatch() / row.len() as f32;
        let variance = SumSquareSub::new(row, mean).dispatch() / row.len() as f32;
        let options = NormalizeOptions {
            pre_scale_bias: mean,
            scale: (variance + epsilon).sqrt().recip(),
            element_scale: Some(weight),
            element_bias: Some(bias),
            bias: 0.0,
        };
        Normalize::new_mut(row, options).dispatch();
    }
    matrix(rows, weight.len())
}

/// The [`layer_norm`] of the sum of two matrices.
pub fn add_and_normalize(a: &Tensor, b: &Tensor, weight: &[f32], bias: &[f32], epsilon: f32) -> Result<Tensor> {
    let sums = Values::of(a)?.iter().zip(&*Values::of(b)?).map(|(a, b)| a + b).collect();
    layer_norm(sums, weight, bias, epsilon)
}

/// What to subtract from a logit to get its log-probability. It is not finite if any logit is not a number.
pub fn log_sum_exp(logits: &[f32]) -> f32 {
    let top = MaxNum::new(logits).dispatch();
    top + SumExpSub::new(logits, top).dispatch().ln()
}
