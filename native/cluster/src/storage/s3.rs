//! An S3 client from Fluss's own `s3.*` settings.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::Duration;

use object_store::RetryConfig;
use object_store::aws::AmazonS3Builder;

const PREFIXES: [&str; 3] = ["s3.", "s3a.", "fs.s3a."];

/// `None` unless the settings are static keys and an address, and nothing more. Any other setting
/// (encryption, a proxy, a credential provider) is one that only Fluss's own client would honour.
pub(super) fn client(
    bucket: &str,
    configuration: &BTreeMap<String, String>,
) -> Option<AmazonS3Builder> {
    let mut settings: BTreeMap<String, &str> = BTreeMap::new();
    for (key, value) in configuration {
        let name = PREFIXES.iter().find_map(|prefix| key.strip_prefix(prefix));
        // The role is only for the tokens that Fluss hands to its clients.
        if let Some(name) = name.filter(|name| !name.starts_with("assumed.role.")) {
            let earlier = settings.insert(name.replace('-', "."), value.trim());
            if earlier.is_some_and(|earlier| earlier != value.trim()) {
                return None;
            }
        }
    }
    let mut take = |name: &str| settings.remove(name);
    let region = take("endpoint.region").or(take("region"))?;
    let builder = AmazonS3Builder::new()
        .with_bucket_name(bucket)
        .with_region(region)
        .with_access_key_id(take("access.key")?)
        .with_secret_access_key(take("secret.key")?)
        // Several S3 look-alikes refuse the checksum header of a bulk delete.
        .with_disable_bulk_delete(true)
        .with_retry(RetryConfig {
            max_retries: 2,
            retry_timeout: Duration::from_secs(10),
            ..RetryConfig::default()
        });
    let is_path_style = take("path.style.access").is_some_and(|v| v.eq_ignore_ascii_case("true"));
    let is_plain = take("connection.ssl.enabled").is_some_and(|v| v.eq_ignore_ascii_case("false"));
    let builder = match take("endpoint") {
        None => builder.with_virtual_hosted_style_request(!is_path_style && !bucket.contains('.')),
        Some(endpoint) => {
            let default_scheme = if is_plain { "http" } else { "https" };
            let (scheme, address) =
                endpoint.split_once("://").unwrap_or((default_scheme, endpoint));
            let address = address.trim_end_matches('/');
            let host = address.rsplit_once(':').map_or(address, |(host, _)| host);
            let is_virtual = !is_path_style && host.parse::<IpAddr>().is_err();
            let prefix = if is_virtual { format!("{bucket}.") } else { String::new() };
            builder
                .with_endpoint(format!("{scheme}://{prefix}{address}"))
                .with_virtual_hosted_style_request(is_virtual)
                .with_allow_http(scheme == "http")
        }
    };
    settings.is_empty().then_some(builder)
}

#[cfg(test)]
mod tests {
    use object_store::aws::AmazonS3ConfigKey;

    use super::*;

    const KEYS: &str = "s3.region=r s3.access.key=a s3.secret.key=s";

    /// Builds no client, so nothing here can reach the network.
    fn endpoint(settings: &str) -> Option<String> {
        let pairs = settings.split(' ').filter_map(|pair| pair.split_once('='));
        let configuration = pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
        let builder = client("b", &configuration)?;
        Some(builder.get_config_value(&AmazonS3ConfigKey::Endpoint).unwrap_or_default())
    }

    #[test]
    fn reads_every_spelling_of_the_keys() {
        for keys in [
            KEYS,
            "s3a.region=r s3a.access-key=a s3a.secret-key=s",
            "fs.s3a.endpoint.region=r fs.s3a.access.key=a s3.secret-key=s s3.assumed.role.arn=x",
        ] {
            assert_eq!(endpoint(keys).as_deref(), Some(""), "{keys}");
        }
    }

    #[test]
    fn addresses_the_bucket_as_fluss_does() {
        for (more, expected) in [
            ("s3.endpoint=localhost", "https://b.localhost"),
            ("s3.endpoint=localhost:9 s3.connection.ssl.enabled=false", "http://b.localhost:9"),
            ("s3.endpoint=http://localhost:9/ s3.path-style-access=true", "http://localhost:9"),
            ("s3.endpoint=http://127.0.0.1:9", "http://127.0.0.1:9"),
        ] {
            assert_eq!(endpoint(&format!("{KEYS} {more}")).as_deref(), Some(expected));
        }
    }

    #[test]
    fn leaves_everything_else_to_fluss() {
        for settings in [
            "s3.region=r".to_owned(),
            "s3.region=r s3.access.key=a".to_owned(),
            "s3.access.key=a s3.secret.key=s".to_owned(),
            format!("{KEYS} s3.server-side-encryption-algorithm=SSE-KMS"),
            format!("{KEYS} s3.aws.credentials.provider=x"),
            format!("{KEYS} fs.s3a.access.key=other"),
        ] {
            assert_eq!(endpoint(&settings), None, "{settings}");
        }
    }
}
