// What stands before a production server: it ends TLS, demands a client certificate and an API key, and passes gRPC on.
const http2 = require("node:http2");
const { readFileSync } = require("node:fs");

const [folder, upstream, key] = process.argv.slice(2);
const read = (name) => readFileSync(`${folder}/${name}`);
const server = http2.createSecureServer({ key: read("key.pem"), cert: read("cert.pem"), ca: read("cert.pem"), requestCert: true });
const temporal = http2.connect(`http://${upstream}`);

server.on("stream", (stream, headers) => {
  stream.on("error", () => {});
  if (headers.authorization !== `Bearer ${key}`) {
    const refusal = { ":status": 200, "content-type": "application/grpc", "grpc-status": 16, "grpc-message": "bad key" };
    return stream.respond(refusal, { endStream: true });
  }
  const call = temporal.request({ ...headers, ":scheme": "http", authorization: undefined });
  let trailers = {};
  call.on("error", () => stream.close());
  call.on("trailers", (sent) => (trailers = sent));
  call.on("response", (answer) => {
    if (stream.destroyed) return;
    const whole = "grpc-status" in answer;
    stream.respond(answer, { endStream: whole, waitForTrailers: !whole });
    if (!whole) call.pipe(stream);
  });
  stream.on("wantTrailers", () => stream.sendTrailers(trailers));
  stream.on("close", () => call.close(http2.constants.NGHTTP2_CANCEL));
  stream.pipe(call);
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
