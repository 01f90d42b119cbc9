//! Attention over sequences that lie end to end, so that no padding is computed.

use candle_core::{Error, Result, Tensor};
use pulp::Arch;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::SimdOp;
use rten_tensor::Matrix;
use rten_vecmath::Softmax;

use super::values::{Values, matrix};

/// How a row of queries, keys or values is divided.
#[derive(Debug, Clone, Copy)]
pub struct Heads {
    /// How many heads there are.
    pub count: usize,
    /// How many values each has.
    pub width: usize,
}

/// A part of a matrix, read where it lies.
#[derive(Clone, Copy)]
pub struct View<'a>(Matrix<'a>);

impl<'a> View<'a> {
    /// The first `columns` values of `rows` rows that start `stride` values apart.
    pub fn new(values: &'a [f32], rows: usize, columns: usize, stride: usize) -> Result<Self> {
        Matrix::from_slice_with_strides([rows, columns], values, [stride, 1]).map(Self).map_err(Error::msg)
    }

    /// How many rows it has.
    pub fn rows(&self) -> usize {
        rten_tensor::MatrixLayout::rows(&self.0)
    }

    fn transposed(self) -> Self {
        Self(self.0.transposed())
    }
}

fn product(a: View<'_>, b: View<'_>, output: &mut [f32], kept: f32) -> Result<()> {
    let options = GemmOptions { beta: kept, ..Default::default() };
    let (a, b) = (GemmInputA::Unpacked(a.0), GemmInputB::Unpacked(b.0));
    GemmExecutor::<f32>::new().gemm(output, a, b, options).map_err(Error::msg)
}

/// Overwrites `output` with `a × b`.
pub fn multiply(a: View<'_>, b: View<'_>, output: &mut [f32]) -> Result<()> {
    product(a, b, output, 0.0)
}

/// What a model adds to its attention scores for where the tokens are.
pub trait Positions {
    /// Overwrites `scores`, which has a row for each query and a column for each key of one head.
    fn fill(&mut self, head: usize, queries: View<'_>, keys: View<'_>, scores: &mut [f32]) -> Result<()>;
}

/// Which tokens of a sequence get an output.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Queries {
    /// Each one.
    All,
    /// Only the first, which is all that a classifier reads of its last layer.
    First,
}

/// Each token attends to its own sequence. A row of `projected` is its queries, then its keys, then its values.
pub fn self_attention(
    projected: &Tensor,
    lengths: &[usize],
    heads: Heads,
    wanted: Queries,
    positions: &mut dyn Positions,
) -> Result<Tensor> {
    let inner = heads.count * heads.width;
    let projected = Values::of(projected)?;
    let asking = |length: usize| if wanted == Queries::First { 1 } else { length };
    let mut output = vec![0.0; lengths.iter().map(|length| asking(*length) * inner).sum()];
    let (mut scores, mut mixed) = (Vec::new(), Vec::new());
    let (mut first_input, mut first_output) = (0, 0);
    for &length in lengths {
        let rows = asking(length);
        scores.resize(rows * length, 0.0);
        mixed.resize(rows * heads.width, 0.0);
        for head in 0..heads.count {
            let column = head * heads.width;
            let part = |part: usize, rows: usize| {
                View::new(&projected[(3 * first_input + part) * inner + column..], rows, heads.width, 3 * inner)
            };
            let (queries, keys, values) = (part(0, rows)?, part(1, length)?, part(2, length)?);
            positions.fill(head, queries, keys, &mut scores)?;
            product(queries, keys.transposed(), &mut scores, 1.0)?;
            for row in scores.chunks_exact_mut(length) {
                Softmax::new_mut(row).dispatch();
            }
            multiply(View::new(&scores, rows, length, length)?, values, &mut mixed)?;
            for (row, mixed) in mixed.chunks_exact(heads.width).enumerate() {
                output[(first_output + row) * inner + column..][..heads.width].copy_from_slice(mixed);
            }
        }
        first_input += length;
        first_output += rows;
    }
    matrix(output, inner)
}

/// Sums in independent lanes, so that it vectorises.
#[inline(always)]
fn dot(a: &[f32], b: &[f32]) -> f32 {
    const LANES: usize = 8;
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut lanes = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            lanes[lane] += a[lane] * b[lane];
        }
    }
    let four: [f32; 4] = std::array::from_fn(|lane| lanes[lane] + lanes[lane + 4]);
    (four[0] + four[2]) + (four[1] + four[3]) + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

/// Replaces one token's queries with what they attend to.
///
/// A row of `memory` is one position's keys, then its values. `bias` takes a position and a head.
pub fn attend(query: &mut [f32], memory: &[f32], heads: Heads, bias: impl Fn(usize, usize) -> f32) {
    let inner = query.len();
    let positions = memory.len() / (2 * inner);
    let mut scores = vec![0.0; heads.count * positions];
    Arch::new().dispatch(
        #[inline(always)]
        || {
            for (position, row) in memory.chunks_exact(2 * inner).enumerate() {
                let pairs = query.chunks_exact(heads.width).zip(row.chunks_exact(heads.width));
                for (head, (query, key)) in pairs.enumerate() {
                    scores[head * positions + position] = dot(query, key) + bias(position, head);
                }
            }
            for scores in scores.chunks_exact_mut(positions) {
                Softmax::new_mut(scores).dispatch();
            }
            query.fill(0.0);
            for (position, row) in memory.chunks_exact(2 * inner).enumerate() {
                let pairs = query.chunks_exact_mut(heads.width).zip(row[inner..].chunks_exact(heads.width));
                for (head, (sum, value)) in pairs.enumerate() {
                    let share = scores[head * positions + position];
                    sum.iter_mut().zip(value).for_each(|(sum, value)| *sum += share * value);
                }
            }
        },
    );
}
