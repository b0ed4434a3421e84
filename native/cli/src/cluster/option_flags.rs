//! A flag for each of an operation's options.

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use dredge_control::api::{Call, OPTIONS, OptionKind, OptionSpec, format_option};
use dredge_core::{Error, Result, quoted};

pub type InspectFlags = OptionFlags<{ Call::Inspect as u8 }>;
pub type CompactFlags = OptionFlags<{ Call::Compact as u8 }>;
pub type ScheduleFlags = OptionFlags<{ Call::Schedule as u8 }>;

/// The flags that were given. Each call has only those that have an effect in it.
pub struct OptionFlags<const CALL: u8>(Vec<(&'static OptionSpec, String)>);

impl<const CALL: u8> OptionFlags<CALL> {
    /// Each as `name=value`.
    pub fn pairs(&self) -> Result<Vec<String>> {
        self.0.iter().map(|(spec, value)| pair(spec, value)).collect()
    }

    fn specs() -> impl Iterator<Item = &'static OptionSpec> {
        OPTIONS.iter().filter(|spec| spec.calls.iter().any(|call| *call as u8 == CALL))
    }
}

impl<const CALL: u8> Args for OptionFlags<CALL> {
    fn augment_args(command: Command) -> Command {
        command.args(Self::specs().map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const CALL: u8> FromArgMatches for OptionFlags<CALL> {
    fn from_arg_matches(matches: &ArgMatches) -> clap::error::Result<Self> {
        let value = |spec: &OptionSpec| match spec.kind {
            OptionKind::Flag => matches.get_flag(spec.name).then(|| "true".to_owned()),
            _ => matches.get_one::<String>(spec.name).cloned(),
        };
        Ok(Self(Self::specs().filter_map(|spec| Some((spec, value(spec)?))).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> clap::error::Result<()> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

fn flag(spec: &OptionSpec) -> Arg {
    let flag = Arg::new(spec.name).long(spec.name);
    let value_name = match spec.kind {
        OptionKind::Flag => return flag.help(spec.help).action(ArgAction::SetTrue),
        OptionKind::Size => "SIZE",
        OptionKind::Duration => "DURATION",
        OptionKind::Time => "TIME",
        OptionKind::Id => "ID",
        OptionKind::Name => "NAME",
        OptionKind::Numbers => "IDS",
        OptionKind::Other(name) => name,
    };
    let default = spec.default.map(|value| format!(" [default: {value}]")).unwrap_or_default();
    // The server says why a negative number is wrong.
    let flag = flag.allow_hyphen_values(is_number(spec));
    flag.value_name(value_name).help(format!("{}{default}", spec.help))
}

fn pair(spec: &OptionSpec, value: &str) -> Result<String> {
    if !matches!(spec.kind, OptionKind::Name | OptionKind::Numbers) && value.contains([',', ';']) {
        let advice =
            if is_number(spec) { "Write decimal numbers with a point." } else { "Give one value." };
        return Err(Error::invalid(format!(
            "--{} is {}, but cannot hold ',' or ';'. {advice}",
            spec.name,
            quoted(value)
        )));
    }
    format_option(spec.name, value)
}

fn is_number(spec: &OptionSpec) -> bool {
    matches!(spec.kind, OptionKind::Size | OptionKind::Duration)
}
