// node host.js node-datachannel|chromium offer|answer: runs peer.js on that stack, with lines of JSON in and out.
const { spawn } = require("node:child_process");
const { createServer } = require("node:http");
const { createInterface } = require("node:readline");
const { text } = require("node:stream/consumers");
const startPeer = require("./peer.js");

const [stack, role] = process.argv.slice(2);
const onLine = (take) => createInterface({ input: process.stdin }).on("line", take);

const page = `<script>
    let said = Promise.resolve();
    const say = (line) => (said = said.then(() => fetch("/say", { method: "POST", body: JSON.stringify(line) })));
    const take = (${startPeer})(RTCPeerConnection, "${role}", say);
    new EventSource("/hear").onmessage = ({ data }) => take(JSON.parse(data));
</script>`;

async function answer(request, response) {
    if (request.url === "/hear") {
        response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
        return onLine((line) => response.write(`data: ${line}\n\n`));
    }
    if (request.url === "/say") console.log(await text(request));
    response.writeHead(200, { "content-type": "text/html" }).end(request.url === "/" ? page : "");
}

if (stack === "chromium") {
    const server = createServer(answer).listen(0, "127.0.0.1", () => {
        const flags = ["--headless", "--disable-gpu", "--no-first-run", "--user-data-dir=/run/chromium"];
        flags.push("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic");
        // Chromium's own sandbox refuses to start for root, which a test is inside its namespaces.
        if (process.getuid() === 0) flags.push("--no-sandbox");
        spawn("chromium", [...flags, `http://127.0.0.1:${server.address().port}/`], { stdio: "ignore" });
    });
} else {
    const { RTCPeerConnection } = require("node-datachannel/polyfill");
    const take = startPeer(RTCPeerConnection, role, (line) => console.log(JSON.stringify(line)));
    onLine((line) => take(JSON.parse(line)));
}
