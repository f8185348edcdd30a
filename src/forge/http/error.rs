use super::Token;

/// Its text is one line, and never holds the token.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{request}: {cause}")]
pub struct HttpError {
    /// The method and the address, less any query.
    pub request: String,
    pub status: Option<u16>,
    pub cause: String,
}

impl HttpError {
    pub(super) fn new(request: &str, status: Option<u16>, cause: &str, token: Option<&Token>) -> Self {
        let clean = |text: &str| {
            let text = token.map_or_else(|| text.to_owned(), |token| token.redact(text));
            format!("{text:.400}").replace(char::is_control, " ")
        };
        Self { request: clean(request), status, cause: clean(cause) }
    }
}
