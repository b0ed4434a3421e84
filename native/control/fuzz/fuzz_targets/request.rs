#![no_main]

use dredge_control::api::{Command, OperationId, Options, PartitionFilter};
use dredge_core::Result;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

/// All that a server does with a request's text before it reads any metadata.
fn parse(json: &[u8]) -> Result<()> {
    match Command::parse(&URL_SAFE_NO_PAD.encode(json))? {
        Command::Compact(arguments) | Command::Inspect(arguments) => {
            let (request, key) = (arguments.request(None)?, arguments.key()?);
            let is_safe = |name: &str| !name.contains(['/', '.']);
            let tables = request.scope.tables().included;
            assert!(tables.iter().all(|it| is_safe(&it.database) && is_safe(&it.table)));
            assert!(is_safe(key.node_name()));
            let keys = ["dt".to_owned(), "region".to_owned()];
            let partition = request.scope.partition();
            partition.map_or(Ok(()), |text| PartitionFilter::parse(text, &keys).map(drop))
        }
        Command::Get { id } => OperationId::parse(&id.unwrap_or_default()).map(drop),
        Command::Set { options, .. } => {
            Options::parse_change(&options.unwrap_or_default()).map(drop)
        }
        _ => Ok(()),
    }
}

libfuzzer_sys::fuzz_target!(|json: &[u8]| {
    if let Err(error) = parse(json) {
        assert!(!error.message.contains(char::is_control));
    }
});
