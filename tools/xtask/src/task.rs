//! Choosing a row of a table by its name on the command line.

use crate::Result;

/// Something to run by name.
pub struct Task {
    pub name: &'static str,
    /// Its options and purpose, in one line.
    pub about: &'static str,
    /// Takes the arguments that follow the name.
    pub run: fn(&[String]) -> Result,
}

pub fn is_help(argument: &str) -> bool {
    matches!(argument, "--help" | "-h" | "help")
}

/// Runs the task that the first argument names.
pub fn dispatch(command: &str, tasks: &[Task], args: &[String]) -> Result {
    let rows: String = tasks.iter().map(|task| format!("\n  {:12}{}", task.name, task.about)).collect();
    let usage = format!("`{command}` takes one of:{rows}");
    let (name, rest) = args.split_first().ok_or(&*usage)?;
    if is_help(name) {
        println!("{usage}");
        return Ok(());
    }
    let task = tasks.iter().find(|task| task.name == name).ok_or_else(|| format!("there is no {name:?}. {usage}"))?;
    (task.run)(rest)
}

/// The values of the `--name VALUE` or `--name=VALUE` options in `names`. Any other argument is an error.
pub fn options<'a, const N: usize>(args: &'a [String], names: [&str; N]) -> Result<[Option<&'a str>; N]> {
    let (mut values, mut args) = ([None; N], args.iter());
    while let Some(argument) = args.next() {
        let (name, attached) =
            argument.split_once('=').map_or((&**argument, None), |(name, value)| (name, Some(value)));
        let index = names.iter().position(|&known| known == name);
        let index = index.ok_or_else(|| format!("unknown argument {name:?}; the options are {names:?}"))?;
        let value = attached.or_else(|| args.next().map(String::as_str));
        values[index] = Some(value.ok_or_else(|| format!("{name} needs a value"))?);
    }
    Ok(values)
}
