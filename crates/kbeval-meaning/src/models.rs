//! The models of the contract `meaning`, of which a run loads only those that it needs.

use std::sync::OnceLock;

use kbeval_model::ModelError;
use kbeval_score::{Entailment, EntailmentError, EntailmentModel, Pair};
use serde_json::Value;

use crate::{Deberta, Loader};

/// Of the weights of [`Models::MULTILINGUAL`], which need not be fetched for a classifier of any other model.
const MULTILINGUAL_SHA256: &str = "65af59b1ff4450b09ecbf13ca35c840dbf038b26ff8e10e5ea89ca724828ed1e";

/// The entailment model, with one that reads behaviours in other languages and is loaded when it is first asked.
///
/// ```no_run
/// use kbeval_meaning::{Deberta, Models};
///
/// let models = Models::load(&Deberta::loader(Deberta::DEFAULT), Deberta::loader(Models::MULTILINGUAL))?;
/// # Ok::<(), kbeval_meaning::ModelError>(())
/// ```
#[derive(Debug)]
pub struct Models {
    english: Deberta,
    multilingual: Loader,
    loaded: OnceLock<Result<Deberta, String>>,
}

impl Models {
    /// The model that reads behaviours in other languages than English, under the MIT licence.
    pub const MULTILINGUAL: &str = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli@8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c";

    /// Loads the first now, and the second if a reply calls for it.
    pub fn load(english: &Loader, multilingual: Loader) -> Result<Self, ModelError> {
        Ok(Self { english: english.load()?, multilingual, loaded: OnceLock::new() })
    }

    fn multilingual(&self) -> Result<&Deberta, EntailmentError> {
        let advised = |error| {
            format!(
                "some replies are not in English, and their model cannot be loaded: {error}; \
                 a folder that holds it can be named as `multilingual_encoder` under [meaning]"
            )
        };
        self.loaded.get_or_init(|| self.multilingual.load().map_err(advised)).as_ref().map_err(EntailmentError::new)
    }
}

impl EntailmentModel for Models {
    fn weigh(&self, pairs: &[Pair]) -> Result<Vec<Entailment>, EntailmentError> {
        self.english.weigh(pairs)
    }

    /// The classifier names the second model by its hash, so the version of the rules stands for that.
    fn describe(&self) -> Value {
        self.english.describe()
    }

    fn concurrency(&self) -> usize {
        self.english.concurrency()
    }

    fn encode(&self, weights_sha256: &str, text: &str) -> Result<Option<Vec<f32>>, EntailmentError> {
        match self.english.encode(weights_sha256, text)? {
            None if weights_sha256 == MULTILINGUAL_SHA256 => {
                let other =
                    || EntailmentError::new(format!("`multilingual_encoder` is not a copy of {}", Self::MULTILINGUAL));
                self.multilingual()?.encode(weights_sha256, text)?.ok_or_else(other).map(Some)
            }
            found => Ok(found),
        }
    }

    fn halted(&self) -> Option<String> {
        self.loaded.get()?.as_ref().err().cloned()
    }
}
