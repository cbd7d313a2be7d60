//! A throwaway certificate authority, and a loopback certificate signed by it.

use std::io;
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;

/// What a TLS server presents, and what its clients must trust.
#[derive(Clone)]
pub struct Identity {
    /// The authority's certificate. Its key is discarded, so it vouches for nothing else.
    pub ca_pem: String,
    /// Settings for the server's end of a connection.
    pub server_config: Arc<ServerConfig>,
}

impl Identity {
    /// A fresh identity for `localhost`, `127.0.0.1` and `::1`.
    pub fn generate() -> io::Result<Self> {
        Self::for_names(&["localhost", "127.0.0.1", "::1"])
    }

    /// A fresh identity for these host names and addresses.
    pub fn for_names(names: &[&str]) -> io::Result<Self> {
        issue(names).map_err(io::Error::other)
    }
}

fn issue(names: &[&str]) -> Result<Identity, Box<dyn std::error::Error + Send + Sync>> {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    authority.key_usages = vec![rcgen::KeyUsagePurpose::KeyCertSign];
    let subject = &mut authority.distinguished_name;
    subject.push(DnType::CommonName, "Tickwire sandbox CA");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

    let key = KeyPair::generate()?;
    let mut leaf = CertificateParams::new(names.iter().map(|&name| name.into()).collect::<Vec<_>>())?;
    leaf.use_authority_key_identifier_extension = true;
    let chain = vec![leaf.signed_by(&key, &authority)?.der().clone()];

    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, which loopback does not need")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let server_config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, PrivatePkcs8KeyDer::from(key.serialize_der()).into())?;
    Ok(Identity { ca_pem: authority.pem(), server_config: Arc::new(server_config) })
}
