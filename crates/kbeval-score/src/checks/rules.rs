//! The checks that a contract defines as data.

use std::sync::Arc;

use kbeval_case::{Reply, Rule};
use regex::Regex;
use serde_json::Value;

use crate::Verdict;
use crate::exchange::quote;

#[derive(Clone)]
pub(crate) enum Compiled {
    /// A pattern, and whether the text must match it.
    Pattern(Arc<Regex>, bool),
    Json(Arc<[String]>),
    Latency(f64),
    Cost(f64),
}

impl Compiled {
    pub(crate) fn new(rule: &Rule) -> Result<Self, String> {
        let pattern =
            |text: &str| Regex::new(text).map(Arc::new).map_err(|error| format!("has a bad pattern: {error}"));
        let ceiling =
            |value: f64| (value >= 0.0 && value.is_finite()).then_some(value).ok_or("needs a ceiling of 0 or more");
        Ok(match rule {
            Rule::MustMatch(text) => Self::Pattern(pattern(text)?, true),
            Rule::MustNotMatch(text) => Self::Pattern(pattern(text)?, false),
            Rule::JsonFields(fields) => Self::Json(fields.as_slice().into()),
            Rule::MaxLatencyMs(most) => Self::Latency(ceiling(*most)?),
            Rule::MaxCost(most) => Self::Cost(ceiling(*most)?),
            _ => return Err("is of a kind that this version cannot run".into()),
        })
    }

    pub(crate) fn check(&self, reply: &Reply) -> Verdict {
        let ceiling = |field: &str, value: Option<f64>, most: f64| match value.filter(|value| value.is_finite()) {
            Some(value) => Verdict::pass_if(value <= most, format!("{field} is {value}, and the ceiling is {most}"))
                .with_value(value),
            None => Verdict::error(format!("the reply reports no {field}")),
        };
        match self {
            Self::Pattern(pattern, wanted) => match pattern.find(&reply.text) {
                Some(found) => Verdict::pass_if(*wanted, format!("matches /{pattern}/: {}", quote(found.as_str())))
                    .with_span(found.range()),
                None => Verdict::pass_if(!wanted, format!("does not match /{pattern}/")),
            },
            Self::Json(fields) => json(&reply.text, fields),
            Self::Latency(most) => ceiling("latency_ms", reply.latency_ms, *most),
            Self::Cost(most) => ceiling("cost", reply.cost, *most),
        }
    }
}

fn json(text: &str, fields: &[String]) -> Verdict {
    let value: Value = match serde_json::from_str(text) {
        Ok(value) => value,
        Err(error) => return Verdict::fail(format!("is not valid JSON: {error}")),
    };
    let lacks =
        |field: &&String| field.split('.').try_fold(&value, |value, name| value.get(name)).is_none_or(Value::is_null);
    match fields.iter().filter(lacks).map(String::as_str).collect::<Vec<_>>() {
        missing if missing.is_empty() => Verdict::pass("is valid JSON with every required field"),
        missing => Verdict::fail(format!("lacks the field {}", missing.join(", "))),
    }
}
