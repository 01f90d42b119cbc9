//! A workbook's cell as text: its value, and what Excel shows of it.

use calamine::{DataRef, NumberFormat};
use ssfmt::FormatOptions;

/// What Excel shows of a number or a date, where its format says more than "General".
///
/// Excel's own short dates follow the reader's region, so there is no one thing that they show. They keep their values.
pub(crate) fn shown(cell: &DataRef<'_>, format: &NumberFormat, options: &FormatOptions) -> Option<String> {
    const REGIONAL_DATES: [u32; 2] = [14, 22];
    let number = match cell {
        DataRef::Int(value) => *value as f64,
        DataRef::Float(value) => *value,
        DataRef::DateTime(moment) => moment.as_f64(),
        _ => return None,
    };
    let code = format.format_code.as_str();
    if matches!(code, "" | "General" | "@") || format.format_id.is_some_and(|id| REGIONAL_DATES.contains(&id)) {
        return None;
    }
    let text = ssfmt::format(number, code, options).ok()?;
    Some(text.split_whitespace().collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty())
}

pub(crate) fn value(value: &DataRef<'_>, format: &str) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::Bool(truth) => truth.to_string(),
        DataRef::Int(value) => number(*value as f64, format),
        DataRef::Float(value) => number(*value, format),
        DataRef::Error(error) => error.to_string(),
        DataRef::DateTime(moment) if moment.is_duration() || moment.as_f64() < 1.0 => {
            clock((moment.as_f64() * 86_400.0).round() as u64)
        }
        DataRef::DateTime(moment) => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            let date = format!("{year:04}-{month:02}-{day:02}");
            match u64::from(hour) * 3600 + u64::from(minute) * 60 + u64::from(second) {
                0 => date,
                seconds => format!("{date} {}", clock(seconds)),
            }
        }
    }
}

fn clock(seconds: u64) -> String {
    let minutes = format!("{:02}:{:02}", seconds / 3600, seconds / 60 % 60);
    if seconds.is_multiple_of(60) { minutes } else { format!("{minutes}:{:02}", seconds % 60) }
}

/// A number to a spreadsheet's 15 digits, with the per cent sign or leading zeros that its format shows.
fn number(value: f64, format: &str) -> String {
    let rounded = |value: f64| format!("{value:.14e}").parse().unwrap_or(value);
    match format {
        _ if format.ends_with('%') && !format.ends_with("\\%") => format!("{}%", rounded(value * 100.0)),
        _ if format.bytes().all(|byte| byte == b'0') => {
            format!("{:0width$}", rounded(value), width = format.len().min(64))
        }
        _ => rounded(value).to_string(),
    }
}
