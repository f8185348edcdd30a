//! Which failures are worth another attempt, and after how long.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bstr::ByteSlice;

use super::Reply;

/// What GitHub asks of a client that is limited and not told for how long.
const UNSTATED_PAUSE: Duration = Duration::from_secs(60);

/// The pause that a rate limit calls for. The request was refused, so it can always be sent again.
pub(super) fn after_rate_limit(reply: &Reply) -> Option<Duration> {
    // OpenAI also answers 429 to an account that is out of credit, which no pause mends.
    if !matches!(reply.status, 403 | 429) || reply.body.contains_str("insufficient_quota") {
        return None;
    }
    // GitHub also answers 403 to a limit, so only the headers or the message tell it from a lack of permission.
    let is_limit = || reply.status == 429 || reply.message().is_some_and(|message| message.contains("rate limit"));
    seconds(reply, "retry-after").or_else(|| until_reset(reply)).or_else(|| is_limit().then_some(UNSTATED_PAUSE))
}

pub(super) fn after_fault(reply: &Reply, backoff: Duration) -> Option<Duration> {
    matches!(reply.status, 408 | 500..600).then(|| seconds(reply, "retry-after").unwrap_or(backoff))
}

/// Whether a failure to get any reply may be gone in a moment. A bad certificate is reported as invalid data.
pub(super) fn may_pass(error: &ureq::Error) -> bool {
    match error {
        ureq::Error::Io(error) => error.kind() != std::io::ErrorKind::InvalidData,
        other => matches!(other, ureq::Error::Timeout(_) | ureq::Error::ConnectionFailed),
    }
}

fn until_reset(reply: &Reply) -> Option<Duration> {
    let reset = seconds(reply, "x-ratelimit-reset").filter(|_| reply.header("x-ratelimit-remaining") == Some("0"))?;
    Some(reset.saturating_sub(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()))
}

fn seconds(reply: &Reply, header: &str) -> Option<Duration> {
    reply.header(header)?.parse().ok().map(Duration::from_secs)
}
