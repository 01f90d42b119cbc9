//! A layer's weights, packed once for the processor's matrix product.

use candle_core::{DType, Result, Tensor, bail};
use pulp::Arch;
use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmUninitOptions, PackedBMatrix, QuantParams};
use rten_simd::SimdOp;
use rten_tensor::Matrix;
use rten_vecmath::{ExtendInit, MinMax};

use super::rows::Activation;
use super::values::{Values, matrix, to_floats};
use crate::Precision;

type IntegerProduct = GemmExecutor<u8, i8, i32>;

/// Rows that go through an 8-bit product together, so that their sums are still in the cache when they are scaled.
const BLOCK: usize = 48;

/// The largest weight in 8 bits.
///
/// Without VNNI, x86 adds two products in 16 bits, and 2 × 255 × 64 is the most that fits.
fn largest_weight() -> f32 {
    if IntegerProduct::new().may_saturate() { 64.0 } else { 127.0 }
}

/// Names the arithmetic, so that outputs of different kernels can be told apart.
pub fn kernels_name(precision: Precision) -> String {
    match precision {
        Precision::F32 => "packed-1".into(),
        Precision::Q8 => format!("packed-1, weights to {}", largest_weight()),
    }
}

enum Packed {
    Float(PackedBMatrix<f32>),
    Integer { weights: PackedBMatrix<i8>, scales: Vec<f32> },
}

/// `input × weightᵀ + bias`.
pub struct Linear {
    packed: Packed,
    bias: Option<Vec<f32>>,
    inputs: usize,
    outputs: usize,
}

impl Linear {
    /// Packs `weight`, which has a row for each output.
    pub fn new(weight: &Tensor, bias: Option<&Tensor>, precision: Precision) -> Result<Self> {
        let (outputs, inputs) = weight.dims2()?;
        if inputs == 0 || outputs == 0 || bias.is_some_and(|bias| bias.dims() != [outputs]) {
            bail!("a layer is empty, or its bias does not fit its weights");
        }
        let weight = weight.to_dtype(DType::F32)?.contiguous()?;
        let weight = Values::of(&weight)?;
        let packed = match precision {
            Precision::F32 => {
                let weight = Matrix::from_data([outputs, inputs], &weight[..]);
                Packed::Float(GemmExecutor::<f32>::new().prepack_b(weight.transposed()))
            }
            Precision::Q8 => pack_integers(&weight, inputs),
        };
        Ok(Self { packed, bias: bias.map(to_floats).transpose()?, inputs, outputs })
    }

    /// The layer's output for each row of `input`.
    pub fn forward(&self, input: &Tensor) -> Result<Tensor> {
        self.activated(input, Activation::Identity)
    }

    /// The activation of the layer's output for each row of `input`.
    pub fn activated(&self, input: &Tensor, activation: Activation) -> Result<Tensor> {
        let (rows, width) = input.dims2()?;
        if width != self.inputs {
            bail!("a layer takes rows of {} values, and was given {width}", self.inputs);
        }
        let input = Values::of(input)?;
        let mut output = Vec::with_capacity(rows * self.outputs);
        match &self.packed {
            Packed::Float(weights) => {
                self.float_product(&input, weights, &mut output);
                activation.apply(&mut output);
            }
            Packed::Integer { weights, scales } => {
                let mut sums = Vec::with_capacity(rows.min(BLOCK) * self.outputs);
                for block in input.chunks(BLOCK * width) {
                    let start = output.len();
                    let row_scales = self.integer_product(block, weights, &mut sums);
                    self.scale_sums(&sums, &row_scales, scales, &mut output);
                    activation.apply(&mut output[start..]);
                }
            }
        }
        matrix(output, self.outputs)
    }

    fn float_product(&self, input: &[f32], weights: &PackedBMatrix<f32>, output: &mut Vec<f32>) {
        let rows = input.len() / self.inputs;
        let input = GemmInputA::Unpacked(Matrix::from_data([rows, self.inputs], input));
        output.extend_init(|room| {
            let options = GemmUninitOptions { bias: self.bias.as_deref().map(BiasVector::Row), ..Default::default() };
            let room = &mut room[..rows * self.outputs];
            GemmExecutor::<f32>::new().gemm_uninit(room, input, GemmInputB::Packed(weights), options).expect(SHAPES_FIT)
        });
    }

