//! Local stand-ins for the servers that Tickwire talks to.
