//! Why text is not a value of its type.

use std::fmt;

use strum::{EnumIter, IntoEnumIterator};

use crate::language::{Frame, Language, Quoted, Worded, messages};

/// Text that is not a valid value of its type.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Invalid {
    text: Quoted,
    expected: Expected,
    cause: Option<Box<Because>>,
}

impl Invalid {
    pub fn new(text: &str, expected: Expected) -> Self {
        Self { text: Quoted(text.chars().take(200).collect()), expected, cause: None }
    }

    pub fn because(self, cause: Because) -> Self {
        Self { cause: Some(cause.into()), ..self }
    }

    /// For a value that has the form of another type.
    pub fn instead_of(self, expected: Expected) -> Self {
        Self { expected, ..self }
    }
}

impl Worded for Invalid {
    fn in_language(&self, language: Language) -> String {
        let frame =
            Frame::IsNot { text: self.text.in_language(language), expected: self.expected.in_language(language) };
        let cause = self.cause.as_ref().map(|cause| format!(": {}", cause.in_language(language)));
        frame.in_language(language) + &cause.unwrap_or_default()
    }
}

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.in_language(Language::English))
    }
}

impl std::error::Error for Invalid {}

messages! {
    /// What completes the sentence "... is not".
    #[derive(EnumIter)]
    pub enum Expected in "expected" {
        DeliveryName,
        CapabilityName,
        RepositoryName,
        Id,
        Identity,
        AccountId,
        ApprovalCode,
        Digest,
        GitId,
        Phase,
        Time,
        Address,
        HttpsAddress,
        Origin,
        Pattern,
        ShortPattern { limit: usize },
        InnerPattern,
        Patterns,
        ShortPatterns { limit: usize },
        ProjectPath,
        SourcePath,
        SpecFolder,
        Kind,
        Risk,
        Severity,
        TrustSetting,
        StrengthGate,
        Percentage,
        Assertion,
        Method,
        Key,
        Fingerprint,
        Forge,
        ForgePath,
        Marker,
        InOrder,
        ModeAndDigest,
        ModelApi,
        Number,
        Amount,
    }
}

messages! {
    /// Why text is not what was expected.
    pub enum Because in "because" {
        NameRule { limit: usize },
        OddCharacter { hex: String },
        IdentityRule,
        Unparsed { diagnostic: Diagnostic },
        KeyIsCertificate,
        KeyUnsupported,
        KeyOffCurve,
        KeyOfSmallOrder,
        KeyNotCanonical,
        RsaTooShort,
        RsaTooLong,
        RsaExponentOne,
    }
}

messages! {
    /// What another crate or the system said. That is English, so other languages give its gist.
    pub enum Diagnostic in "diagnostics" {
        UnknownField { said: String, field: String },
        MissingField { said: String, field: String },
        EmptyField { said: String, field: String },
        Repeated { said: String },
        NotExpected { said: String, text: String, expected: Expected },
        WrongValue { said: String },
        NotFound { said: String },
        Forbidden { said: String },
        Other { said: String },
    }
}

impl Diagnostic {
    /// serde passes every error on as text, even an [`Invalid`], so its kind is told from serde's fixed wording.
    pub fn new(said: impl ToString) -> Self {
        let said = said.to_string();
        let field_after = |start: &str| Some(said.split_once(start)?.1.split_once('`')?.0.to_owned());
        let empty_field = || Some(said.strip_suffix("` is empty")?.rsplit('`').next()?.to_owned());
        let has = |marks: &[&str]| marks.iter().any(|mark| said.contains(mark));
        if let Some((text, expected)) = said.rsplit_once("\" is not ").and_then(not_expected) {
            Self::NotExpected { said, text, expected }
        } else if let Some(field) = field_after("unknown field `") {
            Self::UnknownField { said, field }
        } else if let Some(field) = field_after("missing field `") {
            Self::MissingField { said, field }
        } else if let Some(field) = empty_field() {
            Self::EmptyField { said, field }
        } else if has(&["duplicate "]) {
            Self::Repeated { said }
        } else if has(&["invalid type", "invalid value", "invalid length", "unknown variant", " is not a "]) {
            Self::WrongValue { said }
        } else {
            Self::Other { said }
        }
    }
}

impl From<std::io::Error> for Diagnostic {
    fn from(error: std::io::Error) -> Self {
        let said = error.to_string();
        match error.kind() {
            std::io::ErrorKind::NotFound => Self::NotFound { said },
            std::io::ErrorKind::PermissionDenied => Self::Forbidden { said },
            _ => Self::Other { said },
        }
    }
}

/// The quoted text and the [`Expected`] of an [`Invalid`], from its English on each side of `" is not `.
fn not_expected((before, after): (&str, &str)) -> Option<(String, Expected)> {
    let text = format!("\"{}\"", before.split_once('"')?.1);
    let matching = Expected::iter().filter(|expected| after.starts_with(&expected.to_string()));
    Some((text, matching.max_by_key(|expected| expected.to_string().len())?))
}
