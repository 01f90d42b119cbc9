//! The loops between matrix products, written so that they vectorise.
//!
//! `pulp` compiles each for several instruction sets and picks one at run time. Sums keep a fixed order, so every
//! instruction set gives the same result.

use pulp::Arch;

const LANES: usize = 16;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Heads {
    pub(crate) count: usize,
    pub(crate) width: usize,
}

/// Adds up `term` over two slices, in independent lanes.
#[inline(always)]
fn sum_pairs(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut lanes = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            lanes[lane] += term(a[lane], b[lane]);
        }
    }
    let eight: [f32; 8] = std::array::from_fn(|lane| lanes[lane] + lanes[lane + 8]);
    let four: [f32; 4] = std::array::from_fn(|lane| eight[lane] + eight[lane + 4]);
    (four[0] + four[2]) + (four[1] + four[3]) + a_rest.iter().zip(b_rest).map(|(a, b)| term(*a, *b)).sum::<f32>()
}

/// e^x to about one part in ten million, without a branch or a call.
#[inline(always)]
fn exp(x: f32) -> f32 {
    // Adding this leaves the nearest whole number in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let x = x.clamp(-87.0, 87.0);
    let shifted = x * std::f32::consts::LOG2_E + ROUNDER;
    let whole = shifted - ROUNDER;
    // ln 2 in two parts, the first of which multiplies exactly.
    let rest = x - whole * (355.0 / 512.0) + whole * 2.121_944_4e-4;
    let series = [720.0, 120.0, 24.0, 6.0, 2.0, 1.0, 1.0]
        .iter()
        .fold(1.0 / 5040.0, |sum, factorial| sum * rest + 1.0 / factorial);
    series * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}

#[inline(always)]
fn largest(values: &[f32]) -> f32 {
    let (chunks, rest) = values.as_chunks::<LANES>();
    let mut lanes = [f32::NEG_INFINITY; LANES];
    for chunk in chunks {
        for lane in 0..LANES {
            lanes[lane] = if chunk[lane] > lanes[lane] { chunk[lane] } else { lanes[lane] };
        }
    }
    lanes.iter().chain(rest).copied().fold(f32::NEG_INFINITY, f32::max)
}

/// What to subtract from a logit to get its log-probability.
pub(crate) fn log_sum_exp(logits: &[f32]) -> f32 {
    Arch::new().dispatch(
        #[inline(always)]
        || {
            let top = largest(logits);
            top + sum_pairs(logits, logits, |logit, _| exp(logit - top)).ln()
        },
    )
}

/// The tanh approximation of GELU, written as x times a sigmoid.
pub(crate) fn gelu(mut values: Vec<f32>) -> Vec<f32> {
    Arch::new().dispatch(
        #[inline(always)]
        || values.iter_mut().for_each(|x| *x /= 1.0 + exp(-1.595_769_2 * *x * (1.0 + 0.044_715 * *x * *x))),
    );
    values
}

/// T5's layer norm, which scales each row and does not centre it.
pub(crate) fn rms_norm(rows: &[f32], weight: &[f32], epsilon: f32) -> Vec<f32> {
    let mut normed = Vec::with_capacity(rows.len());
    for row in rows.chunks(weight.len()) {
        let scale = (sum_pairs(row, row, |a, b| a * b) / row.len() as f32 + epsilon).sqrt().recip();
        normed.extend(row.iter().zip(weight).map(|(value, weight)| value * scale * weight));
    }
    normed
}

/// Replaces one row's queries with what they attend to. `bias` takes a position and a head.
pub(crate) fn attend(
    query: &mut [f32],
    keys: &[f32],
    values: &[f32],
    heads: Heads,
    bias: impl Fn(usize, usize) -> f32,
) {
    let (inner, positions) = (query.len(), keys.len() / query.len());
    let mut scores = vec![0.0; heads.count * positions];
    Arch::new().dispatch(
        #[inline(always)]
        || {
            for (position, key) in keys.chunks_exact(inner).enumerate() {
                for (head, (query, key)) in
                    query.chunks_exact(heads.width).zip(key.chunks_exact(heads.width)).enumerate()
                {
                    scores[head * positions + position] = sum_pairs(query, key, |a, b| a * b) + bias(position, head);
                }
            }
            for scores in scores.chunks_exact_mut(positions) {
                let top = largest(scores);
                scores.iter_mut().for_each(|score| *score = exp(*score - top));
                let scale = sum_pairs(scores, scores, |score, _| score).recip();
                scores.iter_mut().for_each(|score| *score *= scale);
            }
            query.fill(0.0);
            for (position, value) in values.chunks_exact(inner).enumerate() {
                for (head, (sum, value)) in
                    query.chunks_exact_mut(heads.width).zip(value.chunks_exact(heads.width)).enumerate()
                {
                    let share = scores[head * positions + position];
                    sum.iter_mut().zip(value).for_each(|(sum, value)| *sum += share * value);
                }
            }
        },
    );
}
