//! GitHub and GitLab. `provider` speaks their APIs, through the client in `http`.

#[cfg(feature = "http")]
pub mod http;
#[cfg(feature = "provider")]
pub mod provider;
