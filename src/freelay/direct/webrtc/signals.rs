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
    // Anywhere in the line: the stack also reads one that follows a carriage return or a space.
    let (candidates, rest): (Vec<_>, Vec<_>) = sdp.split_inclusive('\n').partition(|it| it.contains("candidate:"));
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

#[cfg(test)]
mod tests {
    use rtc::peer_connection::sdp::RTCSessionDescription;

    use super::*;

    #[test]
    fn no_candidate_reaches_the_stack_inside_a_description() {
        let head =
            "v=0\r\no=- 1 1 IN IP4 0.0.0.0\r\ns=-\r\nt=0 0\r\nm=application 9 UDP/DTLS/SCTP webrtc-datachannel\r\n";
        let read_by_the_stack = |sdp: String| {
            let parsed = RTCSessionDescription::offer(sdp).unwrap().unmarshal().unwrap();
            parsed.media_descriptions[0].attributes.iter().filter(|it| it.is_ice_candidate()).count()
        };
        for start in ["a=", "\ra=", "a= "] {
            let sdp = format!("{head}{start}candidate:1 1 udp 1 192.0.2.1 9 typ host\r\n");
            let (passed_on, _) = read_description(&write_description(&sdp)).unwrap();
            assert_eq!((read_by_the_stack(sdp), read_by_the_stack(passed_on)), (1, 0), "{start:?}");
        }
    }
}
