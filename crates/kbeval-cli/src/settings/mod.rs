//! kbeval.toml, and the flags that override it.

mod judge;
mod target;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use kbeval_case::{Contract, Limits};
use kbeval_dataset::Reader;
use kbeval_report::Gates;
use serde::Deserialize;

pub(crate) use self::judge::JudgeSettings;
pub(crate) use self::target::TargetSettings;
use crate::Result;
use crate::args::ColumnArgs;

const DEFAULT_FILE: &str = "kbeval.toml";

/// Paths in the file are relative to its folder. Once it is loaded, they are relative to the working directory.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    pub(crate) cases: Option<PathBuf>,
    pub(crate) out: Option<PathBuf>,
    pub(crate) contract: Option<PathBuf>,
    pub(crate) baseline: Option<PathBuf>,
    pub(crate) reports: Vec<PathBuf>,
    pub(crate) repeats: Option<u32>,
    pub(crate) seed: Option<u64>,
    pub(crate) concurrency: Option<usize>,
    pub(crate) rate_limit: Option<f64>,
    pub(crate) filter: Vec<String>,
    pub(crate) sample: Option<usize>,
    /// For every target that sets none of its own.
    pub(crate) timeout: Option<f64>,
    gates: Option<Vec<String>>,
    map: BTreeMap<String, String>,
    pub(crate) limits: Limits,
    pub(crate) target: TargetSettings,
    pub(crate) judges: BTreeMap<String, JudgeSettings>,
}

impl Settings {
    pub(crate) fn load(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path.or(Some(Path::new(DEFAULT_FILE)).filter(|default| default.exists())) else {
            return Ok(Self::default());
        };
        let name = path.display().to_string();
        let bytes = std::fs::read(path).map_err(|error| format!("{name}: {error}"))?;
        let text = kbeval_sheet::decode(&bytes, &name)?;
        // The parser's own message would quote the line, and with it any key that was written there.
        let mut settings: Self = toml::from_str(&text).map_err(|error| {
            let line = error
                .span()
                .and_then(|span| text.get(..span.start))
                .map_or(1, |before| before.matches('\n').count() + 1);
            let is_misplaced = ["gates", "cases", "out", "repeats", "contract", "baseline"]
                .iter()
                .any(|key| error.message().contains(&format!("unknown field `{key}`")));
            let quoted = error
                .message()
                .split_once("string \"")
                .and_then(|(before, rest)| Some(format!("{before}string{}", rest.rsplit_once('"')?.1)));
            format!(
                "{name}, line {line}: {}{}",
                quoted.as_deref().unwrap_or(error.message()),
                if is_misplaced { "; that key belongs above the first [table]" } else { "" }
            )
        })?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let contract =
            settings.contract.as_mut().filter(|contract| !matches!(contract.to_str(), Some("lab" | "plain")));
        let paths = [settings.cases.as_mut(), settings.out.as_mut(), settings.baseline.as_mut(), contract]
            .into_iter()
            .flatten();
        paths.chain(&mut settings.reports).for_each(|path| *path = folder.join(&*path));
        settings.target.anchor(folder);
        settings.judges.values_mut().for_each(|judge| judge.anchor(folder));
        Ok(settings)
    }

    /// `None` when the file says nothing of gates.
    pub(crate) fn gates(&self) -> Result<Option<Gates>> {
        Ok(self.gates.as_ref().filter(|gates| !gates.is_empty()).map(Gates::parse).transpose()?)
    }

    pub(crate) fn contract(&self) -> Result<Option<Contract>> {
        Ok(self.contract.as_ref().map(Contract::load).transpose()?)
    }

    pub(crate) fn reader(&self, columns: &ColumnArgs) -> Result<Reader> {
        let reader = self
            .map
            .iter()
            .fold(Reader::new().limits(self.limits), |reader, (column, field)| reader.map(column, field));
        columns.map.iter().try_fold(reader, |reader, pair| {
            let (column, field) =
                pair.rsplit_once('=').ok_or_else(|| format!("--map {pair}: write it as COLUMN=FIELD"))?;
            Ok(reader.map(column, field.trim()))
        })
    }
}
