//! Changes to the weights that make Candle's T5, unmodified, compute what T5 does.

use candle_core::{Device, Result, Tensor};

use crate::weights::Weights;

pub(crate) fn bias_table(stack: &str) -> String {
    format!("{stack}.block.0.layer.0.SelfAttention.relative_attention_bias.weight")
}

pub(crate) fn apply(weights: &mut Weights) -> Result<()> {
    spread_position_bias(weights)?;
    untie_embeddings(weights)?;
    weights.json["use_cache"] = true.into();
    Ok(())
}

/// Candle buckets the decoder's relative positions as it does the encoder's, which is wrong beyond 8 tokens.
///
/// With `4 * reach` buckets it gives each distance below `reach` a row of its own, and all longer ones share the
/// last bucket anyway. So each row can be filled with the one that T5 would have chosen.
fn spread_position_bias(weights: &mut Weights) -> Result<()> {
    let config = weights.config()?;
    let (buckets, reach) = (config.relative_attention_num_buckets, config.relative_attention_max_distance);
    for stack in ["encoder", "decoder"] {
        let row = |index: usize| {
            let (ahead, distance) = (index >= 2 * reach, (index % (2 * reach)).min(reach));
            match (stack, ahead) {
                ("encoder", false) => bucket(distance, buckets / 2, reach),
                ("encoder", true) => bucket(distance, buckets / 2, reach) + buckets / 2,
                (_, false) => bucket(distance, buckets, reach),
                (_, true) => 0,
            }
        };
        let rows = Tensor::from_iter((0..4 * reach).map(|index| row(index) as u32), &Device::Cpu)?;
        let spread = weights.get(&bias_table(stack))?.index_select(&rows, 0)?;
        weights.tensors.insert(bias_table(stack), spread);
    }
    weights.json["relative_attention_num_buckets"] = (4 * reach).into();
    weights.json["relative_attention_max_distance"] = (2 * reach).into();
    Ok(())
}

/// T5's bucket for a distance: its own when short, and on a logarithmic scale up to `reach`.
fn bucket(distance: usize, buckets: usize, reach: usize) -> usize {
    let exact = buckets / 2;
    if distance < exact {
        return distance;
    }
    // In 32 bits, as Transformers computes it: the rounding decides the bucket at powers of two.
    let share = (distance as f32 / exact as f32).ln() / (reach as f64 / exact as f64).ln() as f32;
    (exact + (share * (buckets - exact) as f32) as usize).min(buckets - 1)
}

/// With tied embeddings Candle multiplies by the root of `d_model` where T5 divides. So the division goes into the
/// decoder's last norm, and the embedding is handed over as an ordinary output layer.
fn untie_embeddings(weights: &mut Weights) -> Result<()> {
    const NORM: &str = "decoder.final_layer_norm.weight";
    let config = weights.config()?;
    // Transformers 5 writes whether to scale as a setting of its own.
    if weights.json["scale_decoder_outputs"].as_bool().unwrap_or(config.tie_word_embeddings) {
        let scaled = (weights.get(NORM)? / (config.d_model as f64).sqrt())?;
        weights.tensors.insert(NORM.into(), scaled);
    }
    if config.tie_word_embeddings && !weights.tensors.contains_key("lm_head.weight") {
        weights.tensors.insert("lm_head.weight".into(), weights.get("shared.weight")?.clone());
    }
    weights.json["tie_word_embeddings"] = false.into();
    Ok(())
}
