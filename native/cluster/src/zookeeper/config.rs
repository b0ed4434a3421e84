//! Fluss's own ZooKeeper settings. They hold secrets, so nothing here has `Debug`.

use std::time::Duration;

use dredge_core::{Error, Result, quoted};
use serde::Deserialize;
use zookeeper_client::{self as zk, Client, Connector, SaslOptions, TlsOptions};

use super::connection::unavailable;

#[derive(Deserialize)]
pub struct ZooKeeperConfig {
    address: String,
    pub(super) root: String,
    session_timeout_ms: u64,
    login: Option<Login>,
    tls: Option<Tls>,
}

#[derive(Deserialize)]
struct Login {
    username: String,
    password: String,
}

/// In PEM.
#[derive(Deserialize)]
struct Tls {
    trusted: String,
    identity: Option<TlsIdentity>,
}

#[derive(Deserialize)]
struct TlsIdentity {
    certificates: String,
    key: String,
}

impl ZooKeeperConfig {
    pub(super) fn connector(&self) -> Result<Connector> {
        let timeout = Duration::from_millis(self.session_timeout_ms);
        let mut connector = Client::connector().with_session_timeout(timeout);
        if let Some(Login { username, password }) = &self.login {
            connector =
                connector.with_sasl(SaslOptions::digest_md5(username.clone(), password.clone()));
        }
        if let Some(tls) = &self.tls {
            connector = connector.with_tls(tls.options().map_err(|cause| {
                Error::unsupported(format!(
                    "Dredge cannot use the TLS certificates or key for ZooKeeper: {cause}. Use \
                         X.509 v3 certificates, with an RSA, ECDSA or Ed25519 key."
                ))
            })?);
        }
        Ok(connector)
    }

    pub(super) async fn connect(&self, connector: Connector) -> Result<Client> {
        let address = &self.address;
        let outcome = match self.tls {
            Some(_) => connector.secure_connect(address).await,
            None => connector.connect(address).await,
        };
        // The client does not say which part of a handshake failed, so name what was tried.
        outcome.map_err(|cause| {
            let mut tried = format!("{cause}, connecting to {}", quoted(address));
            if let Some(login) = &self.login {
                tried += &format!(" as {}", quoted(&login.username));
            }
            if self.tls.is_some() {
                tried += " with TLS, whose certificate must name that host";
            }
            unavailable(tried)
        })
    }
}

impl Tls {
    fn options(&self) -> std::result::Result<TlsOptions, zk::Error> {
        let options = TlsOptions::new().with_pem_ca(&self.trusted)?;
        match &self.identity {
            Some(TlsIdentity { certificates, key }) => options.with_pem_identity(certificates, key),
            None => Ok(options),
        }
    }
}
