// The WebRTC half of a Godot peer, on the W3C API. It echoes each message, marked with its channel's last letter.
// It runs in a browser as it is, so it refers to nothing outside itself. Gives the function that takes a signal.
module.exports = function startPeer(RTCPeerConnection, role, say) {
    const [OFFER, ANSWER, CANDIDATE] = [0x10, 0x11, 0x12];
    const connection = new RTCPeerConnection({ iceServers: [] });

    function serve(channel) {
        const { label, ordered, maxRetransmits } = channel;
        const report = () => say({ label, ordered, maxRetransmits });
        if (channel.readyState === "open") report();
        else channel.onopen = report;
        channel.binaryType = "arraybuffer";
        channel.onclose = () => say("closed");
        channel.onmessage = ({ data }) => {
            const echo = new Uint8Array(data);
            echo[0] = label.charCodeAt(label.length - 1);
            channel.send(echo);
        };
    }

    async function describe(type, description) {
        say({ type, body: { sdp: description.sdp } });
        await connection.setLocalDescription(description);
    }

    async function take({ type, body }) {
        if (type === CANDIDATE) {
            return connection.addIceCandidate({ candidate: body.candidate, sdpMid: body.mid, sdpMLineIndex: body.index });
        }
        await connection.setRemoteDescription({ type: type === OFFER ? "offer" : "answer", sdp: body.sdp });
        if (type === OFFER) await describe(ANSWER, await connection.createAnswer());
    }

    connection.ondatachannel = ({ channel }) => serve(channel);
    connection.onicecandidate = ({ candidate }) =>
        say({ type: CANDIDATE, body: { candidate: candidate?.candidate ?? "", mid: "0", index: 0 } });
    say("started");
    let done = Promise.resolve();
    if (role === "offer") {
        serve(connection.createDataChannel("fl-r", { ordered: true }));
        serve(connection.createDataChannel("fl-u", { ordered: false, maxRetransmits: 0 }));
        done = connection.createOffer().then((offer) => describe(OFFER, offer));
    }
    return (signal) => (done = done.then(() => take(signal)).catch((error) => say(String(error))));
};
