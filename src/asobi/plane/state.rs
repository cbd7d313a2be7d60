//! The plane's states, and the reasons for them.

/// Where the datagram plane stands. The WebSocket carries everything in every state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
pub enum PlaneState {
    /// Not in use.
    #[default]
    Off = 0,
    /// A credential has been asked for.
    Minting = 1,
    /// The gateway has been greeted, and has yet to answer.
    Probing = 2,
    /// Poses can arrive.
    Active = 3,
    /// The path has gone quiet. It is probed in the background.
    Degraded = 4,
}

impl PlaneState {
    /// The state's name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Minting => "minting",
            Self::Probing => "probing",
            Self::Active => "active",
            Self::Degraded => "degraded",
        }
    }
}

/// Why the plane is off or degraded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
pub enum PlaneReason {
    /// It is neither.
    None = 0,
    /// The game has not asked for it.
    #[default]
    NotRequested = 1,
    /// There is no session.
    NotConnected = 2,
    /// The session is on the JSON wire.
    JsonWire = 3,
    /// The server has no gateway.
    Unavailable = 4,
    /// The server names no pose fields.
    NoFields = 5,
    /// The server names no endpoint.
    NoEndpoint = 6,
    /// The mint failed, or its reply could not be read.
    MintFailed = 7,
    /// No UDP socket could be aimed at the endpoint.
    Unreachable = 8,
    /// Hellos went unanswered.
    NoAnswer = 9,
    /// Entities moved for 2 s and no pose came.
    PosesStopped = 10,
    /// Pings went unanswered.
    PingsUnanswered = 11,
}

impl PlaneReason {
    /// The reason as a sentence, with what to change.
    pub fn describe(self) -> &'static str {
        match self {
            Self::None => "",
            Self::NotRequested => "the datagram setting is off",
            Self::NotConnected => "there is no session",
            Self::JsonWire => {
                "poses need the binary wire: set datagram before connecting, and binary_wire on the server"
            }
            Self::Unavailable => "the server has no datagram gateway",
            Self::NoFields => "the server names no pose fields: set ASOBI_DGRAM_POSE_FIELDS on it",
            Self::NoEndpoint => "the server names no endpoint: set ASOBI_DGRAM_ENDPOINT on it",
            Self::MintFailed => "the server did not mint a usable credential",
            Self::Unreachable => "the server's datagram endpoint is not an address that can be resolved and reached",
            Self::NoAnswer => "the gateway did not answer: UDP may be blocked",
            Self::PosesStopped => "entities moved for 2 s and no pose came",
            Self::PingsUnanswered => "the gateway stopped answering pings",
        }
    }
}
