//! Accounts and tokens.

use std::collections::BTreeMap;
use std::time::Duration;

use data_encoding::BASE64;
use serde_json::{Value, json};

use super::Server;
use super::refusal::{Answer, Refusal, refuse, required};

const ACCESS_LIFETIME: Duration = Duration::from_secs(60 * 60);

pub(super) struct Account {
    /// What `GET /players/ID` returns.
    pub profile: Value,
    /// `None` for a guest.
    pub password: Option<String>,
}

struct Device {
    secret: Vec<u8>,
    player: String,
}

struct RefreshToken {
    player: String,
    family: u64,
    used: bool,
}

#[derive(Default)]
pub(super) struct Accounts {
    pub players: BTreeMap<String, Account>,
    by_username: BTreeMap<String, String>,
    devices: BTreeMap<String, Device>,
    /// Each token's player and expiry.
    pub access_tokens: BTreeMap<String, (String, Duration)>,
    refresh_tokens: BTreeMap<String, RefreshToken>,
}

impl Accounts {
    pub fn player_of(&self, token: &str, now: Duration) -> Option<String> {
        let (player, expiry) = self.access_tokens.get(token)?;
        (now < *expiry).then(|| player.clone())
    }

    pub fn revoke_all(&mut self, player: Option<&str>) {
        let keep = |owner: &str| player.is_some_and(|player| player != owner);
        self.access_tokens.retain(|_, (owner, _)| keep(owner));
        self.refresh_tokens.retain(|_, token| keep(&token.player));
    }

    fn revoke_family(&mut self, refresh_token: &str) {
        if let Some(family) = self.refresh_tokens.get(refresh_token).map(|token| token.family) {
            self.refresh_tokens.retain(|_, token| token.family != family);
        }
    }

    /// Frees the player's name and device, and signs them out everywhere.
    pub fn release(&mut self, player: &str) {
        self.by_username.retain(|_, owner| owner != player);
        self.devices.retain(|_, device| device.player != player);
        self.revoke_all(Some(player));
    }

    /// The username and password in a request, if they will do for a new account.
    fn vet<'a>(&self, body: &'a Value) -> Result<(&'a str, &'a str), Refusal> {
        let (username, password) = (required(body, "username")?, required(body, "password")?);
        let mut fields = serde_json::Map::new();
        for (name, text, least, most) in [("username", username, 3, 32), ("password", password, 8, 128)] {
            if !(least..=most).contains(&text.chars().count()) {
                fields.insert(name.into(), json!([format!("needs {least} to {most} characters")]));
            }
        }
        if !username.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)) {
            fields.insert("username".into(), json!(["takes only letters, digits, _ and -"]));
        }
        if !fields.is_empty() {
            return Err(refuse(422, "validation_failed").with_details(json!({"fields": fields})));
        }
        if self.by_username.contains_key(username) {
            return Err(refuse(409, "auth.username_taken"));
        }
        Ok((username, password))
    }
}

impl Server {
    pub(super) fn register(&mut self, body: &Value) -> Answer {
        let (username, password) = self.accounts.vet(body)?;
        let display_name = body["display_name"].as_str().unwrap_or(username);
        let player = self.create_account(username, display_name, Some(password));
        Ok(self.sign_in(&player, &[]))
    }

    pub(super) fn login(&mut self, body: &Value) -> Answer {
        let (username, password) = (required(body, "username")?, required(body, "password")?);
        let Accounts { by_username, players, .. } = &self.accounts;
        let player = by_username
            .get(username)
            .filter(|&player| players[player].password.as_deref() == Some(password))
            .ok_or_else(|| refuse(401, "auth.invalid_credentials"))?;
        Ok(self.sign_in(&player.clone(), &[]))
    }

