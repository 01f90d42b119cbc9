//! Which hosts are called directly, whatever proxy the environment names.

use std::net::IpAddr;

use ipnet::IpNet;
use ureq::{Proxy, ProxyProtocol};

use crate::TargetError;

/// The variables that may name a proxy, in the order in which ureq reads them.
const VARIABLES: [&str; 6] = ["ALL_PROXY", "all_proxy", "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"];

/// Fails if `host` is to be called through a proxy that cannot be used. ureq would then call it directly.
pub(super) fn check(host: &str) -> Result<(), TargetError> {
    let named =
        VARIABLES.iter().find_map(|name| Some((name, std::env::var(name).ok().filter(|value| !value.is_empty())?)));
    match named {
        Some((name, address)) if !is_direct(host) && !is_usable(&address) => Err(TargetError::fatal(format!(
            "the proxy in {name} cannot be used; give an http:// or https:// proxy there, or list {host} in NO_PROXY"
        ))),
        _ => Ok(()),
    }
}

fn is_usable(address: &str) -> bool {
    Proxy::new(address).is_ok_and(|proxy| matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https))
}

/// Whether `host` is this machine, or is listed in `no_proxy` or `NO_PROXY`.
pub(super) fn is_direct(host: &str) -> bool {
    let list =
        ["no_proxy", "NO_PROXY"].iter().filter_map(|name| std::env::var(name).ok()).find(|list| !list.is_empty());
    is_local_or_listed(host, &list.unwrap_or_default())
}

/// The list is read as curl reads it: a name covers its subdomains, an address may be a network, and `*` is all.
fn is_local_or_listed(host: &str, list: &str) -> bool {
    let host = host.trim_matches(['[', ']']).trim_end_matches('.').to_lowercase();
    let mut entries = list.split([',', ' ', '\t']).filter(|entry| !entry.is_empty());
    if list.trim() == "*" {
        return true;
    }
    if let Ok(address) = host.parse::<IpAddr>() {
        let covers = |entry: &str| {
            entry.trim_matches(['[', ']']).parse() == Ok(address)
                || entry.parse::<IpNet>().is_ok_and(|net| net.contains(&address))
        };
        return address.to_canonical().is_loopback() || address.is_unspecified() || entries.any(covers);
    }
    let covers = |entry: &str| {
        let domain = entry.trim_start_matches('*').trim_matches('.').to_lowercase();
        host == domain || host.ends_with(&format!(".{domain}"))
    };
    covers("localhost") || entries.any(covers)
}

#[cfg(test)]
mod tests {
    use super::{is_local_or_listed, is_usable};

    #[test]
    fn only_an_http_proxy_can_be_used() {
        assert!(is_usable("http://user:word@proxy.test:3128") && is_usable("proxy.test:3128"));
        assert!(
            !is_usable("socks5://proxy.test:1080") && !is_usable("http://proxy test") && !is_usable("ftp://proxy.test")
        );
    }

    #[test]
    fn loopback_and_listed_hosts_are_called_directly() {
        let list = "example.com, .corp.test 10.0.0.0/8,fd00::1";
        for host in [
            "localhost",
            "kb.localhost",
            "127.9.9.9",
            "[::1]",
            "Example.com.",
            "kb.example.com",
            "corp.test",
            "10.2.3.4",
            "[fd00::1]",
        ] {
            assert!(is_local_or_listed(host, list), "{host}");
        }
        for host in ["notexample.com", "example.com.test", "11.0.0.1", "localhost.test"] {
            assert!(!is_local_or_listed(host, list), "{host}");
        }
        assert!(is_local_or_listed("kb.test", "*"));
    }
}
