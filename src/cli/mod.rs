//! Arguments, prompts and printing: one file for each group of commands.

pub(crate) mod choices;
pub(crate) mod environment;
pub(crate) mod pull_request;

mod accept;
mod actions;
mod adopt;
#[cfg(feature = "provider")]
mod adoption;
mod catalogue;
pub(crate) mod common;
mod demo;
mod emit;
mod exit;
#[cfg(feature = "provider")]
mod forge;
mod gate;
mod health;
mod help;
mod history;
mod hook;
mod inbox;
mod keys;
mod ledger;
mod manual;
pub(crate) mod output;
mod overwrite;
mod pager;
mod policy;
mod policy_versions;
mod ratify;
mod release;
mod report;
pub(crate) mod results;
pub(crate) mod review;
mod schema;
mod sign;
mod signer_options;
mod sync;
pub(crate) mod testing;

use clap::{ArgMatches, Args, CommandFactory, FromArgMatches, Parser, Subcommand};
pub use exit::Exit;

pub use self::common::Common;
use self::{catalogue::Uses, exit::EXIT_CODES};
use crate::{tools, workflow::Result};

/// Proves before a merge that the right people, and a protected CI, signed exactly this change.
#[derive(Parser)]
#[command(name = "countersign", version, after_help = EXIT_CODES, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

