//! TLS from PEM files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, ensure};
use parking_lot::RwLock;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{ClientConfig, RootCertStore, ServerConfig};
use serde::Deserialize;
use tokio_rustls::TlsAcceptor;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TlsConfig {
    certificate: PathBuf,
    key: PathBuf,
    /// If set, a client must show a certificate from one of these authorities.
    client_ca: Option<PathBuf>,
}

impl TlsConfig {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.certificate, &self.key].into_iter().chain(&self.client_ca)
    }

    fn load(&self) -> anyhow::Result<TlsAcceptor> {
        let verifier = match &self.client_ca {
            Some(path) => {
                WebPkiClientVerifier::builder_with_provider(authorities(Some(path))?.into(), provider()).build()?
            }
            None => WebPkiClientVerifier::no_client_auth(),
        };
        let key = PrivateKeyDer::from_pem_file(&self.key)
            .with_context(|| format!("cannot read an unencrypted PEM key from {}", self.key.display()))?;
        let config = ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()?
            .with_client_cert_verifier(verifier)
            .with_single_cert(certificates(&self.certificate)?, key)
            .with_context(|| format!("cannot use {} with {}", self.certificate.display(), self.key.display()))?;
        Ok(Arc::new(config).into())
    }
}

pub struct Tls {
    config: TlsConfig,
    acceptor: RwLock<TlsAcceptor>,
}

impl Tls {
    pub fn new(config: TlsConfig) -> anyhow::Result<Self> {
        Ok(Self { acceptor: RwLock::new(config.load()?), config })
    }

    /// Reads the files again, for new connections. If they are bad, the old certificate stays.
    pub fn reload(&self) -> anyhow::Result<()> {
        *self.acceptor.write() = self.config.load()?;
        Ok(())
    }

    pub(crate) fn acceptor(&self) -> TlsAcceptor {
        self.acceptor.read().clone()
    }
}

/// Trusts the authorities in a file, or else the system's.
pub(crate) fn client_config(ca: Option<&Path>) -> anyhow::Result<Arc<ClientConfig>> {
    let builder = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
    Ok(Arc::new(builder.with_root_certificates(authorities(ca)?).with_no_client_auth()))
}

#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but unlike AWS-LC it is small and quick to build"
)]
fn provider() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

fn authorities(file: Option<&Path>) -> anyhow::Result<RootCertStore> {
    let mut store = RootCertStore::empty();
    match file {
        Some(path) => certificates(path)?.into_iter().try_for_each(|certificate| store.add(certificate))?,
        None => _ = store.add_parsable_certificates(rustls_native_certs::load_native_certs().certs),
    }
    Ok(store)
}

fn certificates(path: &Path) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let certificates: Vec<_> = CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect)
        .with_context(|| format!("cannot read PEM certificates from {}", path.display()))?;
    ensure!(!certificates.is_empty(), "{} holds no PEM certificate", path.display());
    Ok(certificates)
}
