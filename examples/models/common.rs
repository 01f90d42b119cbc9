//! What the examples with a local model share: progress bars and model options.

use indicatif::{ProgressBar, ProgressStyle};
use kbeval_t5::{Engine, Precision, T5, T5Error};

/// A progress bar on standard error, whose count is written as `counter`.
pub fn bar(counter: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("{{msg}} {{bar:30}} {counter}, {{eta}} left"));
    ProgressBar::no_length().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

/// A progress bar for a model's files.
#[derive(Debug)]
pub struct Downloads(ProgressBar);

impl Default for Downloads {
    fn default() -> Self {
        Self(bar("{bytes}/{total_bytes}"))
    }
}

impl Downloads {
    /// Shows how far one file has come.
    pub fn show(&self, file: &str, done: u64, total: u64) {
        if self.0.message() != file {
            self.0.suspend(|| eprintln!("downloading {file}"));
            self.0.set_message(file.to_owned());
        }
        self.0.set_length(total);
        self.0.set_position(done);
    }
}

/// Which model to load, and how.
#[derive(Debug, clap::Args)]
pub struct Model {
    /// A hub name, NAME@REVISION, or a folder
    #[arg(long, default_value = "google/flan-t5-small")]
    pub model: String,
    /// Number format of the weights
    #[arg(long, default_value = "f32", value_parser = ["f32", "q8"])]
    pub precision: String,
    /// Use Candle's whole model, one output at a time: slow, and the reference
    #[arg(long)]
    pub native: bool,
    /// Batches to run at once [default: one a core]
    #[arg(long)]
    pub threads: Option<usize>,
}

impl Model {
    /// Loads it, showing any download. Call this before starting a thread.
    pub fn load(&self) -> Result<T5, T5Error> {
        // SAFETY: every example loads its model first, while it has one thread.
        #[allow(unsafe_code)]
        unsafe {
            kbeval_t5::claim_cores();
        }
        let downloads = Downloads::default();
        let mut loader = T5::loader(&self.model)
            .precision(if self.precision == "q8" { Precision::Q8 } else { Precision::F32 })
            .engine(if self.native { Engine::Native } else { Engine::Batched })
            .on_download(move |download| downloads.show(&download.file, download.done, download.total));
        if let Some(threads) = self.threads {
            loader = loader.threads(threads);
        }
        loader.load()
    }
}