// Each command's options are built only if it is the one that runs.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// List what waits for your signature, on every branch
    Inbox(inbox::InboxArgs),
    /// Show the dossier: what was agreed, tested, reviewed and changed
    Report(report::ReportArgs),
    /// Read a phase of a delivery, and sign it
    Approve(sign::ApproveArgs),
    /// Object to a phase, which cancels its approvals until a signer overrules you
    Reject(sign::RejectArgs),
    /// Take back your approvals of a phase
    Withdraw(sign::WithdrawArgs),
    /// Answer afterwards for a step that landed and fails the audit
    Ratify(ratify::RatifyArgs),
    /// Print the digest and the manifest that an approval would sign
    ApprovalSubject(sign::ApprovalSubjectArgs),
    /// Exchange records with a remote
    Sync(sync::SyncArgs),
    /// List records, each with why it counts or does not
    #[command(subcommand)]
    Ledger(ledger::LedgerCommand),
    /// Say what a finding means, and how to mend it
    Explain(report::ExplainArgs),

    /// Write the project's settings
    Init(tools::scaffold::setup_command::InitArgs),
    /// Start a delivery: its spec, its plan and a requirement
    New(tools::scaffold::new_command::NewArgs),
    /// Start a decision, which a change to the architecture contract needs
    Decision(tools::scaffold::setup_command::DecisionArgs),
    /// Apply the contract's rules to the whole tree
    Audit(gate::AuditArgs),
    /// Show where each delivery on the branch stands, and the next step
    Status(report::StatusArgs),
    /// Show a delivery's spec and plan, or the contract, with an approval code
    Proposal(accept::ProposalArgs),
    /// Record a local, unsigned acceptance of what a code was shown for
    Accept(accept::AcceptArgs),
    /// Set up a coding agent's client
    Install(tools::agent::guide::command::InstallArgs),
    /// Print the workflow, the rules and the context for a phase of the work
    Phase(tools::agent::guide::command::PhaseArgs),
    /// Print what is needed to work on a delivery, within a size budget
    Context(tools::agent::guide::command::ContextArgs),
    /// Build, verify and review an approved delivery with an adapter
    Run(tools::agent::drive::command::RunArgs),
    /// Show what the adapter can do
    Adapter(tools::agent::drive::command::AdapterArgs),
    /// Serve a coding agent over the Model Context Protocol, on standard input and output
    #[cfg(feature = "mcp")]
    Mcp(tools::agent::mcp::command::McpArgs),
    /// Show how an AtipSpec project becomes a Countersign one, or convert it
    Migrate(tools::migrate::command::MigrateArgs),
    /// Print the reviewer's packet, or record a review
    Review(review::ReviewArgs),
    /// Note that a task of the plan is done
    TaskDone(tools::team::command::TaskDoneArgs),
    /// List the open deliveries on every branch, their owners, and where two meet
    Team(tools::team::command::TeamArgs),
    /// Show a roadmap of deliveries, or add to one
    Initiative(tools::team::command::InitiativeArgs),
    /// Copy a shared contract into this project's, at a fixed commit
    ContractPin(tools::team::command::ContractPinArgs),
    /// Compare deliveries made with and without Countersign
    Pilot(tools::pilot::command::PilotArgs),
    /// Run the gate on one delivery
    Check(gate::CheckArgs),

    /// Break the code in small ways, and see whether each criterion's tests notice
    #[cfg(feature = "strength")]
    Strength(tools::strength::command::StrengthArgs),
    /// Show the evidence on one criterion's strength, and the change that would answer it
    Brief(tools::strength::brief::command::BriefArgs),
    /// Run the plan's commands, and read their test reports
    Verify(testing::VerifyArgs),
    /// Sign a passing run, as CI
    Attest(testing::AttestArgs),
    /// Say whether a branch may merge
    MergeCheck(gate::MergeCheckArgs),
    /// Judge a push on the server, as git's pre-receive hook
    Hook(hook::HookArgs),
    /// Run the gate on one delivery, and record a receipt
    Deliver(gate::DeliverArgs),

    /// Show how a spec or a test report is read
    Parse(tools::trace::command::ParseArgs),
    /// Give each id of the specs a status, from test reports
    Trace(tools::trace::command::TraceArgs),
    /// List the tests that each criterion is bound to
    Bind(tools::trace::command::BindArgs),
    /// List the changed files that no approved spec governs
    Drift(tools::trace::command::DriftArgs),
    /// Grade specs by how well they can be verified
    Lint(tools::trace::command::LintArgs),
    /// Check an agent's plan against a spec
    ProposalCheck(tools::trace::command::ProposalCheckArgs),
    /// Import a spec into a delivery's living spec
    SpecBind(tools::trace::command::SpecBindArgs),
    /// Print an id prefix that no visible branch uses
    Ids(tools::trace::command::IdsArgs),
    /// Draft specs for existing code and tests, with a model
    #[cfg(feature = "model")]
    Reverse(tools::model::command::ReverseArgs),
    /// Audit a range: was each step accepted, and by whom?
    History(history::HistoryArgs),
    /// Write an audit pack for a range: its records, policies and report, to be checked with ssh-keygen alone
    Export(history::ExportArgs),
    /// Audit everything up to a commit, and sign that some artifacts belong to it
    Release(release::ReleaseArgs),
    /// Check a signed release and its artifacts, offline and with no repository
    VerifyRelease(release::VerifyReleaseArgs),
    /// Sign the approvals that people gave on a pull request, as the collector
    #[cfg(feature = "provider")]
    SyncApprovals(forge::SyncApprovalsArgs),
    /// Keep one comment on a pull request up to date
    #[cfg(feature = "provider")]
    Comment(forge::CommentArgs),

    /// Guard this repository: publish a policy, and set the forge to require the gate
    #[cfg(feature = "provider")]
    Adopt(adoption::AdoptArgs),
    /// Write, edit, check, pin and compare trust policies
    Policy(policy::AdministerArgs),
    /// Write the CI templates and the adoption guide, filled in for this repository
    EnterpriseInit(adopt::EnterpriseInitArgs),
    /// Check a clone or a CI job for what commonly goes wrong
    Doctor(adopt::DoctorArgs),
    /// Run the desk, where people read and sign in a browser, with a passkey
    #[cfg(feature = "desk")]
    Serve(crate::desk::command::ServeArgs),
    /// See the whole chain in a scratch repository, with throwaway keys
    Demo(demo::DemoArgs),
    /// Print a shell's completion script
    Completions(manual::CompletionsArgs),
    /// Print the command reference, or write man pages
    Manual(manual::ManualArgs),
    /// Print the JSON Schema of the policy, the config, or a command's output
    Schema(schema::SchemaArgs),
}

