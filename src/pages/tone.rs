#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Tone {
    #[default]
    Plain,
    Good,
    Warning,
    Bad,
}

impl Tone {
    /// Says what colour says, for those who cannot see it.
    pub(super) fn symbol(self) -> &'static str {
        match self {
            Self::Plain => "○",
            Self::Good => "✓",
            Self::Warning => "●",
            Self::Bad => "✗",
        }
    }
}
