//! The committed list of the C API holds, and it tells a change that breaks games from one that does not.

use crate::Result;
use crate::generate::{abi, header};

/// A text in the header, what replaces it, and a name in a line that this breaks, if any.
const EDITS: &[(&str, &str, Option<&str>)] = &[
    ("TICKWIRE_ERROR_PANIC = 13,", "TICKWIRE_ERROR_PANIC = 99,", Some("TICKWIRE_ERROR_PANIC")),
    ("TICKWIRE_EVENT_ACK = 3,", "", Some("TICKWIRE_EVENT_ACK")),
    ("tickwire_json_destroy(", "tickwire_json_free(", Some("tickwire_json_destroy")),
    ("tickwire_version(void)", "tickwire_version(bool full)", Some("tickwire_version")),
    ("uint32_t span;", "int32_t span;", Some("tickwire_node.span")),
    ("uint32_t stall_ms;", "uint32_t added;\nuint32_t stall_ms;", Some("tickwire_link_conditions.stall_ms")),
    ("} tickwire_event;", "uint64_t added;\n} tickwire_event;", Some("tickwire_event:")),
    ("} tickwire_stats;", "uint64_t added;\n} tickwire_stats;", None),
    ("TICKWIRE_EVENT_ACK = 3,", "TICKWIRE_EVENT_ACK = 3,\nTICKWIRE_EVENT_ADDED = 999,", None),
    ("void tickwire_json_destroy(", "void tickwire_added(void);\nvoid tickwire_json_destroy(", None),
];

pub fn run() -> Result {
    let (header, list) = (header::text()?, abi::text()?);
    for &(text, replacement, name) in EDITS {
        let edited = abi::list(&header.replacen(text, replacement, 1))?;
        let broken = abi::broken(&list, &edited);
        let is_right = name.map_or(broken.is_empty(), |name| broken.iter().any(|line| line.contains(name)));
        if edited == list || !is_right {
            return Err(format!("{replacement:?} in place of {text:?} should break {name:?}, not {broken:?}").into());
        }
    }
    Ok(())
}
