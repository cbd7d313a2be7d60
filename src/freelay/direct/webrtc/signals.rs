//! The JSON of offers, answers and candidates.

use std::net::Ipv4Addr;

use rtc::ice::candidate::{Candidate, unmarshal_candidate};
use serde_json::{Value, json};

pub fn write_description(sdp: &str) -> Vec<u8> {
    json!({ "sdp": sdp }).to_string().into()
}

pub fn write_candidate(candidate: &str, mid: &str) -> Vec<u8> {
    json!({ "candidate": candidate, "index": 0, "mid": mid }).to_string().into()
}

fn read_text(body: &[u8], key: &str) -> Option<String> {
    Some(serde_json::from_slice::<Value>(body).ok()?.get(key)?.as_str()?.into())
}

/// Gives the SDP without its candidates, and those that can be used, so that they pass the same checks as trickled ones.
pub fn read_description(body: &[u8]) -> Option<(String, Vec<Candidate>)> {
    let sdp = read_text(body, "sdp")?;
    let (candidates, rest): (Vec<_>, Vec<_>) = sdp.split_inclusive('\n').partition(|it| it.starts_with("a=candidate:"));
    Some((rest.concat(), candidates.into_iter().filter_map(parse_candidate).collect()))
}

/// Gives nothing for the end of the list, nor for a candidate that cannot be used.
pub fn read_candidate(body: &[u8]) -> Option<Candidate> {
    parse_candidate(&read_text(body, "candidate")?)
}

/// A browser's `.local` names are passed over: its checks show its address when they arrive.
fn parse_candidate(line: &str) -> Option<Candidate> {
    let candidate = unmarshal_candidate(line.trim().trim_start_matches("a=").trim_start_matches("candidate:")).ok()?;
    let (ip, port) = (candidate.addr().ip().to_canonical(), candidate.port());
    let is_one_host = !ip.is_unspecified() && !ip.is_multicast() && ip != Ipv4Addr::BROADCAST && port != 0;
    (is_one_host && candidate.network_type().is_udp() && candidate.component() == 1).then_some(candidate)
}

/// The name of the one media section.
pub fn mid(sdp: &str) -> &str {
    sdp.lines().find_map(|line| line.strip_prefix("a=mid:")).unwrap_or("0")
}
