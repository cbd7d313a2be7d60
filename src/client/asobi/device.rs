//! A guest's credentials.

use data_encoding::BASE64;

use crate::Result;
use crate::client::random_bytes;

/// What `auth.guest` takes. Save both parts: they are the only way back into the guest's account.
#[derive(Clone, PartialEq, Eq)]
pub struct DeviceCredentials {
    /// 16 random bytes in base64.
    pub device_id: String,
    /// 32 random bytes in base64.
    pub device_secret: String,
}

impl DeviceCredentials {
    /// A new pair from the system's random source.
    pub fn generate() -> Result<Self> {
        let (id, secret) = (random_bytes::<16>()?, random_bytes::<32>()?);
        Ok(Self { device_id: BASE64.encode(&id), device_secret: BASE64.encode(&secret) })
    }
}
