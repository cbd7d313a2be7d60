//! Whom TLS trusts, and its failures in a developer's words.

use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{CertificateError, ClientConfig, ClientConnection, InvalidMessage, RootCertStore};

use super::{NetError, NetErrorKind};

/// Advice for a plain link whose peer may want TLS.
pub(super) const TRY_TLS: &str = "if this port expects TLS, use https://, wss:// or mqtts://";

/// Advice for a TLS link whose peer may not speak it.
pub(super) const TRY_PLAIN: &str = "if this port has no TLS, use the server's TLS port, or http://, ws:// or mqtt://";

/// Trusts the public roots and the certificates in `ca_pem`. The system's roots are not read.
pub(super) fn client_config(ca_pem: &[u8]) -> Result<Arc<ClientConfig>, NetError> {
    let mut roots = RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.to_vec() };
    add_own_roots(&mut roots, ca_pem)
        .map_err(|cause| NetError::new(NetErrorKind::Certificate, format!("ca_pem {cause}")))?;
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds for every game platform")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(explain)?
        .with_root_certificates(roots)
        .with_no_client_auth();
    Ok(Arc::new(config))
}

fn add_own_roots(roots: &mut RootCertStore, pem: &[u8]) -> Result<(), String> {
    let public_roots = roots.len();
    // The parser passes over a boundary that does not start its line: after a byte order mark or an indent, or where
    // files were joined or line breaks lost.
    let text = String::from_utf8_lossy(pem).replace("-----BEGIN ", "\n-----BEGIN ").replace("-----END ", "\n-----END ");
    let text = text.replace(" CERTIFICATE-----", " CERTIFICATE-----\n");
    for (number, certificate) in (1..).zip(CertificateDer::pem_slice_iter(text.as_bytes())) {
        let certificate =
            certificate.map_err(|_| format!("is not valid PEM: block {number} is damaged or cut short"))?;
        roots.add(certificate).map_err(|_| format!("block {number} is not a valid X.509 certificate"))?;
    }
    if !pem.is_empty() && roots.len() == public_roots {
        return Err("holds no certificate; give the text of a PEM file, from \
                    -----BEGIN CERTIFICATE----- on, and not a path, a key, DER or UTF-16"
            .into());
    }
    Ok(())
}

/// Starts a handshake that will verify the server as `host`.
pub(super) fn connect(config: &Arc<ClientConfig>, host: &str) -> Result<ClientConnection, NetError> {
    let name = ServerName::try_from(host.to_owned()).map_err(|_| {
        let message = "the host is neither a DNS name nor an IP address, so TLS cannot verify it";
        NetError::new(NetErrorKind::Address, message)
    })?;
    ClientConnection::new(config.clone(), name).map_err(explain)
}

pub(super) fn explain(error: rustls::Error) -> NetError {
    let message = match error {
        rustls::Error::InvalidCertificate(fault) => {
            let message = format!("the server's certificate {}", explain_certificate(&fault));
            return NetError::new(NetErrorKind::Certificate, message);
        }
        rustls::Error::InvalidMessage(InvalidMessage::InvalidContentType) => {
            format!("the server's answer is not TLS; {TRY_PLAIN}")
        }
        other => format!("TLS failed: {other}"),
    };
    NetError::new(NetErrorKind::Tls, message)
}

fn explain_certificate(fault: &CertificateError) -> String {
    use CertificateError::*;
    match fault {
        UnknownIssuer => "is not from a trusted authority; put your own authority's certificate \
                          in ca_pem, or have the server send its whole chain"
            .into(),
        BadSignature => "was not signed by the trusted authority of that name; check that ca_pem \
                         holds the authority's current certificate"
            .into(),
        Expired | ExpiredContext { .. } => "has expired; renew it, or correct this device's clock".into(),
        NotValidYet | NotValidYetContext { .. } => "is not valid yet; correct this device's clock".into(),
        NotValidForName | NotValidForNameContext { .. } => {
            format!("is for another name ({fault}); connect by a name that it lists")
        }
        _ => format!(
            "was refused ({fault}); it must be a server's certificate and not an authority's (make it with \
             basicConstraints=CA:FALSE), and signed by a public authority or by one in ca_pem"
        ),
    }
}

/// Whether the first bytes from a peer are a TLS alert: how a TLS port answers plain text.
pub(super) fn is_alert(bytes: &[u8]) -> bool {
    matches!(bytes, [0x15, 3, _, 0, 2, ..])
}
