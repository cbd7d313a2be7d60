//! The Asobi session on virtual time.

#[path = "../support/mod.rs"]
mod support;

mod batches;
mod frames;
mod input;
mod merge_model;
mod merge_rules;
mod plane;
mod plane_datagrams;
mod reconnects;
mod requests;
mod ticks;
mod tokens;
