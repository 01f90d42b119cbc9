//! What `config.json` must say of a model.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

#[derive(Debug, Deserialize)]
pub(crate) struct Config {
    pub(crate) hidden_size: usize,
    pub(crate) num_hidden_layers: usize,
    pub(crate) num_attention_heads: usize,
    pub(crate) max_position_embeddings: usize,
    pub(crate) position_buckets: usize,
    pub(crate) layer_norm_eps: f32,
    max_relative_positions: i64,
    id2label: BTreeMap<usize, String>,
}

/// Which of the classifier's outputs is which.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Labels {
    pub(crate) entailment: usize,
    pub(crate) neutral: usize,
    pub(crate) contradiction: usize,
}

impl Config {
    /// Reads the settings, or says why the model is of a kind that the network here would compute wrongly.
    pub(crate) fn parse(json: Value) -> Result<(Self, Labels), String> {
        let refuse = |why: String| format!("{why}; give a DeBERTa-v3 model that was trained for entailment (NLI)");
        let needed: [(&str, Value); 8] = [
            ("model_type", "deberta-v2".into()),
            ("relative_attention", true.into()),
            ("share_att_key", true.into()),
            ("position_biased_input", false.into()),
            ("type_vocab_size", 0.into()),
            ("norm_rel_ebd", "layer_norm".into()),
            ("hidden_act", "gelu".into()),
            ("pooler_hidden_act", "gelu".into()),
        ];
        if let Some((key, value)) = needed.iter().find(|(key, value)| json[key] != *value) {
            return Err(refuse(format!("its {key} is {}, not {value}", json[key])));
        }
        let kinds = json["pos_att_type"].to_string();
        if !kinds.contains("c2p") || !kinds.contains("p2c") || json["conv_kernel_size"].as_u64().unwrap_or(0) > 0 {
            return Err(refuse("its attention is of another kind".into()));
        }
        let config: Self = serde_json::from_value(json).map_err(|error| refuse(error.to_string()))?;
        if config.num_hidden_layers == 0
            || config.position_buckets < 4
            || config.max_position_embeddings < 64
            || config.hidden_size.checked_rem(config.num_attention_heads) != Some(0)
        {
            return Err(refuse("its sizes do not fit together".into()));
        }
        let labels =
            config.labels().ok_or_else(|| refuse("its labels are not entailment, neutral and contradiction".into()))?;
        Ok((config, labels))
    }

    fn labels(&self) -> Option<Labels> {
        let find =
            |name: &str| self.id2label.iter().find(|(_, label)| label.eq_ignore_ascii_case(name)).map(|(at, _)| *at);
        let labels = Labels {
            entailment: find("entailment")?,
            neutral: find("neutral")?,
            contradiction: find("contradiction")?,
        };
        self.id2label.keys().copied().eq(0..3).then_some(labels)
    }

    /// The distance at which the position buckets end.
    pub(crate) fn farthest(&self) -> usize {
        usize::try_from(self.max_relative_positions)
            .ok()
            .filter(|most| *most > 0)
            .unwrap_or(self.max_position_embeddings)
    }
}
