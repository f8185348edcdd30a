//! A GraphQL query. Both forges answer one with 200 even if it failed, and may then give only part of the data.

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::forge::http::{HttpClient, HttpError, Method, Repeat};

#[derive(Deserialize)]
struct Complaints {
    #[serde(default)]
    errors: Vec<Complaint>,
}

#[derive(Deserialize)]
struct Complaint {
    message: String,
}

#[derive(Deserialize)]
struct Answer<T> {
    data: T,
}

/// Sends a query to `url`. `take` picks what is wanted from its data, or says what is lacking.
pub fn query<T: DeserializeOwned, U>(
    client: &HttpClient,
    url: &str,
    (query, variables): (&str, Value),
    take: impl FnOnce(T) -> Result<U, &'static str>,
) -> Result<U, HttpError> {
    let reply =
        client.send(&Method::POST, url, &json!({ "query": query, "variables": variables }), Repeat::Harmless)?;
    match reply.json::<Complaints>()?.errors.first() {
        Some(complaint) => Err(reply.error(&complaint.message)),
        None => take(reply.json::<Answer<T>>()?.data).map_err(|lack| reply.error(lack)),
    }
}
