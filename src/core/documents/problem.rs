//! What can be wrong with a document.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    language::{Frame, Joined, Language, Quoted, Worded, messages},
    names::{Diagnostic, Id, Invalid, RepoPath, Slug},
};

/// What is wrong with a document, and where. The caller adds the file's name.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, JsonSchema)]
pub struct Problem {
    /// Counted from 1.
    pub line: Option<usize>,
    pub message: Mistake,
}

impl Problem {
    /// A problem with the document as a whole.
    pub fn new(message: impl Into<Mistake>) -> Self {
        Self { line: None, message: message.into() }
    }

    pub fn at(line: usize, message: impl Into<Mistake>) -> Self {
        Self { line: Some(line), message: message.into() }
    }
}

impl Worded for Problem {
    fn in_language(&self, language: Language) -> String {
        let text = self.message.in_language(language);
        match self.line {
            Some(line) => Frame::AtLine { line: line as u64, text }.in_language(language),
            None => text,
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.in_language(Language::English))
    }
}

impl std::error::Error for Problem {}

messages! {
    /// What is wrong in a document. Each `text` is the quoted start of the writer's own words.
    pub enum Mistake in "mistakes" {
        // Any file
        Invalid { invalid: Invalid },
        Unparsed { diagnostic: Diagnostic },
        Executable,
        NotPlainFile,
        Oversized { limit: usize },
        CutOff { diagnostic: Diagnostic },
        TooLarge { mebibytes: usize },
        TooManyLines { limit: usize },
        NotUnicode,
        NulByte,
        LoneCarriageReturn,
        LongHeading { limit: usize },
        UnclosedBlock,
        UnclosedComment,
        IdReused { id: Id, first: usize },

        // Front matter and settings
        FrontMatterUnclosed,
        FrontMatterMissing { fields: Joined<&'static str> },
        InFrontMatter { diagnostic: Diagnostic },
        NumberInComment,
        StatusField,
        UnknownSchema { schema: u32 },

        // Unfinished and vague wording
        OpenQuestion { text: String },
        Placeholder { text: String },
        TitlePlaceholder,
        Opinion { quoted: Quoted },
        OpenLimit { quoted: Quoted },
        NoNumber { quoted: Quoted },
        Vague { quoted: Quoted },
        NoCriterion,
        NoContent,
        NoOutcome,
        Manual,
        NoEvidence,
        DeadPattern { pattern: String },
        TestFileAbsent { file: String },
        AssertedFileUnfit { path: RepoPath },
        SnippetAbsent { path: RepoPath, quoted: Quoted },
        TooManyAssertions { path: RepoPath, limit: usize },

        // Specs
        CriterionInDelivery,
        CriterionOutside { id: Id, form: &'static str },
        CriterionEmpty { id: Id },
        HeadingLevel { level: usize, needed: usize, form: &'static str },
        HeadingId { form: &'static str },
        HeadingTitle { id: Id, form: &'static str },
        NotHeading { form: &'static str },
        UnknownTag { text: String },
        NothingToRead,
        NotGherkin,
        LongNames { mebibytes: usize },
        UnknownGherkinLanguage { text: String },
        ColourCodes,
        CriterionWithoutText,
        CriteriaEmpty,
        DeliverySpec,
        Redeclared { id: Id, first: usize },
        NoCriteriaList,
        ScenarioNotHeading,
        UncountedObligation,
        UncountedScenario,
        SetAside,
        NotRequirementHeading,
        UnpairedRename,
        UnmatchedRequirement { quoted: Quoted },
        NameTaken { quoted: Quoted },
        NameReused { quoted: Quoted },
        HiddenHeading,
        NotSpecFolder,
        CrowdedFolder { limit: usize },

        // Plans
        InReport { invalid: Invalid },
        FencedValues { label: String },
        NotListItem { text: String, label: String },
        NoLabel,
        OutsideTask { label: String },
        VerifyMisplaced,
        LabelMisplaced { label: String },
        SecondSelect,
        NotId { text: String },
        NotCommand { text: String },
        NotPaths { text: String },
        ReportOutside { text: String },
        NotProof { text: String },

        // Reviews
        ReviewerPlaceholder,
        FailAnnounced,
        FailureHidden,
        StrayFinding,
        StrayVerdict,
        NotVerdict { text: String },
        NotFinding { text: String },
        FindingState { text: String },
        JudgedTwice { id: Id, first: usize },

        // Decisions and the contract
        NoHeading { id: Id },
        HeadingDiffers { text: String, id: Id },
        DecisionEmpty,
        TooManyRules { rules: usize, patterns: usize },
        RuleIgnored,
        RuleEmpty,
        RuleForm { rule: String, form: &'static str },
        UnknownRule { text: String },
        UnknownManifest { text: String },
        RuleOnSeveralLines,
        UnpairedQuotes { text: String },
        ValueEmpty,
        LongPattern { text: String, limit: usize },
        NotRegex { text: String, diagnostic: Diagnostic },

        // Breaches of the contract
        ForbiddenPath,
        ForbiddenPattern,
        Uninspectable,
        DependencyForbidden { text: String },
        SourceForbidden { text: String },
        IncludeUnchecked { text: String },
        DependenciesUnknown { cause: Box<Mistake> },
        NotManifest,
        NotUnderstood { text: String },
        BlockUnclosed,
        Dynamic,
        OtherEncoding,

        // Editing and converting
        PinDamaged,
        PinRepeated,
        PinUnopened,
        PinUnclosed { closing: &'static str },
        PinEdited { name: Slug },
        RulesHidden,
        ProofsNotAdded,
        RequirementsNotEdited,
        RequirementsNotRestored,
        BadPrefix { quoted: Quoted },
        NotProposal,
        PrerequisiteBelow { slug: Slug, needed: Slug },
        ListedTwice { slug: Slug },
        OwnRequirements,
        DecisionMisnamed,
        InSetting { name: &'static str, cause: Box<Mistake> },
        InFile { name: String, problem: Box<Problem> },
    }
}

impl Mistake {
    /// What another crate's parser said.
    pub fn unparsed(error: impl ToString) -> Self {
        Self::Unparsed { diagnostic: Diagnostic::new(error) }
    }
}

impl From<Invalid> for Mistake {
    fn from(invalid: Invalid) -> Self {
        Self::Invalid { invalid }
    }
}
