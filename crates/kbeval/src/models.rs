//! Local models, where they are built in.

use std::sync::Arc;

use kbeval_case::Meaning;
use kbeval_score::EntailmentModel;
use kbeval_target::Target;

use crate::error::{Error, Result};
use crate::event::Listener;
use crate::settings::TargetSettings;

#[cfg(feature = "t5")]
pub(crate) fn t5(
    model: &str,
    settings: &TargetSettings,
    max_new_tokens: usize,
    listener: &Listener,
) -> Result<Box<dyn Target>> {
    let failed = |error: kbeval_t5::T5Error| Error::Model(error.to_string());
    let mut parameters = settings.parameters.clone();
    parameters.entry("max_new_tokens").or_insert(max_new_tokens.into());
    let decoding: kbeval_t5::Decoding = crate::settings::typed("parameters", parameters)?;
    decoding.validate().map_err(failed)?;
    let listener = listener.clone();
    let mut loader = kbeval_t5::T5::loader(model)
        .precision(crate::settings::typed("precision", settings.precision.as_deref().unwrap_or("f32"))?)
        .on_download(move |file| {
            listener.tell(crate::Event::Download { file: file.file.clone(), done: file.done, total: file.total })
        });
    if let Some(tokens) = settings.max_input_tokens {
        loader = loader.max_input_tokens(tokens);
    }
    Ok(Box::new(loader.load().and_then(|model| model.target(decoding)).map_err(failed)?))
}

#[cfg(not(feature = "t5"))]
pub(crate) fn t5(_: &str, _: &TargetSettings, _: usize, _: &Listener) -> Result<Box<dyn Target>> {
    Err(Error::Model("this kbeval was built without the feature `t5`".into()))
}

#[cfg(feature = "meaning")]
pub(crate) fn entailment(meaning: &Meaning, listener: &Listener) -> Result<Arc<dyn EntailmentModel>> {
    use kbeval_meaning::{Deberta, Models};
    let precision = crate::settings::typed("precision", meaning.precision.as_deref().unwrap_or("q8"))?;
    let loader = |model: &str| {
        let listener = listener.clone();
        Deberta::loader(model).precision(precision).on_download(move |file| {
            listener.tell(crate::Event::Download { file: file.file.clone(), done: file.done, total: file.total })
        })
    };
    let advice = "The contract `meaning` cannot do without its model. Name a folder that holds it as `model` under \
                  [meaning], or judge by rules alone with the contract `plain`";
    let failed = |error| Error::Model(format!("{error}\n{advice}"));
    let model = meaning.model.as_deref().unwrap_or(Deberta::DEFAULT);
    // Somebody who keeps the model in a folder may have no network, so nothing is fetched for them unasked.
    let by_default = (!std::path::Path::new(model).is_dir()).then_some(Models::MULTILINGUAL);
    Ok(match meaning.multilingual_encoder.as_deref().or(by_default) {
        Some(encoder) => Arc::new(Models::load(&loader(model), loader(encoder)).map_err(failed)?),
        None => Arc::new(loader(model).load().map_err(failed)?),
    })
}

#[cfg(not(feature = "meaning"))]
pub(crate) fn entailment(_: &Meaning, _: &Listener) -> Result<Arc<dyn EntailmentModel>> {
    Err(Error::Model(
        "this kbeval was built without the feature `meaning`; turn it on, or use the contract `plain`".into(),
    ))
}
