//! One question and its answer, over an OpenAI-compatible API or Anthropic's.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use strum::{Display, EnumString};

use super::{Discarded, Question, shape::AnswerShape};
use crate::{
    forge::http::{HttpClient, HttpError, HttpLimits, Method, Repeat, Reply, Route, Token},
    names::{ApiUrl, Expected, Invalid},
};

const MAX_TOKENS: &str = "max_tokens";
/// OpenAI's newer name, which some of its models insist on and some compatible servers ignore.
const MAX_COMPLETION_TOKENS: &str = "max_completion_tokens";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive, parse_err_ty = Invalid, parse_err_fn = not_an_api)]
pub enum Api {
    OpenAi,
    Anthropic,
}

fn not_an_api(text: &str) -> Invalid {
    Invalid::new(text, Expected::ModelApi)
}

impl Api {
    pub fn vendors_url(self) -> Result<ApiUrl, Invalid> {
        match self {
            Self::OpenAi => "https://api.openai.com/v1".parse(),
            Self::Anthropic => "https://api.anthropic.com/v1".parse(),
        }
    }

    fn path(self) -> &'static str {
        match self {
            Self::OpenAi => "/chat/completions",
            Self::Anthropic => "/messages",
        }
    }
}

/// Whom to ask. It comes from the caller alone, never from a repository.
#[derive(Debug, Clone)]
pub struct Endpoint {
    pub api: Api,
    pub url: ApiUrl,
    pub model: String,
    pub key: Option<Token>,
    /// The longest answer, reasoning included.
    pub max_tokens: u32,
    pub limits: HttpLimits,
    pub route: Route,
}

pub struct Model {
    endpoint: Endpoint,
    client: HttpClient,
    /// The absolute address that questions go to.
    address: String,
    /// These two change once, if the server refuses them by name.
    length_field: &'static str,
    sends_schema: bool,
}

/// The schema stays out of the `Value`, which would sort its keys.
#[derive(Serialize)]
struct Body<'a> {
    #[serde(flatten)]
    rest: Value,
    #[serde(flatten)]
    format: Option<AnswerFormat<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum AnswerFormat<'a> {
    ResponseFormat { r#type: &'a str, json_schema: NamedSchema<'a> },
    OutputConfig { format: TypedSchema<'a> },
}

#[derive(Serialize)]
struct NamedSchema<'a> {
    name: &'a str,
    strict: bool,
    schema: &'a AnswerShape,
}

#[derive(Serialize)]
struct TypedSchema<'a> {
    r#type: &'a str,
    schema: &'a AnswerShape,
}

impl Model {
    /// Sends nothing.
    pub fn new(endpoint: Endpoint) -> Result<Self, HttpError> {
        let Endpoint { api, url, key, limits, route, .. } = &endpoint;
        let client = HttpClient::new(url.clone(), *limits, route)?;
        let client = match (api, key) {
            (Api::OpenAi, Some(key)) => client.with_bearer(key),
            (Api::Anthropic, Some(key)) => client.with_token_in("x-api-key", key),
            (_, None) => client,
        };
        let client =
            if *api == Api::Anthropic { client.with_header("anthropic-version", "2023-06-01") } else { client };
        // People give the host alone, the base, or the whole address.
        let base = if url.to_string() == url.origin() { format!("{url}/v1") } else { url.to_string() };
        let address = format!("{}{}", base.trim_end_matches(api.path()), api.path());
        Ok(Self { endpoint, client, address, length_field: MAX_TOKENS, sends_schema: true })
    }

    pub fn name(&self) -> &str {
        &self.endpoint.model
    }

    pub fn origin(&self) -> &str {
        self.endpoint.url.origin()
    }

    /// The text of a whole answer. The outer error is a failure to get any.
    pub fn ask(&mut self, question: &Question) -> Result<Result<String, Discarded>, HttpError> {
        let reply = loop {
            match self.client.send(&Method::POST, &self.address, &self.body(question), Repeat::Harmless) {
                Err(refusal) if self.adapt_to(&refusal) => {}
                Err(refusal) if is_too_long(&refusal) => return Ok(Err(Discarded::TooLong)),
                outcome => break outcome?,
            }
        };
        let text = match self.endpoint.api {
            Api::OpenAi => completion(&reply)?,
            Api::Anthropic => message(&reply)?,
        };
        Ok(text.map(|text| self.without_key(&text)))
    }

