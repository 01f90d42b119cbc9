//! Choosing a token.
//!
//! Candle's sampler is not used: it does not renormalise between top-k and top-p, and its generator may change
//! between releases. ChaCha8 gives the same stream for ever.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use sha2::{Digest, Sha256};

use crate::Decoding;

/// The random stream of one output.
pub(crate) struct Stream(ChaCha8Rng);

impl Stream {
    pub(crate) fn new(seed: u64, name: &str) -> Self {
        Self(ChaCha8Rng::from_seed(Sha256::new().chain_update(seed.to_le_bytes()).chain_update(name).finalize().into()))
    }

    fn uniform(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }
}

/// The tokens that may be drawn, likeliest first, each with the sum of the weights so far.
pub(crate) struct Nucleus(Vec<(u32, f64)>);

impl Nucleus {
    pub(crate) fn new(logits: &[f32], decoding: &Decoding) -> Self {
        let keep = if decoding.temperature == 0.0 { 1 } else { decoding.top_k.unwrap_or(usize::MAX) };
        let ranked = likeliest(logits, keep);
        let (top, mut sum) = (f64::from(ranked[0].1), 0.0);
        let weigh = |(token, logit): (u32, f32)| {
            sum += ((f64::from(logit) - top) / decoding.temperature.max(f64::MIN_POSITIVE)).exp();
            (token, sum)
        };
        let mut sums: Vec<(u32, f64)> = ranked.into_iter().map(weigh).collect();
        let enough = decoding.top_p.unwrap_or(1.0) * sum;
        sums.truncate(sums.partition_point(|(_, sum)| *sum < enough) + 1);
        Self(sums)
    }

    pub(crate) fn draw(&self, stream: &mut Stream) -> u32 {
        let point = stream.uniform() * self.0[self.0.len() - 1].1;
        self.0[self.0.partition_point(|(_, sum)| *sum <= point).min(self.0.len() - 1)].0
    }
}

/// The `keep` highest logits in order; of equal ones, the lower token first.
fn likeliest(logits: &[f32], keep: usize) -> Vec<(u32, f32)> {
    let order = |kept: &mut Vec<(u32, f32)>| {
        kept.sort_by(|a, b| b.1.total_cmp(&a.1));
        kept.truncate(keep);
    };
    let (mut kept, mut floor) = (Vec::new(), f32::NEG_INFINITY);
    for (token, logit) in (0..).zip(logits) {
        if *logit > floor || kept.is_empty() {
            kept.push((token, *logit));
            if kept.len() >= keep.saturating_mul(2) {
                order(&mut kept);
                floor = kept[keep - 1].1;
            }
        }
    }
    order(&mut kept);
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn top_p_is_a_share_of_what_top_k_left() {
        let logits = [0.1f32, 0.4, 0.2, 0.3].map(f32::ln);
        let tokens = |top_k, top_p| {
            let decoding = Decoding { temperature: 1.0, top_k, top_p, max_new_tokens: 1 };
            Nucleus::new(&logits, &decoding).0.iter().map(|(token, _)| *token).collect::<Vec<_>>()
        };
        assert_eq!(tokens(None, Some(0.55)), [1, 3]);
        // 0.4 is 57% of the 0.7 that the two likeliest hold.
        assert_eq!(tokens(Some(2), Some(0.55)), [1]);
        assert_eq!(tokens(Some(9), None), [1, 3, 2, 0]);
    }

    #[test]
    fn a_stream_depends_on_seed_and_name() {
        let first = |seed, name| Stream::new(seed, name).0.next_u64();
        assert_eq!(first(1, "a"), first(1, "a"));
        assert!(first(1, "a") != first(2, "a") && first(1, "a") != first(1, "b"));
    }
}
