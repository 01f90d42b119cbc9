//! How long to wait before another attempt.

use std::time::{Duration, SystemTime};

use backon::{BackoffBuilder, ExponentialBuilder};
use ureq::http::HeaderMap;

/// A server that asks for a longer wait is taken to be talking nonsense.
const LONGEST_WAIT: Duration = Duration::from_secs(600);

/// The wait in `retry-after-ms`, or else in `Retry-After` as seconds or a date.
pub(super) fn asked_wait(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let number = |name: &str, unit: f64| Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? * unit).ok();
    let date = || httpdate::parse_http_date(header("retry-after")?).ok()?.duration_since(SystemTime::now()).ok();
    [number("retry-after-ms", 1e-3), number("retry-after", 1.0), date()]
        .into_iter()
        .flatten()
        .find(|wait| *wait <= LONGEST_WAIT)
}

/// The waits before each of `retries` further attempts: a quarter of a second, doubling up to 8, each with up to as
/// much again so that parallel calls spread out.
pub(super) fn waits(retries: u32) -> impl Iterator<Item = Duration> {
    let doubling =
        ExponentialBuilder::new().with_min_delay(Duration::from_millis(250)).with_max_delay(Duration::from_secs(8));
    doubling.with_jitter().with_max_times(retries as usize).build()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_names_its_wait_in_three_ways_and_nonsense_is_ignored() {
        let wait = |headers: &[(&'static str, &str)]| {
            asked_wait(&headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect())
        };
        assert_eq!(wait(&[("retry-after", "2")]), Some(Duration::from_secs(2)));
        assert_eq!(wait(&[("retry-after", "2"), ("retry-after-ms", "250")]), Some(Duration::from_millis(250)));
        assert_eq!(wait(&[("retry-after", "2"), ("retry-after-ms", "soon")]), Some(Duration::from_secs(2)));
        let date = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(300));
        assert!((200..=300).contains(&wait(&[("retry-after", &date)]).unwrap().as_secs()));
        for nonsense in ["-1", "NaN", "inf", "1e30", "86400", "", "Thu, 01 Jan 1970 00:00:00 GMT"] {
            assert_eq!(wait(&[("retry-after", nonsense)]), None, "{nonsense}");
        }
    }
}