    pub(super) fn guest(&mut self, body: &Value) -> Answer {
        let (device_id, secret) = (required(body, "device_id")?, required(body, "device_secret")?);
        if !(1..=255).contains(&device_id.len()) {
            return Err(refuse(400, "guest.invalid_device_id"));
        }
        let secret = BASE64.decode(secret.as_bytes()).unwrap_or_default();
        if !(32..=128).contains(&secret.len()) {
            return Err(refuse(400, "guest.weak_device_secret"));
        }
        match self.accounts.devices.get(device_id) {
            Some(device) if device.secret != secret => Err(refuse(401, "guest.invalid_device_secret")),
            Some(device) => Ok(self.sign_in(&device.player.clone(), &["guest"])),
            None => {
                let username = format!("guest_{:016x}", self.rng.u64(..));
                let player = self.create_account(&username, "undefined", None);
                let reply = self.sign_in(&player, &["guest", "created"]);
                self.accounts.devices.insert(device_id.into(), Device { secret, player });
                Ok(reply)
            }
        }
    }

    pub(super) fn upgrade_guest(&mut self, player: &str, body: &Value) -> Answer {
        if self.accounts.players[player].password.is_some() {
            return Err(refuse(409, "guest.not_unclaimed"));
        }
        let (username, password) = self.accounts.vet(body)?;
        self.accounts.release(player);
        self.accounts.by_username.insert(username.into(), player.into());
        if let Some(account) = self.accounts.players.get_mut(player) {
            account.profile["username"] = username.into();
            account.password = Some(password.into());
        }
        Ok(self.sign_in(player, &["upgraded"]))
    }

    pub(super) fn refresh(&mut self, body: &Value) -> Answer {
        let presented = required(body, "refresh_token")?;
        if let Some(token) = self.accounts.refresh_tokens.get_mut(presented) {
            if !std::mem::replace(&mut token.used, true) {
                let (player, family) = (token.player.clone(), token.family);
                self.counters.refreshes += 1;
                return Ok(self.issue_tokens(&player, family));
            }
            self.accounts.revoke_family(presented);
        }
        self.counters.refreshes_refused += 1;
        Err(refuse(401, "unauthenticated"))
    }

    pub(super) fn logout(&mut self, bearer: Option<&str>, body: &Value) -> Answer {
        self.accounts.revoke_family(body["refresh_token"].as_str().unwrap_or_default());
        self.accounts.access_tokens.remove(bearer.unwrap_or_default());
        Ok(json!({"success": true}))
    }

    fn create_account(&mut self, username: &str, display_name: &str, password: Option<&str>) -> String {
        let (id, now) = (self.new_id(), self.timestamp());
        // The real server writes a missing value as the text "undefined".
        let profile = json!({
            "id": id, "username": username, "display_name": display_name, "avatar_url": "undefined",
            "metadata": {}, "inserted_at": now, "updated_at": now,
        });
        let password = password.map(String::from);
        self.accounts.players.insert(id.clone(), Account { profile, password });
        self.accounts.by_username.insert(username.into(), id.clone());
        id
    }

    fn sign_in(&mut self, player: &str, flags: &[&str]) -> Value {
        self.counters.sign_ins += 1;
        let mut reply = self.issue_tokens(player, self.counters.sign_ins);
        reply["player_id"] = player.into();
        reply["username"] = self.accounts.players[player].profile["username"].clone();
        for flag in flags {
            reply[flag] = true.into();
        }
        reply
    }

    fn issue_tokens(&mut self, player: &str, family: u64) -> Value {
        let [access, refresh] = [(); 2].map(|()| BASE64.encode(&[(); 32].map(|()| self.rng.u8(..))));
        let reply = json!({"access_token": access, "refresh_token": refresh});
        let expiry = self.now + ACCESS_LIFETIME;
        self.accounts.access_tokens.insert(access, (player.into(), expiry));
        let token = RefreshToken { player: player.into(), family, used: false };
        self.accounts.refresh_tokens.insert(refresh, token);
        reply
    }
}