    /// Rounds each row to 256 steps between its ends, puts the products in `sums`, and returns each row's step.
    fn integer_product(&self, input: &[f32], weights: &PackedBMatrix<i8>, sums: &mut Vec<i32>) -> Vec<f32> {
        let mut rounded: Vec<u8> = Vec::with_capacity(input.len());
        let (mut steps, mut zeros) = (Vec::new(), Vec::new());
        for row in input.chunks_exact(self.inputs) {
            let (least, most) = MinMax::new(row).dispatch();
            let least = least.min(0.0);
            let step = ((most.max(0.0) - least) / 255.0).max(f32::MIN_POSITIVE);
            let zero = (-least / step).round() as u8;
            round_into(&mut rounded, row, step, zero);
            steps.push(step);
            zeros.push(zero);
        }
        let input = GemmInputA::Unpacked(Matrix::from_data([steps.len(), self.inputs], &rounded[..]));
        sums.clear();
        sums.extend_init(|room| {
            let options = GemmUninitOptions { a_quant: Some(QuantParams { zero_point: &zeros }), ..Default::default() };
            let room = &mut room[..steps.len() * self.outputs];
            IntegerProduct::new().gemm_uninit(room, input, GemmInputB::Packed(weights), options).expect(SHAPES_FIT)
        });
        steps
    }

    fn scale_sums(&self, sums: &[i32], row_scales: &[f32], column_scales: &[f32], output: &mut Vec<f32>) {
        Arch::new().dispatch(
            #[inline(always)]
            || {
                for (sums, row_scale) in sums.chunks_exact(self.outputs).zip(row_scales) {
                    let scaled = sums.iter().zip(column_scales).map(|(sum, scale)| *sum as f32 * scale * row_scale);
                    match &self.bias {
                        Some(bias) => output.extend(scaled.zip(bias).map(|(value, bias)| value + bias)),
                        None => output.extend(scaled),
                    }
                }
            },
        );
    }
}

const SHAPES_FIT: &str = "the shapes were checked, and the weights were packed by this processor's kernel";

/// Appends each value as a number of steps from `zero`, within 0 to 255.
fn round_into(bytes: &mut Vec<u8>, values: &[f32], step: f32, zero: u8) {
    /// Adding 1.5 × 2²³ leaves the nearest whole number in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let (per_step, zero) = (step.recip(), f32::from(zero));
    let start = bytes.len();
    bytes.resize(start + values.len(), 0);
    Arch::new().dispatch(
        #[inline(always)]
        || {
            for (byte, value) in bytes[start..].iter_mut().zip(values) {
                *byte = ((value * per_step + zero).clamp(0.0, 255.0) + ROUNDER).to_bits() as u8;
            }
        },
    );
}

fn pack_integers(weight: &[f32], inputs: usize) -> Packed {
    let largest = largest_weight();
    let mut rounded: Vec<i8> = Vec::with_capacity(weight.len());
    let mut scales = Vec::new();
    let mut bytes: Vec<u8> = Vec::with_capacity(inputs);
    for row in weight.chunks_exact(inputs) {
        let (least, most) = MinMax::new(row).dispatch();
        let scale = (most.max(-least) / largest).max(f32::MIN_POSITIVE);
        bytes.clear();
        round_into(&mut bytes, row, scale, 128);
        rounded.extend(bytes.iter().map(|byte| byte.wrapping_sub(128).cast_signed()));
        scales.push(scale);
    }
    let rounded = Matrix::from_data([scales.len(), inputs], &rounded[..]);
    Packed::Integer { weights: IntegerProduct::new().prepack_b(rounded.transposed()), scales }
}

#[cfg(test)]
mod tests {
    use candle_core::Device;

    use super::*;

    fn waves(rows: usize, width: usize, speed: f32) -> Tensor {
        matrix((0..rows * width).map(|at| (at as f32 * speed).sin()).collect(), width).unwrap()
    }

    fn largest_difference(a: &Tensor, b: &Tensor) -> f32 {
        (a - b).unwrap().abs().unwrap().max_all().unwrap().to_scalar().unwrap()
    }

    #[test]
    fn both_precisions_match_candle_and_no_row_depends_on_its_neighbours() {
        let (weight, input) = (waves(70, 300, 0.37), waves(101, 300, 0.11));
        let bias = Tensor::arange(0f32, 70.0, &Device::Cpu).unwrap();
        let expected = input.matmul(&weight.t().unwrap()).unwrap().broadcast_add(&bias).unwrap();
        for (precision, tolerance) in [(Precision::F32, 1e-4), (Precision::Q8, 0.3)] {
            let layer = Linear::new(&weight, Some(&bias), precision).unwrap();
            let together = layer.forward(&input).unwrap();
            assert!(largest_difference(&together, &expected) < tolerance, "{precision:?}");
            let alone = layer.forward(&input.narrow(0, 53, 1).unwrap()).unwrap();
            assert_eq!(largest_difference(&alone, &together.narrow(0, 53, 1).unwrap()), 0.0);
        }
    }

    #[test]
    fn the_largest_inputs_and_weights_do_not_saturate() {
        let ones = |rows| Tensor::ones((rows, 256), DType::F32, &Device::Cpu).unwrap();
        let output = Linear::new(&ones(40), None, Precision::Q8).unwrap().forward(&ones(9)).unwrap();
        assert!(to_floats(&output).unwrap().iter().all(|sum| (sum - 256.0).abs() < 0.01));
    }
}
