//! Help, as the [catalogue](super::catalogue) shapes it. None of this is built unless someone asks for help.

use clap::{
    Arg, Command, ValueEnum,
    builder::PossibleValuesParser,
    error::{ContextKind, ErrorKind},
};

use super::{
    Exit,
    catalogue::{self, CatalogueEntry, Uses},
    output::{self, Format},
};

const MORE: &str = "`countersign help --all` lists every command. `countersign help COMMAND` shows its options.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HelpScope {
    Chain,
    All,
}

/// Answers a command line that names nothing to run: with help, the version, or what is wrong with it.
pub fn answer(error: clap::Error, program: Command) -> Exit {
    // clap's own `help` takes every word after it for the name of a command.
    if error.get(ContextKind::InvalidSubcommand).is_some_and(|word| word.to_string() == "--all") {
        let printed = output::print(&page(program, HelpScope::All).render_help().ansi().to_string());
        return printed.map_or(Exit::CannotJudge, |()| Exit::Passed);
    }
    match error.kind() {
        ErrorKind::DisplayHelp | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            page(program, HelpScope::Chain).try_get_matches().err().unwrap_or(error).exit()
        }
        _ => error.exit(),
    }
}

/// The program, with each command's common options hidden unless it uses them.
pub fn documented(mut program: Command) -> Command {
    program.build();
    tailored(program, "")
}

fn tailored(command: Command, typed: &str) -> Command {
    let uses = Uses::of(typed);
    command.mut_args(|option| if option.is_global_set() { as_used(option, uses) } else { option }).mut_subcommands(
        |below| {
            let typed = format!("{typed} {}", below.get_name());
            tailored(below, typed.trim_start())
        },
    )
}

fn as_used(option: Arg, uses: Uses) -> Arg {
    let is_used = |flag| uses.contains(flag);
    let (flag, option) = match option.get_id().as_str() {
        "policy" => (Uses::POLICY, option),
        "policy_sha256" => (Uses::PIN, option),
        "base" if is_used(Uses::NEEDS_BASE) => (Uses::BASE, option.required(true).help("What the branch merges into")),
        "base" if is_used(Uses::BASE_NARROWS) => {
            (Uses::BASE, option.help("Take only the specs that the change since this touches"))
        }
        "base" => (Uses::BASE, option),
        "head" if is_used(Uses::COMMIT_ONLY) => (Uses::HEAD, option.help("The commit that is judged [default: HEAD]")),
        "head" => (Uses::HEAD, option),
        "records" => (Uses::RECORDS, option),
        "number" => (Uses::NUMBER, option.required(is_used(Uses::NEEDS_NUMBER))),
        "queued" => (Uses::QUEUED, option),
        "language" => (Uses::LANGUAGE, option),
        "format" => {
            let formats = Format::value_variants().iter().filter_map(|format| {
                Some(format.to_possible_value()?.hide(*format == Format::Csv && !is_used(Uses::CSV)))
            });
            (Uses::FORMAT, option.value_parser(PossibleValuesParser::new(formats)))
        }
        _ => return option,
    };
    option.hide(!is_used(flag))
}

/// Lists the commands by who runs them, in place of clap's one long list.
fn page(program: Command, listing: HelpScope) -> Command {
    let program = documented(program);
    let (header, literal) = (*program.get_styles().get_header(), *program.get_styles().get_literal());
    let groups = groups(&program, listing);
    let width = groups.iter().flat_map(|(_, commands)| commands).map(|it| it.get_name().len()).max().unwrap_or(0);
    let mut text = String::new();
    for (heading, commands) in groups {
        text += &format!("\n{header}{heading}:{header:#}\n");
        for command in commands {
            let about = command.get_about().unwrap_or_default();
            text += &format!("  {literal}{:width$}{literal:#}  {about}\n", command.get_name());
        }
    }
    let more = if listing == HelpScope::Chain { format!("\n{MORE}\n") } else { String::new() };
    let options = format!("\n{header}Options:{header:#}\n{{options}}{{after-help}}");
    program.help_template(format!("{{about-with-newline}}\n{{usage-heading}} {{usage}}\n{text}{more}{options}"))
}

/// The commands of this build under their headings.
pub fn groups(program: &Command, listing: HelpScope) -> Vec<(&'static str, Vec<&Command>)> {
    let top_level = |(typed, _): &CatalogueEntry| program.find_subcommand(typed.split(' ').next()?);
    let groups = catalogue::audiences().into_iter().map(|audience| {
        let others = audience.others.iter().filter(|_| listing == HelpScope::All);
        let mut commands: Vec<&Command> = audience.chain.iter().chain(others).filter_map(top_level).collect();
        commands.dedup_by_key(|command| command.get_name());
        (audience.heading, commands)
    });
    groups.filter(|(_, commands)| !commands.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use clap::CommandFactory;

    use super::*;
    use crate::cli::Cli;

    fn runnable(command: &Command) -> Vec<String> {
        let below = command.get_subcommands().flat_map(runnable);
        let name = command.get_bin_name().unwrap_or_default().trim_start_matches("countersign ");
        if command.has_subcommands() { below.collect() } else { vec![name.into()] }
    }

    #[test]
    fn the_catalogue_lists_each_command_once() {
        let commands = BTreeSet::from_iter(runnable(&documented(Cli::command().disable_help_subcommand(true))));
        let entries = catalogue::audiences().into_iter().flat_map(|it| [it.chain, it.others].concat());
        let mut listed: Vec<_> = entries.map(|(name, _)| name.to_owned()).collect();
        listed.sort();
        if !cfg!(all(feature = "mcp", feature = "model", feature = "provider", feature = "strength")) {
            listed.retain(|name| commands.contains(name));
        }
        assert_eq!(listed, Vec::from_iter(commands));
    }
}