pub fn run() -> Exit {
    let parsed = matches().and_then(|matches| Ok((Cli::from_arg_matches(&matches)?, matches)));
    let (Cli { command, mut common }, matches) = match parsed {
        Ok(parsed) => parsed,
        Err(error) => return help::answer(error, Cli::command()),
    };
    common.uses = Uses::of_running(&matches);
    common.adopt_language();
    let checked = common.check_format().and_then(|()| common.guard_outputs(&matches));
    checked.and_then(|()| command.run(&common)).unwrap_or_else(|error| common.report(error))
}

/// clap copies the common options into each of its commands. So it is first given only the one that seems to be named,
/// and all of them if that fails.
fn matches() -> clap::error::Result<ArgMatches> {
    let program = Cli::command();
    let named = std::env::args_os().skip(1).find_map(|word| program.find_subcommand(word).cloned());
    let alone = named.map(|it| clap::Command::new("countersign").subcommand(it).subcommand_required(true));
    alone.and_then(|it| Common::augment_args(it).try_get_matches().ok()).map_or_else(|| program.try_get_matches(), Ok)
}

impl Command {
    fn run(self, common: &Common) -> Result<Exit> {
        match self {
            Self::Inbox(command) => command.run(common),
            Self::Ledger(command) => command.run(common),
            Self::Explain(command) => command.run(common),
            Self::Report(command) => command.run(common),
            Self::Status(command) => command.run(common),
            Self::Approve(command) => command.run(common),
            Self::Reject(command) => command.run(common),
            Self::Withdraw(command) => command.run(common),
            Self::Ratify(command) => command.run(common),
            Self::ApprovalSubject(command) => command.run(common),
            Self::Sync(command) => command.run(common),
            Self::Run(command) => command.run(common),
            Self::Adapter(command) => command.run(common),
            #[cfg(feature = "mcp")]
            Self::Mcp(command) => Ok(command.run(common)),
            Self::Migrate(command) => command.run(common),
            Self::Review(command) => command.run(common),
            Self::Check(command) => command.run(common),
            #[cfg(feature = "strength")]
            Self::Strength(command) => command.run(common),
            Self::Brief(command) => command.run(common),
            Self::Verify(command) => command.run(common),
            Self::Attest(command) => command.run(common),
            Self::MergeCheck(command) => command.run(common),
            Self::Hook(command) => command.run(common),
            Self::Init(command) => command.run(common),
            Self::New(command) => command.run(common),
            Self::Decision(command) => command.run(common),
            Self::Audit(command) => command.run(common),
            #[cfg(feature = "provider")]
            Self::Adopt(command) => command.run(common),
            Self::Policy(command) => command.run(common),
            Self::EnterpriseInit(command) => command.run(common),
            Self::Doctor(command) => command.run(common),
            #[cfg(feature = "desk")]
            Self::Serve(command) => command.run(common),
            Self::Demo(command) => command.run(),
            Self::Completions(command) => command.run(Cli::command()),
            Self::Manual(command) => command.run(Cli::command()),
            Self::Schema(command) => command.run(),
            Self::Proposal(command) => command.run(common),
            Self::Accept(command) => command.run(common),
            Self::Install(command) => command.run(common),
            Self::Phase(command) => command.run(common),
            Self::TaskDone(command) => command.run(common),
            Self::Team(command) => command.run(common),
            Self::Initiative(command) => command.run(common),
            Self::ContractPin(command) => command.run(common),
            Self::Pilot(command) => command.run(common),
            Self::Context(command) => command.run(common),
            Self::Deliver(command) => command.run(common),
            Self::Parse(command) => command.run(common),
            Self::Trace(command) => command.run(common),
            Self::Bind(command) => command.run(common),
            Self::Drift(command) => command.run(common),
            Self::Lint(command) => command.run(common),
            Self::ProposalCheck(command) => command.run(common),
            Self::SpecBind(command) => command.run(common),
            Self::Ids(command) => command.run(common),
            #[cfg(feature = "model")]
            Self::Reverse(command) => command.run(common),
            Self::History(command) => command.run(common),
            Self::Release(command) => command.run(common),
            Self::VerifyRelease(command) => command.run(common),
            Self::Export(command) => command.run(common),
            #[cfg(feature = "provider")]
            Self::SyncApprovals(command) => command.run(common),
            #[cfg(feature = "provider")]
            Self::Comment(command) => command.run(common),
        }
    }
}
