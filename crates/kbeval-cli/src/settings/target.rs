//! A `[target]` table.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use kbeval_target::{CallLimits, CommandTarget, HttpTarget, OpenAiTarget, Prices, Target};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::Settings;
use crate::Result;
use crate::args::TargetArgs;

type Headers = BTreeMap<String, String>;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TargetSettings {
    command: Option<String>,
    http: Option<String>,
    openai: Option<String>,
    pub(crate) t5: Option<String>,
    pub(crate) replies: Option<PathBuf>,
    method: Option<String>,
    headers: Headers,
    roles: BTreeMap<String, Headers>,
    body: Option<Value>,
    reply: BTreeMap<String, String>,
    model: Option<String>,
    api_key_env: Option<String>,
    system: Option<String>,
    parameters: Map<String, Value>,
    precision: Option<String>,
    max_input_tokens: Option<usize>,
    timeout: Option<f64>,
    retries: Option<u32>,
    prices: Option<PriceSettings>,
    /// Where a command from the file runs.
    #[serde(skip)]
    folder: Option<PathBuf>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct PriceSettings {
    input_per_million: f64,
    output_per_million: f64,
    per_call: f64,
}

impl TargetSettings {
    pub(super) fn anchor(&mut self, folder: &Path) {
        self.folder = Some(folder.to_owned()).filter(|folder| !folder.as_os_str().is_empty());
        self.replies = self.replies.take().map(|path| folder.join(path));
        self.t5 = self
            .t5
            .take()
            .map(|model| if folder.join(&model).is_dir() { folder.join(model).display().to_string() } else { model });
    }

    fn kinds(&self) -> Vec<&'static str> {
        let given = [
            ("command", self.command.is_some()),
            ("http", self.http.is_some()),
            ("openai", self.openai.is_some()),
            ("t5", self.t5.is_some()),
            ("replies", self.replies.is_some()),
        ];
        given.into_iter().filter_map(|(kind, is_given)| is_given.then_some(kind)).collect()
    }

    /// A flag of the table's own kind keeps its other settings. One of another kind starts afresh.
    pub(crate) fn apply(&mut self, flags: TargetArgs) {
        let TargetArgs { command, http, openai, t5, model, api_key_env, timeout } = flags;
        let named = Self { command, http, openai, t5, ..Self::default() };
        if !named.kinds().is_empty() {
            let kept = Some(std::mem::take(self))
                .filter(|own| own.kinds().is_empty() || own.kinds() == named.kinds())
                .unwrap_or_default();
            *self = Self {
                command: named.command,
                http: named.http,
                openai: named.openai,
                t5: named.t5,
                folder: None,
                ..kept
            };
        }
        (self.model, self.api_key_env, self.timeout) =
            (model.or(self.model.take()), api_key_env.or(self.api_key_env.take()), timeout.or(self.timeout));
    }

    /// There must be one kind, and no setting that it would ignore.
    pub(crate) fn check(&self) -> Result {
        let kind = match self.kinds()[..] {
            [kind] => kind,
            [] => {
                return Err(
                    "no target is named; give --command, --http, --openai or --t5, or a target table in kbeval.toml"
                        .into(),
                );
            }
            ref kinds => return Err(format!("the target has both `{}` and `{}`; keep one", kinds[0], kinds[1]).into()),
        };
        let settings = [
            ("method", self.method.is_some(), "http"),
            ("body", self.body.is_some(), "http"),
            ("reply", !self.reply.is_empty(), "http"),
            ("roles", !self.roles.is_empty(), "http"),
            ("headers", !self.headers.is_empty(), "http or openai"),
            ("api_key_env", self.api_key_env.is_some(), "http or openai"),
            ("retries", self.retries.is_some(), "http or openai"),
            ("model", self.model.is_some(), "openai"),
            ("system", self.system.is_some(), "openai"),
            ("parameters", !self.parameters.is_empty(), "openai or t5"),
            ("precision", self.precision.is_some(), "t5"),
            ("max_input_tokens", self.max_input_tokens.is_some(), "t5"),
            ("prices", self.prices.is_some(), "command, http, openai or t5"),
        ];
        match settings.into_iter().find(|(_, is_set, kinds)| *is_set && !kinds.contains(kind)) {
            Some((name, _, kinds)) => {
                Err(format!("`{name}` is for a target of kind {kinds}, and this one is {kind}").into())
            }
            None => Ok(()),
        }
    }

    fn limits(&self, settings: &Settings) -> Result<CallLimits> {
        let mut limits = CallLimits::default();
        if let Some(seconds) = self.timeout.or(settings.timeout) {
            limits.timeout = Duration::try_from_secs_f64(seconds)
                .ok()
                .filter(|timeout| !timeout.is_zero())
                .ok_or("the timeout must be a number of seconds above 0")?;
        }
        (limits.retries, limits.max_record_bytes) =
            (self.retries.unwrap_or(limits.retries), settings.limits.max_record_bytes);
        Ok(limits)
    }

    /// `max_new_tokens` is for a T5 model whose parameters give none.
    pub(crate) fn build(&self, settings: &Settings, max_new_tokens: usize) -> Result<Box<dyn Target>> {
        self.check()?;
        let limits = self.limits(settings)?;
        let target: Box<dyn Target> = match self {
            Self { command: Some(command), .. } => Box::new(
                self.folder.iter().fold(CommandTarget::new(command).limits(limits), CommandTarget::current_dir),
            ),
            Self { http: Some(url), .. } => Box::new(self.http_target(url, limits)?),
            Self { openai: Some(url), .. } => Box::new(self.openai_target(url, limits)?),
            Self { t5: Some(model), .. } => self.t5_target(model, max_new_tokens)?,
            _ => return Err("recorded replies cannot answer new requests; name a model".into()),
        };
        let Some(PriceSettings { input_per_million, output_per_million, per_call }) = self.prices else {
            return Ok(target);
        };
        let mut prices = Prices::default();
        (prices.input_per_million, prices.output_per_million, prices.per_call) =
            (input_per_million, output_per_million, per_call);
        Ok(Box::new(prices.apply(target)?))
    }

    fn http_target(&self, url: &str, limits: CallLimits) -> Result<HttpTarget> {
        let mut builder = HttpTarget::builder(url).limits(limits).body(self.body.clone().unwrap_or_default());
        builder = match self.method.as_deref().map(str::to_uppercase).as_deref() {
            None | Some("POST") => builder,
            Some("GET") => builder.get(),
            Some(_) => return Err("`method` must be GET or POST".into()),
        };
        builder = self.api_key_env.iter().fold(builder, |builder, variable| builder.api_key_env(variable));
        builder = self.headers.iter().fold(builder, |builder, (name, value)| builder.header(name, value));
        builder = self.reply.iter().fold(builder, |builder, (field, path)| builder.reply_field(field, path));
        let roles = self.roles.iter().flat_map(|(role, headers)| headers.iter().map(move |header| (role, header)));
        Ok(roles.fold(builder, |builder, (role, (name, value))| builder.role_header(role, name, value)).build()?)
    }

    fn openai_target(&self, url: &str, limits: CallLimits) -> Result<OpenAiTarget> {
        let mut builder = OpenAiTarget::builder(
            url,
            self.model.as_deref().ok_or("an OpenAI-compatible target needs a model; give --model NAME")?,
        )
        .limits(limits);
        builder = self.api_key_env.iter().fold(builder, |builder, variable| builder.api_key_env(variable));
        builder = self.system.iter().fold(builder, |builder, text| builder.system(text));
        builder = self.headers.iter().fold(builder, |builder, (name, value)| builder.header(name, value));
        Ok(self
            .parameters
            .iter()
            .fold(builder, |builder, (name, value)| builder.parameter(name, value.clone()))
            .build()?)
    }

    #[cfg(feature = "t5")]
    fn t5_target(&self, model: &str, max_new_tokens: usize) -> Result<Box<dyn Target>> {
        let mut parameters = self.parameters.clone();
        parameters.entry("max_new_tokens").or_insert(max_new_tokens.into());
        let decoding: kbeval_t5::Decoding =
            serde_json::from_value(parameters.into()).map_err(|error| format!("`parameters`: {error}"))?;
        decoding.validate()?;
        let precision = serde_json::from_value(self.precision.as_deref().unwrap_or("f32").into())
            .map_err(|error| format!("`precision`: {error}"))?;
        let meter = crate::console::Meter::new("{bytes}/{total_bytes}");
        let loader = kbeval_t5::T5::loader(model)
            .precision(precision)
            .on_download(move |file| meter.update(file.done, file.total, format!("of {}", file.file), false));
        Ok(Box::new(
            self.max_input_tokens
                .into_iter()
                .fold(loader, kbeval_t5::Loader::max_input_tokens)
                .load()?
                .target(decoding)?,
        ))
    }

    #[cfg(not(feature = "t5"))]
    fn t5_target(&self, _: &str, _: usize) -> Result<Box<dyn Target>> {
        Err("this kbeval was built without the feature `t5`".into())
    }
}
