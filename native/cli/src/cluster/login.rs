//! Where the cluster is, and who we are there. No message here repeats a value: it may be a secret.

use std::collections::HashMap;
use std::path::Path;

use dredge_core::{Error, Result, quoted};
use fluss::config::Config;
use java_properties::PropertiesIter;

const CONNECT_TIMEOUT_MS: u64 = 3000;
const MAX_FILE_BYTES: u64 = 1 << 20;
const USERNAME: &str = "client.security.sasl.username";
const PASSWORD: &str = "client.security.sasl.password";

pub fn config(servers: Option<&str>, file: Option<&Path>) -> Result<Config> {
    let mut settings = file.map(read).transpose()?.unwrap_or_default();
    for (variable, key) in [("DREDGE_SASL_USERNAME", USERNAME), ("DREDGE_SASL_PASSWORD", PASSWORD)]
    {
        if let Some(value) = std::env::var(variable).ok().filter(|value| !value.is_empty()) {
            settings.insert(key.to_owned(), value);
            settings.insert("client.security.protocol".to_owned(), "sasl".to_owned());
        }
    }
    settings.extend(servers.map(|servers| ("bootstrap.servers".to_owned(), servers.to_owned())));
    interpret(&settings)
}

fn read(path: &Path) -> Result<HashMap<String, String>> {
    use std::io::Read;
    let mut text = String::new();
    let outcome = std::fs::File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES).read_to_string(&mut text));
    let refuse = |cause: String| {
        let name = quoted(&path.to_string_lossy());
        Error::invalid(format!(
            "Cannot read --config {name}: {cause}. Give a properties file in UTF-8."
        ))
    };
    outcome.map_err(|cause| refuse(cause.to_string()))?;
    parse(&text).map_err(|line| refuse(format!("line {line} is no key=value pair")))
}

/// An error is the number of the line.
fn parse(text: &str) -> std::result::Result<HashMap<String, String>, usize> {
    let mut settings = HashMap::new();
    let bytes = text.trim_start_matches('\u{feff}').as_bytes();
    let outcome = PropertiesIter::new_with_encoding(bytes, encoding_rs::UTF_8)
        .read_into(|key, value| drop(settings.insert(key, value.trim().to_owned())));
    outcome.map(|()| settings).map_err(|error| error.line_number().unwrap_or(0))
}

fn interpret(settings: &HashMap<String, String>) -> Result<Config> {
    let setting = |key: &str| settings.get(key).filter(|value| !value.is_empty()).cloned();
    let servers = setting("bootstrap.servers").ok_or_else(|| {
        Error::invalid(
            "No cluster was named. Give --bootstrap-server HOST:PORT, or set \
             DREDGE_BOOTSTRAP_SERVER.",
        )
    })?;
    let servers: Vec<&str> = (servers.split([',', ';']))
        // An address that is copied from `bind.listeners` starts with the listener's name.
        .map(|server| server.split_once("://").map_or(server, |(_, address)| address).trim())
        .filter(|server| !server.is_empty())
        .collect();
    let has_port = |server: &&str| {
        server.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok())
    };
    if servers.is_empty() || !servers.iter().all(has_port) {
        return Err(Error::invalid(
            "Each bootstrap server must be HOST:PORT, such as localhost:9123.",
        ));
    }
    let mut config = Config {
        bootstrap_servers: servers.join(","),
        connect_timeout_ms: CONNECT_TIMEOUT_MS,
        ..Config::default()
    };

    let choice =
        |key, default: &str| setting(key).unwrap_or(default.to_owned()).to_ascii_lowercase();
    match [
        choice("client.security.protocol", "plaintext"),
        choice("client.security.sasl.mechanism", "plain"),
    ]
    .each_ref()
    .map(String::as_str)
    {
        ["plaintext", _] => return Ok(config),
        ["sasl", "plain"] => config.security_protocol = "sasl".to_owned(),
        _ => {
            return Err(Error::invalid(
                "client.security.protocol must be PLAINTEXT or SASL, and the SASL mechanism PLAIN.",
            ));
        }
    }
    let jaas = setting("client.security.sasl.jaas.config").unwrap_or_default();
    let login = setting(USERNAME)
        .or_else(|| jaas_value(&jaas, "username"))
        .zip(setting(PASSWORD).or_else(|| jaas_value(&jaas, "password")));
    (config.security_sasl_username, config.security_sasl_password) = login.ok_or_else(|| {
        Error::invalid(format!(
            "SASL needs a user name and a password. Set {USERNAME} and {PASSWORD} in the --config \
             file, or DREDGE_SASL_USERNAME and DREDGE_SASL_PASSWORD."
        ))
    })?;
    Ok(config)
}

/// From `PlainLoginModule required username="ada" password="secret";`.
fn jaas_value(jaas: &str, name: &str) -> Option<String> {
    let parts: Vec<&str> = jaas.split('"').collect();
    let is_named = |before: &str| {
        before
            .trim_end()
            .strip_suffix('=')
            .is_some_and(|key| key.split_whitespace().last() == Some(name))
    };
    parts.chunks_exact(2).find(|pair| is_named(pair[0])).map(|pair| pair[1].to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn login(text: &str) -> Result<(String, String, String)> {
        let config = interpret(&parse(text).unwrap())?;
        Ok((config.bootstrap_servers, config.security_sasl_username, config.security_sasl_password))
    }

    #[test]
    fn a_file_reads_as_people_save_it() {
        let head = "\u{feff}bootstrap.servers = a:1; FLUSS://b:2 \r\n# ours\r\n\r\n  \
                    client.security.protocol: SASL\r\n";
        for tail in [
            "client.security.sasl.username=ada \r\nclient.security.sasl.password = sé=cret #1\r\n",
            "client.security.sasl.jaas.config=Plain required \\\r\n username = \"ada\" \
             password=\"sé=cret #1\";",
        ] {
            assert_eq!(
                login(&format!("{head}{tail}")),
                Ok(("a:1,b:2".into(), "ada".into(), "sé=cret #1".into()))
            );
        }
    }

    #[test]
    fn what_is_missing_is_named_and_no_value_is_repeated() {
        for (text, words) in [
            ("", "--bootstrap-server"),
            ("bootstrap.servers=hunter2", "HOST:PORT"),
            ("bootstrap.servers=a:1\nclient.security.protocol=hunter2", "PLAINTEXT or SASL"),
            (
                "bootstrap.servers=a:1\nclient.security.protocol=sasl\n\
                 client.security.sasl.password=hunter2",
                "user name",
            ),
        ] {
            let message = login(text).unwrap_err().message;
            assert!(message.contains(words) && !message.contains("hunter2"), "{message}");
        }
    }
}
