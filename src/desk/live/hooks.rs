//! `/hooks/NAME`. It answers under any host name, since the check needs no `[passkeys]`.

use std::sync::{Arc, LazyLock};

use axum::{
    extract::{Request, State},
    http::StatusCode,
};

use crate::{
    desk::{guard, site::Site, visit::read_body},
    forge::{
        api::Vendor,
        checks::{Hint, WebhookSecret},
    },
};

/// A larger event is turned away, and the next poll finds its news.
const MAX_EVENT_BYTES: usize = 1 << 20;

/// Stands in where there is no secret, so that the time taken does not tell which names exist.
static DECOY: LazyLock<Option<WebhookSecret>> = LazyLock::new(|| WebhookSecret::new(Vendor::GitHub, b"decoy"));

pub async fn receive(State(site): State<Arc<Site>>, request: Request) -> Result<StatusCode, StatusCode> {
    let (parts, body) = request.into_parts();
    guard::HOOKS.admit(&guard::client_of(&parts))?;
    let body = read_body(body, MAX_EVENT_BYTES).await?;
    let heard = tokio::task::spawn_blocking(move || {
        let name = parts.uri.path().rsplit('/').next().unwrap_or_default();
        let found = site.checked().find(|(repository, _)| repository.name.as_str() == name);
        let Some((repository, check, secret)) = found.and_then(|(it, check)| Some((it, check, check.secret.as_ref()?)))
        else {
            std::hint::black_box(DECOY.as_ref().map(|decoy| decoy.has_signed(&parts.headers, &body)));
            return None;
        };
        secret.has_signed(&parts.headers, &body).then(|| check.signals.wake(repository, &Hint::of(&body)))
    });
    heard.await.ok().flatten().map(|()| StatusCode::NO_CONTENT).ok_or(StatusCode::UNAUTHORIZED)
}
