//! A multiplayer client SDK.

#![warn(missing_docs)]
