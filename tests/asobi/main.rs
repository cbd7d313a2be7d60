//! The Asobi session on virtual time.

#[path = "../support/mod.rs"]
mod support;

mod batches;
mod diagnostics;
mod frames;
mod input;
mod interpolation;
mod json_ticks;
mod merge_model;
mod merge_rules;
mod plane;
mod plane_datagrams;
mod prediction;
mod reconnects;
mod requests;
mod ticks;
mod tokens;