    fn body<'a>(&self, Question { instructions, material, shape }: &'a Question) -> Body<'a> {
        let asked = json!({ "role": "user", "content": self.without_key(material) });
        let (mut rest, format) = match self.endpoint.api {
            Api::OpenAi => (
                json!({ "messages": [{ "role": "system", "content": instructions }, asked] }),
                AnswerFormat::ResponseFormat {
                    r#type: "json_schema",
                    json_schema: NamedSchema { name: "answer", strict: true, schema: shape },
                },
            ),
            Api::Anthropic => (
                json!({ "system": instructions, "messages": [asked] }),
                AnswerFormat::OutputConfig { format: TypedSchema { r#type: "json_schema", schema: shape } },
            ),
        };
        rest["model"] = self.name().into();
        rest[self.length_field] = self.endpoint.max_tokens.into();
        Body { rest, format: self.sends_schema.then_some(format) }
    }

    /// Whether the refusal names something that can be asked for in another way.
    fn adapt_to(&mut self, refusal: &HttpError) -> bool {
        let names = |word: &str| matches!(refusal.status, Some(400 | 422)) && refusal.cause.contains(word);
        if self.endpoint.api == Api::OpenAi && self.length_field == MAX_TOKENS && names(MAX_COMPLETION_TOKENS) {
            self.length_field = MAX_COMPLETION_TOKENS;
            return true;
        }
        let schema_words = ["response_format", "json_schema", "output_config", "output format", "structured output"];
        schema_words.into_iter().any(names) && std::mem::take(&mut self.sends_schema)
    }

    fn without_key(&self, text: &str) -> String {
        self.endpoint.key.as_ref().map_or_else(|| text.into(), |key| key.redact_prose(text))
    }
}

/// One question that does not fit must not cost the answers to the others.
fn is_too_long(refusal: &HttpError) -> bool {
    let names_it = ["context length", "context size", "context window", "prompt is too long"]
        .iter()
        .any(|words| refusal.cause.contains(words));
    refusal.status == Some(413) || (refusal.status == Some(400) && names_it)
}

/// An answer that is cut off or refused still arrives with status 200.
fn completion(reply: &Reply) -> Result<Result<String, Discarded>, HttpError> {
    #[derive(Deserialize)]
    struct Completion {
        choices: Vec<CompletionChoice>,
    }
    #[derive(Deserialize)]
    struct CompletionChoice {
        message: CompletionMessage,
        finish_reason: Option<String>,
    }
    #[derive(Deserialize)]
    struct CompletionMessage {
        content: Option<String>,
        refusal: Option<String>,
    }
    let choice = reply.json::<Completion>()?.choices.into_iter().next();
    let CompletionChoice { message, finish_reason } =
        choice.ok_or_else(|| reply.error("unexpected reply: it has no choices"))?;
    Ok(match finish_reason.as_deref() {
        Some("length") => Err(Discarded::CutOff),
        Some("content_filter") => Err(Discarded::Declined),
        _ if message.refusal.is_some_and(|refusal| !refusal.is_empty()) => Err(Discarded::Declined),
        _ => Ok(message.content.unwrap_or_default()),
    })
}

fn message(reply: &Reply) -> Result<Result<String, Discarded>, HttpError> {
    #[derive(Deserialize)]
    struct MessageReply {
        content: Vec<ContentBlock>,
        stop_reason: Option<String>,
    }
    #[derive(Deserialize)]
    struct ContentBlock {
        r#type: String,
        text: Option<String>,
    }
    let MessageReply { content, stop_reason } = reply.json()?;
    Ok(match stop_reason.as_deref() {
        Some("max_tokens" | "model_context_window_exceeded" | "pause_turn") => Err(Discarded::CutOff),
        Some("refusal") => Err(Discarded::Declined),
        _ => Ok(content.into_iter().filter(|block| block.r#type == "text").filter_map(|block| block.text).collect()),
    })
}
